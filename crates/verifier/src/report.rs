//! Reading what a verifier found.

use std::sync::Arc;

use conduct_record_model::codes::Reason;
use conduct_record_model::json::{self, Document, Object, Value};
use conduct_record_model::{Digest, KeySet, ShapeError, StatementType};

use crate::statement::{ByDigest, Checked};
use crate::{Failure, Flagged, Limits, ListChecked};

/// The verdict on an input, with everything behind it. It borrows or owns the input's text.
///
/// ```
/// use conduct_verifier::model::codes::Reason;
/// use conduct_verifier::{KeySet, Verifier};
///
/// let bundle = std::fs::read("examples/bundle.json")?;
/// let report = Verifier::new(&KeySet::default()).verify(&bundle)?;
/// assert!(report.reasons().any(|failure| failure.reason == Reason::KeyNotFound));
/// assert!(report.verified().is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "an invalid input gives a report too"]
pub struct Report<'t> {
    pub(crate) document: Document<'t>,
    pub(crate) keys: Arc<KeySet>,
    pub(crate) limits: Limits,
    pub(crate) reading: TakenFor,
    pub(crate) statements: Vec<Checked>,
    pub(crate) by_digest: ByDigest,
    /// The reasons without an index, apart from `no_statements`.
    pub(crate) overall: Vec<Reason>,
    /// Each entry with how often it repeats, since a page of two bytes makes one.
    pub(crate) lists: Option<Vec<(ListChecked, usize)>>,
}

/// What the input was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TakenFor {
    Bundle,
    BareStatement,
    /// The check ended before any statement, perhaps at a place in the text.
    Refused(Option<json::Position>),
}

impl Report<'_> {
    /// Whether there is no reason against the input.
    pub fn is_valid(&self) -> bool {
        self.reasons().next().is_none()
    }

    /// Why the input is not valid, in the format's order.
    pub fn reasons(&self) -> impl Iterator<Item = Failure> {
        let indexed = self
            .statements
            .iter()
            .enumerate()
            .flat_map(|(index, statement)| {
                let index = Some(index);
                statement
                    .reasons
                    .iter()
                    .map(move |&reason| Failure { index, reason })
            });
        let is_empty = self.statements.is_empty() && self.overall.is_empty();
        let overall = self.overall.iter().copied();
        let overall = overall.chain(is_empty.then_some(Reason::NoStatements));
        indexed.chain(overall.map(|reason| Failure {
            index: None,
            reason,
        }))
    }

    /// The flags, in the format's order. They never change the verdict.
    pub fn flags(&self) -> impl Iterator<Item = Flagged<'_>> {
        (self.statements()).flat_map(|entry| entry.flags().chain(entry.flags_of_place()))
    }

    /// The keys that the input was checked against.
    pub fn keys(&self) -> &KeySet {
        &self.keys
    }

    /// One entry for each statement, valid or not.
    pub fn statements(&self) -> impl ExactSizeIterator<Item = Entry<'_>> + DoubleEndedIterator {
        (0..self.statements.len()).map(|index| self.entry(index))
    }

    pub(crate) fn entry(&self, index: usize) -> Entry<'_> {
        let checked = &self.statements[index];
        Entry {
            index,
            document: &self.document,
            checked,
            object: self.document.get(checked.value).and_then(Value::as_object),
        }
    }

    /// How the lists were found, if any were given and the check got that far.
    pub fn lists_checked(&self) -> Option<impl Iterator<Item = &ListChecked>> {
        let runs = self.lists.as_ref()?.iter();
        Some(runs.flat_map(|(entry, times)| std::iter::repeat_n(entry, *times)))
    }

    /// The head that the last sound PR record speaks of.
    pub fn signed_head(&self) -> Option<&str> {
        let is_pr_record =
            |entry: &Entry<'_>| entry.checked.is_sound(|typ| typ == StatementType::PrRecord);
        let mut pr_records = self.statements().rev().filter(is_pr_record);
        pr_records.find_map(|entry| entry.object?.get_str("head_sha"))
    }

    /// Where the text is ambiguous, when the reason is `duplicate_key` or `number_not_exact`.
    pub fn ambiguous_at(&self) -> Option<json::Position> {
        match self.reading {
            TakenFor::Refused(position) => position,
            _ => None,
        }
    }

    pub(crate) fn bundle(&self) -> Option<Object<'_>> {
        let root = self.document.root().as_object();
        root.filter(|_| self.reading == TakenFor::Bundle)
    }
}

/// What was found of one statement. Its strings are the input's own, and may be forged.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'r> {
    index: usize,
    document: &'r Document<'r>,
    pub(crate) checked: &'r Checked,
    pub(crate) object: Option<Object<'r>>,
}

impl<'r> Entry<'r> {
    /// Its place in the input, from 0.
    pub fn index(self) -> usize {
        self.index
    }

    /// Whether it has no reasons.
    pub fn is_valid(self) -> bool {
        self.reasons().is_empty()
    }

    /// Its own reasons, then those of its place in the bundle.
    pub fn reasons(self) -> &'r [Reason] {
        &self.checked.reasons
    }

    /// Its own flags, without those of its place in the bundle.
    pub fn flags(self) -> impl Iterator<Item = Flagged<'r>> {
        self.checked.flags.own(self.document)
    }

    /// The flags of its place in the bundle, such as `lineage truncated`.
    pub fn flags_of_place(self) -> impl Iterator<Item = Flagged<'r>> {
        self.checked.flags.of_bundle()
    }

    /// Its `typ`, if that is a string.
    pub fn typ(self) -> Option<&'r str> {
        self.object?.get_str("typ")
    }

    /// Its `signing_key_id`, if that is a string.
    pub fn signing_key_id(self) -> Option<&'r str> {
        self.object?.get_str("signing_key_id")
    }

    /// Its digest, if it is an object.
    pub fn digest(self) -> Option<Digest> {
        self.checked.digest
    }

    /// What does not hold together, when a reason is `summary_inconsistent`.
    pub fn inconsistency(self) -> Option<&'r ShapeError> {
        self.checked.inconsistency.as_deref()
    }

    /// Its type and JSON, if it is valid. The rest of the input may not be: to act on a statement,
    /// take it from [`Report::verified`].
    pub fn if_valid(self) -> Option<(StatementType, Object<'r>)> {
        self.checked
            .typ
            .zip(self.object)
            .filter(|_| self.is_valid())
    }
}
