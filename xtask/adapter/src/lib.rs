//! This workspace's answers to the conformance protocol, which `conformance/README.md` describes.

mod produce;
mod substrate;
mod verify;

use std::fmt::Display;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use conduct_suite::{Outcome, Question, Request};
use conduct_verifier::Expected;
use serde_json::{Value, json};

/// Answers one request. It fails only if the case's own files are missing or out of order.
pub fn answer(question: &Question) -> Result<Value> {
    let folder = Folder(&question.folder);
    match &question.request {
        Request::Verify {
            input,
            keys,
            lists,
            expected_typ,
            expected_digest,
            expected_head,
            limits,
        } => {
            let expected = Expected {
                typ: expected_typ.as_deref(),
                digest: expected_digest.as_deref(),
                head: expected_head.as_deref(),
            };
            let files = verify::Files {
                input: folder.bytes(input)?,
                keys: folder.bytes(keys)?,
                lists: (lists.iter().map(|name| folder.bytes(name))).collect::<Result<_>>()?,
            };
            verify::answer(&files, &expected, limits.unwrap_or_default())
        }
        Request::Canonicalize { input } => Ok(canonicalize(&folder.bytes(input)?)),
        Request::Sign { key, input } => produce::sign(folder, key, input),
        Request::BuildConductRecord {
            key,
            facts,
            previous,
        } => produce::conduct_record(folder, key, facts, previous.as_deref()),
        Request::BuildPrRecord {
            key,
            facts,
            records,
        } => produce::pr_record(folder, key, facts, records),
        Request::Fingerprint {
            provider,
            model,
            headers,
        } => substrate::fingerprint(provider, model, headers),
        Request::ParseSubstrateId { id } => Ok(substrate::parse(id)),
        Request::HashLockfile { input } => Ok(substrate::hash(&folder.bytes(input)?)),
    }
}

fn canonicalize(input: &[u8]) -> Value {
    match conduct_canonical_json::utf8(input).and_then(conduct_canonical_json::canonicalize) {
        Ok(output) => json!({"outcome": Outcome::Valid, "output": output}),
        Err(error) => failed(Outcome::Error, error),
    }
}

fn failed(outcome: Outcome, cause: impl Display) -> Value {
    json!({"outcome": outcome, "message": cause.to_string()})
}

/// A case's folder.
#[derive(Clone, Copy)]
struct Folder<'a>(&'a Path);

impl Folder<'_> {
    fn bytes(self, name: &str) -> Result<Vec<u8>> {
        let path = self.0.join(name);
        fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn text(self, name: &str) -> Result<String> {
        Ok(String::from_utf8(self.bytes(name)?)?)
    }
}
