//! Comparing an answer with what a case expects, so that `cargo test` needs no Python. Only
//! `conformance/run.py` looks at the clock.

use std::fmt;

use serde_json::{Value, json};
use similar::TextDiff;

use crate::Case;
use crate::authoring::TIME;

/// The first member in which an answer is not as expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The member's name.
    pub member: String,
    /// Its expected value, unless it should be absent.
    pub expected: Option<Value>,
    /// Its value in the answer, if it has one.
    pub answered: Option<Value>,
}

impl Case {
    /// Grades the outcome, then the reasons, then the flags, then whatever else is expected.
    pub fn grade(&self, answer: &Value) -> Result<(), Box<Mismatch>> {
        let expect = &self.expect;
        let mismatch = |member: &str, expected, answered| {
            Err(Box::new(Mismatch {
                member: member.to_owned(),
                expected,
                answered,
            }))
        };
        let verdict = [
            ("outcome", Some(json!(expect.outcome))),
            ("reasons", expect.reasons.clone().map(Value::from)),
            ("flags", expect.flags.clone().map(Value::from)),
        ];
        let verdict = verdict.into_iter();
        let verdict = verdict.filter_map(|(member, expected)| Some((member, Some(expected?))));
        let others = expect.others.iter().chain(&self.expect_strict);
        let others = others.map(|(member, expected)| (member.as_str(), Some(expected.clone())));
        let absent = expect.absent.iter().map(|member| (member.as_str(), None));

        for (member, expected) in verdict.chain(others).chain(absent) {
            let answered = answer.get(member);
            if answered.map(as_compared) != expected.as_ref().map(as_compared) {
                return mismatch(member, expected, answered.cloned());
            }
        }
        for (member, &length) in &expect.lengths {
            let answered = answer[member].as_array().map(Vec::len);
            if answered != Some(length) {
                return mismatch(member, Some(length.into()), answered.map(Value::from));
            }
        }
        match expect.times.keys().find(|it| !TIME.fits(&answer[*it])) {
            Some(member) => mismatch(member, Some(json!("a time")), answer.get(member).cloned()),
            None => Ok(()),
        }
    }
}

/// Some languages write every number as a float, and `1.0` is the same JSON value as `1`.
fn as_compared(value: &Value) -> Option<Vec<u8>> {
    serde_jcs::to_vec(value).ok()
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [expected, answered] = [self.expected.as_ref(), self.answered.as_ref()]
            .map(|value| value.map_or_else(String::new, |value| format!("{value:#}\n")));
        let diff = TextDiff::from_lines(&expected, &answered);
        writeln!(f, "`{}` differs (- expected, + answered):", self.member)?;
        write!(f, "{}", diff.unified_diff())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_mismatch(answer: &Value) -> Option<String> {
        let expect = json!({
            "outcome": "invalid",
            "reasons": ["a", "b"],
            "flags": [{"count": 1}],
            "digest": null,
            "absent": ["lists_checked"],
            "lengths": {"statements": 1},
            "times": {"verified_at": "any"},
        });
        let case = json!({
            "description": "", "profile": "core", "rules": [],
            "request": {"operation": "canonicalize", "input": ""},
            "expect": expect, "expect_strict": {"warnings": []},
        });
        let case: Case = serde_json::from_value(case).unwrap();
        case.grade(answer).err().map(|mismatch| mismatch.member)
    }

    #[test]
    fn members_are_graded_in_order() {
        let mut answer = json!({"outcome": "error", "reasons": ["b", "a"], "message": "ignored"});
        for (member, right) in [
            ("outcome", json!("invalid")),
            ("reasons", json!(["a", "b"])),
            ("flags", json!([{"count": 1.0}])),
            ("digest", json!(null)),
            ("warnings", json!([])),
            ("statements", json!([7])),
            ("verified_at", json!("2026-03-01T12:00:00.000Z")),
        ] {
            assert_eq!(first_mismatch(&answer).as_deref(), Some(member));
            answer[member] = right;
        }
        assert_eq!(first_mismatch(&answer), None);
        answer["lists_checked"] = json!(null);
        assert_eq!(first_mismatch(&answer).as_deref(), Some("lists_checked"));
    }
}
