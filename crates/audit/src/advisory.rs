//! Advisories in the OSV format.

use std::collections::BTreeSet;
use std::sync::Arc;

use conduct_events::checkout::Ecosystem;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::json::Members;
use crate::releases::{RangeDocument, Releases};

/// The releases that one advisory names.
#[derive(Debug)]
pub struct Advisory {
    pub(crate) id: Arc<str>,
    pub(crate) withdrawn: bool,
    pub(crate) packages: Vec<Affected>,
}

#[derive(Debug)]
pub(crate) struct Affected {
    pub(crate) ecosystem: Ecosystem,
    pub(crate) name: String,
    pub(crate) releases: Releases,
}

/// Why text is not OSV.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AdvisoryError {
    /// It is not JSON, or a member has the wrong type.
    #[error("it is not OSV JSON")]
    Json(#[from] serde_json::Error),
    /// An advisory lacks a member that says what it is about.
    #[error("it is not an OSV advisory: it has no `{0}`")]
    Missing(&'static str),
    /// It is an answer of the OSV API that has further pages.
    #[error("it is one page of several; join the `vulns` of all pages in one array")]
    Paged,
    /// It is an answer of the OSV API that only lists advisories.
    #[error("it gives the id of {0} without saying what that affects; fetch the advisory itself")]
    OnlyId(String),
}

impl Advisory {
    /// The advisories in a file: one, an array, or an answer of the OSV API (`{"vulns": […]}`).
    pub fn parse(text: &str) -> Result<Vec<Self>, AdvisoryError> {
        if text.trim_start().starts_with('[') {
            let listed: Vec<&RawValue> = serde_json::from_str(text)?;
            return listed
                .iter()
                .map(|raw| Self::new(serde_json::from_str(raw.get())?))
                .collect();
        }
        let document: OsvDocument = serde_json::from_str(text)?;
        if (document.next_page_token.as_ref()).is_some_and(|token| !token.is_empty()) {
            return Err(AdvisoryError::Paged);
        }
        match (&document.vulns, &document.id) {
            (Some(listed), _) => {
                let found = listed
                    .iter()
                    .map(|raw| Self::found_by_query(serde_json::from_str(raw.get())?));
                found.collect()
            }
            // The API answers `{}` when it knows of none.
            (_, None)
                if serde_json::from_str::<Members<IgnoredAny>>(text)?
                    .0
                    .is_empty() =>
            {
                Ok(Vec::new())
            }
            _ => Ok(vec![Self::new(document)?]),
        }
    }

    /// Whether its publisher took it back. It then matches nothing.
    pub fn is_withdrawn(&self) -> bool {
        self.withdrawn
    }

    /// Whether it names a package of npm, PyPI or crates.io.
    pub fn names_a_package(&self) -> bool {
        !self.packages.is_empty()
    }

    /// A batch query gives only ids. Each is known to affect something, so it cannot be skipped.
    fn found_by_query(document: OsvDocument) -> Result<Self, AdvisoryError> {
        let is_whole = document.affected.is_some()
            || document.withdrawn.is_some()
            || document.summary.or(document.details).is_some();
        match document.id {
            Some(id) if !is_whole => Err(AdvisoryError::OnlyId(id)),
            _ => Self::new(document),
        }
    }

    fn new(document: OsvDocument) -> Result<Self, AdvisoryError> {
        let id = document.id.ok_or(AdvisoryError::Missing("id"))?.into();
        let withdrawn = document.withdrawn.is_some_and(|time| !time.is_empty());
        // OSV requires `modified`. Without it, this may be another format that lists packages.
        if document.affected.is_none() && document.modified.is_none() && !withdrawn {
            return Err(AdvisoryError::Missing("affected"));
        }
        let packages = document.affected.into_iter().flatten();
        Ok(Self {
            id,
            withdrawn,
            packages: packages.filter_map(|it| Some(*it.0?)).collect(),
        })
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an advisory")]
struct OsvDocument<'a> {
    id: Option<String>,
    modified: Option<IgnoredAny>,
    withdrawn: Option<String>,
    summary: Option<IgnoredAny>,
    details: Option<IgnoredAny>,
    affected: Option<Vec<KeptEntry>>,
    #[serde(borrow)]
    vulns: Option<Vec<&'a RawValue>>,
    next_page_token: Option<String>,
}

/// An entry of `affected`, if it is of an ecosystem that we know.
#[derive(Deserialize)]
#[serde(from = "AffectedEntry")]
struct KeptEntry(Option<Box<Affected>>);

impl From<AffectedEntry> for KeptEntry {
    fn from(entry: AffectedEntry) -> Self {
        Self(entry.package.and_then(|Named { ecosystem, name }| {
            // A suffix, as in `crates.io:https://…`, names a mirror.
            let ecosystem = Ecosystem::named(ecosystem.split(':').next()?)?;
            let listed = entry.versions.unwrap_or_default();
            let releases = Releases::new(ecosystem, listed, &entry.ranges.unwrap_or_default());
            Some(Box::new(Affected {
                ecosystem,
                name,
                releases,
            }))
        }))
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an entry of `affected`")]
struct AffectedEntry {
    package: Option<Named>,
    versions: Option<BTreeSet<String>>,
    ranges: Option<Vec<RangeDocument>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a package")]
struct Named {
    ecosystem: String,
    name: String,
}
