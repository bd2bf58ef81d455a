//! The input as a whole: errors, early ends, bundles and the form of the result.

use crate::authoring::*;

pub fn add(area: &mut Area) {
    unreadable(area);
    repeated_names(area);
    numbers(area);
    kinds(area);
    order_of_ends(area);
    repeated_statements(area);
    results(area);
}

/// A signed root with `from` replaced in its text.
fn retyped(statement: &Value, from: &str, to: &str) -> String {
    let text = json_file(&signed(statement));
    assert!(text.contains(from), "there is no {from}");
    text.replacen(from, to, 1)
}

fn unreadable(area: &mut Area) {
    let text = json_file(&signed(&root()));
    let replacement = root().with("note", "\u{fffd}");
    let latin_1 = retyped(&replacement, "\u{fffd}", "\0");
    let latin_1 = latin_1
        .bytes()
        .map(|byte| if byte == 0 { 0xb5 } else { byte });
    #[rustfmt::skip]
    let cases = [
        ("empty-file", "JSON-SYNTAX", Vec::new()),
        ("cut-short", "JSON-SYNTAX", text[..text.len() - 2].into()),
        ("two-statements", "JSON-SYNTAX", text.repeat(2).into()),
        ("byte-order-mark", "JSON-UTF8", format!("\u{feff}{text}").into()),
        ("bad-utf-8", "JSON-UTF8", latin_1.collect()),
        ("lone-surrogate", "JSON-SURROGATE", retyped(&replacement, "\u{fffd}", "\\ud800").into()),
    ];
    for (name, rule, bytes) in cases {
        let description = "The input is not JSON text. Repairing it must not make it valid.";
        let case = area.case(name, &format!("ERROR-TEXT {rule}"), description);
        case.text(bytes).error();
        if name == "byte-order-mark" {
            case.raw_bytes();
        }
    }
}

