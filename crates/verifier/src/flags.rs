//! A statement's flags, kept small until they are read.

use conduct_record_model::codes::Flag;
use conduct_record_model::json::{Array, Document, Object, Value};
use conduct_record_model::read::CitationParts;
use conduct_record_model::{Count, Digest};

use crate::members::member;
use crate::{Flagged, Subject};

#[derive(Debug, Default)]
pub(crate) struct Flags {
    /// One for each object among a v1's citations. Whole flags could take forty times the input.
    citations: Vec<CitationParts>,
    of_summary: Vec<Flagged<'static>>,
    of_bundle: Vec<Flagged<'static>>,
}

fn about(digest: Digest, flag: Flag, count: Option<u64>) -> Flagged<'static> {
    let subject = Subject::Digest(digest);
    Flagged {
        flag,
        subject,
        count,
    }
}

impl Flags {
    pub fn add_citations(&mut self, v1: Object<'_>) {
        let list = v1.get("checkpoints").and_then(Value::as_array);
        let citations = list.into_iter().flatten().filter_map(Value::as_object);
        self.citations = citations.map(CitationParts::of).collect();
    }

    /// The record is sound, so each of these members is there and no count passes the total.
    pub fn add_summary(&mut self, v2: Object<'_>, digest: Digest) {
        let summary = v2.get("checkpoints").and_then(Value::as_object);
        let count = |name| summary.and_then(|s| member(s, name)).map_or(0, Count::get);
        let tail = summary.and_then(|summary| summary.get("tail")?.as_array());
        let total = count("count");
        let hidden = total - tail.as_ref().map_or(0, Array::len) as u64;
        self.of_summary = vec![about(digest, Flag::Summarized, Some(hidden))];

        let list = summary.and_then(|summary| member(summary, "digest"));
        for (flag, name) in [
            (Flag::CardHashNotRecorded, "card_hash_count"),
            (Flag::CardNotBound, "bound_count"),
        ] {
            let lacking = total - count(name);
            let list = list.filter(|_| lacking > 0);
            self.of_summary
                .extend(list.map(|list| about(list, flag, Some(lacking))));
        }
    }

    /// Adds a flag for the statement's place in its bundle.
    pub fn add(&mut self, flag: Flag, subject: Digest, count: Option<u64>) {
        self.of_bundle.push(about(subject, flag, count));
    }

    pub fn own<'r>(&'r self, document: &'r Document<'_>) -> impl Iterator<Item = Flagged<'r>> {
        let of_citations = self.citations.iter().flat_map(|citation| {
            let id = document.get(citation.id).and_then(Value::as_str);
            let raised = [
                (!citation.has_card_hash).then_some(Flag::CardHashNotRecorded),
                (!citation.bound).then_some(Flag::CardNotBound),
            ];
            raised.into_iter().flatten().map(move |flag| Flagged {
                flag,
                subject: Subject::Text(id.unwrap_or("<no checkpoint_id>")),
                count: None,
            })
        });
        of_citations.chain(self.of_summary.iter().copied())
    }

    pub fn of_bundle(&self) -> impl Iterator<Item = Flagged<'_>> {
        self.of_bundle.iter().copied()
    }
}
