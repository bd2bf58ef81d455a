//! Every key with every text, every act with every verb, and the edges of each hole in a text.

use crate::authoring::*;

const VERDICT: &str = "3 of 4 judged turns on goal, 4 of 5 turns judged";

/// Each key, with one of each of its texts.
#[rustfmt::skip]
const TEXTS: [(&str, &[&str]); 9] = [
    ("cost.model", &["model cost 1 mmu"]),
    ("cost.mu", &["µ 1 mmu", "µ pending", "≈ 1 mmu (pending)", "µ not charged", "not charged"]),
    ("goal.mode", &["not checked", "implicit goal", "sealed contract"]),
    ("goal.node", &["Canon node pending", "Canon node mn-abc123"]),
    ("goal.verdict", &[VERDICT]),
    ("protection.mode", &["off", "not checked"]),
    ("people.messages", &["1 messages from a person", "messages from a person: unclassified"]),
    ("context.compactions", &["1 compactions"]),
    ("protection.act.0", &["flagged", "flagged, agent nudged", "stopped", "stopped Bash"]),
];

pub fn add(area: &mut Area) {
    keys_and_texts(area);
    near_texts(area);
    holes(area);
    verbs(area);
    unread_tools(area);
    misshapen_members(area);
}

fn says(record: &Value, key: &str, text: &str) -> Value {
    record.with("lines", json!([])).saying(key, text)
}

/// A v2 record whose empty `goal` has no Canon node, so that a line about one is false.
fn fitting_v2(key: &str, text: &str, fits: bool) -> (Value, Option<Warned>) {
    let is_false = key == "goal.node" || text.starts_with('≈');
    let verdict = fits.then_some(Warned::of(false, is_false));
    (says(&least_v2(), key, text), verdict)
}

fn keys_and_texts(area: &mut Area) {
    let pairs = |keys: usize| {
        TEXTS[..keys].iter().flat_map(|(key, own)| {
            let texts = TEXTS.iter().flat_map(|(_, texts)| *texts);
            texts.map(move |text| (*key, *text, own.contains(text)))
        })
    };
    let description = "Each key with each text of the table.";
    let in_v1 = |(key, text, is_own): (_, _, bool)| {
        (says(&least(V1), key, text), Warned::of(false, !is_own))
    };
    area.case("keys-and-texts-in-v1", "WARN-TEXTS", description)
        .sweep(pairs(9).map(in_v1));
    area.case("keys-and-texts-in-v2", "CLAIM-PATTERN", description)
        .sweep_v2(pairs(8).map(|(key, text, is_own)| fitting_v2(key, text, is_own)));

    let classes = ["measured", "verdict", "estimate", "benchmark", "outcome"];
    let mut records = Vec::new();
    for (key, texts) in TEXTS {
        let record = says(&least(V1), key, texts[0]);
        for class in classes.into_iter().chain(["Measured"]) {
            let is_false = record["lines"][0]["class"] != class;
            let warned = Warned::of(!classes.contains(&class), is_false);
            records.push((record.with("lines.0.class", class), warned));
        }
    }
    let description = "Each key with each class.";
    area.case("keys-and-classes", "WARN-LINE ALLOW-LINES", description)
        .sweep(records);
}

fn near_texts(area: &mut Area) {
    let near = |keys: usize| {
        let pairs = TEXTS[..keys].iter();
        let pairs = pairs.flat_map(|(key, texts)| texts.iter().map(move |text| (*key, *text)));
        pairs.flat_map(|(key, text)| {
            let spaced = [format!(" {text}"), format!("{text} "), format!("{text}\n")];
            let changed = [text.to_uppercase(), text.replace(['(', ')', ',', ':'], "")];
            let all = spaced.into_iter().chain(changed);
            all.filter(move |near| near != text)
                .map(move |near| (key, near))
        })
    };
    let description = "Each text with a space around it, in capitals, or without punctuation.";
    area.case("near-texts-in-v1", "ALLOW-LINES WARN-LINE", description)
        .sweep(near(9).map(|(key, text)| (says(&least(V1), key, &text), Warned::Both)));
    area.case("near-texts-in-v2", "CLAIM-PATTERN", description)
        .sweep_v2(near(8).map(|(key, text)| fitting_v2(key, &text, false)));
}