fn repeated_names(area: &mut Area) {
    let (size, in_bundle) = (r#""tree_size":3"#, json_file(&bundle(&[&root()])));
    #[rustfmt::skip]
    let cases = [
        ("repeat-false-value-first", retyped(&root(), size, r#""tree_size":9,"tree_size":3"#)),
        ("repeat-false-value-last", retyped(&root(), size, r#""tree_size":3,"tree_size":9"#)),
        ("repeat-same-value", retyped(&root(), size, r#""tree_size":3,"tree_size":3"#)),
        ("repeat-escaped", retyped(&root(), "{", r#"{"tree\u005fsize":9,"#)),
        ("repeat-signature", retyped(&root(), "{", r#"{"signature":"","#)),
        ("repeat-nested", retyped(&v1(), r#""cost":{"#, r#""cost":{"model_cost_mmu":"1","#)),
        ("repeat-in-bundle", in_bundle.replacen('{', r#"{"statements":[],"#, 1)),
        ("repeat-in-unsigned-member", in_bundle.replacen('{', r#"{"a":[{"b":1,"b":1}],"#, 1)),
    ];
    for (name, text) in cases {
        area.case(
            name,
            "INPUT-DUPLICATE JSON-DUPLICATE",
            "A member name is repeated.",
        )
        .text(text)
        .invalid("duplicate_key")
        .entries(&[])
        .warnings(&[]);
    }
}

fn numbers(area: &mut Area) {
    let spelled = |value: Value, spelling: &str| {
        let from = format!(r#""tree_size":{}"#, canonical(&value));
        retyped(
            &root().with("tree_size", value),
            &from,
            &format!(r#""tree_size":{spelling}"#),
        )
    };
    #[rustfmt::skip]
    let inexact = [
        ("number-overflow", json!(null), "1e999"),
        ("number-underflow", json!(0), "9e-999"),
        ("number-almost-3", json!(3), "2.99999999999999999999"),
        ("number-just-over-3", json!(3), "3.00000000000000000001"),
        ("number-odd-past-2-53", json!(1_u64 << 53), "9007199254740993"),
        ("number-17-digits", json!(0.1), "0.10000000000000001"),
        ("number-the-double-itself", json!(1e23), "99999999999999991611392"),
        ("number-huge-exponent", json!(0), "1e-99999999999999999999"),
    ];
    for (name, value, spelling) in inexact {
        let description = format!(
            "`{spelling}` stands where `{}` was signed.",
            canonical(&value)
        );
        area.case(name, "INPUT-NUMBER JSON-EXACT", &description)
            .text(spelled(value, spelling))
            .invalid("number_not_exact")
            .strict();
    }
    #[rustfmt::skip]
    let exact = [
        ("exact-tenth", json!(0.1), "0.100"),
        ("exact-trailing-zeros", json!(3), "3.000000000000000000000000"),
        ("exact-exponent", json!(300), "0.03E+4"),
        ("exact-negative-zero", json!(0), "-0.0"),
        ("exact-zero-with-exponent", json!(0), "0e99999999999999999999"),
        ("exact-2-53", json!(1_u64 << 53), "9007199254740992"),
        ("exact-1e23", json!(1e23), "100000000000000000000000"),
    ];
    for (name, value, spelling) in exact {
        let description = format!("`{spelling}` is exactly `{}`.", canonical(&value));
        area.case(name, "INPUT-NUMBER JSON-EXACT", &description)
            .text(spelled(value.clone(), spelling))
            .meaning(&signed(&root().with("tree_size", value)))
            .valid();
    }
}

fn kinds(area: &mut Area) {
    let good = bundle(&[&root()]);
    let (unknown, missing) = ("bundle_unknown_typ", "bundle_statements_missing");
    #[rustfmt::skip]
    let cases = [
        ("an-array", "INPUT-OBJECT", json!([signed(&root())]), "bundle_not_an_object"),
        ("null", "INPUT-OBJECT", json!(null), "bundle_not_an_object"),
        ("a-string", "INPUT-OBJECT", json!(canonical(&good)), "bundle_not_an_object"),
        ("bundle-v2", "INPUT-KIND", good.with("typ", "AAP-RecordBundle/v2"), unknown),
        ("bundle-without-typ", "INPUT-KIND", good.without("typ"), unknown),
        ("bundle-typ-a-number", "INPUT-KIND", good.with("typ", 1), unknown),
        ("statements-absent", "INPUT-KIND", good.without("statements"), missing),
        ("statements-null", "INPUT-KIND", good.with("statements", ()), missing),
        ("statements-an-object", "INPUT-KIND", good.with("statements", signed(&root())), missing),
        ("empty-object", "INPUT-KIND INPUT-BARE", json!({}), "0:unknown_typ"),
        ("neither-typ-nor-array", "INPUT-KIND", json!({"typ": "x", "statements": {}}), "0:unknown_typ"),
        ("bundle-in-a-bundle", "INPUT-ORDER", good.with("statements", [&good]), "0:unknown_typ"),
    ];
    for (name, rules, input, reason) in cases {
        area.case(
            name,
            rules,
            "The input is neither a good bundle nor a statement.",
        )
        .input(&input)
        .invalid(reason);
    }
    area.case(
        "statement-with-statements",
        "INPUT-KIND",
        "A statement's type makes it bare.",
    )
    .bare(&root().with("statements", [1, 2]))
    .valid();
    area.case(
        "empty-bundle",
        "INPUT-EMPTY",
        "A bundle with nothing in it proves nothing.",
    )
    .bundle(&[])
    .invalid("no_statements")
    .strict();
    area.case(
        "empty-bundle-with-head",
        "INPUT-EMPTY",
        "Another reason replaces `no_statements`.",
    )
    .bundle(&[])
    .expected_head(HEAD)
    .invalid("head_unbound");
}

fn order_of_ends(area: &mut Area) {
    let description = "Two things are wrong with the input, and the earlier check reports.";
    area.case("order-error-head", "ERROR-TEXT INPUT-HEAD", description)
        .text("{")
        .expected_head("x")
        .error();
    area.case(
        "order-error-repeat",
        "ERROR-TEXT INPUT-DUPLICATE",
        description,
    )
    .text(r#"[{"a":1,"a":1},1e999,"\ud800"]"#)
    .error();
    area.case("order-keys-head", "KEY-SET INPUT-HEAD", description)
        .bare(&root())
        .keys_text("[]")
        .expected_head("x")
        .error();
    area.case(
        "order-head-repeat",
        "INPUT-HEAD INPUT-DUPLICATE",
        description,
    )
    .text(r#"{"a":1,"a":1}"#)
    .expected_head("x")
    .invalid("expected_head_malformed");
    area.case("order-head-object", "INPUT-HEAD INPUT-OBJECT", description)
        .text("[]")
        .expected_head("x")
        .invalid("expected_head_malformed");
    area.case(
        "order-repeat-number",
        "INPUT-DUPLICATE INPUT-NUMBER",
        description,
    )
    .text(r#"[1e999,{"a":1,"a":1}]"#)
    .invalid("duplicate_key")
    .strict();
    area.case(
        "order-number-object",
        "INPUT-NUMBER INPUT-OBJECT",
        description,
    )
    .text("9e-999")
    .invalid("number_not_exact")
    .strict();
    area.case("order-kind-head", "INPUT-KIND HEAD-UNBOUND", description)
        .input(&bundle(&[]).without("statements"))
        .expected_head(HEAD)
        .invalid("bundle_statements_missing");
}

fn repeated_statements(area: &mut Area) {
    let (root, other, fake) = (root(), root().with("tree_size", 4), forged(&root()));
    #[rustfmt::skip]
    let cases = [
        ("statement-twice", vec![&root, &other, &root], vec!["2:duplicate_statement"]),
        ("statement-thrice", vec![&root, &root, &root], vec!["1:duplicate_statement", "2:duplicate_statement"]),
        ("forged-copy-last", vec![&root, &fake], vec!["1:signature_invalid", "1:duplicate_statement"]),
        ("forged-copy-first", vec![&fake, &root], vec!["0:signature_invalid", "1:duplicate_statement"]),
    ];
    for (name, statements, reasons) in cases {
        area.case(
            name,
            "BUNDLE-DUPLICATE",
            "Statements outside any chain share a digest.",
        )
        .bundle(&statements)
        .reasons(&reasons)
        .strict();
    }
    area.case(
        "null-twice",
        "BUNDLE-DUPLICATE",
        "What is no object has no digest to repeat.",
    )
    .bundle(&[&json!(null), &json!(null)])
    .reasons(&["0:not_an_object", "1:not_an_object"]);

    let (linked, wrong) = (outcome(&root), "linked_statement_wrong_typ");
    let description = "A repeat is still sound, so its links are checked.";
    area.case(
        "repeat-with-bad-link",
        "BUNDLE-DUPLICATE INPUT-ORDER",
        description,
    )
    .bundle(&[&root, &linked, &linked])
    .reasons(&[
        &format!("1:{wrong}"),
        "2:duplicate_statement",
        &format!("2:{wrong}"),
    ])
    .strict();
}

fn results(area: &mut Area) {
    let entry = |statement: &Value, reasons: &[&str]| {
        json!({
            "valid": reasons.is_empty(),
            "typ": statement["typ"].as_str(),
            "signing_key_id": statement["signing_key_id"].as_str(),
            "digest": statement.is_object().then(|| digest(statement)),
            "reasons": reasons,
            "flags": [],
        })
    };
    let (typed, untyped) = (json!({"typ": "x", "signing_key_id": ""}), json!({"typ": 1}));
    area.case(
        "entries-of-strays",
        "RESULT-ENTRY",
        "Each entry says as much as can be said.",
    )
    .bundle(&[&root(), &json!(7), &typed, &untyped])
    .reasons(&["1:not_an_object", "2:unknown_typ", "3:unknown_typ"])
    .entries(&[
        entry(&root(), &[]),
        entry(&json!(7), &["not_an_object"]),
        entry(&typed, &["unknown_typ"]),
        entry(&untyped, &["unknown_typ"]),
    ]);

    let truncated = v1()
        .with("previous_digest", hex64('a'))
        .with("checkpoints", [unbound(&citation(1))]);
    let own_flags = json!([{"flag": "card not bound", "subject": "ic-1"}]);
    let linked = outcome(&truncated);
    let description = "An entry has its chain and link reasons, but only its own flags.";
    area.case(
        "entries-in-a-bundle",
        "RESULT-ENTRY INPUT-ORDER",
        description,
    )
    .bundle(&[&truncated, &v1(), &linked])
    .reasons(&["1:chain_broken", "2:linked_statement_wrong_typ"])
    .flag("card not bound", "ic-1")
    .flag("lineage truncated", &hex64('a'))
    .entries(&[
        entry(&truncated, &[]).with("flags", own_flags),
        entry(&v1(), &["chain_broken"]),
        entry(&linked, &["linked_statement_wrong_typ"]),
    ]);

    let description = "Reasons go by index, and then come those of the head and the lists.";
    area.case("order-of-reasons", "INPUT-ORDER", description)
        .bundle(&[&pr(&[]), &pr(&[&root()]), &forged(&root())])
        .expected_head(&"0".repeat(40))
        .lists(&json!({}))
        .reasons(&[
            "1:chain_broken",
            "1:linked_statement_wrong_typ",
            "2:signature_invalid",
            "head_mismatch",
            "summary_list_mismatch",
        ])
        .lists_checked(&[checked("", "statement", "list_malformed")]);
    let description = "`verified_at` is the present time in UTC, whatever the local time zone.";
    area.case("verified-at", "RESULT-TIME", description)
        .bare(&root().with("tree_size", 0))
        .valid()
        .verified_now();
}
