//! Cases that try many small statements at once. The result says which of them went wrong.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::whole::own_flags;
use super::{CONTENT, Draft, Edit, KID_1, LINE, Summaries, TEST_KEY, digest, v2};

/// A statement with nothing but its type and its key's id.
pub fn least(typ: &str) -> Value {
    json!({"typ": typ, "signing_key_id": KID_1})
}

/// A v2 record with as little in it as it may have.
pub fn least_v2() -> Value {
    let record = v2().citing(&[], 0).summing(&[], &[]);
    let emptied = |record: Value, block| record.with(block, json!({}));
    let blocks = ["cost", "goal", "people"].into_iter();
    blocks.fold(record, emptied).with("lines", json!([]))
}

/// The statement with this value at the path, and with each object and array on the way to it.
pub fn holding(statement: &Value, path: &str, value: &Value) -> Value {
    let wrapped = |inner, step| match step {
        "0" => json!([inner]),
        name => json!({name: inner}),
    };
    let mut steps = path.split('.');
    let first = steps.next().expect("a path");
    statement.with(first, steps.rev().fold(value.clone(), wrapped))
}

/// What a sound statement is warned of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Warned {
    No,
    Content,
    Line,
    Both,
}

impl Warned {
    pub fn of(has_content: bool, has_false_line: bool) -> Self {
        match (has_content, has_false_line) {
            (false, false) => Self::No,
            (true, false) => Self::Content,
            (false, true) => Self::Line,
            (true, true) => Self::Both,
        }
    }
}

impl Draft {
    /// Verifies sound statements that are in no chain, and expects each one's warnings.
    pub fn sweep(&mut self, statements: impl IntoIterator<Item = (Value, Warned)>) {
        let mut seen = BTreeSet::new();
        let statements = statements.into_iter();
        let all: Vec<_> = statements
            .map(|(statement, warned)| (digest(&statement), statement, warned))
            .filter(|(digest, ..)| seen.insert(digest.clone()))
            .collect();
        let subjects = |kind, alone| {
            let raising = all
                .iter()
                .filter(move |it| [alone, Warned::Both].contains(&it.2));
            raising.map(move |(digest, ..)| (kind, digest.as_str()))
        };
        let warnings = subjects(CONTENT, Warned::Content).chain(subjects(LINE, Warned::Line));
        let statements: Vec<_> = all.iter().map(|(_, statement, _)| statement).collect();
        self.bundle(&statements)
            .valid()
            .warnings(&warnings.chain([TEST_KEY]).collect::<Vec<_>>());
        self.flags_of(&statements);
    }

    /// Verifies v2 records, each given a lineage of its own. `None` marks one as inconsistent.
    pub fn sweep_v2(&mut self, records: impl IntoIterator<Item = (Value, Option<Warned>)>) {
        let apart = |(index, (record, verdict)): (usize, (Value, _))| {
            let is_usual = record["lineage_key"] == super::LINEAGE;
            let key = is_usual.then(|| record.with("lineage_key", format!("l{index}")));
            (key.unwrap_or(record), verdict)
        };
        let all: Vec<_> = records.into_iter().enumerate().map(apart).collect();
        let (mut reasons, mut sound) = (Vec::new(), Vec::new());
        for (index, (record, verdict)) in all.iter().enumerate() {
            match verdict {
                None => reasons.push(format!("{index}:summary_inconsistent")),
                Some(Warned::Line) => _ = self.also_warns(LINE, index),
                Some(_) => {}
            }
            sound.extend(verdict.map(|_| record));
        }
        self.bundle(&all.iter().map(|(record, _)| record).collect::<Vec<_>>())
            .reasons(&reasons.iter().map(String::as_str).collect::<Vec<_>>());
        self.flags_of(&sound);
    }

    fn flags_of(&mut self, statements: &[&Value]) {
        for flag in statements.iter().copied().flat_map(own_flags) {
            self.raises(flag);
        }
    }
}
