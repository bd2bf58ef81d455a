//! The top level of a v2 record. The helpers here serve the other v2 areas too.

use crate::authoring::*;

pub const INCONSISTENT: &str = "0:summary_inconsistent";
pub const MALFORMED: &str = "0:digest_malformed";

/// A sound record that has the one hidden citation of `v2()`.
pub fn consistent(case: &mut Draft, record: &Value) {
    case.bare(record).valid().summarized(record, 1);
}

pub fn inconsistent(case: &mut Draft, record: &Value) {
    case.bare(record).invalid(INCONSISTENT);
}

/// Cases that differ from `v2()` in one value: each is a name, a path and that value.
pub fn edits<'a>(
    area: &mut Area,
    rules: &str,
    expect: fn(&mut Draft, &Value),
    edits: impl IntoIterator<Item = (&'a str, &'a str, Value)>,
) {
    for (name, path, value) in edits {
        let case = area.case(name, rules, &changed("A v2 record", path, &value));
        expect(case, &v2().with(path, value));
    }
}

/// One inconsistent case for each of these members left out of `v2()`.
pub fn required(area: &mut Area, rules: &str, paths: &[&str]) {
    for path in paths {
        let description = format!("A v2 record without `{path}`.");
        let case = area.case(&format!("no-{path}"), rules, &description);
        inconsistent(case, &v2().without(path));
    }
}

pub fn add(area: &mut Area) {
    members(area);
    header(area);
    times(area);
    size(area);
    digests(area);
}

fn members(area: &mut Area) {
    #[rustfmt::skip]
    required(area, "V2-MEMBERS", &[
        "unit_kind", "org_id", "lineage_key", "built_at", "lists_as_of", "previous_digest", "cost",
        "goal", "people", "protection", "checkpoints", "lines",
    ]);
    #[rustfmt::skip]
    edits(area, "V2-MEMBERS", inconsistent, [
        ("unknown-member", "prompt", json!("Fix the bug")),
        ("unknown-null-member", "note", json!(null)),
        ("prev-digest", "prev_digest", json!(null)),
    ]);
    #[rustfmt::skip]
    edits(area, "V2-MEMBERS", consistent, [
        ("with-alg", "alg", json!("EdDSA")),
        ("with-runner", "runner", json!({"kind": "hosted"})),
        ("with-door2", "door2", json!({})),
    ]);
    let case = area.case(
        "v1-called-v2",
        "V2-MEMBERS",
        "A v1 record with the type of a v2.",
    );
    case.bare(&v1().with("typ", V2))
        .reasons(&[MALFORMED, INCONSISTENT]);
}

fn header(area: &mut Area) {
    #[rustfmt::skip]
    edits(area, "V2-HEADER SHAPE-STRINGS", inconsistent, [
        ("unit-kind-other", "unit_kind", json!("pull_request")),
        ("org-id-empty", "org_id", json!("")),
        ("org-id-257-characters", "org_id", json!("a".repeat(257))),
        ("org-id-with-a-space", "org_id", json!("Acme Inc")),
        ("org-id-with-a-comma", "org_id", json!("a,b")),
        ("org-id-not-ascii", "org_id", json!("é")),
        ("org-id-final-line-feed", "org_id", json!("org\n")),
        ("org-id-null", "org_id", json!(null)),
        ("lineage-key-with-a-space", "lineage_key", json!("my chat")),
        ("lineage-key-a-number", "lineage_key", json!(1)),
    ]);
    #[rustfmt::skip]
    edits(area, "V2-HEADER SHAPE-STRINGS", consistent, [
        ("org-id-1-character", "org_id", json!("a")),
        ("org-id-256-characters", "org_id", json!("a".repeat(256))),
        ("org-id-every-kind", "org_id", json!("AZaz09_.:/+=@-")),
    ]);
    let rules = "V2-HEADER STEP-DIGEST-FORM";
    area.case(
        "predecessor-any-string",
        rules,
        "A string is consistent, though no digest.",
    )
    .bare(&v2().with("previous_digest", "x"))
    .invalid(MALFORMED);
    area.case("predecessor-a-number", rules, "A number fails both steps.")
        .bare(&v2().with("previous_digest", 1))
        .reasons(&[MALFORMED, INCONSISTENT]);
    area.case(
        "three-reasons",
        "STEP-SUMMARY STEP-PREDECESSORS",
        "Reasons keep the steps' order.",
    )
    .bare(
        &v2()
            .with("prev_digest", hex64('a'))
            .with("checkpoints.digest", "x"),
    )
    .reasons(&["0:chain_broken", MALFORMED, INCONSISTENT]);
}

