//! Lines that agree with their record's fields, and lines that do not.

use crate::authoring::*;

pub fn add(area: &mut Area) {
    true_lines(area);
    false_lines(area);
    with_content(area);
    with_members_missing(area);
}

fn pending() -> Value {
    v1().with("cost.mu_status", "pending")
}

fn with_node() -> Value {
    let record = v1().judged().with("goal.canon_node_status", "written");
    record.with("goal.canon_node_id", "mn-abc123")
}

fn true_lines(area: &mut Area) {
    let provisional = pending().with("cost.mu_provisional_mmu", "625");
    let charged = v1()
        .with("cost.mu_status", "final")
        .with("cost.mu_charged_mmu", "625");
    let older = v1().acting(&[]).saying("protection.mode", "not checked");
    let unclassified = v1().with("people.messages_from_person", ());
    #[rustfmt::skip]
    let cases = [
        ("line-final", charged.saying("cost.mu", "µ 625 mmu")),
        ("line-pending", pending().saying("cost.mu", "µ pending")),
        ("line-provisional", provisional.saying("cost.mu", "≈ 625 mmu (pending)")),
        ("line-goal-and-node", with_node().saying("goal.node", "Canon node mn-abc123")),
        ("line-unclassified", unclassified.saying("people.messages", "messages from a person: unclassified")),
        ("line-every-verb", v1().acting(&every_act(Some("Bash")))),
        ("line-all-acts-off", v1().acting(&[act("off", "block", None)])),
        ("line-older-texts", older.saying("cost.mu", "not charged")),
        ("line-repeated", v1().and("lines", &v1()["lines"][0])),
        ("line-missing", v1().with("lines", json!([]))),
        ("line-fields-missing", v1().without("cost").without("goal").without("people").without("protection")),
    ];
    for (name, record) in cases {
        area.case(
            name,
            "WARN-LINE CLAIM-TABLE",
            "No line says other than the record's fields.",
        )
        .bare(&record)
        .valid()
        .warnings(&[TEST_KEY]);
    }
    area.case(
        "line-v2",
        "WARN-LINE CLAIM-TABLE",
        "No line says other than the record's fields.",
    )
    .bare(&v2().judged())
    .valid()
    .summarized(&v2().judged(), 1)
    .warnings(&[TEST_KEY]);
}

fn false_lines(area: &mut Area) {
    let verdict = "4 of 4 judged turns on goal, 4 of 5 turns judged";
    let provisional = pending().with("cost.mu_provisional_mmu", "625");
    let passed = v1().with("protection.acts.0.verdict", "pass");
    #[rustfmt::skip]
    let cases = [
        ("false-cost", v1().saying("cost.model", "model cost 1 mmu")),
        ("false-charge", pending()),
        ("false-older-charge", pending().saying("cost.mu", "not charged")),
        ("false-pending", provisional.saying("cost.mu", "µ pending")),
        ("false-goal", v1().saying("goal.mode", "sealed contract")),
        ("false-verdict", v1().judged().saying("goal.verdict", verdict)),
        ("false-verdict-without-goal", v1().saying("goal.verdict", verdict)),
        ("false-node", with_node().saying("goal.node", "Canon node mn-zzz999")),
        ("false-node-without-node", v1().saying("goal.node", "Canon node mn-abc123")),
        ("false-charge-of-null", v1().with("cost.mu_status", "final").saying("cost.mu", "µ 0 mmu")),
        ("false-status-unknown", v1().with("cost.mu_status", "waived")),
        ("false-field-null", v1().with("cost.model_cost_mmu", ())),
        ("false-key-of-v2", v1().with("lines.3.key", "protection.group.0")),
        ("false-class-with-fields-missing", v1().without("cost").with("lines.0.class", "estimate")),
        ("false-without-text", v1().saying("protection.mode", "off").without("lines.3.text")),
        ("false-off", v1().saying("protection.mode", "off")),
        ("false-verb", v1().saying("protection.act.0", "flagged")),
        ("false-tool", v1().saying("protection.act.0", "stopped Read")),
        ("false-act-without-verb", passed),
        ("false-act-past-the-list", v1().saying("protection.act.1", "stopped")),
        ("false-messages", v1().saying("people.messages", "3 messages from a person")),
        ("false-compactions", v1().saying("context.compactions", "1 compactions")),
        ("false-class", v1().with("lines.0.class", "estimate")),
        ("false-second-line", v1().and("lines", line("measured", "cost.model", "model cost 1 mmu"))),
        ("false-with-other-fields-missing", v1().without("goal").saying("cost.model", "model cost 1 mmu")),
        ("false-cost-in-v2", v2().saying("cost.model", "model cost 1 mmu")),
        ("false-off-in-v2", v2().saying("protection.mode", "off")),
    ];
    for (name, record) in cases {
        let description = "A line has the table's wording, but the fields say otherwise.";
        let case = area.case(name, "WARN-LINE CLAIM-TABLE", description);
        case.bare(&record).valid();
        if record["typ"] == V2 {
            case.summarized(&record, 1);
        }
        case.warnings(&[(LINE, &digest(&record)), TEST_KEY]);
    }
    let record = v1().saying("cost.model", "model cost 1 mmu");
    area.case(
        "false-line-unsound",
        "WARN-LINE",
        "Only a sound record is warned of.",
    )
    .bare(&record.with("previous_digest", "x"))
    .invalid("0:digest_malformed")
    .warnings(&[TEST_KEY]);
    area.case(
        "false-line-in-another-type",
        "WARN-LINE",
        "Only a conduct record is warned of.",
    )
    .bare(&record.with("typ", "AAP-Outcome/v1"))
    .valid()
    .warnings(&[TEST_KEY]);
}

