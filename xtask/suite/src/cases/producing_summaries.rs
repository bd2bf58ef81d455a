//! When a producer moves to v2, and what it writes there.

use super::producing::{facts, stored_checkpoint, stored_decisions};
use crate::authoring::*;

pub fn add(area: &mut Area) {
    by_citations(area);
    by_acts(area);
    by_size(area);
    after_a_v2(area);
}

/// The stored form of `citations(count)`.
fn stored_checkpoints(count: usize) -> Value {
    json!([stored_checkpoint().with("id", "ic-").with("repeat", count)])
}

/// The v2 record with the one act of `facts()`, and these citations.
fn summary_of(citations: &[Value]) -> Value {
    let stopped = row("enforce", "block", Some("Bash"), 1);
    let record = v2().summing(&v2_decisions()[..1], &[stopped]);
    record.citing(citations, citations.len().min(32))
}

fn by_citations(area: &mut Area) {
    let with = |count| facts().with("checkpoints", stored_checkpoints(count));
    area.case(
        "2000-citations",
        "PRODUCE-SWITCH",
        "2,000 citations make a v1 record.",
    )
    .build(&with(2000), None)
    .gives(Some(&v1().with("checkpoints", citations(2000))));
    let description = "2,001 citations make a v2 record, with a tail of 32.";
    area.case(
        "2001-citations",
        "PRODUCE-SWITCH PRODUCE-V2 FOLD-STEP",
        description,
    )
    .build(&with(2001), Some(&v1()))
    .gives(Some(&summary_of(&citations(2001)).after(&v1())));
}

fn by_acts(area: &mut Area) {
    let with = |count: u64| {
        let passed = json!({"id": "d-", "mode": "observe", "verdict": "pass", "repeat": count});
        facts().with("decisions", [passed])
    };
    let rows = |count| [row("observe", "pass", None, count)];
    area.case(
        "10000-acts",
        "PRODUCE-SWITCH",
        "10,000 acts make a v1 record.",
    )
    .build(&with(10_000), None)
    .gives(Some(&v1().acting(&acts_of(&rows(10_000)))));
    let tuples = decisions(&acts_of(&rows(10_001)));
    area.case(
        "10001-acts",
        "PRODUCE-SWITCH FOLD-ACT",
        "10,001 acts make a v2 record.",
    )
    .build(&with(10_001), None)
    .gives(Some(
        &summary_of(&citations(1)).summing(&tuples, &rows(10_001)),
    ));
}

fn by_size(area: &mut Area) {
    const LIMIT: usize = 1 << 20;
    const WIDE: usize = 1487;
    let commitment = "c".repeat(512);
    let wide = |citation: Value| citation.with("combined_commitment", &commitment);
    let stored = stored_checkpoints(WIDE).with("0.commitment", &commitment);
    let facts = facts().with("checkpoints", stored);

    // A last citation's commitment makes up the bytes that are still missing.
    let list = |filler: usize| {
        let padding = citation(0).with("combined_commitment", "c".repeat(filler));
        let list = citations(WIDE).into_iter().map(wide).chain([padding]);
        list.collect::<Vec<_>>()
    };
    let with = |filler: usize| {
        let padding = stored_checkpoint().with("id", "ic-0");
        let padding = padding.with("commitment", "c".repeat(filler));
        facts.and("checkpoints", padding)
    };
    let size = signed_bytes(&v1().with("checkpoints", list(0))).len();
    assert!(
        (LIMIT - 511..LIMIT).contains(&size),
        "{size} bytes: change WIDE"
    );
    let filler = LIMIT - size;

    area.case(
        "1-mib",
        "PRODUCE-SWITCH",
        "1,048,576 signed bytes make a v1 record.",
    )
    .build(&with(filler), None)
    .gives(Some(&v1().with("checkpoints", list(filler))));
    area.case(
        "1-mib-and-a-byte",
        "PRODUCE-SWITCH",
        "One byte more makes a v2 record.",
    )
    .build(&with(filler + 1), None)
    .gives(Some(&summary_of(&list(filler + 1))));
}

fn after_a_v2(area: &mut Area) {
    let previous = v2().citing(&[], 0).summing(&[], &[]);
    let usual = summary_of(&citations(1));
    let before = "2026-03-01T11:59:59.999Z";

    let mixed = [unbound(&citation(1)), unhashed(&citation(2))];
    let stored_mixed = [
        stored_checkpoint().without("commitment"),
        stored_checkpoint().with("id", "ic-2").without("card_hash"),
    ];
    let rows = tool_rows("observe", "warn", "T", 64);
    let (full, (many, folded)) = (decisions(&acts_of(&rows)), overflowing());
    let deciding = |tuples: &[Value]| facts().with("decisions", stored_decisions(tuples));
    #[rustfmt::skip]
    let cases = [
        ("v2-stays", "PRODUCE-SWITCH", "After a v2 record even a small one is a v2.", facts(), Some(usual.clone())),
        ("v2-33-citations", "", "The tail is the last 32.", facts().with("checkpoints", stored_checkpoints(33)), Some(summary_of(&citations(33)))),
        ("v2-mixed-citations", "", "Bound and hashed citations are counted.", facts().with("checkpoints", stored_mixed), Some(summary_of(&mixed))),
        ("v2-id-in-capitals", "FOLD-ACT", "A decision's id is hashed in lowercase.", facts().with("decisions.0.id", "D-1"), Some(usual.clone())),
        ("v2-64-groups", "GROUP-ROWS", "Acts are folded as stored, and rows are sorted.", deciding(&full), Some(usual.summing(&full, &rows))),
        ("v2-65-groups", "GROUP-OVERFLOW PRODUCE-TOOL", "44 names stay.", deciding(&many), Some(folded.citing(&citations(1), 1))),
        ("v2-lists-before-build", "", "The cut-off may be before the build.", facts().with("built_at", LATER), Some(usual.with("built_at", LATER))),
        ("v2-lists-after-build", "", "The cut-off is after the build.", facts().with("lists_as_of", LATER), None),
        ("v2-lists-went-back", "", "The cut-off is before the previous one.", facts().with("lists_as_of", before), None),
    ];
    for (name, rules, description, facts, record) in cases {
        area.case(name, &format!("PRODUCE-V2 {rules}"), description)
            .build(&facts, Some(&previous))
            .gives(record.map(|it| it.after(&previous)).as_ref());
    }
    area.case(
        "v2-only-times-differ",
        "PRODUCE-UNCHANGED",
        "Nothing has happened since.",
    )
    .build(
        &facts().with("built_at", LATER).with("lists_as_of", LATER),
        Some(&usual),
    )
    .gives_no_build();
}
