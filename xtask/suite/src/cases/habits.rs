//! What common JSON libraries, maps and decoders do by default, and a verifier must not.

use crate::Limits;
use crate::authoring::*;

pub fn add(area: &mut Area) {
    letter_case(area);
    special_names(area);
    respelling(area);
    hidden_by_a_repeat(area);
    large_objects(area);
    sizes(area);
    empty_expectations(area);
}

fn renamed(value: &Value, from: &str, to: &str) -> Value {
    value.without(from).with(to, &value[from])
}

fn letter_case(area: &mut Area) {
    let description = "A name in other letter case is another name.";
    let (good, whole) = (signed(&root()), bundle(&[&root()]));
    let strays = json!({
        "Signature": "x", "ALG": "none", "Previous_Digest": "x", "Source_digest": 1, "Typ": V2,
        "\u{17f}ignature": "x", "signing_\u{212a}ey_id": "x",
    });
    let strays = strays.with("typ", &good["typ"]);
    #[rustfmt::skip]
    let cases: [(_, _, _, &[_]); 6] = [
        ("case-of-other-members", "SIG-BYTES STEP-NOTHING-ELSE", signed(&strays.with("signing_key_id", KID_1)), &[]),
        ("case-of-signature", "STEP-SIGNATURE-PRESENT", renamed(&good, "signature", "Signature"), &["0:signature_missing"]),
        ("case-of-typ", "STEP-TYPE", signed(&renamed(&root(), "typ", "Typ")), &["0:unknown_typ"]),
        ("case-of-key-id", "STEP-KEY-ID", signed(&renamed(&root(), "signing_key_id", "Signing_Key_Id")), &["0:signing_key_id_missing"]),
        ("case-of-statements", "INPUT-KIND", renamed(&whole, "statements", "Statements"), &["bundle_statements_missing"]),
        ("case-in-a-v2-record", "V2-MEMBERS", signed(&renamed(&v2(), "lines", "Lines")), &["0:summary_inconsistent"]),
    ];
    for (name, rules, input, reasons) in cases {
        let case = area.case(name, rules, description);
        case.input(&input).reasons(reasons);
    }
    area.case("case-of-keys", "KEY-SET", description)
        .input(&good)
        .keys_text(json_file(&json!({"Keys": [jwk(1)]})))
        .error();
    area.case("case-of-kid", "KEY-LOOKUP", description)
        .input(&good)
        .keys(&[renamed(&jwk(1), "kid", "KID")])
        .invalid("0:key_not_found");
    area.case("case-of-a-list", "LISTS-HEADER", description)
        .bare(&v2())
        .lists(&page(&v2()).with("Checkpoints", citations(3)))
        .invalid("summary_list_mismatch")
        .summarized(&v2(), 1)
        .lists_checked(&[checked(&digest(&v2()), "statement", "list_malformed")]);
}

