//! The items of a report.

use std::fmt;

use conduct_record_model::codes::{Flag, ListMismatch, ListPart, Reason, Warning};
use conduct_record_model::{Digest, ShapeError};
use serde::{Serialize, Serializer};

/// One reason why an input is not valid. It prints as `head_mismatch` or `0:signature_invalid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The statement that it belongs to, if any.
    pub index: Option<usize>,
    /// What is wrong.
    pub reason: Reason,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "{index}:{}", self.reason),
            None => self.reason.fmt(f),
        }
    }
}

impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

/// What a flag or warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Subject<'r> {
    /// A statement, or a list by its fold.
    Digest(Digest),
    /// A name from the input. It can hold anything, so escape it before showing it.
    Text(&'r str),
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Digest(digest) => digest.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// A flag that was raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(deny_unknown_fields)
)]
pub struct Flagged<'r> {
    /// Which flag.
    pub flag: Flag,
    /// What it is about.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub subject: Subject<'r>,
    /// How many citations it stands for, where it counts them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "conduct_record_model::Count"))]
    pub count: Option<u64>,
}

/// A warning that was raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(deny_unknown_fields)
)]
pub struct Warned<'r> {
    /// Which warning.
    pub warning: Warning,
    /// What it is about.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub subject: Subject<'r>,
    /// The place in the record that raised it, where there is one.
    #[serde(skip)]
    pub detail: Option<&'r ShapeError>,
}

/// How a page's header, or one list behind a record, was found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(deny_unknown_fields)
)]
pub struct ListChecked {
    /// The record, as the page names it.
    pub statement_digest: String,
    /// What was checked.
    pub part: ListPart,
    /// Whether it was supplied and matches.
    pub ok: bool,
    /// The first way in which it does not match.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "ListMismatch"))]
    pub mismatch: Option<ListMismatch>,
    /// No page carried this list. That is no failure.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub not_supplied: bool,
}
