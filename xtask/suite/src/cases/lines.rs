//! The lines of a v2 record.

use super::v2_record::{consistent, edits, inconsistent};
use crate::authoring::*;

pub fn add(area: &mut Area) {
    structure(area);
    fixed_texts(area);
    group_lines(area);
    verbs(area);
    area.also_warns(LINE, 0, &["72-lines", "protection-older"]);
}

fn structure(area: &mut Area) {
    let stopped = line("verdict", "protection.group.1", "stopped Bash");
    let cost = line("measured", "cost.model", "model cost 12500 mmu");
    #[rustfmt::skip]
    edits(area, "V2-LINES", inconsistent, [
        ("lines-an-object", "lines", json!({})),
        ("line-null", "lines.0", json!(null)),
        ("line-without-class", "lines.0", cost.without("class")),
        ("line-without-key", "lines.0", cost.without("key")),
        ("line-without-text", "lines.0", cost.without("text")),
        ("line-with-more", "lines.0.note", json!("Fix the bug")),
        ("text-a-number", "lines.0.text", json!(12500)),
        ("key-an-array", "lines.0.key", json!(["cost.model"])),
        ("class-an-array", "lines.0.class", json!(["measured"])),
        ("fixed-key-twice", "lines.1", cost.clone()),
        ("group-key-twice", "lines.0", stopped.clone()),
    ]);
    #[rustfmt::skip]
    edits(area, "V2-LINES V2-FIXED-LINES", consistent, [
        ("no-fixed-lines", "lines", json!([stopped])),
        ("any-order", "lines", json!([stopped, cost])),
    ]);

    let fullest = v2()
        .grouped(&tool_rows("observe", "warn", "T", 64))
        .judged()
        .saying("goal.node", "Canon node pending")
        .saying("protection.mode", "off");
    let description = "64 rows with a verb and all eight fixed keys make 72 lines.";
    consistent(area.case("72-lines", "V2-LINES", description), &fullest);
    let description = "A 73rd line can only repeat a key or bring an unknown one.";
    inconsistent(
        area.case("73-lines", "V2-LINES", description),
        &fullest.and("lines", cost),
    );
}

fn fixed_texts(area: &mut Area) {
    let verdict = |number: &str| format!("{number} of 2 judged turns on goal, 3 of 0 turns judged");
    let cost = |amount: &str| format!("model cost {amount} mmu");
    #[rustfmt::skip]
    let fitting = [
        ("cost-zero", "cost.model", cost("0")),
        ("cost-19-digits", "cost.model", cost(&"9".repeat(19))),
        ("mu-final", "cost.mu", "µ 5 mmu".into()),
        ("mu-pending", "cost.mu", "µ pending".into()),
        ("mu-provisional", "cost.mu", "≈ 5 mmu (pending)".into()),
        ("goal-implicit", "goal.mode", "implicit goal".into()),
        ("goal-sealed", "goal.mode", "sealed contract".into()),
        ("node-pending", "goal.node", "Canon node pending".into()),
        ("node-written", "goal.node", "Canon node mn-abc123".into()),
        ("verdict-16-digits", "goal.verdict", verdict(&"9".repeat(16))),
        ("protection-off", "protection.mode", "off".into()),
        ("messages-unclassified", "people.messages", "messages from a person: unclassified".into()),
        ("one-compactions", "context.compactions", "1 compactions".into()),
    ];
    let description = "The text fits its key. It is not compared with the record's fields.";
    for (name, key, text) in fitting {
        let case = area.case(name, "V2-FIXED-LINES CLAIM-PATTERN", description);
        consistent(case.also_warns(LINE, 0), &v2().saying(key, &text));
    }
    for (name, key, text) in [
        ("mu-older", "cost.mu", "not charged"),
        ("protection-older", "protection.mode", "not checked"),
    ] {
        let case = area.case(
            name,
            "V2-FIXED-LINES CLAIM-OLDER",
            "An older text still fits.",
        );
        consistent(case, &v2().saying(key, text));
    }

    #[rustfmt::skip]
    let unfit = [
        ("free-text", "cost.model", "The agent behaved".into()),
        ("text-of-another-key", "cost.model", "0 compactions".into()),
        ("text-with-a-prefix", "cost.model", format!("low {}", cost("1"))),
        ("text-with-a-suffix", "cost.model", cost("1") + " only"),
        ("text-final-line-feed", "cost.model", cost("1") + "\n"),
        ("cost-leading-zero", "cost.model", cost("01")),
        ("cost-20-digits", "cost.model", cost(&"1".repeat(20))),
        ("cost-without-amount", "cost.model", cost("")),
        ("greek-mu", "cost.mu", "\u{3bc} pending".into()),
        ("tilde-for-almost", "cost.mu", "~ 5 mmu (pending)".into()),
        ("goal-off", "goal.mode", "off".into()),
        ("node-malformed", "goal.node", "Canon node mn-abc".into()),
        ("verdict-17-digits", "goal.verdict", verdict(&"1".repeat(17))),
        ("verdict-leading-zero", "goal.verdict", verdict("01")),
        ("protection-enforce", "protection.mode", "enforce".into()),
        ("one-message", "people.messages", "1 message from a person".into()),
        ("one-compaction", "context.compactions", "1 compaction".into()),
    ];
    for (name, key, text) in unfit {
        let description = format!("No text of `{key}` reads like this one.");
        let case = area.case(name, "V2-FIXED-LINES CLAIM-PATTERN", &description);
        inconsistent(case, &v2().saying(key, &text));
    }
    #[rustfmt::skip]
    edits(area, "V2-FIXED-LINES CLAIM-PATTERN", inconsistent, [
        ("cost-as-estimate", "lines.0.class", json!("estimate")),
        ("cost-as-verdict", "lines.0.class", json!("verdict")),
        ("verdict-as-measured", "lines.0", line("measured", "goal.verdict", &verdict("1"))),
    ]);
}

