//! The lines of a share card.

use crate::authoring::*;

const CLASS: &str = "0:card_line_class_not_allowed";
const COVERAGE: &str = "0:card_verdict_without_coverage";

pub fn add(area: &mut Area) {
    single_lines(area);
    several_lines(area);
    area.unsettled(&["total-past-a-count"]);
}

fn verdict(judged: impl Into<Value>, total: impl Into<Value>) -> Value {
    json!({"class": "verdict", "coverage": {"judged": judged.into(), "total": total.into()}})
}

fn single_lines(area: &mut Area) {
    #[rustfmt::skip]
    let groups = [
        ("STEP-CARD-CLASS", vec![CLASS], vec![
            ("class-estimate", json!({"class": "estimate"})),
            ("class-benchmark", json!({"class": "benchmark"})),
            ("class-capitalized", json!({"class": "Measured"})),
            ("class-an-array", json!({"class": ["measured"]})),
            ("class-absent", json!({"text": "3 commits"})),
            ("line-a-string", json!("measured")),
            ("line-null", json!(null)),
        ]),
        ("STEP-CARD-COVERAGE", vec![COVERAGE], vec![
            ("coverage-absent", json!({"class": "verdict"})),
            ("coverage-null", json!({"class": "verdict", "coverage": null})),
            ("coverage-an-array", json!({"class": "verdict", "coverage": [1, 2]})),
            ("judged-absent", verdict(1, 2).without("coverage.judged")),
            ("total-absent", verdict(0, 2).without("coverage.total")),
            ("judged-above-total", verdict(3, 2)),
            ("judged-negative", verdict(-1, 2)),
            ("judged-a-fraction", verdict(1.5, 2)),
            ("total-a-fraction", verdict(1, 2.5)),
            ("judged-a-string", verdict("1", 2)),
            ("judged-true", verdict(true, 2)),
        ]),
        ("STEP-CARD-CLASS STEP-CARD-COVERAGE", vec![], vec![
            ("judged-equal-to-total", verdict(2, 2)),
            ("nothing-judged", verdict(0, 0)),
            ("total-past-a-count", verdict(1, 1e21)),
            ("coverage-with-more", verdict(1, 2).with("coverage.skipped", 1)),
            ("measured-with-bad-coverage", verdict(3, 2).with("class", "measured")),
            ("outcome-without-text", json!({"class": "outcome"})),
        ]),
    ];
    for (rules, reasons, lines) in groups {
        for (name, line) in lines {
            area.case(name, rules, &changed("A share card", "lines.1", &line))
                .bare(&card(&v1()).with("lines.1", line))
                .reasons(&reasons);
        }
    }
}

fn several_lines(area: &mut Area) {
    let (estimate, uncovered) = (json!({"class": "estimate"}), verdict(3, 2));
    let rules = "STEP-CARD-CLASS STEP-CARD-COVERAGE";
    for (name, lines, reasons) in [
        (
            "class-then-coverage",
            [&estimate, &uncovered, &estimate],
            [CLASS, COVERAGE],
        ),
        (
            "coverage-then-class",
            [&uncovered, &estimate, &uncovered],
            [COVERAGE, CLASS],
        ),
    ] {
        area.case(
            name,
            rules,
            "Reasons come once each, in the order of the lines.",
        )
        .bare(&card(&v1()).with("lines", lines))
        .reasons(&reasons);
    }
    area.case(
        "digest-then-class",
        "STEP-DIGEST-FORM STEP-CARD-CLASS",
        "Later reasons add up.",
    )
    .bare(
        &card(&v1())
            .with("lines", [&estimate])
            .with("source_digest", "x"),
    )
    .reasons(&["0:digest_malformed", CLASS]);
    area.case(
        "lines-not-an-array",
        "STEP-NOTHING-ELSE",
        "Only an array of lines is looked at.",
    )
    .bare(&card(&v1()).with("lines", &estimate))
    .valid();
    area.case(
        "lines-of-another-type",
        "STEP-NOTHING-ELSE",
        "The rules are for share cards alone.",
    )
    .bare(&root().with("lines", [estimate, uncovered]))
    .valid();
}