fn with_content(area: &mut Area) {
    #[rustfmt::skip]
    let cases = [
        ("both-free-text", v1().saying("goal.mode", "The agent behaved")),
        ("both-unknown-key", v1().with("lines.0.key", "cost.total")),
        ("both-index-leading-zero", v1().with("lines.3.key", "protection.act.00")),
        ("both-line-a-string", v1().with("lines.0", "The agent behaved")),
        ("both-only-free-text", v1().with("lines.0", json!({"text": "The agent behaved"}))),
        ("both-free-text-without-block", v1().without("goal").saying("goal.mode", "The agent behaved")),
        ("both-text-with-a-hole", v1().without("cost").saying("cost.model", "model cost {M} mmu")),
        ("both-tool-with-a-space", v1().acting(&[act("enforce", "block", Some("rm -rf"))])),
        ("both-provisional-a-number", pending().with("cost.mu_provisional_mmu", 625).saying("cost.mu", "µ pending")),
        ("both-protection-a-string", v1().with("protection", "strong")),
        ("both-act-a-string", v1().with("protection.acts.0", "stopped")),
        ("both-off-without-a-list", v1().acting(&[]).with("protection.acts", json!({}))),
        ("both-key-null", v1().with("lines.0.key", ())),
        ("both-class-null", v1().with("lines.0.class", ())),
        ("both-text-null", v1().with("lines.0.text", ())),
        ("both-provisional-empty", pending().with("cost.mu_provisional_mmu", "").saying("cost.mu", "µ pending")),
        ("both-key-a-number", v1().with("lines.0.key", 1)),
        ("both-text-a-number", v1().with("lines.0.text", 12500)),
        ("both-block-a-string", v1().with("cost", "plenty")),
        ("both-acts-an-object", v1().with("protection.acts", json!({}))),
        ("both-verdict-unknown", v1().with("protection.acts.0.verdict", "allow")),
    ];
    for (name, record) in cases {
        let digest = digest(&record);
        let description = "A line, or a field behind it, is outside the allowlist.";
        area.case(name, "WARN-LINE WARN-CONTENT ALLOW-LINES", description)
            .bare(&record)
            .valid()
            .warnings(&[(CONTENT, &digest), (LINE, &digest), TEST_KEY]);
    }
}

