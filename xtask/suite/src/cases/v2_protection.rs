//! The summary of a v2 record's acts.

use super::v2_record::{consistent, edits, inconsistent, required};
use crate::authoring::*;

pub fn add(area: &mut Area) {
    members(area);
    rows(area);
    order(area);
    sums(area);
}

fn members(area: &mut Area) {
    #[rustfmt::skip]
    required(area, "V2-PROTECTION", &[
        "protection.acts_total", "protection.by", "protection.tools_folded",
        "protection.tool_names_withheld",
    ]);
    #[rustfmt::skip]
    edits(area, "V2-PROTECTION", inconsistent, [
        ("an-array", "protection", json!([])),
        ("null", "protection", json!(null)),
        ("with-acts", "protection.acts", json!([])),
        ("total-a-string", "protection.acts_total", json!("3")),
        ("folded-null", "protection.tools_folded", json!(null)),
        ("withheld-negative", "protection.tool_names_withheld", json!(-1)),
    ]);
    let (none, seed) = (v2().summing(&[], &[]), "protection.acts_digest");
    consistent(
        area.case(
            "no-acts",
            "V2-ACTS-SEED",
            "With no acts, the fold is the seed.",
        ),
        &none,
    );
    for (name, record) in [
        ("acts-with-seed", v2().with(seed, act_seed())),
        ("no-acts-without-seed", none.with(seed, hex64('a'))),
        (
            "no-acts-with-citation-seed",
            none.with(seed, citation_seed()),
        ),
    ] {
        let description = "The fold is the act seed exactly when there are no acts.";
        inconsistent(area.case(name, "V2-ACTS-SEED", description), &record);
    }
}

fn rows(area: &mut Area) {
    let [mode, verdict, tool, count] =
        ["mode", "verdict", "tool_name", "count"].map(|name| format!("protection.by.0.{name}"));
    required(area, "V2-ROWS", &[&mode, &verdict, &tool, &count]);
    #[rustfmt::skip]
    edits(area, "V2-ROWS SHAPE-STRINGS", inconsistent, [
        ("by-an-object", "protection.by", json!({})),
        ("row-null", "protection.by.0", json!(null)),
        ("row-with-arguments", "protection.by.0.arguments", json!("ls")),
        ("mode-unknown", &mode, json!("audit")),
        ("verdict-unknown", &verdict, json!("allow")),
        ("tool-empty", &tool, json!("")),
        ("tool-129-characters", &tool, json!("t".repeat(129))),
        ("tool-with-a-space", &tool, json!("rm -rf")),
        ("tool-with-a-slash", &tool, json!("bin/sh")),
        ("count-a-string", &count, json!("1")),
    ]);
    #[rustfmt::skip]
    edits(area, "V2-ROWS SHAPE-STRINGS", consistent, [
        ("tool-128-characters", tool.as_str(), json!("t".repeat(128))),
        ("tool-every-kind", &tool, json!("AZaz09_.:-")),
    ]);
    let empty_row = v2().with(&count, 0).with("protection.acts_total", 2);
    inconsistent(
        area.case("count-zero", "V2-ROWS", "A row counts no acts."),
        &empty_row,
    );

    let many = |count| v2().grouped(&tool_rows("observe", "pass", "T", count));
    consistent(
        area.case("64-rows", "V2-ROWS", "64 rows are allowed."),
        &many(64),
    );
    inconsistent(
        area.case("65-rows", "V2-ROWS", "65 rows are too many."),
        &many(65),
    );
}

fn order(area: &mut Area) {
    let named = |tool| row("observe", "pass", Some(tool), 1);
    let of = |mode, verdict| row(mode, verdict, None, 1);
    #[rustfmt::skip]
    let ascending = [
        ("modes", of("off", "pass"), of("observe", "pass")),
        ("last-modes", of("nudge", "pass"), of("enforce", "pass")),
        ("verdicts", of("off", "warn"), of("off", "nudge")),
        ("last-verdicts", of("off", "quarantine"), of("off", "block")),
        ("mode-and-verdict", of("off", "block"), of("nudge", "pass")),
        ("verdict-and-tool", named("Z"), of("observe", "warn")),
        ("null-and-tool", of("observe", "pass"), named("-")),
        ("capital-and-small", named("Z"), named("a")),
        ("tool-and-prefix", named("Bash"), named("Bash2")),
    ];
    for (name, first, second) in ascending {
        let (rules, rows) = ("V2-ROWS GROUP-ROWS", [first.clone(), second.clone()]);
        let case = area.case(
            &format!("{name}-in-order"),
            rules,
            "The rows are in row order.",
        );
        consistent(case, &v2().grouped(&rows));
        let case = area.case(
            &format!("{name}-swapped"),
            rules,
            "The rows are not in row order.",
        );
        inconsistent(case, &v2().grouped(&[second, first]));
    }
    let case = area.case(
        "row-twice",
        "V2-ROWS",
        "Two rows differ only in their counts.",
    );
    inconsistent(
        case,
        &v2().grouped(&[named("A"), named("A").with("count", 2)]),
    );
}

fn sums(area: &mut Area) {
    #[rustfmt::skip]
    edits(area, "V2-ROW-SUMS", inconsistent, [
        ("total-too-low", "protection.acts_total", json!(2)),
        ("total-too-high", "protection.acts_total", json!(4)),
        ("withheld-above-null-rows", "protection.tool_names_withheld", json!(2)),
        ("folded-with-few-names", "protection.tools_folded", json!(1)),
    ]);
    let withheld = [(
        "withheld-fills-null-rows",
        "protection.tool_names_withheld",
        json!(1),
    )];
    edits(area, "V2-ROW-SUMS", consistent, withheld);

    // Five acts have no tool name, in two rows.
    let folding = |names, folded: u8, withheld: u8| {
        let unnamed = [row("off", "pass", None, 2), row("off", "warn", None, 3)];
        v2().grouped(&[&unnamed[..], &tool_rows("observe", "pass", "T", names)].concat())
            .with("protection.tools_folded", folded)
            .with("protection.tool_names_withheld", withheld)
    };
    let description = "Folded and withheld acts fit in the null rows, beside 44 names.";
    consistent(
        area.case("folded-and-withheld-fit", "V2-ROW-SUMS", description),
        &folding(44, 3, 2),
    );
    for (name, description, record) in [
        (
            "folded-and-withheld-overflow",
            "Together they exceed the null rows.",
            folding(44, 5, 1),
        ),
        (
            "folded-with-43-names",
            "Folding keeps exactly 44 names.",
            folding(43, 1, 0),
        ),
        (
            "folded-with-45-names",
            "Folding keeps exactly 44 names.",
            folding(45, 1, 0),
        ),
    ] {
        inconsistent(area.case(name, "V2-ROW-SUMS", description), &record);
    }

    let large = |rest| {
        v2().grouped(&[
            row("off", "pass", None, MAX_COUNT - 1),
            row("off", "warn", None, rest),
        ])
    };
    let case = area.case(
        "total-largest-count",
        "V2-ROW-SUMS SHAPE-COUNT",
        "The total is 2^53 - 1.",
    );
    consistent(case, &large(1));
    let case = area.case(
        "total-past-a-count",
        "V2-PROTECTION SHAPE-COUNT",
        "The total is 2^53.",
    );
    inconsistent(case, &large(2));
}
