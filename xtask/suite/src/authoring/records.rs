//! A small statement of each type with nothing wrong with it, unsigned.

use serde_json::{Value, json};

use super::{Edit, KID_1, digest, signed};

pub const V1: &str = "AAP-ConductRecord/v1";
pub const V2: &str = "AAP-ConductRecord/v2";
pub const PR: &str = "AAP-PRRecord/v1";
pub const BUNDLE: &str = "AAP-RecordBundle/v1";
pub const LINEAGE: &str = "cid:00000000000000a1";
pub const OTHER_LINEAGE: &str = "cid:00000000000000b2";
pub const NOON: &str = "2026-03-01T12:00:00.000Z";
pub const LATER: &str = "2026-03-01T13:00:00.000Z";
pub const HEAD: &str = "1234567890abcdef1234567890abcdef12345678";
pub const MAX_COUNT: u64 = (1 << 53) - 1;

pub const VERDICTS: [&str; 5] = ["pass", "warn", "nudge", "quarantine", "block"];
/// CLAIM-VERB: each mode, with its verb for each verdict.
#[rustfmt::skip]
pub const VERBS: [(&str, [&str; 5]); 4] = [
    ("off",     ["", "",        "",                      "",        ""]),
    ("observe", ["", "flagged", "flagged",               "flagged", "flagged"]),
    ("nudge",   ["", "flagged", "flagged, agent nudged", "flagged", "flagged"]),
    ("enforce", ["", "flagged", "flagged",               "stopped", "stopped"]),
];

/// A well-formed digest that nothing has.
pub fn hex64(digit: char) -> String {
    digit.to_string().repeat(64)
}

/// A bound and hashed citation, which raises no flag.
pub fn citation(number: usize) -> Value {
    json!({
        "checkpoint_id": format!("ic-{number}"),
        "combined_commitment": "Y29t",
        "commitment_signature": "c2ln",
        "commitment_key_id": "issuer-1",
        "card_hash": hex64('c'),
    })
}

pub fn citations(count: usize) -> Vec<Value> {
    (1..=count).map(citation).collect()
}

pub fn unbound(citation: &Value) -> Value {
    citation
        .with("combined_commitment", ())
        .with("commitment_signature", ())
        .with("commitment_key_id", ())
}

pub fn unhashed(citation: &Value) -> Value {
    citation.with("card_hash", ())
}

pub fn act(mode: &str, verdict: &str, tool: Option<&str>) -> Value {
    json!({"mode": mode, "verdict": verdict, "tool_name": tool})
}

pub fn line(class: &str, key: &str, text: &str) -> Value {
    json!({"class": class, "key": key, "text": text})
}

/// Its lines are `cost.model`, `cost.mu`, `goal.mode`, `protection.act.0`, `people.messages` and
/// `context.compactions`.
pub fn v1() -> Value {
    json!({
        "typ": V1,
        "signing_key_id": KID_1,
        "unit_kind": "conversation",
        "org_id": "org-example",
        "lineage_key": LINEAGE,
        "built_at": NOON,
        "previous_digest": null,
        "cost": {
            "model_cost_mmu": "12500", "row_count": 1, "mu_status": "none", "mu_charged_mmu": null,
            "as_of": NOON,
        },
        "goal": {
            "mode": "off", "turns": null, "judged": null, "on_goal": null, "contract_sha256": null,
            "previous_contract_sha256": null, "seal_version": null, "seal_reason": null,
        },
        "people": {"messages_from_person": 2, "compactions": 0},
        "protection": {"acts": [act("enforce", "block", Some("Bash"))]},
        "checkpoints": [citation(1)],
        "lines": [
            line("measured", "cost.model", "model cost 12500 mmu"),
            line("measured", "cost.mu", "µ not charged"),
            line("measured", "goal.mode", "not checked"),
            line("verdict", "protection.act.0", "stopped Bash"),
            line("measured", "people.messages", "2 messages from a person"),
            line("measured", "context.compactions", "0 compactions"),
        ],
    })
}

/// Changes to a conduct record that span its members.
pub trait Record {
    /// Makes it the build after `previous`.
    fn after(&self, previous: &Value) -> Value;
    /// Sets the line with this key, in its place in the claim table.
    fn saying(&self, key: &str, text: &str) -> Value;
    /// Sets a v1's acts or a v2's rows, and their lines.
    fn acting(&self, entries: &[Value]) -> Value;
    /// Sets an implicit goal with 3 turns on goal, 4 judged and 5 in all, and its lines.
    fn judged(&self) -> Value;
}

impl Record for Value {
    fn after(&self, previous: &Value) -> Value {
        self.with("previous_digest", digest(previous))
    }

    fn saying(&self, key: &str, text: &str) -> Value {
        let is_verdict = key == "goal.verdict" || key.ends_with(|last: char| last.is_ascii_digit());
        let class = if is_verdict { "verdict" } else { "measured" };
        let mut lines = lines_without(self, |other| other == key);
        lines.push(line(class, key, text));
        lines.sort_by_key(|line| place_in_table(text_of(&line["key"])));
        self.with("lines", lines)
    }

