//! The packages that an audit looks for.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::advisory::{Advisory, Releases};
use crate::{Ecosystem, PackageQuery};

/// Packages and advisories, indexed by package name.
#[derive(Debug, Default)]
pub struct Watchlist {
    rules: [HashMap<String, Vec<Rule>>; Ecosystem::ALL.len()],
    ecosystems: BTreeSet<Ecosystem>,
}

#[derive(Debug)]
struct Rule {
    advisory: Option<Arc<str>>,
    /// `None` for all of them.
    releases: Option<Releases>,
}

/// A package that is on the watchlist, or may be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Hit {
    /// Its registry.
    pub ecosystem: Ecosystem,
    /// Its name there.
    pub package: Arc<str>,
    /// Its version, if one was recorded.
    pub version: Option<Arc<str>>,
    /// The advisory's id, unless the package was asked about by name.
    pub advisory: Option<Arc<str>>,
}

impl fmt::Display for Hit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.ecosystem, self.package)?;
        self.version.iter().try_for_each(|v| write!(f, "@{v}"))
    }
}

/// How far a [`Hit`] is known to be one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The release is on the watchlist.
    Match,
    /// The package is, and its own version is not an exact one.
    InexactVersion,
    /// The package is, and the advisory does not say which releases in a way that can be ordered.
    InexactAdvisory,
}

impl Watchlist {
    /// Adds a package.
    pub fn add_package(&mut self, query: PackageQuery) {
        let rule = Rule {
            advisory: None,
            releases: query.version.map(Releases::only),
        };
        self.add(query.ecosystem, &query.name, rule);
    }

    /// Adds what an advisory names. A withdrawn one asks about its ecosystems and matches nothing.
    pub fn add_advisory(&mut self, advisory: Advisory) {
        for (ecosystem, name, releases) in advisory.packages {
            if advisory.withdrawn {
                self.ecosystems.insert(ecosystem);
                continue;
            }
            let rule = Rule {
                advisory: Some(advisory.id.clone()),
                releases: (!releases.contains_all()).then_some(releases),
            };
            self.add(ecosystem, name.trim(), rule);
        }
    }

    fn add(&mut self, ecosystem: Ecosystem, name: &str, rule: Rule) {
        self.ecosystems.insert(ecosystem);
        let name = ecosystem.normalize(name).into_owned();
        let rules = self.rules[ecosystem as usize].entry(name).or_default();
        rules.push(rule);
    }

    /// Whether any package or advisory is of this ecosystem.
    pub(crate) fn asks_about(&self, ecosystem: Ecosystem) -> bool {
        self.ecosystems.contains(&ecosystem)
    }

    /// Every entry that this package matches or may match. None means that it matches nothing.
    pub fn check(
        &self,
        ecosystem: Ecosystem,
        name: &str,
        version: Option<&str>,
    ) -> Vec<(Certainty, Hit)> {
        let Some(rules) = self.rules[ecosystem as usize].get(&*ecosystem.normalize(name)) else {
            return Vec::new();
        };
        let parsed = version.and_then(|text| ecosystem.version(text));
        let hits = rules.iter().filter_map(|rule| {
            let certainty = match (&rule.releases, version) {
                (None, _) => Certainty::Match,
                (Some(releases), Some(text)) if releases.contains(text, parsed.as_ref()) => {
                    Certainty::Match
                }
                _ if parsed.is_none() => Certainty::InexactVersion,
                (Some(releases), _) if !releases.complete => Certainty::InexactAdvisory,
                _ => return None,
            };
            let hit = Hit {
                ecosystem,
                package: name.into(),
                version: version.map(Arc::from),
                advisory: rule.advisory.clone(),
            };
            Some((certainty, hit))
        });
        hits.collect()
    }
}
