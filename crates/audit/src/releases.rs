//! Which releases of a package an advisory names.

use std::collections::BTreeSet;

use conduct_events::checkout::Ecosystem;
use serde::Deserialize;

use crate::registry::{RegistryRules, Version};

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
    pub(crate) fn new(
        ecosystem: Ecosystem,
        versions: BTreeSet<String>,
        ranges: &[RangeDocument],
    ) -> Self {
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
                RangeEvent::Introduced(text) => (text, Bound::Introduced),
                RangeEvent::Fixed(text) => (text, Bound::Fixed),
                RangeEvent::LastAffected(text) => (text, Bound::LastAffected),
                RangeEvent::Limit(text) => {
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
#[serde(expecting = "a range")]
pub(crate) struct RangeDocument {
    #[serde(rename = "type")]
    kind: String,
    events: Vec<RangeEvent>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum RangeEvent {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}
