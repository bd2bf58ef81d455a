//! Key sets, finding a key in one, and rotation.

use crate::authoring::*;

pub fn add(area: &mut Area) {
    lookup(area);
    usable(area);
    not_key_sets(area);
    shared_ids(area);
    rotation(area);
}

fn rsa(kid: &str) -> Value {
    json!({"kty": "RSA", "alg": "RS256", "kid": kid, "n": "AQAB", "e": "AQAB"})
}

fn x() -> String {
    text_of(&jwk(1)["x"]).to_owned()
}

fn lookup(area: &mut Area) {
    area.case(
        "among-others",
        "KEY-LOOKUP KEY-USABLE",
        "Other keys, of any kind, do no harm.",
    )
    .bare(&root())
    .keys(&[
        rsa("rsa"),
        rsa("rsa"),
        jwk(2),
        jwk(1),
        jwk_of("short", &[1]),
    ])
    .valid();
    area.case(
        "stray-entries",
        "KEY-SET",
        "Entries without a string `kid` are ignored.",
    )
    .bare(&root())
    .keys(&[
        json!(null),
        json!("x"),
        jwk(2).without("kid"),
        jwk(2).with("kid", 1),
        jwk(1),
    ])
    .valid()
    .strict();
    area.case(
        "other-members",
        "KEY-SET",
        "A key set may have members besides `keys`.",
    )
    .bare(&root())
    .keys_text(json_file(&json!({"keys": [jwk(1)], "note": "ours"})))
    .valid();
    for (name, keys) in [
        ("empty-set", vec![]),
        ("only-another-key", vec![jwk(2)]),
        ("right-key-without-id", vec![jwk(1).without("kid")]),
        ("id-in-capitals", vec![jwk(1).with("kid", "CONFORMANCE-1")]),
        (
            "id-with-a-space",
            vec![jwk(1).with("kid", "conformance-1 ")],
        ),
    ] {
        area.case(
            name,
            "KEY-LOOKUP STEP-KEY-FOUND",
            "No entry has the statement's key id.",
        )
        .bare(&root())
        .keys(&keys)
        .invalid("0:key_not_found");
    }
    area.case(
        "key-in-the-input",
        "KEY-TRUST KEY-LOOKUP",
        "A key that the input brings along is not used.",
    )
    .input(&bundle(&[&root().with("jwk", jwk(1))]).with("keys", [jwk(1)]))
    .keys(&[jwk(2)])
    .invalid("0:key_not_found");
    area.case(
        "id-of-any-shape",
        "STEP-KEY-ID",
        "A key id need not have the id shape.",
    )
    .bare(&v2().with("signing_key_id", "clé no. 1"))
    .keys(&[jwk(1).with("kid", "clé no. 1")])
    .valid()
    .summarized(&v2().with("signing_key_id", "clé no. 1"), 1);
}

fn usable(area: &mut Area) {
    for (name, member, value) in [
        ("x-padded", "x", json!(x() + "=")),
        ("use-ignored", "use", json!("enc")),
        ("key-ops-ignored", "key_ops", json!(["encrypt"])),
    ] {
        area.case(name, "KEY-USABLE", &changed("A key", member, &value))
            .bare(&root())
            .keys(&[jwk(1).with(member, value)])
            .valid();
    }

    let mut unusable = |name: &str, description: &str, entry, is_strict| {
        let case = area.case(name, "KEY-USABLE STEP-KEY-USABLE", description);
        case.bare(&root())
            .keys(&[entry])
            .invalid("0:key_not_ed25519");
        if is_strict {
            case.strict();
        }
    };
    for member in ["kty", "crv", "alg", "x"] {
        let description = format!("A key without `{member}`.");
        unusable(
            &format!("no-{member}"),
            &description,
            jwk(1).without(member),
            false,
        );
    }
    unusable(
        "rsa",
        "The key id is that of an RSA key.",
        rsa(KID_1),
        false,
    );
    #[rustfmt::skip]
    let edits = [
        ("kty-ec", "kty", json!("EC"), false),
        ("crv-x25519", "crv", json!("X25519"), false),
        ("crv-lowercase", "crv", json!("ed25519"), false),
        ("alg-ed25519", "alg", json!("Ed25519"), false),
        ("x-a-number", "x", json!(7), false),
        ("x-31-bytes", "x", json!(base64url(&[7; 31])), false),
        ("x-33-bytes", "x", json!(base64url(&[7; 33])), false),
        ("x-standard-base64", "x", json!(text_of(&jwk(2)["x"]).replace('-', "+")), true),
        ("x-spare-bit", "x", json!(format!("{}B", &x()[..42])), true),
        ("x-padded-twice", "x", json!(x() + "=="), true),
    ];
    for (name, member, value, is_strict) in edits {
        let description = changed("A key", member, &value);
        unusable(name, &description, jwk(1).with(member, value), is_strict);
    }
}