fn times(area: &mut Area) {
    #[rustfmt::skip]
    edits(area, "V2-TIMES SHAPE-STRINGS", inconsistent, [
        ("lists-after-build", "lists_as_of", json!("2026-03-01T12:00:00.001Z")),
        ("lists-without-fraction", "lists_as_of", json!("2026-03-01T11:00:00Z")),
        ("lists-null", "lists_as_of", json!(null)),
        ("built-2-digit-fraction", "built_at", json!("2026-03-01T13:00:00.00Z")),
        ("built-4-digit-fraction", "built_at", json!("2026-03-01T13:00:00.0000Z")),
        ("built-with-offset", "built_at", json!("2026-03-01T13:00:00.000+00:00")),
        ("built-lowercase", "built_at", json!("2026-03-01t13:00:00.000z")),
        ("built-other-digits", "built_at", json!("2026-03-01T13:00:00.00\u{661}Z")),
    ]);
    #[rustfmt::skip]
    edits(area, "V2-TIMES SHAPE-STRINGS", consistent, [
        ("lists-before-build", "lists_as_of", json!("2026-03-01T11:59:59.999Z")),
        ("built-off-the-calendar", "built_at", json!("2026-13-45T99:99:99.000Z")),
    ]);
}

fn size(area: &mut Area) {
    const LIMIT: usize = 262_144;
    let filler = |length| json!({"cell": "a".repeat(length)});
    let length = |record: &Value| canonical(&signed(record)).len();

    let padded = |count| v2().with("runner.siblings", vec![filler(200); count]);
    let each = length(&padded(2)) - length(&padded(1));
    let almost = padded((LIMIT - length(&padded(0)) - 20) / each);
    let short = LIMIT - length(&almost.and("runner.siblings", filler(0)));
    let at_limit = almost.and("runner.siblings", filler(short));
    assert_eq!(length(&at_limit), LIMIT);

    let description = "The record is 262,144 canonical bytes, and its file is longer.";
    consistent(
        area.case("size-at-limit", "V2-SIZE", description),
        &at_limit,
    );
    let case = area.case(
        "size-over-limit",
        "V2-SIZE",
        "The record is 262,145 canonical bytes.",
    );
    inconsistent(case, &almost.and("runner.siblings", filler(short + 1)));
}

fn digests(area: &mut Area) {
    let empty = v2().citing(&[], 0).summing(&[], &[]);
    for (name, path) in [
        ("acts-digest", "protection.acts_digest"),
        ("digest", "checkpoints.digest"),
        ("tail-from-digest", "checkpoints.tail_from_digest"),
    ] {
        let description = format!("`{path}` is malformed, so nothing is compared with it.");
        for (fault, record) in [
            ("in-capitals", v2().with(path, hex64('A'))),
            ("null", v2().with(path, ())),
            ("short-with-no-entries", empty.with(path, "abc")),
        ] {
            area.case(&format!("{name}-{fault}"), "STEP-SUMMARY", &description)
                .bare(&record)
                .invalid(MALFORMED);
        }
        area.case(
            &format!("{name}-absent"),
            "STEP-SUMMARY",
            &format!("`{path}` is absent."),
        )
        .bare(&v2().without(path))
        .reasons(&[MALFORMED, INCONSISTENT]);
    }
    let description = "The comparisons that do not need the malformed digest are still made.";
    let (malformed, seed) = (json!("x"), json!(citation_seed()));
    for (name, digest, from) in [
        ("digest-malformed-and-from-wrong", &malformed, &seed),
        ("from-malformed-and-digest-wrong", &seed, &malformed),
    ] {
        let record = v2().with("checkpoints.digest", digest);
        area.case(name, "STEP-SUMMARY V2-CITATION-SEED", description)
            .bare(&record.with("checkpoints.tail_from_digest", from))
            .reasons(&[MALFORMED, INCONSISTENT]);
    }
    area.case(
        "malformed-in-two-steps",
        "STEP-SUMMARY",
        "`digest_malformed` is given once.",
    )
    .bare(
        &v2()
            .with("previous_digest", "x")
            .with("checkpoints.digest", "x"),
    )
    .invalid(MALFORMED);
}
