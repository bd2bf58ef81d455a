//! The expected head.

use crate::authoring::*;

pub fn add(area: &mut Area) {
    malformed(area);
    compared(area);
    #[rustfmt::skip]
    area.also_warns(CONTENT, 0, &[
        "head-an-array", "signed-abbreviated", "signed-empty", "signed-in-capitals",
    ]);
    #[rustfmt::skip]
    area.also_warns(CONTENT, 1, &[
        "last-differs", "last-has-no-head", "last-matches",
    ]);
}

fn malformed(area: &mut Area) {
    for (name, head) in [
        ("empty", String::new()),
        ("abbreviated", HEAD[..7].to_owned()),
        ("39-digits", "a".repeat(39)),
        ("41-digits", "a".repeat(41)),
        ("63-digits", "a".repeat(63)),
        ("65-digits", "a".repeat(65)),
        ("not-hex", "g".repeat(40)),
        ("in-capitals", HEAD.to_uppercase()),
        ("final-line-feed", format!("{HEAD}\n")),
    ] {
        let description = "The expected head is no commit, although the PR record has it too.";
        area.case(name, "INPUT-HEAD", description)
            .bundle(&[&pr(&[]).with("head_sha", &head)])
            .expected_head(&head)
            .invalid("expected_head_malformed");
    }
}

fn compared(area: &mut Area) {
    let (right, other) = (pr(&[]), "f".repeat(40));
    let at = |head: Value| pr(&[]).with("head_sha", head);
    // A lineage key gives it a chain of its own, so that two PR records fit in one bundle.
    let second = |head: Value| at(head).with("lineage_key", LINEAGE);
    let (mismatch, unbound) = ("head_mismatch", "head_unbound");
    #[rustfmt::skip]
    let groups = [
        ("HEAD-MATCH", vec![
            ("matches", "The PR record names the head.", vec![v1(), pr(&[&v1()]), root()], vec![]),
            ("differs", "The PR record names another head.", vec![at(json!(other))], vec![mismatch]),
            ("signed-in-capitals", "Heads are compared exactly.", vec![at(json!(HEAD.to_uppercase()))], vec![mismatch]),
            ("signed-abbreviated", "A prefix is another head.", vec![at(json!(HEAD[..12]))], vec![mismatch]),
            ("signed-empty", "An empty string is a head.", vec![at(json!(""))], vec![mismatch]),
            ("last-matches", "The last PR record decides.", vec![at(json!(other)), second(json!(HEAD))], vec![]),
            ("last-differs", "The last PR record decides.", vec![right.clone(), second(json!(other))], vec![mismatch]),
            ("last-has-no-head", "One without a string head is passed over.", vec![right.clone(), second(json!(null))], vec![]),
            ("last-is-forged", "An unsound one is passed over.", vec![at(json!(other)), forged(&second(json!(HEAD)))], vec!["1:signature_invalid", mismatch]),
            ("last-is-broken", "A broken one is still sound.", vec![right.clone(), at(json!(other))], vec!["1:chain_broken", mismatch]),
        ]),
        ("HEAD-UNBOUND", vec![
            ("no-pr-record", "The bundle has no PR record.", vec![v1()], vec![unbound]),
            ("head-in-another-type", "Only a PR record binds a head.", vec![root().with("head_sha", HEAD)], vec![unbound]),
            ("head-absent", "The PR record has no head.", vec![right.without("head_sha")], vec![unbound]),
            ("head-an-array", "The PR record's head is no string.", vec![at(json!([HEAD]))], vec![unbound]),
            ("only-forged", "The only PR record is unsound.", vec![forged(&right)], vec!["0:signature_invalid", unbound]),
        ]),
    ];
    for (rules, cases) in groups {
        for (name, description, statements, reasons) in cases {
            area.case(name, rules, description)
                .bundle(&statements.iter().collect::<Vec<_>>())
                .expected_head(HEAD)
                .reasons(&reasons);
        }
    }
    area.case(
        "sha-256-repository",
        "HEAD-MATCH INPUT-HEAD",
        "A head may have 64 digits.",
    )
    .bundle(&[&at(json!(hex64('d')))])
    .expected_head(&hex64('d'))
    .valid();
    for (name, statement, reasons) in [
        ("bare-matches", right, &[][..]),
        ("bare-differs", at(json!(other)), &[mismatch]),
        ("bare-unbound", root(), &[unbound]),
    ] {
        area.case(
            name,
            "INPUT-BARE",
            "The head is checked for a bare statement too.",
        )
        .bare(&statement)
        .expected_head(HEAD)
        .reasons(reasons);
    }
}
