//! Each type of statement, and steps 1 to 14 of checking one.

use crate::authoring::*;

pub fn add(area: &mut Area) {
    each_type(area);
    headers(area);
    expectations(area);
    order_of_steps(area);
    digests(area);
    predecessors(area);
    area.also_warns(CONTENT, 0, &["v1-strange-values"]);
}

fn each_type(area: &mut Area) {
    let example = v1().with("checkpoints", [unhashed(&unbound(&citation(1)))]);
    area.case(
        "worked-example",
        "SIG-BYTES SIG-DIGEST",
        "The specification's worked example.",
    )
    .bare(&example)
    .valid()
    .flag("card hash not recorded", "ic-1")
    .flag("card not bound", "ic-1");

    #[rustfmt::skip]
    let types = [
        ("v1", v1(), "cost.model_cost_mmu", json!("1")),
        ("v2", v2(), "protection.by.1.count", json!(1)),
        ("pr-record", pr(&[&v1()]), "commits.0.bound", json!(false)),
        ("outcome", outcome(&pr(&[])), "outcome", json!("accepted_no_revert")),
        ("share-card", card(&v1()), "lines.2.text", json!("merged")),
        ("transparency-root", root(), "tree_size", json!(4)),
    ];
    for (name, statement, path, value) in types {
        let description = "A bare statement, with its own type and digest expected.";
        let case = area.case(name, "TYPE-NAMES INPUT-BARE RESULT-FORM", description);
        case.bare(&statement)
            .expected_typ(text_of(&statement["typ"]))
            .expected_digest(&digest(&statement))
            .valid();
        if statement["typ"] == V2 {
            case.summarized(&statement, 1);
        } else {
            let least = json!({"typ": statement["typ"], "signing_key_id": KID_1});
            let description = "Only a type, a key id and a signature are required.";
            area.case(&format!("{name}-least"), "STEP-NOTHING-ELSE", description)
                .bare(&least)
                .valid();
        }
        let description = format!("`{path}` was changed after signing.");
        area.case(&format!("{name}-tampered"), "STEP-SIGNATURE", &description)
            .input(&signed(&statement).with(path, value))
            .invalid("0:signature_invalid");
    }

    let strange = v1()
        .with("cost", "plenty")
        .with("lines", 7)
        .with("built_at", ());
    area.case(
        "v1-strange-values",
        "STEP-NOTHING-ELSE",
        "A v1 record's shapes are not checked.",
    )
    .bare(&strange)
    .valid();
    area.case("alg-eddsa", "STEP-ALG", "`alg` may be present.")
        .bare(&root().with("alg", "EdDSA"))
        .valid();
}

fn headers(area: &mut Area) {
    #[rustfmt::skip]
    let steps = [
        ("typ", "STEP-TYPE TYPE-NAMES", "0:unknown_typ", vec![
            ("null", json!(null)), ("an-array", json!([V1])), ("empty", json!("")),
            ("v3", json!("AAP-ConductRecord/v3")), ("unversioned", json!("AAP-ConductRecord")),
            ("lowercase", json!(V1.to_lowercase())), ("of-a-page", json!("AAP-RecordLists/v1")),
        ]),
        ("alg", "STEP-ALG", "0:unsupported_alg", vec![
            ("null", json!(null)), ("none", json!("none")), ("lowercase", json!("eddsa")),
            ("ed25519", json!("Ed25519")), ("empty", json!("")),
        ]),
        ("signing_key_id", "STEP-KEY-ID", "0:signing_key_id_missing", vec![
            ("null", json!(null)), ("empty", json!("")), ("a-number", json!(1)),
        ]),
        ("signature", "STEP-SIGNATURE-PRESENT", "0:signature_missing", vec![
            ("null", json!(null)), ("empty", json!("")), ("an-array", json!([1])),
        ]),
    ];
    for (member, rules, reason, values) in steps {
        for (name, value) in values {
            let description = changed("A statement", member, &value);
            area.case(&format!("{member}-{name}"), rules, &description)
                .bare(&root().with(member, value))
                .invalid(reason);
        }
        let statement = match member {
            "alg" => continue,
            "signature" => root(),
            _ => signed(&root().without(member)),
        };
        let description = format!("A statement without `{member}`.");
        area.case(&format!("{member}-absent"), rules, &description)
            .input(&statement)
            .invalid(reason);
    }
    for (name, entry) in [
        ("null", json!(null)),
        ("a-string", json!(canonical(&signed(&root())))),
        ("an-array", json!([signed(&root())])),
    ] {
        area.case(
            &format!("entry-{name}"),
            "STEP-OBJECT",
            "A bundle's entry is no object.",
        )
        .bundle(&[&root(), &entry])
        .invalid("1:not_an_object");
    }
}