fn not_key_sets(area: &mut Area) {
    let entry = canonical(&jwk(1));
    #[rustfmt::skip]
    let cases = [
        ("set-a-bare-key", "KEY-SET", entry.clone()),
        ("set-an-array", "KEY-SET", format!("[{entry}]")),
        ("set-null", "KEY-SET", "null".to_owned()),
        ("set-keys-an-object", "KEY-SET", format!(r#"{{"keys":{entry}}}"#)),
        ("set-not-json", "ERROR-TEXT", format!(r#"{{"keys":[{entry}]"#)),
        ("set-lone-surrogate", "ERROR-TEXT", format!(r#"{{"keys":[{entry}],"a":"\ud800"}}"#)),
        ("set-repeated-name", "ERROR-AMBIGUOUS", format!(r#"{{"keys":[],"keys":[{entry}]}}"#)),
        ("set-inexact-number", "ERROR-AMBIGUOUS", format!(r#"{{"keys":[{entry}],"a":9e-999}}"#)),
    ];
    for (name, rules, text) in cases {
        area.case(
            name,
            rules,
            "The key set cannot be read as one, so nothing can be checked.",
        )
        .bare(&root())
        .keys_text(text)
        .error();
    }
}

fn shared_ids(area: &mut Area) {
    for (name, keys) in [
        ("one-id-two-keys", vec![jwk(1), jwk(2).with("kid", KID_1)]),
        ("one-id-two-kinds", vec![jwk(1), rsa(KID_1)]),
        (
            "one-id-two-rsa-keys",
            vec![jwk(1), rsa("rsa"), rsa("rsa").with("n", "AQAC")],
        ),
        (
            "unused-id-two-keys",
            vec![jwk(2), jwk(1), jwk(1).with("kid", KID_2)],
        ),
    ] {
        area.case(
            name,
            "KEY-CONFLICT",
            "One `kid` stands for two different keys.",
        )
        .bare(&root())
        .keys(&keys)
        .error();
    }
    for (name, second) in [
        ("same-key-twice", jwk(1)),
        ("same-key-padded", jwk(1).with("x", x() + "=")),
        ("same-key-second-unusable", jwk(1).without("alg")),
        ("same-key-two-ids", jwk(1).with("kid", "alias")),
    ] {
        area.case(
            name,
            "KEY-CONFLICT KEY-LOOKUP",
            "A key may be listed twice.",
        )
        .bare(&root())
        .keys(&[jwk(1), second])
        .valid();
    }
    area.case(
        "same-key-first-unusable",
        "KEY-LOOKUP",
        "Only the first entry is tried.",
    )
    .bare(&root())
    .keys(&[jwk(1).without("alg"), jwk(1)])
    .invalid("0:key_not_ed25519");
}

fn rotation(area: &mut Area) {
    let second = v1().after(&v1()).with("signing_key_id", KID_2);
    area.case(
        "rotated-in-a-chain",
        "KEY-ROTATION",
        "Two builds of a chain have two keys.",
    )
    .bundle(&[&v1(), &second])
    .keys(&[jwk(2), jwk(1)])
    .valid();
    area.case(
        "retired-key-dropped",
        "KEY-ROTATION",
        "The first build's key has left the set.",
    )
    .bundle(&[&v1(), &second])
    .keys(&[jwk(2)])
    .invalid("0:key_not_found");
}
