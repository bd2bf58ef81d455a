//! What every reader gives.

use conduct_events::checkout::Ecosystem;

/// npm's limit. A longer one counts as no exact version.
const LONGEST_VERSION: usize = 256;

/// What a lockfile names.
#[derive(Debug)]
pub struct Lockfile {
    /// The registry of its packages.
    pub ecosystem: Ecosystem,
    /// Its packages under their real names, possibly repeated.
    pub packages: Vec<Package>,
    /// The first line that brings in packages without naming them, or that cannot be read.
    pub opaque_line: Option<usize>,
    /// The other files that it takes packages from.
    pub includes: Vec<Include>,
}

/// A line such as `-r base.txt`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Include {
    /// Its number, from 1.
    pub line: usize,
    /// The file, from the folder of the one that names it.
    pub path: String,
}

/// One entry of a lockfile.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Package {
    /// Its name in the registry.
    pub name: String,
    /// `None` when the file pins no release.
    pub version: Option<String>,
}

/// Why a lockfile cannot be read. No message quotes the file, whose URLs can hold passwords.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It holds nothing.
    #[error("it is empty")]
    Empty,
    /// Its bytes are not text.
    #[error("it is not UTF-8 or UTF-16 text")]
    NotText,
    /// Its syntax or shape is wrong at this line.
    #[error("line {0} is malformed")]
    Line(usize),
    /// Its syntax or shape is wrong, or it is cut short.
    #[error("it is malformed or cut short")]
    Malformed,
    /// It holds more than any real lockfile does.
    #[error("it is past the limit of {limit} {what}")]
    TooLarge {
        /// How many are read.
        limit: usize,
        /// What there is too much of.
        what: &'static str,
    },
    /// It is of an older or newer version of its format.
    #[error("this version of its format is not supported")]
    UnsupportedVersion,
    /// Neither its name nor its contents are those of a format that we read.
    #[error("it is in none of the supported formats")]
    UnknownFormat,
}

impl Lockfile {
    pub(super) fn add(&mut self, name: &str, version: Option<&str>, origin: Origin) {
        let version = version.filter(|version| version.len() <= LONGEST_VERSION);
        let mut push = |version: Option<&str>| {
            self.packages.push(Package {
                name: name.to_owned(),
                version: version.map(str::to_owned),
            });
        };
        match origin {
            Origin::Folder => {}
            Origin::Release => push(version),
            // A commit carries the number of a release near it, so it may be that one or another.
            Origin::Commit => {
                push(None);
                if version.is_some() {
                    push(version);
                }
            }
        }
    }
}

/// Where an entry's code comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// A registry or an archive.
    Release,
    /// Version control.
    Commit,
    /// The project's own files.
    Folder,
}

impl Origin {
    /// That of a path on disk.
    pub(super) fn of_path(path: &str) -> Self {
        let archives = [".tgz", ".tar", ".whl", ".zip"];
        if archives.iter().any(|extension| path.contains(extension)) {
            Self::Release
        } else {
            Self::Folder
        }
    }
}

pub(super) fn require_version(supported: bool) -> Result<(), Error> {
    supported.then_some(()).ok_or(Error::UnsupportedVersion)
}

pub(super) fn require_at_most(limit: usize, what: &'static str, count: usize) -> Result<(), Error> {
    (count <= limit)
        .then_some(())
        .ok_or(Error::TooLarge { limit, what })
}