fn expectations(area: &mut Area) {
    #[rustfmt::skip]
    let types = [
        ("expected-unknown-type", "AAP-Other/v1", "STEP-EXPECTED-TYPE", "0:unsupported_expected_typ"),
        ("expected-bundle-type", "AAP-RecordBundle/v1", "STEP-EXPECTED-TYPE", "0:unsupported_expected_typ"),
        ("expected-another-type", PR, "STEP-TYPE-MATCH", "0:typ_mismatch"),
        ("expected-v2-got-v1", V2, "STEP-TYPE-MATCH", "0:typ_mismatch"),
    ];
    for (name, typ, rules, reason) in types {
        area.case(
            name,
            rules,
            &format!("A v1 record, where the caller expects `{typ}`."),
        )
        .bare(&v1())
        .expected_typ(typ)
        .invalid(reason);
    }
    for (name, expected) in [
        ("expected-another-digest", hex64('0')),
        (
            "expected-digest-in-capitals",
            digest(&root()).to_uppercase(),
        ),
        ("expected-digest-prefix", digest(&root())[..63].to_owned()),
        (
            "expected-hash-with-signature",
            sha256(canonical(&signed(&root()))),
        ),
    ] {
        area.case(
            name,
            "STEP-DIGEST-MATCH SIG-DIGEST",
            "The expected digest is another string.",
        )
        .bare(&root())
        .expected_digest(&expected)
        .invalid("0:digest_mismatch");
    }
    let description = "What the caller expects applies to each statement of a bundle.";
    area.case("expected-type-in-bundle", "STEP-TYPE-MATCH", description)
        .bundle(&[&root(), &v1()])
        .expected_typ(V1)
        .invalid("0:typ_mismatch")
        .strict();
    area.case(
        "expected-digest-in-bundle",
        "STEP-DIGEST-MATCH",
        description,
    )
    .bundle(&[&root(), &v1()])
    .expected_digest(&digest(&root()))
    .invalid("1:digest_mismatch")
    .strict();
}

/// Each case fails two neighbouring steps.
fn order_of_steps(area: &mut Area) {
    let description = "Two steps fail, and only the first is reported.";
    let keyless = root().without("signing_key_id");
    let stranger = root().with("signing_key_id", "stranger");
    let mut case = |name, rules, input: &Value, typ: Option<&str>, reason| {
        let case = area.case(name, rules, description).input(input);
        if let Some(typ) = typ {
            case.expected_typ(typ);
        }
        case.invalid(reason);
    };
    #[rustfmt::skip]
    let cases = [
        ("order-1-2", "STEP-OBJECT", bundle(&[&json!(1)]), Some("x"), "0:not_an_object"),
        ("order-2-3", "STEP-EXPECTED-TYPE", signed(&root().with("typ", "x")), Some("x"), "0:unsupported_expected_typ"),
        ("order-3-4", "STEP-TYPE", signed(&root().with("typ", "x")), Some(V1), "0:unknown_typ"),
        ("order-4-5", "STEP-TYPE-MATCH", signed(&root().with("alg", "x")), Some(V1), "0:typ_mismatch"),
        ("order-5-6", "STEP-ALG", signed(&keyless.with("alg", "x")), None, "0:unsupported_alg"),
        ("order-6-7", "STEP-KEY-ID", keyless.clone(), None, "0:signing_key_id_missing"),
        ("order-8-9", "STEP-SIGNATURE-FORM", stranger.with("signature", "x"), None, "0:signature_malformed"),
        ("order-11-13", "STEP-SIGNATURE", forged(&root().with("source_digest", 1)), None, "0:signature_invalid"),
    ];
    for (name, rules, input, typ, reason) in cases {
        case(name, rules, &input, typ, reason);
    }
    area.case("order-11-12", "STEP-SIGNATURE", description)
        .input(&forged(&root()))
        .expected_digest(&hex64('0'))
        .invalid("0:signature_invalid");
    area.case("order-12-13", "STEP-DIGEST-MATCH", description)
        .bare(&root().with("source_digest", 1))
        .expected_digest(&hex64('0'))
        .invalid("0:digest_mismatch");
}

