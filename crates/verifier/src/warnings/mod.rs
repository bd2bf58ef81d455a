//! What could mislead a reader, though it leaves an input valid.

mod organization;
mod shrinking;
mod steps;
mod superseded;

use std::collections::BTreeSet;

use conduct_record_model::codes::Warning;
use conduct_record_model::json::Object;
use conduct_record_model::{Digest, ShapeError, Shaped, StatementType};

use crate::members::{conduct_digests, lineage_key};
use crate::report::TakenFor;
use crate::{Entry, Report, Subject, Warned};

impl Report<'_> {
    /// The warnings, in the format's order. They never change the verdict.
    pub fn warnings(&self) -> impl Iterator<Item = Warned<'_>> {
        all(self)
    }
}

/// Each warning in order, once for each subject.
fn all<'r>(report: &'r Report<'_>) -> impl Iterator<Item = Warned<'r>> {
    let about_text = |warning| {
        move |text| Warned {
            warning,
            subject: Subject::Text(text),
            detail: None,
        }
    };
    let about_digest = |warning| {
        move |digest| Warned {
            warning,
            subject: Subject::Digest(digest),
            detail: None,
        }
    };
    let shrunk = |warning, measure| shrinking::builds(report, measure).map(about_digest(warning));
    let about_record = move |warning, detail: fn(Entry<'r>) -> Option<&'r ShapeError>| {
        let found = report
            .statements()
            .filter_map(move |entry| Some((entry.digest()?, detail(entry)?)));
        first_of_each(found, |found| found.0).map(move |(digest, detail)| Warned {
            warning,
            subject: Subject::Digest(digest),
            detail: Some(detail),
        })
    };
    let content = about_record(Warning::ContentOutsideAllowlist, |entry| {
        entry.checked.stray_content.as_deref()
    });
    let lines = about_record(Warning::LineContradictsFields, |entry| {
        entry.checked.contradiction.as_deref()
    });
    let members = report.bundle().into_iter().flat_map(Object::sorted_names);
    let unsigned = members.filter(|name| !matches!(*name, "typ" | "statements"));
    let by_test_key = report
        .statements()
        .filter(|entry| entry.checked.signed_by_test_key);
    let test_keys = first_of_each(by_test_key.filter_map(Entry::signing_key_id), |kid| *kid);
    let ended_early = matches!(report.reading, TakenFor::Refused(_));
    let private = report.keys().private_kids().iter();
    let private = private.filter(move |_| !ended_early);
    let private_keys = first_of_each(private.map(String::as_str), |kid| *kid);

    (content.chain(lines))
        .chain(unsigned.map(about_text(Warning::UnsignedBundleMember)))
        .chain(unlinked_lineages(report).map(about_text(Warning::UnlinkedRecord)))
        .chain(superseded::builds(report).map(about_digest(Warning::SupersededRecord)))
        .chain(shrunk(Warning::FewerCallsThanPrevious, shrinking::calls))
        .chain(shrunk(Warning::FewerActsThanPrevious, shrinking::acts))
        .chain(shrunk(Warning::LowerCostThanPrevious, shrinking::cost))
        .chain(organization::changes(report).map(about_digest(Warning::OrganizationChanged)))
        .chain(test_keys.map(about_text(Warning::PublishedTestKey)))
        .chain(private_keys.map(about_text(Warning::PrivateKeyInKeySet)))
}

fn first_of_each<T, K: Ord>(
    items: impl Iterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = T> {
    let mut seen = BTreeSet::new();
    items.filter(move |item| seen.insert(key(item)))
}

fn unlinked_lineages<'r>(report: &'r Report<'_>) -> impl Iterator<Item = &'r str> {
    let sound = move |wanted: fn(StatementType) -> bool| {
        let entries = report
            .statements()
            .filter(move |entry| entry.checked.is_sound(wanted));
        entries.filter_map(|entry| entry.digest().zip(entry.object))
    };
    let pr_records = || sound(|typ| typ == StatementType::PrRecord);
    let builds = || sound(StatementType::is_conduct_record);

    let named = pr_records().flat_map(|(_, record)| conduct_digests(record));
    let named: BTreeSet<_> = named.filter_map(|link| Digest::decode(link).ok()).collect();
    let linked = builds().filter(|(digest, _)| named.contains(digest));
    let mut seen: BTreeSet<_> = linked.map(|(_, build)| lineage_key(build)).collect();
    let has_pr_record = pr_records().next().is_some();
    let lineages = builds().map(|(_, build)| lineage_key(build));
    lineages.filter(move |lineage| has_pr_record && seen.insert(lineage))
}
