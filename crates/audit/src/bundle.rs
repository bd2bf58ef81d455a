//! What an audit needs from one record bundle.
//!
//! Signatures are not checked. A bundle only ever adds things to review, so one that does not
//! verify, as after a key was revoked, must count too.

use std::collections::HashSet;

use conduct_record_model::json::{self, Document, Object, Value};
use conduct_record_model::read::{SIGNATURE, unix_millis};
use conduct_record_model::{CommitId, Count, Digest, Id, Shaped, StatementType};

use crate::report::Moment;

#[derive(Default)]
pub(crate) struct Bundle {
    pub(crate) records: Vec<BundledRecord>,
    /// Those of its pull request, and whether each is bound.
    pub(crate) commits: Vec<(String, bool)>,
    /// Why it may stand for conversations that are not in `records`.
    pub(crate) fault: Option<&'static str>,
}

/// A conduct record.
pub(crate) struct BundledRecord {
    pub(crate) lineage_key: String,
    pub(crate) digest: Digest,
    pub(crate) built_at: Option<Moment>,
    pub(crate) checkpoints: u64,
    /// All of a v1's, and the tail of a v2's.
    pub(crate) checkpoint_ids: Vec<String>,
}

impl Bundle {
    pub(crate) fn read(bytes: Option<&[u8]>) -> Self {
        let mut bundle = Self::default();
        bundle.fault = bundle.fill(bytes).err();
        bundle
    }

    fn fill(&mut self, bytes: Option<&[u8]>) -> Result<(), &'static str> {
        let bytes = bytes.ok_or("it is too large, unreadable or missing from this clone")?;
        let text = json::decode(bytes).map_err(|_| "it is not text")?;
        let document = Document::parse(&text).map_err(|_| "it is not strict JSON")?;
        let statements = document.root().get("statements").and_then(Value::as_array);
        let (mut named, mut all_read) = (Vec::new(), true);
        for statement in statements.ok_or("it is not a record bundle")? {
            match statement.get("typ").map(StatementType::decode) {
                Some(Ok(StatementType::PrRecord)) => {
                    named.extend(items(statement.get("conduct_digests")).map(Digest::decode));
                    let commits = items(statement.get("commits"));
                    self.commits.extend(commits.filter_map(commit));
                }
                Some(Ok(typ)) if !typ.is_conduct_record() => {}
                _ => match statement.as_object().and_then(BundledRecord::read) {
                    Some(record) => self.records.push(record),
                    None => all_read = false,
                },
            }
        }
        let held: HashSet<_> = self.records.iter().map(|r| r.digest).collect();
        if !all_read {
            Err("one of its statements is malformed or of an unknown type")
        } else if held.is_empty()
            || !named
                .into_iter()
                .all(|d| d.is_ok_and(|d| held.contains(&d)))
        {
            Err("a conduct record is missing from it, or was altered")
        } else {
            Ok(())
        }
    }
}

impl BundledRecord {
    fn read(record: Object) -> Option<Self> {
        let checkpoints = record.get("checkpoints")?;
        let (count, citations) = if let Some(citations) = checkpoints.as_array() {
            (citations.len() as u64, citations)
        } else {
            let count = Count::decode(checkpoints.get("count")?).ok()?;
            (count.get(), checkpoints.get("tail")?.as_array()?)
        };
        let ids = citations.map(|citation| Some(citation.get("checkpoint_id")?.as_str()?.into()));
        let mut signed = String::new();
        record.write_canonical_without(SIGNATURE, &mut signed);
        Some(Self {
            lineage_key: Id::decode(record.get("lineage_key")?).ok()?.to_string(),
            digest: Digest::of(signed),
            built_at: record.get_str("built_at").and_then(unix_millis).map(Moment),
            checkpoints: count,
            checkpoint_ids: ids.collect::<Option<_>>()?,
        })
    }
}

fn items(value: Option<Value<'_>>) -> impl Iterator<Item = Value<'_>> {
    value.and_then(Value::as_array).into_iter().flatten()
}

fn commit(commit: Value) -> Option<(String, bool)> {
    let sha = CommitId::decode(commit.get("sha")?).ok()?;
    let is_bound = commit.get("bound").and_then(Value::as_bool) == Some(true);
    Some((sha.to_string(), is_bound))
}