fn digests(area: &mut Area) {
    let good = hex64('a');
    #[rustfmt::skip]
    let edits = [
        ("predecessor-63-digits", "previous_digest", json!(good[1..])),
        ("predecessor-65-digits", "previous_digest", json!(good.clone() + "a")),
        ("predecessor-in-capitals", "previous_digest", json!(hex64('A'))),
        ("predecessor-not-hex", "previous_digest", json!(hex64('g'))),
        ("predecessor-final-line-feed", "previous_digest", json!(good.clone() + "\n")),
        ("predecessor-empty", "previous_digest", json!("")),
        ("predecessor-false", "previous_digest", json!(false)),
        ("prev-digest-malformed", "prev_digest", json!("x")),
        ("pr-record-digest-null", "pr_record_digest", json!(null)),
        ("pr-record-digest-short", "pr_record_digest", json!("abc")),
        ("source-digest-null", "source_digest", json!(null)),
        ("source-digest-an-array", "source_digest", json!([good])),
        ("conduct-digests-null", "conduct_digests", json!(null)),
        ("conduct-digests-a-string", "conduct_digests", json!(good)),
        ("conduct-digests-one-bad", "conduct_digests", json!([good, "abc"])),
        ("conduct-digests-with-null", "conduct_digests", json!([null])),
    ];
    for (name, member, value) in edits {
        area.case(
            name,
            "STEP-DIGEST-FORM",
            &changed("A statement", member, &value),
        )
        .bare(&root().with(member, value))
        .invalid("0:digest_malformed");
    }
    area.case(
        "two-malformed-digests",
        "STEP-DIGEST-FORM",
        "A reason is given only once.",
    )
    .bare(&root().with("previous_digest", 1).with("source_digest", 1))
    .invalid("0:digest_malformed");
}

fn predecessors(area: &mut Area) {
    let (a, b) = (json!(hex64('a')), json!(hex64('b')));
    let (malformed, broken) = ("0:digest_malformed", "0:chain_broken");
    #[rustfmt::skip]
    let cases = [
        ("predecessors-equal", a.clone(), a.clone(), vec![]),
        ("predecessors-differ", a.clone(), b, vec![broken]),
        ("predecessors-null-and-digest", json!(null), a.clone(), vec![broken]),
        ("predecessors-digest-and-null", a.clone(), json!(null), vec![broken]),
        ("predecessors-second-malformed", a.clone(), json!("x"), vec![broken]),
        ("predecessors-first-malformed", json!("x"), a, vec![malformed, broken]),
        ("predecessors-equal-numbers", json!(1), json!(1), vec![malformed]),
        ("predecessors-one-and-true", json!(1), json!(true), vec![malformed, broken]),
        ("predecessors-equal-objects", json!({"a": 1}), json!({"a": 1}), vec![malformed]),
        ("predecessors-unequal-objects", json!({"a": 1}), json!({"a": 2}), vec![malformed, broken]),
    ];
    for (name, previous, prev, reasons) in cases {
        let description =
            "`previous_digest` is the predecessor, and `prev_digest` has to equal it.";
        let case = area.case(name, "STEP-PREDECESSORS STEP-DIGEST-FORM", description);
        case.bare(
            &root()
                .with("previous_digest", &previous)
                .with("prev_digest", &prev),
        )
        .reasons(&reasons);
        if previous.is_object() && previous == prev {
            case.strict();
        }
    }
}