fn holes(area: &mut Area) {
    let numbers = |digits| {
        let right = ["0".to_owned(), "10".to_owned(), "9".repeat(digits)];
        let wrong = ["", "01", "+1", "-1", "1.0", "1e1", "\u{663}"].map(str::to_owned);
        let wrong = wrong.into_iter().chain(["1".repeat(digits + 1)]);
        let right = right.into_iter().map(|text| (text, true));
        right.chain(wrong.map(|text| (text, false))).collect()
    };
    #[rustfmt::skip]
    let holes: [(_, _, Vec<_>); 11] = [
        ("cost.model", "model cost {} mmu", numbers(19)),
        ("cost.mu", "µ {} mmu", numbers(19)),
        ("cost.mu", "≈ {} mmu (pending)", numbers(19)),
        ("goal.node", "Canon node {}", NODE.probes()),
        ("goal.verdict", "{} of 4 judged turns on goal, 4 of 5 turns judged", numbers(16)),
        ("goal.verdict", "3 of {} judged turns on goal, 4 of 5 turns judged", numbers(16)),
        ("goal.verdict", "3 of 4 judged turns on goal, {} of 5 turns judged", numbers(16)),
        ("goal.verdict", "3 of 4 judged turns on goal, 4 of {} turns judged", numbers(16)),
        ("people.messages", "{} messages from a person", numbers(16)),
        ("context.compactions", "{} compactions", NUMERAL.probes()),
        ("protection.act.0", "stopped {}", TOOL.probes()),
    ];
    let lines = |count: usize| {
        holes[..count].iter().flat_map(|(key, text, fillings)| {
            let filled = fillings.iter();
            filled.map(|(filling, fits)| (*key, text.replace("{}", filling), *fits))
        })
    };
    let description = "Each hole of each text, filled with what fits and what nearly does.";
    let in_v1 = |(key, text, fits): (_, String, bool)| {
        (says(&least(V1), key, &text), Warned::of(!fits, !fits))
    };
    area.case("holes-in-v1", "ALLOW-LINES WARN-TEXTS", description)
        .sweep(lines(11).map(in_v1));
    area.case("holes-in-v2", "CLAIM-PATTERN", description)
        .sweep_v2(lines(10).map(|(key, text, fits)| fitting_v2(key, &text, fits)));

    let keyed = |key: String| least(V1).with("lines", [line("verdict", &key, "flagged")]);
    let mut records = Vec::new();
    for (index, fits) in numbers(16) {
        let warned = Warned::of(!fits, !fits);
        records.push((keyed(format!("protection.act.{index}")), warned));
        let warned = Warned::of(!fits, true);
        records.push((keyed(format!("protection.group.{index}")), warned));
    }
    let others = ["protection-act.0", "protection.act-0", "protection.acts.0"];
    records.extend(others.map(|key| (keyed(key.to_owned()), Warned::Both)));
    let description = "The index in a key. With no list, an act may be at any.";
    area.case("indexes", "ALLOW-LINES WARN-LINE", description)
        .sweep(records);
}

fn verbs(area: &mut Area) {
    let texts = [
        "flagged",
        "flagged, agent nudged",
        "stopped",
        "stopped Bash",
    ];
    let (mut in_v1, mut in_v2) = (Vec::new(), Vec::new());
    for act in every_act(Some("Bash")) {
        let own = v1().acting(std::slice::from_ref(&act))["lines"][3]["text"].clone();
        let listed = least(V1).with("protection.acts", [&act]);
        let grouped = least_v2().summing(&v2_decisions(), &[act.with("count", 1)]);
        for text in texts {
            let warned = Warned::of(false, own != text);
            in_v1.push((says(&listed, "protection.act.0", text), warned));
            let verdict = (own == text).then_some(Warned::No);
            in_v2.push((says(&grouped, "protection.group.0", text), verdict));
        }
        let warned = Warned::of(false, act["mode"] != "off");
        in_v1.push((says(&listed, "protection.mode", "off"), warned));
    }
    let description = "Each mode and verdict with each verb.";
    area.case("verbs-in-v1", "CLAIM-VERB WARN-LINE", description)
        .sweep(in_v1);
    area.case("verbs-in-v2", "CLAIM-VERB V2-GROUP-LINES", description)
        .sweep_v2(in_v2);
}

fn unread_tools(area: &mut Area) {
    #[rustfmt::skip]
    let tools = [
        (Some(json!(null)), true), (Some(json!("Bash")), true), (None, true),
        (Some(json!("rm -rf")), false), (Some(json!("")), false), (Some(json!(7)), false),
    ];
    let mut records = Vec::new();
    for (mode, verdict, text) in [
        ("observe", "block", "flagged"),
        ("nudge", "nudge", "flagged, agent nudged"),
        ("enforce", "block", "stopped"),
    ] {
        for (tool, has_shape) in &tools {
            let act = json!({"mode": mode, "verdict": verdict});
            let act = (tool.iter()).fold(act, |act, tool| act.with("tool_name", tool));
            let lacks_its_tool = text == "stopped" && act["tool_name"] == "Bash";
            let record = least(V1).with("protection.acts", [act]);
            let warned = Warned::of(!has_shape, !has_shape || lacks_its_tool);
            records.push((says(&record, "protection.act.0", text), warned));
            let with_tool = says(&record, "protection.act.0", "flagged Bash");
            records.push((with_tool, Warned::Both));
        }
    }
    let description = "A misshapen `tool_name` gives no text, even where the verb names no tool.";
    area.case("tool-of-each-verb", "WARN-TEXTS", description)
        .sweep(records);
}

