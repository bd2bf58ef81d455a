//! A case while it is being written.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Edit, bundle, canonical, digest, jwk, signed};
use crate::{Case, Expect, Limits, Outcome, Profile, Request};

/// The cases of one folder.
#[derive(Default)]
pub struct Area {
    pub drafts: Vec<(String, Draft)>,
}

impl Area {
    /// Starts a case. `rules` is ids with spaces between them.
    pub fn case(&mut self, name: &str, rules: &str, description: &str) -> &mut Draft {
        let draft = Draft {
            description: description.to_owned(),
            rules: rules.split_whitespace().map(str::to_owned).collect(),
            profile: Profile::Core,
            request: json!({}),
            expect: json!({}),
            files: BTreeMap::new(),
        };
        &mut self.drafts.push_mut((name.to_owned(), draft)).1
    }

    /// Moves these cases to the strict profile, because Mnemom's published rules leave them open.
    pub fn unsettled(&mut self, names: &[&str]) {
        for name in names {
            let draft = self.drafts.iter_mut().find(|(other, _)| other == name);
            draft.expect("a case of that name").1.strict();
        }
    }
}

pub struct Draft {
    description: String,
    rules: Vec<String>,
    profile: Profile,
    request: Value,
    expect: Value,
    files: BTreeMap<String, Vec<u8>>,
}

/// How a JSON value is stored as an input file.
pub fn json_file(value: &Value) -> String {
    canonical(value) + "\n"
}

impl Draft {
    pub fn profile(&mut self, profile: Profile) -> &mut Self {
        self.profile = profile;
        self
    }

    pub fn strict(&mut self) -> &mut Self {
        self.profile(Profile::Strict)
    }

    pub fn file(&mut self, name: &str, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.files.insert(name.to_owned(), bytes.as_ref().to_vec());
        self
    }

    pub fn asks(&mut self, request: Request) -> &mut Self {
        self.request = serde_json::to_value(request).expect("a request is JSON");
        self
    }

    /// Sets the outcome, and the other members that the answer must have.
    pub fn expects(&mut self, outcome: Outcome, members: Value) -> &mut Self {
        self.expect = members;
        self.expect["outcome"] = json!(outcome);
        self
    }

    /// The `case.json`, and the input files by name.
    pub fn finish(mut self) -> anyhow::Result<(Case, BTreeMap<String, Vec<u8>>)> {
        // The bytes must not depend on serde_json's `preserve_order`.
        self.expect.sort_all_objects();
        let case = Case {
            description: self.description,
            profile: self.profile,
            rules: self.rules,
            request: serde_json::from_value(self.request)?,
            expect: serde_json::from_value::<Expect>(self.expect)?,
        };
        Ok((case, self.files))
    }
}

/// What a verifying case is given.
impl Draft {
    /// Verifies these bytes, under the first key unless another key set is given.
    pub fn text(&mut self, input: impl AsRef<[u8]>) -> &mut Self {
        self.request = json!({"operation": "verify", "input": "input.json", "keys": "keys.json"});
        self.file("input.json", input).keys(&[jwk(1)])
    }

    /// Verifies this value as it is.
    pub fn input(&mut self, input: &Value) -> &mut Self {
        self.text(json_file(input))
    }

    /// Verifies this statement, once it is signed.
    pub fn bare(&mut self, statement: &Value) -> &mut Self {
        self.input(&signed(statement))
    }

    /// Verifies a bundle of these statements, once they are signed.
    pub fn bundle(&mut self, statements: &[&Value]) -> &mut Self {
        self.input(&bundle(statements))
    }

    pub fn keys(&mut self, entries: &[Value]) -> &mut Self {
        self.keys_text(json_file(&json!({"keys": entries})))
    }

    pub fn keys_text(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.file("keys.json", bytes)
    }

    /// Adds a lists file.
    pub fn lists(&mut self, pages: &Value) -> &mut Self {
        self.lists_text(json_file(pages))
    }

    pub fn lists_text(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let mut names = self.request["lists"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        let name = format!("lists-{}.json", names.len() + 1);
        names.push(json!(name));
        self.argument("lists", names).file(&name, bytes)
    }

    pub fn expected_typ(&mut self, typ: &str) -> &mut Self {
        self.argument("expected_typ", typ)
    }

    pub fn expected_digest(&mut self, digest: &str) -> &mut Self {
        self.argument("expected_digest", digest)
    }

    pub fn expected_head(&mut self, head: &str) -> &mut Self {
        self.argument("expected_head", head)
    }

    pub fn limits(&mut self, limits: Limits) -> &mut Self {
        self.argument("limits", limits).strict()
    }

    fn argument(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        self.request[name] = json!(value);
        self
    }
}

/// What a verifying case expects. The verdict comes first.
impl Draft {
    /// Expects these reasons, and so far no flags.
    pub fn reasons(&mut self, reasons: &[&str]) -> &mut Self {
        let outcome = if reasons.is_empty() {
            Outcome::Valid
        } else {
            Outcome::Invalid
        };
        self.expects(outcome, json!({"reasons": reasons, "flags": []}))
    }

    pub fn valid(&mut self) -> &mut Self {
        self.reasons(&[])
    }

    pub fn invalid(&mut self, reason: &str) -> &mut Self {
        self.reasons(&[reason])
    }

    pub fn error(&mut self) -> &mut Self {
        self.expects(Outcome::Error, json!({})).strict()
    }

    pub fn flag(&mut self, flag: &str, subject: &str) -> &mut Self {
        let flag = json!({"flag": flag, "subject": subject});
        self.expect = self.expect.and("flags", flag);
        self
    }

    pub fn counted_flag(&mut self, flag: &str, subject: &str, count: u64) -> &mut Self {
        let flag = json!({"flag": flag, "subject": subject, "count": count});
        self.expect = self.expect.and("flags", flag);
        self
    }

    /// Expects the flag of a sound v2 record that has `hidden` citations before its tail.
    pub fn summarized(&mut self, record: &Value, hidden: u64) -> &mut Self {
        self.counted_flag("summarized", &digest(record), hidden)
    }

    /// Expects exactly these warnings, each with its subject.
    pub fn warnings(&mut self, warnings: &[(&str, &str)]) -> &mut Self {
        let entry = |(warning, subject): &(_, _)| json!({"warning": warning, "subject": subject});
        self.expect["warnings"] = warnings.iter().map(entry).collect();
        self.strict()
    }

    pub fn lists_checked(&mut self, entries: &[Value]) -> &mut Self {
        self.expect["lists_checked"] = json!(entries);
        self
    }

    pub fn no_lists_checked(&mut self) -> &mut Self {
        self.expect["absent"] = json!(["lists_checked"]);
        self
    }

    pub fn entries(&mut self, statements: &[Value]) -> &mut Self {
        self.expect["statements"] = json!(statements);
        self.strict()
    }
}
