//! Advisories in the OSV format.

use std::sync::Arc;

use serde::Deserialize;

use crate::ecosystem::{Ecosystem, Version};

/// The releases that one advisory names.
#[derive(Debug)]
pub struct Advisory {
    pub(crate) id: Arc<str>,
    pub(crate) withdrawn: bool,
    pub(crate) packages: Vec<(Ecosystem, String, Releases)>,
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
}

impl Advisory {
    /// The advisories in a file: one, an array, or an answer of the OSV API (`{"vulns": […]}`).
    pub fn parse(text: &str) -> Result<Vec<Self>, AdvisoryError> {
        let documents = if text.trim_start().starts_with('[') {
            serde_json::from_str(text)?
        } else {
            let mut document: Document = serde_json::from_str(text)?;
            if document
                .next_page_token
                .take()
                .is_some_and(|token| !token.is_empty())
            {
                return Err(AdvisoryError::Paged);
            }
            document.vulns.take().unwrap_or_else(|| vec![document])
        };
        documents.into_iter().map(Self::new).collect()
    }

    /// Whether its publisher took it back. It then matches nothing.
    pub fn is_withdrawn(&self) -> bool {
        self.withdrawn
    }

    /// Whether it names a package of npm, PyPI or crates.io.
    pub fn names_a_package(&self) -> bool {
        !self.packages.is_empty()
    }

    fn new(document: Document) -> Result<Self, AdvisoryError> {
        let id = document.id.ok_or(AdvisoryError::Missing("id"))?.into();
        let withdrawn = document.withdrawn.is_some_and(|time| !time.is_empty());
        let affected = document.affected.or(withdrawn.then(Vec::new));
        let affected = affected.ok_or(AdvisoryError::Missing("affected"))?;
        let packages = affected.into_iter().filter_map(|affected| {
            let Named { ecosystem, name } = affected.package?;
            // A suffix, as in `crates.io:https://…`, names a mirror.
            let ecosystem = Ecosystem::named(ecosystem.split(':').next()?)?;
            let listed = affected.versions.unwrap_or_default();
            let ranges = affected.ranges.unwrap_or_default();
            Some((ecosystem, name, Releases::new(ecosystem, listed, &ranges)))
        });
        Ok(Self {
            id,
            withdrawn,
            packages: packages.collect(),
        })
    }
}

/// The affected releases of one package.
#[derive(Debug)]
pub(crate) struct Releases {
    /// Sorted.
    listed: Vec<Version>,
    /// Listed versions that predate their registry's rules, and so compare only as text.
    irregular: Vec<String>,
    ranges: Vec<Range>,
    /// Whether a release outside all of these is known to be unaffected.
    pub(crate) complete: bool,
}

impl Releases {
    fn new(ecosystem: Ecosystem, versions: Vec<String>, ranges: &[RangeDocument]) -> Self {
        let (mut listed, mut irregular) = (Vec::new(), Vec::new());
        for text in versions {
            match ecosystem.version(&text) {
                Some(version) => listed.push(version),
                None => irregular.push(text),
            }
        }
        listed.sort_unstable();
        let ranges = ranges
            .iter()
            .filter(|r| !r.kind.eq_ignore_ascii_case("GIT"));
        let ranges: Vec<_> = ranges.map(|range| Range::new(ecosystem, range)).collect();
        let names_releases = !listed.is_empty() || !ranges.is_empty();
        // Beside a range, an odd spelling is an old release. Otherwise it may stand for many.
        let is_vague =
            |text: &String| ranges.is_empty() || text.contains(['<', '>', '=', '^', '~', '*']);
        let names_releases = names_releases && !irregular.iter().any(is_vague);
        Self {
            complete: names_releases && ranges.iter().all(Option::is_some),
            listed,
            irregular,
            ranges: ranges.into_iter().flatten().collect(),
        }
    }

    pub(crate) fn only(version: Version) -> Self {
        Self {
            listed: vec![version],
            irregular: Vec::new(),
            ranges: Vec::new(),
            complete: true,
        }
    }