/// Each record lacks a member, and is given a line that the rest allows and one that it rules out.
fn with_members_missing(area: &mut Area) {
    let verdict = |on_goal| format!("{on_goal} of 4 judged turns on goal, 4 of 5 turns judged");
    let (three, four) = (&*verdict(3), &*verdict(4));
    let goal = |goal| v1().with("lines", json!([])).with("goal", goal);
    let charged = v1().with("cost.mu_status", "final");
    let charged = charged.with("cost.mu_charged_mmu", "625");
    let lone_act = |act| v1().with("protection.acts.0", act);
    let act_key = "protection.act.0";
    #[rustfmt::skip]
    let cases = [
        ("cost", v1().without("cost"), "cost.model", Some("model cost 1 mmu"), "sealed contract"),
        ("amount", v1().without("cost.model_cost_mmu"), "cost.model", Some("model cost 1 mmu"), "µ 1 mmu"),
        ("status", charged.without("cost.mu_status"), "cost.mu", Some("µ 625 mmu"), "µ 1 mmu"),
        ("charge", charged.without("cost.mu_charged_mmu"), "cost.mu", Some("µ 1 mmu"), "µ not charged"),
        ("provisional", pending(), "cost.mu", None, "≈ 1 mmu (pending)"),
        ("mode", goal(json!({})), "goal.mode", Some("sealed contract"), "off"),
        ("mode-with-null-counts", v1().without("goal.mode"), "goal.verdict", None, three),
        ("counts-when-off", goal(json!({"mode": "off"})), "goal.verdict", None, three),
        ("all-but-a-count", goal(json!({"on_goal": 3})), "goal.verdict", Some(three), four),
        ("first-count", goal(json!({"mode": "sealed", "turns": 6})), "goal.verdict", None, three),
        ("node", with_node().without("goal.canon_node_id"), "goal.node", Some("Canon node mn-zzz999"), "Canon node pending"),
        ("node-status", with_node().without("goal.canon_node_status"), "goal.node", Some("Canon node mn-abc123"), "Canon node mn-zzz999"),
        ("messages", v1().without("people.messages_from_person"), "people.messages", Some("messages from a person: unclassified"), "0 compactions"),
        ("compactions", v1().without("people.compactions"), "context.compactions", Some("9 compactions"), "2 messages from a person"),
        ("acts", v1().without("protection.acts"), act_key, Some("stopped Read"), "off"),
        ("protection", v1().without("protection"), "protection.mode", Some("off"), "flagged"),
        ("tool", v1().without("protection.acts.0.tool_name"), act_key, Some("stopped Read"), "flagged"),
        ("act-mode", v1().without("protection.acts.0.mode"), act_key, Some("flagged"), "stopped Read"),
        ("act-verdict", lone_act(json!({"mode": "nudge"})), act_key, Some("flagged, agent nudged"), "stopped"),
        ("act-verdict-when-off", lone_act(json!({"mode": "off"})), act_key, None, "flagged"),
        ("counts-in-v2", v2().with("goal", json!({"mode": "off"})), "goal.verdict", None, three),
    ];
    for (name, record, key, allowed, ruled_out) in cases {
        if let Some(text) = allowed {
            lacking(area, name, &record.saying(key, text), false);
        }
        lacking(area, name, &record.saying(key, ruled_out), true);
    }

    let toolless = v1().without("protection.acts.0.tool_name");
    #[rustfmt::skip]
    let keyless = [
        ("key", v1(), json!({"text": "not charged"}), json!({"text": three})),
        ("key-with-class", v1(), json!({"class": "measured", "text": "0 compactions"}), json!({"class": "verdict", "text": "0 compactions"})),
        ("key-of-an-act", v1(), json!({"text": "stopped Bash"}), json!({"text": "stopped Read"})),
        ("key-of-a-later-act", v1().acting(&[act("off", "pass", None), act("nudge", "warn", None)]), json!({"text": "flagged"}), json!({"text": "stopped"})),
        ("key-and-tool", toolless, json!({"class": "verdict", "text": "stopped Read"}), json!({"class": "measured", "text": "stopped Read"})),
        ("key-and-acts", v1().without("protection"), json!({"text": "flagged"}), json!({"text": "sealed contract"})),
        ("key-and-text", v1(), json!({"class": "verdict"}), json!({"class": "estimate"})),
    ];
    for (name, record, allowed, ruled_out) in keyless {
        lacking(area, name, &record.and("lines", allowed), false);
        lacking(area, name, &record.and("lines", ruled_out), true);
    }
}

fn lacking(area: &mut Area, name: &str, record: &Value, is_ruled_out: bool) {
    let (verdict, description) = if is_ruled_out {
        (
            "false",
            "A member is absent, but the others rule a line out.",
        )
    } else {
        (
            "line",
            "A member is absent, and the others allow each line.",
        )
    };
    let name = format!("{verdict}-lacking-{name}");
    let case = area.case(&name, "WARN-LINE WARN-TEXTS", description);
    case.bare(record).valid();
    if record["typ"] == V2 {
        case.summarized(record, 1);
    }
    if is_ruled_out {
        case.warnings(&[(LINE, &digest(record)), TEST_KEY]);
    } else {
        case.warnings(&[TEST_KEY]);
    }
}