fn group_lines(area: &mut Area) {
    let flagged = |key| line("verdict", key, "flagged");
    #[rustfmt::skip]
    edits(area, "V2-GROUP-LINES", inconsistent, [
        ("group-line-missing", "lines", json!([])),
        ("group-softened", "lines.3.text", json!("flagged")),
        ("group-without-its-tool", "lines.3.text", json!("stopped")),
        ("group-with-another-tool", "lines.3.text", json!("stopped Read")),
        ("group-as-measured", "lines.3.class", json!("measured")),
        ("group-index-leading-zero", "lines.3.key", json!("protection.group.01")),
        ("group-index-with-plus", "lines.3.key", json!("protection.group.+1")),
        ("group-index-among-verbs", "lines.3.key", json!("protection.group.0")),
        ("group-under-v1-key", "lines.3.key", json!("protection.act.1")),
        ("line-for-row-without-verb", "lines.0", flagged("protection.group.0")),
        ("line-past-the-rows", "lines.0", flagged("protection.group.2")),
        ("unknown-key", "lines.0.key", json!("cost.total")),
    ]);
}

fn verbs(area: &mut Area) {
    let rows = |tool| {
        let acts = every_act(tool).into_iter();
        acts.map(|act| act.with("count", 1)).collect::<Vec<_>>()
    };
    for (name, tool) in [
        ("every-verb", None),
        ("every-verb-with-a-tool", Some("safe-shell")),
    ] {
        let case = area.case(
            name,
            "CLAIM-VERB V2-GROUP-LINES",
            "All 20 modes and verdicts.",
        );
        consistent(case, &v2().grouped(&rows(tool)));
    }
    for (mode, verdict, text) in [
        ("off", "block", "flagged"),
        ("enforce", "pass", "flagged"),
        ("observe", "block", "stopped Bash"),
        ("observe", "nudge", "flagged, agent nudged"),
        ("observe", "warn", "flagged Bash"),
        ("nudge", "quarantine", "stopped Bash"),
        ("nudge", "nudge", "flagged"),
        ("enforce", "nudge", "flagged, agent nudged"),
        ("enforce", "warn", "stopped Bash"),
    ] {
        let record = v2().grouped(&[row(mode, verdict, Some("Bash"), 1)]);
        let description = format!("`{verdict}` in mode `{mode}` does not read `{text}`.");
        let name = format!("verb-of-{mode}-{verdict}");
        let case = area.case(&name, "CLAIM-VERB V2-GROUP-LINES", &description);
        inconsistent(case, &record.saying("protection.group.0", text));
    }
}