fn special_names(area: &mut Area) {
    let description = "A name that some language's objects have built in is a name like any other.";
    let names = ["__proto__", "constructor", "toString"];
    let keyed = names.map(|kid| root().with("signing_key_id", kid));
    let typed = root().with("typ", "constructor");
    area.case("builtin-key-ids", "KEY-LOOKUP STEP-TYPE", description)
        .bundle(&[&keyed[0], &keyed[1], &keyed[2], &typed])
        .keys(&[jwk(1).with("kid", names[0])])
        .reasons(&["1:key_not_found", "2:key_not_found", "3:unknown_typ"]);
    let rows = names.map(|tool| row("enforce", "block", Some(tool), 1));
    let acts = decisions(&acts_of(&rows));
    let record = v2().summing(&acts, &rows).with("lineage_key", names[0]);
    area.case("builtin-tools", "GROUP-ROWS CHAIN-ROOT", description)
        .bundle(&[&record])
        .lists(&page(&record).with("acts", acts))
        .valid()
        .summarized(&record, 1)
        .lists_checked(&parts(&record, "not_supplied", "ok"));

    let description = "An id is not cut short at a NUL, trimmed or normalized.";
    let kids = ["\u{e9}\0", "\u{e9} ", "e\u{301}", "\u{e9}"];
    let [a, b, c, d] = &kids.map(|kid| root().with("signing_key_id", kid));
    area.case("nearly-equal-key-ids", "KEY-LOOKUP", description)
        .bundle(&[a, b, c, d])
        .keys(&[jwk(1).with("kid", kids[3])])
        .reasons(&["0:key_not_found", "1:key_not_found", "2:key_not_found"]);

    let mut roots = Vec::new();
    for joint in ["", ":", "|", "/", " ", "\n", "\0"] {
        for (typ, key) in [
            (format!("a{joint}b"), "c".into()),
            ("a".into(), format!("b{joint}c")),
        ] {
            roots.push(json!({"typ": typ, "lineage_key": key, "previous_digest": null}));
        }
    }
    let reasons: Vec<_> = (0..roots.len())
        .map(|index| format!("{index}:unknown_typ"))
        .collect();
    let description = "A type and a key are a pair. Joining them into one string confuses chains.";
    area.case("joined-chain-names", "CHAIN-IDENTITY", description)
        .bundle(&roots.iter().collect::<Vec<_>>())
        .reasons(&reasons.iter().map(String::as_str).collect::<Vec<_>>())
        .strict();

    let names = ["", "10", "9", "Typ", "__proto__", "\u{1f600}", "\u{fb33}"];
    let mut input = bundle(&[&root()]);
    for name in names {
        input[name] = json!(null);
    }
    let warnings = names.map(|name| (MEMBER, name));
    let description = "A bundle's members are reported in the order of their UTF-16 code units.";
    area.case("order-of-bundle-members", "WARN-BUNDLE-MEMBER", description)
        .text(respelled(&input))
        .valid()
        .warnings(&[&warnings[..], &[TEST_KEY]].concat());
}

fn respelling(area: &mut Area) {
    let description = "Every file has its members reversed, its strings escaped and its numbers \
                       respelled. Only values count.";
    let earlier = v1().with("checkpoints", citations(2));
    let later = v2().judged().after(&earlier);
    let input = bundle(&[&earlier, &later, &pr(&[&later]), &card(&later)]);
    let lists = page(&later).with("checkpoints", citations(3));
    area.case(
        "respelled-files",
        "SIG-BYTES FOLD-STEP SHAPE-COUNT",
        description,
    )
    .text(respelled(&input))
    .meaning(&input)
    .keys_text(respelled(&json!({"keys": [jwk(1)]})))
    .lists_text(respelled(&lists.with("acts", v2_decisions())))
    .expected_head(HEAD)
    .valid()
    .summarized(&later, 1)
    .lists_checked(&parts(&later, "ok", "ok"));

    let description = "A statement that is spelled differently is still a repeat.";
    let (one, other) = (json_file(&signed(&root())), respelled(&signed(&root())));
    area.case("respelled-repeat", "BUNDLE-DUPLICATE", description)
        .text(format!(
            r#"{{"statements":[{one},{other}],"typ":"{BUNDLE}"}}"#
        ))
        .meaning(&bundle(&[&root(), &root()]))
        .invalid("1:duplicate_statement")
        .strict();

    let description = "A v2 record's size is that of its canonical JSON, not of its file.";
    let text = json_file(&signed(&v2()));
    area.case("spaces-in-a-v2-record", "V2-SIZE", description)
        .bare(&v2())
        .described("input.json", &[("{", 1), (" ", 2 << 20), (&text[1..], 1)])
        .valid()
        .summarized(&v2(), 1);
}