    fn acting(&self, entries: &[Value]) -> Value {
        let (path, prefix) = if self["typ"] == V1 {
            ("protection.acts", "protection.act")
        } else {
            ("protection.by", "protection.group")
        };
        let lines = lines_without(self, |key| key.starts_with("protection."));
        let mut record = self.with(path, entries).with("lines", lines);
        if entries.iter().all(|entry| entry["mode"] == "off") {
            record = record.saying("protection.mode", "off");
        }
        for (index, entry) in entries.iter().enumerate() {
            let text = match (verb(entry), entry["tool_name"].as_str()) {
                ("", _) => continue,
                ("stopped", Some(tool)) => format!("stopped {tool}"),
                (verb, _) => verb.to_owned(),
            };
            record = record.saying(&format!("{prefix}.{index}"), &text);
        }
        record
    }

    fn judged(&self) -> Value {
        let text = "3 of 4 judged turns on goal, 4 of 5 turns judged";
        self.with("goal.mode", "implicit")
            .with("goal.on_goal", 3)
            .with("goal.judged", 4)
            .with("goal.turns", 5)
            .saying("goal.mode", "implicit goal")
            .saying("goal.verdict", text)
    }
}

pub fn text_of(value: &Value) -> &str {
    value.as_str().expect("a string")
}

fn lines_without(record: &Value, is_dropped: impl Fn(&str) -> bool) -> Vec<Value> {
    let lines = record["lines"].as_array().expect("lines").iter();
    let kept = lines.filter(|line| !is_dropped(text_of(&line["key"])));
    kept.cloned().collect()
}

fn place_in_table(key: &str) -> Option<usize> {
    #[rustfmt::skip]
    let order = [
        "cost.model", "cost.mu", "goal.mode", "goal.node", "goal.verdict", "protection.mode",
        "protection.", "people.messages", "context.compactions",
    ];
    order.iter().position(|prefix| key.starts_with(prefix))
}

fn verb(entry: &Value) -> &'static str {
    let row = VERBS.iter().find(|(mode, _)| entry["mode"] == *mode);
    let column = VERDICTS.iter().position(|it| entry["verdict"] == *it);
    row.expect("a mode").1[column.expect("a verdict")]
}

/// A PR record for `HEAD` that names these records.
pub fn pr(records: &[&Value]) -> Value {
    json!({
        "typ": PR,
        "signing_key_id": KID_1,
        "unit_kind": "pull_request",
        "head_sha": HEAD,
        "commits": [{"sha": HEAD, "bound": true}],
        "conduct_digests": records.iter().copied().map(digest).collect::<Vec<_>>(),
        "issued_at": NOON,
        "built_at": NOON,
        "prev_digest": null,
        "previous_digest": null,
    })
}

/// The optional `cost` of a PR record.
pub fn pr_cost() -> Value {
    let amounts = json!({
        "model_cost_mmu": "9000", "mu_charged_mmu": "450", "mu_status": "final", "row_count": 1,
    });
    let spans = json!([
        {"after": null, "up_to": "2026-03-01T11:00:00Z"},
        {"after": "2026-03-01T11:30:00.123456+00:00", "up_to": NOON},
    ]);
    let lineage = amounts.with("lineage_key", LINEAGE).with("commits", 1);
    amounts.with("lineages", [lineage.with("spans", spans)])
}

pub fn outcome(pr_record: &Value) -> Value {
    json!({
        "typ": "AAP-Outcome/v1",
        "signing_key_id": KID_1,
        "built_at": LATER,
        "unit_kind": "pull_request",
        "pr_record_digest": digest(pr_record),
        "merge_sha": "9".repeat(40),
        "outcome": "reverted",
        "window_days": 7,
    })
}

pub fn card(source: &Value) -> Value {
    json!({
        "typ": "AAP-ShareCard/v1",
        "signing_key_id": KID_1,
        "built_at": LATER,
        "source_digest": digest(source),
        "lines": [
            {"class": "measured", "text": "1 of 1 commits from recorded sessions"},
            {"class": "verdict", "text": "3 turns on goal", "coverage": {"judged": 4, "total": 5}},
            {"class": "outcome", "text": "reverted"},
        ],
    })
}

/// The smallest statement, for cases in which the type does not matter.
pub fn root() -> Value {
    json!({
        "typ": "AAP-TransparencyRoot/v1",
        "signing_key_id": KID_1,
        "tree_size": 3,
        "root_hash": hex64('7'),
        "published_at": NOON,
    })
}

/// A bundle of these statements, each signed unless it has a signature.
pub fn bundle(statements: &[&Value]) -> Value {
    let statements: Vec<_> = statements.iter().copied().map(signed).collect();
    json!({"typ": BUNDLE, "statements": statements})
}
