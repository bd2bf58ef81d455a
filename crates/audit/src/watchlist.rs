//! The packages that an audit looks for.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use conduct_events::checkout::Ecosystem;
use serde::Serialize;

use crate::advisory::{Advisory, Affected};
use crate::query::PackageQuery;
use crate::registry::RegistryRules;
use crate::releases::Releases;

/// What OSV calls every package of an ecosystem.
const EVERY_PACKAGE: &str = "*";

/// Packages and advisories, indexed by package name.
#[derive(Debug, Default)]
pub struct Watchlist {
    rules: [HashMap<String, Vec<Rule>>; Ecosystem::ALL.len()],
    for_every_package: [Vec<Rule>; Ecosystem::ALL.len()],
    ecosystems: BTreeSet<Ecosystem>,
    /// The packages that were asked about by name.
    named: BTreeSet<(Ecosystem, String)>,
}

#[derive(Debug)]
struct Rule {
    advisory: Option<Arc<str>>,
    /// `None` for all of them.
    releases: Option<Releases>,
}

/// A package that is on the watchlist, or may be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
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
        let name = query.ecosystem.normalize(&query.name).into_owned();
        self.named.insert((query.ecosystem, name));
    }

    /// Adds what an advisory names. A withdrawn one asks about its ecosystems and matches nothing.
    pub fn add_advisory(&mut self, advisory: Advisory) {
        for Affected {
            ecosystem,
            name,
            releases,
        } in advisory.packages
        {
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
        if name == EVERY_PACKAGE {
            return self.for_every_package[ecosystem as usize].push(rule);
        }
        let name = ecosystem.normalize(name).into_owned();
        let rules = self.rules[ecosystem as usize].entry(name).or_default();
        rules.push(rule);
    }

    /// Those that any package or advisory is of.
    pub(crate) fn ecosystems(&self) -> &BTreeSet<Ecosystem> {
        &self.ecosystems
    }

    /// The packages that were asked about by name, as their registry spells them.
    pub(crate) fn named(&self) -> &BTreeSet<(Ecosystem, String)> {
        &self.named
    }

    /// How many entries a package of this name is compared with.
    pub(crate) fn rule_count(&self, ecosystem: Ecosystem, name: &str) -> usize {
        self.rules_for(ecosystem, name)
            .map(<[Rule]>::len)
            .iter()
            .sum()
    }

    fn rules_for(&self, ecosystem: Ecosystem, name: &str) -> [&[Rule]; 2] {
        let by_name = self.rules[ecosystem as usize].get(&*ecosystem.normalize(name));
        let for_every_package = &self.for_every_package[ecosystem as usize];
        [by_name.map_or(&[], Vec::as_slice), for_every_package]
    }

    /// Every entry that this package matches or may match. None means that it matches nothing.
    pub fn check(
        &self,
        ecosystem: Ecosystem,
        name: &str,
        version: Option<&str>,
    ) -> Vec<(Certainty, Hit)> {
        let rules = self.rules_for(ecosystem, name);
        if rules.iter().all(|rules| rules.is_empty()) {
            return Vec::new();
        }
        let parsed = version.and_then(|text| ecosystem.version(text));
        let hits = rules.into_iter().flatten().filter_map(|rule| {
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
