//! A package as the user names it.

use std::str::FromStr;

use conduct_events::checkout::Ecosystem;
use packageurl::PackageUrl;

use crate::registry::{RegistryRules, Version, split_name};

/// One release of a package, or all of them: `npm:chalk@5.6.1`, `PyPI:litellm` or a purl.
#[derive(Clone, Debug)]
pub struct PackageQuery {
    pub(crate) ecosystem: Ecosystem,
    pub(crate) name: String,
    pub(crate) version: Option<Version>,
}

/// Why text names no package. Such a query would match nothing, which reads as good news.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// It is neither `ECOSYSTEM:NAME[@VERSION]` nor a purl.
    #[error("write ECOSYSTEM:NAME@VERSION, such as npm:chalk@5.6.1, or a purl")]
    Malformed,
    /// It is a list.
    #[error("give one package, and repeat --package for each of the others")]
    Several,
    /// The ecosystem is not one of ours.
    #[error("the ecosystem must be npm, pypi or cargo")]
    Ecosystem,
    /// No package can have this name.
    #[error("that is not a package name in {0}; a version goes after @")]
    Name(Ecosystem),
    /// The version is a range, a tag or a part of a version.
    #[error(
        "that is not one exact version in {0}; \
         leave it out to match every version, or give a range as an OSV advisory"
    )]
    Version(Ecosystem),
}

impl PackageQuery {
    fn new(ecosystem: &str, name: &str, version: Option<&str>) -> Result<Self, QueryError> {
        let ecosystem = Ecosystem::named(ecosystem).ok_or(QueryError::Ecosystem)?;
        let name = name.trim().to_owned();
        if !ecosystem.allows(&name) {
            return Err(QueryError::Name(ecosystem));
        }
        let exact = |text| {
            ecosystem
                .version(text)
                .ok_or(QueryError::Version(ecosystem))
        };
        let version = version.map(exact).transpose()?;
        Ok(Self {
            ecosystem,
            name,
            version,
        })
    }
}

impl FromStr for PackageQuery {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        // A purl's qualifiers may hold commas, and so may a range.
        let before_qualifiers = text.split('?').next().unwrap_or_default();
        let mut others = before_qualifiers.split(',').skip(1).map(str::trim_start);
        if others.any(|other| other.starts_with(|c: char| c.is_alphabetic() || c == '@')) {
            return Err(QueryError::Several);
        }
        let (prefix, rest) = text.trim().split_once(':').ok_or(QueryError::Malformed)?;
        if !prefix.eq_ignore_ascii_case("pkg") {
            let (name, version) = split_name(rest.trim());
            return Self::new(prefix, name, version);
        }
        let purl = format!("pkg:{rest}").parse::<PackageUrl>();
        let purl = purl.map_err(|_| QueryError::Malformed)?;
        let name = match purl.namespace() {
            Some(scope) => format!("@{}/{}", scope.trim_start_matches('@'), purl.name()),
            None => purl.name().to_owned(),
        };
        Self::new(purl.ty(), &name, purl.version())
    }
}
