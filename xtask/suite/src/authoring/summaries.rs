//! v2 records, and the lists behind them.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::{
    Edit, NOON, Record, V2, VERBS, VERDICTS, act, canonical, citations, digest, sha256, v1,
};

pub fn citation_seed() -> String {
    sha256("AAP-ConductRecord/v2/checkpoints")
}

pub fn act_seed() -> String {
    sha256("AAP-ConductRecord/v2/acts")
}

pub fn fold(start: String, entries: &[Value]) -> String {
    entries.iter().fold(start, |state, entry| {
        let state = const_hex::decode(state).expect("a fold is hex");
        sha256([state, canonical(entry).into_bytes()].concat())
    })
}

/// The letters of FOLD-LOWERCASE, read from the specification's own table.
pub fn letter_ranges() -> Vec<RangeInclusive<char>> {
    let page = include_str!("../../../../spec/summaries.md");
    let (_, rule) = page.split_once("[FOLD-LOWERCASE]").expect("the rule");
    let table = rule.split("```").nth(1).expect("its table");
    let letter = |hex| u32::from_str_radix(hex, 16).ok().and_then(char::from_u32);
    let range = |text| {
        let (first, last) = str::split_once(text, '-').unwrap_or((text, text));
        letter(first).expect("hex")..=letter(last).expect("hex")
    };
    table.split_whitespace().skip(1).map(range).collect()
}

/// An act tuple that discloses its decision's id, which has to be in lowercase.
pub fn decision(id: &str, act: &Value) -> Value {
    act.with("decision_ref", sha256(format!("AAP-DecisionRef/v1\n{id}")))
        .with("tool_withheld", false)
        .with("decision_id", id)
}

/// Tuples for these acts, with the ids `d-1`, `d-2` and so on.
pub fn decisions(acts: &[Value]) -> Vec<Value> {
    let numbered = |(act, number)| decision(&format!("d-{number}"), act);
    acts.iter().zip(1..).map(numbered).collect()
}

pub fn undisclosed(decisions: &[Value]) -> Vec<Value> {
    let tuples = decisions.iter();
    tuples.map(|tuple| tuple.without("decision_id")).collect()
}

pub fn row(mode: &str, verdict: &str, tool: Option<&str>, count: u64) -> Value {
    act(mode, verdict, tool).with("count", count)
}

/// One act for each mode and verdict, in row order.
pub fn every_act(tool: Option<&str>) -> Vec<Value> {
    let in_mode = |(mode, _)| VERDICTS.map(|verdict| act(mode, verdict, tool));
    VERBS.into_iter().flat_map(in_mode).collect()
}

/// The acts behind `v2()`.
pub fn v2_decisions() -> Vec<Value> {
    let stopped = act("enforce", "block", Some("Bash"));
    decisions(&[stopped.clone(), act("observe", "pass", None), stopped])
}

/// It has three citations, one of them before the tail, and three acts in two rows. Its lines are
/// those of `v1()`, with `protection.group.1` in fourth place.
pub fn v2() -> Value {
    let rows = [
        row("observe", "pass", None, 1),
        row("enforce", "block", Some("Bash"), 2),
    ];
    let counters = json!({"tools_folded": 0, "tool_names_withheld": 0});
    v1().with("typ", V2)
        .with("lists_as_of", NOON)
        .with("protection", counters)
        .citing(&citations(3), 2)
        .summing(&v2_decisions(), &rows)
}

/// Changes to the summaries of a v2 record.
pub trait Summaries {
    /// Summarizes these citations, with a tail of this length.
    fn citing(&self, citations: &[Value], tail: usize) -> Value;
    /// Summarizes these acts, which the author has grouped into `rows`.
    fn summing(&self, decisions: &[Value], rows: &[Value]) -> Value;
    /// Sets the rows and their total, with no list of acts behind them.
    fn grouped(&self, rows: &[Value]) -> Value;
}

impl Summaries for Value {
    fn citing(&self, citations: &[Value], tail: usize) -> Value {
        let (hidden, tail) = citations.split_at(citations.len() - tail);
        let with = |name: &str| citations.iter().filter(|it| !it[name].is_null()).count();
        let summary = json!({
            "count": citations.len(),
            "bound_count": with("combined_commitment"),
            "card_hash_count": with("card_hash"),
            "digest": fold(citation_seed(), citations),
            "tail": tail,
            "tail_from_digest": fold(citation_seed(), hidden),
        });
        self.with("checkpoints", summary)
    }

    fn summing(&self, decisions: &[Value], rows: &[Value]) -> Value {
        let fold = fold(act_seed(), &undisclosed(decisions));
        self.grouped(rows).with("protection.acts_digest", fold)
    }

    fn grouped(&self, rows: &[Value]) -> Value {
        let total: u64 = rows.iter().filter_map(|row| row["count"].as_u64()).sum();
        self.acting(rows).with("protection.acts_total", total)
    }
}

/// Rows of one act each, for the tools `{prefix}00`, `{prefix}01` and so on.
pub fn tool_rows(mode: &str, verdict: &str, prefix: &str, tools: usize) -> Vec<Value> {
    let named = |number| row(mode, verdict, Some(&format!("{prefix}{number:02}")), 1);
    (0..tools).map(named).collect()
}

/// The acts that these rows count, the last row's first.
pub fn acts_of(rows: &[Value]) -> Vec<Value> {
    let times = |row: &Value| row["count"].as_u64().expect("a count");
    let acts = |row| (0..times(row)).map(move |_| row.without("count"));
    rows.iter().rev().flat_map(acts).collect()
}

/// Acts in 65 groups, and a record that summarizes them. Each step of the ranking decides a row.
pub fn overflowing() -> (Vec<Value>, Value) {
    let with_verb = tool_rows("enforce", "block", "T", 10);
    let passed = tool_rows("observe", "pass", "P", 52);
    let frequent = [row("observe", "pass", Some("Z"), 2)];
    let later_mode = [row("nudge", "pass", Some("A"), 1)];
    let unnamed = [row("observe", "pass", None, 1)];
    let all = [&with_verb[..], &passed, &frequent, &later_mode, &unnamed].concat();
    let mut decisions = decisions(&acts_of(&all));
    decisions[0]["tool_withheld"] = json!(true);

    // 10 + 1 + 33 names stay. P33 to P51 join the withheld act, and A gets a new row.
    let joined = [row("observe", "pass", None, 20)];
    let created = [row("nudge", "pass", None, 1)];
    let rows = [&joined, &passed[..33], &frequent, &created, &with_verb].concat();
    let record = v2()
        .summing(&decisions, &rows)
        .with("protection.tools_folded", 20)
        .with("protection.tool_names_withheld", 1);
    (decisions, record)
}

/// A page for this record that carries no list yet.
pub fn page(record: &Value) -> Value {
    json!({
        "typ": "AAP-RecordLists/v1",
        "statement_digest": digest(record),
        "lists_as_of": NOON,
    })
}

/// An entry of `lists_checked`. `result` is `ok`, `not_supplied` or a mismatch.
pub fn checked(digest: &str, part: &str, result: &str) -> Value {
    let entry = json!({"statement_digest": digest, "part": part, "ok": result == "ok"});
    match result {
        "ok" => entry,
        "not_supplied" => entry.with("not_supplied", true),
        mismatch => entry.with("mismatch", mismatch),
    }
}

/// The two entries of `lists_checked` for a record.
pub fn parts(record: &Value, checkpoints: &str, acts: &str) -> [Value; 2] {
    let parts = [("checkpoints", checkpoints), ("acts", acts)];
    parts.map(|(part, result)| checked(&digest(record), part, result))
}