    /// Whether the release spelled `text`, which is `version` if that parses, is among them.
    pub(crate) fn contains(&self, text: &str, version: Option<&Version>) -> bool {
        match version {
            Some(version) => {
                self.listed.binary_search(version).is_ok()
                    || self.ranges.iter().any(|range| range.contains(version))
            }
            None => self.irregular.iter().any(|listed| listed == text),
        }
    }

    /// Whether every release is among them, as with a package that was only ever malware.
    pub(crate) fn contains_all(&self) -> bool {
        let from_the_start = [(None, Bound::Introduced)];
        let is_all = |range: &Range| range.bounds == from_the_start && range.limit.is_none();
        self.ranges.iter().any(is_all)
    }
}

#[derive(Debug)]
struct Range {
    /// Sorted. `None` is before every release.
    bounds: Vec<(Option<Version>, Bound)>,
    limit: Option<Version>,
}

/// In the order that bounds at one version take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Bound {
    Fixed,
    Introduced,
    LastAffected,
}

impl Range {
    /// `None` if the range has no start, or a bound that cannot be ordered.
    fn new(ecosystem: Ecosystem, document: &RangeDocument) -> Option<Self> {
        let (mut bounds, mut limits) = (Vec::new(), Vec::new());
        for event in &document.events {
            let (text, bound) = match event {
                Event::Introduced(text) => (text, Bound::Introduced),
                Event::Fixed(text) => (text, Bound::Fixed),
                Event::LastAffected(text) => (text, Bound::LastAffected),
                Event::Limit(text) => {
                    limits.push(ecosystem.version(text));
                    continue;
                }
            };
            let version = match (text.as_str(), bound) {
                ("0", Bound::Introduced) => None,
                _ => Some(ecosystem.version(text)?),
            };
            bounds.push((version, bound));
        }
        bounds.sort_unstable();
        let bounds = join_touching(bounds);
        // The highest limit counts, and `*` is above all.
        let limits = limits.into_iter().collect::<Option<Vec<_>>>();
        let limit = limits.into_iter().flatten().max();
        let starts = bounds.iter().any(|(_, bound)| *bound == Bound::Introduced);
        starts.then_some(Self { bounds, limit })
    }

    fn contains(&self, version: &Version) -> bool {
        let passed = self.bounds.partition_point(|(at, bound)| match bound {
            Bound::LastAffected => at.as_ref() < Some(version),
            Bound::Introduced | Bound::Fixed => at.as_ref() <= Some(version),
        });
        matches!(self.bounds[..passed].last(), Some((_, Bound::Introduced)))
            && self.limit.as_ref().is_none_or(|limit| version < limit)
    }
}

/// Where one interval's last release is the next one's first, drops both bounds: the range goes on.
fn join_touching(sorted: Vec<(Option<Version>, Bound)>) -> Vec<(Option<Version>, Bound)> {
    let mut joined = Vec::with_capacity(sorted.len());
    let mut sorted = sorted.into_iter().peekable();
    while let Some((version, bound)) = sorted.next() {
        let goes_on = sorted.peek().is_none_or(|(_, b)| *b != Bound::Introduced);
        match (&joined[..], bound) {
            ([.., (_, Bound::Introduced), (first, Bound::Introduced)], Bound::LastAffected)
                if *first == version && goes_on =>
            {
                joined.pop();
            }
            _ => joined.push((version, bound)),
        }
    }
    joined
}

#[derive(Deserialize)]
#[serde(expecting = "an advisory")]
struct Document {
    id: Option<String>,
    withdrawn: Option<String>,
    affected: Option<Vec<Affected>>,
    vulns: Option<Vec<Document>>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an entry of `affected`")]
struct Affected {
    package: Option<Named>,
    versions: Option<Vec<String>>,
    ranges: Option<Vec<RangeDocument>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a package")]
struct Named {
    ecosystem: String,
    name: String,
}

#[derive(Deserialize)]
#[serde(expecting = "a range")]
struct RangeDocument {
    #[serde(rename = "type")]
    kind: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}