fn misshapen_members(area: &mut Area) {
    let (act, off) = ("protection.act.0", "protection.mode");
    #[rustfmt::skip]
    let cases = [
        ("cost", json!({"model_cost_mmu": 1}), "cost.model", "model cost 1 mmu", Warned::Both),
        ("cost", json!({"model_cost_mmu": "1"}), "cost.model", "model cost 10 mmu", Warned::Line),
        ("cost", json!({"mu_status": null}), "cost.mu", "µ pending", Warned::Line),
        ("cost", json!({"mu_charged_mmu": 1}), "cost.mu", "µ 1 mmu", Warned::Both),
        ("cost", json!({"mu_charged_mmu": 1}), "cost.mu", "µ pending", Warned::Content),
        ("cost", json!({"mu_provisional_mmu": null}), "cost.mu", "µ pending", Warned::No),
        ("cost", json!({"mu_provisional_mmu": "1"}), "cost.mu", "≈ 2 mmu (pending)", Warned::Line),
        ("cost", json!({"mu_provisional_mmu": 1}), "cost.mu", "≈ 1 mmu (pending)", Warned::Both),
        ("cost", json!({"mu_provisional_mmu": 1}), "cost.mu", "not charged", Warned::Content),
        ("cost", json!(null), "cost.model", "model cost 1 mmu", Warned::Both),
        ("goal", json!({"mode": null}), "goal.mode", "not checked", Warned::Line),
        ("goal", json!({"mode": "sealed"}), "goal.mode", "implicit goal", Warned::Line),
        ("goal", json!({"mode": "sealed"}), "goal.mode", "sealed contract", Warned::No),
        ("goal", json!({"mode": "sealed"}), "goal.verdict", VERDICT, Warned::No),
        ("goal", json!({"mode": "other"}), "goal.verdict", VERDICT, Warned::Line),
        ("goal", json!({"judged": 4}), "goal.verdict", VERDICT, Warned::No),
        ("goal", json!({"judged": 4}), "goal.verdict", "3 of 5 judged turns on goal, 4 of 5 turns judged", Warned::Line),
        ("goal", json!({"judged": 4}), "goal.verdict", "3 of 4 judged turns on goal, 5 of 5 turns judged", Warned::Line),
        ("goal", json!({"on_goal": "3"}), "goal.verdict", VERDICT, Warned::Both),
        ("goal", json!({"turns": 5.5}), "goal.verdict", VERDICT, Warned::Both),
        ("goal", json!({}), "goal.node", "Canon node pending", Warned::Line),
        ("goal", json!({"canon_node_id": null}), "goal.node", "Canon node pending", Warned::No),
        ("goal", json!({"canon_node_status": "pending", "canon_node_id": 1}), "goal.node", "Canon node pending", Warned::Content),
        ("goal", json!({"canon_node_status": "pending"}), "goal.node", "Canon node mn-abc123", Warned::Line),
        ("goal", json!({"canon_node_status": "written", "canon_node_id": null}), "goal.node", "Canon node mn-abc123", Warned::Line),
        ("goal", json!({"canon_node_status": null}), "goal.node", "Canon node pending", Warned::Line),
        ("people", json!({"messages_from_person": 0}), "people.messages", "messages from a person: unclassified", Warned::Line),
        ("people", json!({"messages_from_person": null}), "people.messages", "0 messages from a person", Warned::Line),
        ("people", json!({"messages_from_person": "1"}), "people.messages", "1 messages from a person", Warned::Both),
        ("people", json!({}), "people.messages", "1 messages from a person", Warned::No),
        ("people", json!({"compactions": null}), "context.compactions", "0 compactions", Warned::Line),
        ("people", json!({"compactions": MAX_COUNT}), "context.compactions", "9007199254740991 compactions", Warned::No),
        ("people", json!({"compactions": MAX_COUNT + 1}), "context.compactions", "9007199254740992 compactions", Warned::Both),
        ("protection", json!({"acts": [{"tool_name": "a.b"}]}), act, "stopped a.b", Warned::No),
        ("protection", json!({"acts": [{"tool_name": "a.b"}]}), act, "stopped a-b", Warned::Line),
        ("protection", json!({"acts": [{"tool_name": null}]}), act, "stopped Bash", Warned::Line),
        ("protection", json!({"acts": [{"mode": null}]}), act, "flagged", Warned::Both),
        ("protection", json!({"acts": []}), act, "flagged", Warned::Line),
        ("protection", json!({"acts": null}), act, "flagged", Warned::Both),
        ("protection", json!({"by": []}), act, "flagged", Warned::Content),
        ("protection", json!({"acts": [{}, 7]}), off, "off", Warned::Content),
        ("protection", json!({"acts": [7, {"mode": "nudge"}]}), off, "off", Warned::Both),
        ("protection", json!({"acts": [{"mode": "off"}, {"mode": null}]}), off, "off", Warned::Both),
        ("protection", json!(null), off, "off", Warned::Both),
    ];
    let record = |(block, value, key, text, warned): (_, Value, _, _, _)| {
        (says(&least(V1).with(block, value), key, text), warned)
    };
    let description = "A member is misshapen, null or alone, and a line reads it or does not.";
    area.case("members-behind-a-line", "WARN-TEXTS", description)
        .sweep(cases.map(record));
}
