//! Warnings on bundles and keys, and the order of all warnings.

use ed25519_dalek::SigningKey;

use super::warning_steps::build;
use crate::authoring::*;

pub fn add(area: &mut Area) {
    bundle_members(area);
    unlinked(area);
    test_keys(area);
    private_keys(area);
    broken_but_sound(area);
    order(area);
}

fn bundle_members(area: &mut Area) {
    let plain = bundle(&[&root()]);
    area.case(
        "bundle-plain",
        "WARN-BUNDLE-MEMBER",
        "A bundle has two members.",
    )
    .input(&plain)
    .valid()
    .warnings(&[TEST_KEY]);
    let text = json_file(&plain).replacen('{', r#"{"verdict":"approved","signature":null,"#, 1);
    area.case(
        "bundle-members",
        "WARN-BUNDLE-MEMBER",
        "Others are reported in canonical order.",
    )
    .text(text)
    .valid()
    .warnings(&[(MEMBER, "signature"), (MEMBER, "verdict"), TEST_KEY]);
    area.case(
        "bundle-member-after-early-end",
        "WARN-ORDER",
        "An early end has no warnings.",
    )
    .input(&plain.without("statements").with("note", 1))
    .invalid("bundle_statements_missing")
    .warnings(&[]);
}

fn unlinked(area: &mut Area) {
    let (first, other) = (v1(), v1().with("lineage_key", OTHER_LINEAGE));
    let (second, other_second) = (v1().after(&first), other.after(&other));
    let keyless = v1().without("lineage_key");
    let second_pr = pr(&[&other])
        .without("prev_digest")
        .without("previous_digest");
    let naming_root = root().with("conduct_digests", [digest(&other)]);
    let (for_none, for_first) = (pr(&[]), pr(&[&first]));
    #[rustfmt::skip]
    let cases: [(_, _, &[_], &[_], &[_]); 10] = [
        ("linked-by-newest", "Naming one build names the lineage.", &[&first, &second, &pr(&[&second])], &[], &[]),
        ("linked-from-before", "The PR record may come first.", &[&for_first, &first], &[], &[]),
        ("linked-by-two-pr-records", "Any PR record may name it.", &[&first, &other, &for_first, &second_pr], &[], &[]),
        ("no-pr-record", "Without a PR record nothing is unlinked.", &[&first, &root()], &[], &[]),
        ("unlinked-lineage", "A lineage is warned of once.", &[&other, &first, &other_second, &for_first], &[], &[OTHER_LINEAGE]),
        ("unlinked-lineages", "Lineages come in the bundle's order.", &[&other, &first, &for_none], &[], &[OTHER_LINEAGE, LINEAGE]),
        ("unlinked-without-key", "An absent key is the empty one.", &[&keyless, &for_none], &[], &[""]),
        ("unlinked-but-named-by-another-type", "Only a PR record names a lineage.", &[&other, &naming_root, &for_none], &[], &[OTHER_LINEAGE]),
        ("unlinked-forged-record", "Only a sound record is warned of.", &[&forged(&first), &for_none], &["0:signature_invalid"], &[]),
        ("unlinked-forged-pr-record", "Only a sound PR record counts.", &[&first, &forged(&for_none)], &["1:signature_invalid"], &[]),
    ];
    for (name, description, statements, reasons, lineages) in cases {
        let warnings = lineages.iter().map(|lineage| (UNLINKED, *lineage));
        area.case(name, "WARN-UNLINKED", description)
            .bundle(statements)
            .reasons(reasons)
            .warnings(&warnings.chain([TEST_KEY]).collect::<Vec<_>>());
    }
}

fn test_keys(area: &mut Area) {
    /// The private key of RFC 8037, appendix A.1.
    const SEED: [u8; 32] = match const_hex::const_decode_to_array(
        b"9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60",
    ) {
        Ok(seed) => seed,
        Err(_) => unreachable!(),
    };
    let example = SigningKey::from_bytes(&SEED);
    area.case(
        "key-of-rfc-8037",
        "WARN-TEST-KEY",
        "The key is known by its bytes, not by its id.",
    )
    .input(&signed_by(
        &example,
        &root().with("signing_key_id", "production"),
    ))
    .keys(&[jwk_of("production", example.verifying_key().as_bytes())])
    .valid()
    .warnings(&[(TEST_KEY.0, "production")]);
    let by_second = root().with("signing_key_id", KID_2);
    area.case(
        "both-suite-keys",
        "WARN-TEST-KEY WARN-ORDER",
        "Each key once, as first used.",
    )
    .bundle(&[&by_second, &root(), &by_second.with("tree_size", 4)])
    .keys(&[jwk(1), jwk(2)])
    .valid()
    .warnings(&[(TEST_KEY.0, KID_2), TEST_KEY]);
    area.case(
        "key-not-used",
        "WARN-TEST-KEY",
        "A key that is only listed is not warned of.",
    )
    .bare(&root())
    .keys(&[jwk(2), jwk(1)])
    .valid()
    .warnings(&[TEST_KEY]);
    area.case(
        "key-of-a-forgery",
        "WARN-TEST-KEY",
        "No signature holds under the key.",
    )
    .input(&forged(&root()))
    .invalid("0:signature_invalid")
    .warnings(&[]);
    area.case(
        "key-of-the-unexpected",
        "WARN-TEST-KEY",
        "The signature holds, and step 12 fails.",
    )
    .bare(&root())
    .expected_digest(&hex64('0'))
    .invalid("0:digest_mismatch")
    .warnings(&[TEST_KEY]);
}

fn private_keys(area: &mut Area) {
    let private = |number| jwk(number).with("d", base64url(key(number).as_bytes()));
    let rsa = json!({"kty": "RSA", "kid": "rsa", "n": "AQAB", "e": "AQAB", "d": "AQAB"});
    let secret = json!({"kty": "oct", "kid": "shared", "k": "c2VjcmV0"});
    let strays = jwk(1).with("d", ()).with("k", 1).with("D", "AQAB");
    #[rustfmt::skip]
    let cases: [(_, _, &[_], &[_]); 7] = [
        ("private-key-used", "The key still verifies.", &[private(1)], &[KID_1]),
        ("private-key-unused", "No statement has to name it.", &[jwk(1), private(2)], &[KID_2]),
        ("private-key-in-a-repeat", "A later entry with that id counts, once.", &[jwk(1), private(1), private(1)], &[KID_1]),
        ("private-keys-of-other-kinds", "They come in the set's order.", &[secret, jwk(1), rsa], &["shared", "rsa"]),
        ("private-key-without-id", "The subject is then empty.", &[private(2).with("kid", 2), jwk(1)], &[""]),
        ("private-key-empty", "Any string counts.", &[jwk(1).with("d", "")], &[KID_1]),
        ("private-key-no-string", "Only a string under `d` or `k` counts.", &[strays, json!("d")], &[]),
    ];
    for (name, description, keys, kids) in cases {
        let warnings = [TEST_KEY].into_iter();
        let warnings = warnings.chain(kids.iter().map(|kid| (PRIVATE, *kid)));
        area.case(name, "WARN-PRIVATE-KEY", description)
            .bare(&root())
            .keys(keys)
            .valid()
            .warnings(&warnings.collect::<Vec<_>>());
    }
    #[rustfmt::skip]
    let cases: [(_, _, _, &[_]); 2] = [
        ("private-key-with-no-statements", bundle(&[]), "no_statements", &[(PRIVATE, KID_1)]),
        ("private-key-after-early-end", json!([]), "bundle_not_an_object", &[]),
    ];
    for (name, input, reason, warnings) in cases {
        let description = "Only an early end keeps the key set from being warned of.";
        area.case(name, "WARN-PRIVATE-KEY WARN-ORDER", description)
            .input(&input)
            .keys(&[private(1)])
            .invalid(reason)
            .warnings(warnings);
    }
}

fn broken_but_sound(area: &mut Area) {
    let description = "A statement that its bundle faults is still sound, and still warned of.";
    let false_line = v1().saying("cost.model", "model cost 1 mmu");
    area.case("broken-with-a-false-line", "WARN-LINE", description)
        .bundle(&[&v1(), &false_line])
        .invalid("1:chain_broken")
        .warnings(&[(LINE, &digest(&false_line)), TEST_KEY]);
    area.case(
        "false-line-twice",
        "WARN-ORDER",
        "A repeated record is warned of once.",
    )
    .bundle(&[&false_line, &false_line])
    .invalid("1:chain_broken")
    .warnings(&[(LINE, &digest(&false_line)), TEST_KEY]);
    let intruder = v1().with("lineage_key", OTHER_LINEAGE).after(&v1());
    area.case("broken-and-unlinked", "WARN-UNLINKED", description)
        .bundle(&[&v1(), &intruder, &pr(&[&v1(), &root()]), &root()])
        .reasons(&["1:chain_broken", "2:linked_statement_wrong_typ"])
        .warnings(&[(UNLINKED, OTHER_LINEAGE), TEST_KEY]);
    let first = build(1, 1, "1");
    let second = build(0, 1, "1")
        .after(&first)
        .with("source_digest", digest(&root()));
    let shrunk = &*digest(&second);
    area.case(
        "badly-linked-step",
        "WARN-STEP WARN-SUPERSEDED",
        description,
    )
    .bundle(&[&first, &second, &pr(&[&first, &root()]), &root()])
    .reasons(&[
        "1:linked_statement_wrong_typ",
        "2:linked_statement_wrong_typ",
    ])
    .warnings(&[
        (CONTENT, shrunk),
        (SUPERSEDED, &digest(&first)),
        (CALLS, shrunk),
        TEST_KEY,
    ]);
}

fn order(area: &mut Area) {
    let (first, other) = (build(1, 1, "1"), v1().with("lineage_key", OTHER_LINEAGE));
    let second = build(0, 0, "0").with("org_id", "other").after(&first);
    let shrunk = &*digest(&second);
    let description = "Each kind from `unlinked_record` on. An older build links its lineage.";
    area.case(
        "order-of-later-kinds",
        "WARN-ORDER WARN-UNLINKED",
        description,
    )
    .bundle(&[&first, &second, &pr(&[&first]), &other])
    .keys(&[jwk(1).with("d", base64url(key(1).as_bytes()))])
    .valid()
    .warnings(&[
        (UNLINKED, OTHER_LINEAGE),
        (SUPERSEDED, &digest(&first)),
        (CALLS, shrunk),
        (ACTS, shrunk),
        (COST, shrunk),
        (MOVED, shrunk),
        TEST_KEY,
        (PRIVATE, KID_1),
    ]);

    let false_line = v1().saying("cost.model", "model cost 1 mmu");
    let with_content = pr(&[]).with("title", "Fix the bug");
    let input = bundle(&[&false_line, &with_content, &with_content]).with("note", 1);
    let description = "Warnings go by kind, once a subject, and on invalid input too.";
    area.case("order-of-kinds", "WARN-ORDER", description)
        .input(&input)
        .invalid("2:chain_broken")
        .warnings(&[
            (CONTENT, &digest(&with_content)),
            (LINE, &digest(&false_line)),
            (MEMBER, "note"),
            (UNLINKED, LINEAGE),
            TEST_KEY,
        ]);
}
