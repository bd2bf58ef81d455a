//! A case while it is being written.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{bundle, canonical, digest, jwk, signed, whole};
use crate::{Case, Limits, Outcome, Piece, Profile, Request, When};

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
            described: BTreeMap::new(),
            raw_bytes: false,
            given: whole::Given::default(),
        };
        &mut self.drafts.push_mut((name.to_owned(), draft)).1
    }

    /// Moves these cases to the strict profile, because Mnemom's published rules leave them open.
    pub fn unsettled(&mut self, names: &[&str]) {
        for name in names {
            self.named(name).strict();
        }
    }

    /// Notes a warning on the statement at `index` of cases that are about something else.
    pub fn also_warns(&mut self, warning: &'static str, index: usize, names: &[&str]) {
        for name in names {
            self.named(name).also_warns(warning, index);
        }
    }

    fn named(&mut self, name: &str) -> &mut Draft {
        let mut drafts = self.drafts.iter_mut();
        let draft = drafts.find(|(other, _)| other.replace(['_', '.'], "-") == name);
        &mut draft
            .unwrap_or_else(|| panic!("no case is called {name}"))
            .1
    }
}

pub struct Draft {
    description: String,
    rules: Vec<String>,
    profile: Profile,
    request: Value,
    expect: Value,
    files: BTreeMap<String, Vec<u8>>,
    described: BTreeMap<String, Vec<Piece>>,
    raw_bytes: bool,
    given: whole::Given,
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

    /// Describes a file, in place of any that was stored: each text, so many times.
    pub fn described(&mut self, name: &str, pieces: &[(&str, usize)]) -> &mut Self {
        let piece = |&(text, times): &(&str, usize)| Piece {
            text: text.to_owned(),
            times,
        };
        self.files.remove(name);
        let pieces = pieces.iter().map(piece).collect();
        self.described.insert(name.to_owned(), pieces);
        self
    }

    /// The case is not for a program that decodes text, as JSON-UTF8 allows.
    pub fn raw_bytes(&mut self) -> &mut Self {
        self.raw_bytes = true;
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
        let mut expect_strict = json!({});
        if self.request["operation"] == "verify" && self.expect["outcome"] != "error" {
            expect_strict = self.given.complete(&mut self.expect)?;
        }
        // The bytes must not depend on serde_json's `preserve_order`.
        self.expect.sort_all_objects();
        expect_strict.sort_all_objects();
        let case = Case {
            description: self.description,
            profile: self.profile,
            rules: self.rules,
            request: serde_json::from_value(self.request)?,
            described: self.described,
            raw_bytes: self.raw_bytes,
            expect: serde_json::from_value(self.expect)?,
            expect_strict: serde_json::from_value::<Map<_, _>>(expect_strict)?,
        };
        Ok((case, self.files))
    }
}

/// What a verifying case is given.
impl Draft {
    /// Verifies these bytes, under the first key unless another key set is given.
    pub fn text(&mut self, input: impl AsRef<[u8]>) -> &mut Self {
        self.request = json!({"operation": "verify", "input": "input.json", "keys": "keys.json"});
        self.given.input = serde_json::from_slice(input.as_ref()).ok();
        self.file("input.json", input).keys(&[jwk(1)])
    }

    /// Verifies this value as it is.
    pub fn input(&mut self, input: &Value) -> &mut Self {
        self.text(json_file(input)).meaning(input)
    }

    /// Says what value the input spells, where a JSON library might read another.
    pub fn meaning(&mut self, input: &Value) -> &mut Self {
        self.given.input = Some(input.clone());
        self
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
        self.given.keys = serde_json::from_slice(bytes.as_ref()).unwrap_or_default();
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
        self.given.has_lists = true;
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
        self.raises(flag)
    }

    pub fn counted_flag(&mut self, flag: &str, subject: &str, count: u64) -> &mut Self {
        let flag = json!({"flag": flag, "subject": subject, "count": count});
        self.raises(flag)
    }

    pub(super) fn raises(&mut self, flag: Value) -> &mut Self {
        let flags = self.expect["flags"].as_array_mut();
        flags.expect("the verdict comes first").push(flag);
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

    /// Expects this warning on the statement at `index`, beside those that [`whole`] works out.
    pub fn also_warns(&mut self, warning: &'static str, index: usize) -> &mut Self {
        self.given.warnings.push((warning, index));
        self
    }

    /// Expects an invalid input with one reason for each of so many statements.
    pub fn each_invalid(&mut self, statements: usize) -> &mut Self {
        let lengths = json!({"reasons": statements, "statements": statements});
        let members = json!({"flags": [], "warnings": [], "lengths": lengths});
        self.expects(Outcome::Invalid, members).strict()
    }

    pub fn verified_now(&mut self) -> &mut Self {
        self.expect["times"] = json!({"verified_at": When::Now});
        self
    }

    pub fn lists_checked(&mut self, entries: &[Value]) -> &mut Self {
        self.expect["lists_checked"] = json!(entries);
        self
    }

    pub fn entries(&mut self, statements: &[Value]) -> &mut Self {
        self.expect["statements"] = json!(statements);
        self.strict()
    }
}