fn hidden_by_a_repeat(area: &mut Area) {
    let description = "The fault is in a value that a repeated name would drop, and is an error.";
    let deep = "[".repeat(128) + &"]".repeat(128);
    for (name, rule, value) in [
        ("surrogate", "JSON-SURROGATE", r#""\ud800""#),
        ("depth", "ERROR-LIMITS", &deep),
    ] {
        area.case(&format!("{name}-under-a-repeat"), rule, description)
            .text(format!(r#"{{"a":{value},"a":1}}"#))
            .error();
    }
}

fn large_objects(area: &mut Area) {
    let description = "The first and last of 300 members have one name.";
    let members: Vec<_> = (0..300)
        .map(|number| format!(r#""{}":0"#, number % 299))
        .collect();
    area.case("repeat-among-many", "INPUT-DUPLICATE", description)
        .text(format!("{{{}}}", members.join(",")))
        .invalid("duplicate_key")
        .strict();
    let description = "A name repeats on both sides of an inner object, as a pair of surrogates.";
    area.case("repeat-around-an-object", "INPUT-DUPLICATE", description)
        .text(r#"{"😀":{"b":{}},"c":[{}],"\ud83d\uDE00":1}"#)
        .invalid("duplicate_key")
        .strict();
}

fn sizes(area: &mut Area) {
    let levels = Limits {
        max_depth: Some(4),
        ..Limits::default()
    };
    let description = "A level is left when its array or object ends, and no more than that.";
    area.case("depth-of-siblings", "ERROR-LIMITS", description)
        .bare(&root().with("deep", json!([[[], {}, []], [{}]])))
        .limits(levels)
        .valid();
    area.case("depth-after-a-sibling", "ERROR-LIMITS", description)
        .bare(&root().with("deep", json!([["\\"], [[[]]]])))
        .limits(levels)
        .error();

    let wide = signed(&root().with("note", "\u{20ac}".repeat(50)));
    let bytes = Limits {
        max_bytes: Some(json_file(&wide).len() - 1),
        ..Limits::default()
    };
    let description = "A file is measured in bytes, not in characters.";
    area.case("bytes-outside-ascii", "ERROR-LIMITS", description)
        .input(&wide)
        .limits(bytes)
        .error();

    let one = Limits {
        max_statements: Some(1),
        ..Limits::default()
    };
    let description = "Only a bundle's statements are counted.";
    area.case("statements-of-an-unknown-type", "ERROR-LIMITS", description)
        .input(&json!({"typ": "x", "statements": [1, 2]}))
        .limits(one)
        .invalid("bundle_unknown_typ");
    let description = "Passing the limit is an error, which comes before an early end.";
    area.case("statements-over-with-a-repeat", "ERROR-LIMITS", description)
        .text(format!(
            r#"{{"typ":"{BUNDLE}","statements":[{{"a":1,"a":1}},1e999]}}"#
        ))
        .limits(one)
        .error();
    let description = "A later lists file is read as strictly as the first.";
    area.case(
        "second-lists-file-ambiguous",
        "ERROR-AMBIGUOUS",
        description,
    )
    .bare(&v2())
    .lists(&json!({}))
    .lists_text(r#"{"a":1,"a":1}"#)
    .error();
    let description = "A key set or a lists file is plain UTF-8 too.";
    let marked = |value: &Value| format!("\u{feff}{}", json_file(value));
    let case = area.case("byte-order-mark-on-keys", "JSON-UTF8", description);
    let keys = marked(&json!({"keys": [jwk(1)]}));
    case.bare(&root()).keys_text(keys).raw_bytes().error();
    let case = area.case("byte-order-mark-on-lists", "JSON-UTF8", description);
    let lists = marked(&json!([]));
    case.bare(&root()).lists_text(lists).raw_bytes().error();
}

fn empty_expectations(area: &mut Area) {
    let description = "An empty string is an expectation, not the lack of one.";
    area.case("expected-type-empty", "STEP-EXPECTED-TYPE", description)
        .bare(&root())
        .expected_typ("")
        .invalid("0:unsupported_expected_typ")
        .strict();
    area.case("expected-digest-empty", "STEP-DIGEST-MATCH", description)
        .bare(&root())
        .expected_digest("")
        .invalid("0:digest_mismatch")
        .strict();
}
