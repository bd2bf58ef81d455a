//! Comparing an answer with what a case expects.

use std::fmt;

use serde_json::{Value, json};
use similar::TextDiff;

use crate::Expect;

/// The first member in which an answer is not as expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The member's name.
    pub member: String,
    /// Its expected value.
    pub expected: Value,
    /// Its value in the answer, if it has one.
    pub answered: Option<Value>,
}

impl Expect {
    /// Grades the outcome, then the reasons, then the flags, then whatever else is expected.
    pub fn grade(&self, answer: &Value) -> Result<(), Box<Mismatch>> {
        let verdict = [
            ("outcome", Some(json!(self.outcome))),
            ("reasons", self.reasons.clone().map(Value::from)),
            ("flags", self.flags.clone().map(Value::from)),
        ];
        let verdict = verdict.into_iter();
        let verdict = verdict.filter_map(|(member, expected)| Some((member, expected?)));
        let others = self.others.iter();
        let others = others.map(|(member, expected)| (member.as_str(), expected.clone()));

        for (member, expected) in verdict.chain(others) {
            let answered = answer.get(member);
            if !answered.is_some_and(|answered| equal_as_json(answered, &expected)) {
                return Err(Box::new(Mismatch {
                    member: member.to_owned(),
                    expected,
                    answered: answered.cloned(),
                }));
            }
        }
        Ok(())
    }
}

/// Some languages write every number as a float, and `1.0` is the same JSON value as `1`.
fn equal_as_json(a: &Value, b: &Value) -> bool {
    serde_jcs::to_vec(a).ok() == serde_jcs::to_vec(b).ok()
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let expected = format!("{:#}\n", self.expected);
        let answered = self.answered.as_ref();
        let answered = answered.map_or_else(String::new, |value| format!("{value:#}\n"));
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
        });
        let expect: Expect = serde_json::from_value(expect).unwrap();
        expect.grade(answer).err().map(|mismatch| mismatch.member)
    }

    #[test]
    fn members_are_graded_in_order() {
        let mut answer = json!({"outcome": "error", "reasons": ["b", "a"], "message": "ignored"});
        for (member, right) in [
            ("outcome", json!("invalid")),
            ("reasons", json!(["a", "b"])),
            ("flags", json!([{"count": 1.0}])),
            ("digest", json!(null)),
        ] {
            assert_eq!(first_mismatch(&answer).as_deref(), Some(member));
            answer[member] = right;
        }
        assert_eq!(first_mismatch(&answer), None);
    }
}
