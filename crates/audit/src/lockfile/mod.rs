//! The packages that a lockfile names.
//!
//! A reader refuses what it does not fully understand, since a package that it skipped would look
//! like one that never ran. The project's own folders (workspace members, links) are no packages.

mod cargo;
mod javascript;
mod npm;
mod pnpm;
mod python;
mod requirements;
mod yaml;
mod yarn;

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::Ecosystem;

/// What a lockfile names.
#[derive(Debug)]
pub struct Lockfile {
    /// The registry of its packages.
    pub ecosystem: Ecosystem,
    /// Its packages under their real names, possibly repeated.
    pub packages: Vec<Package>,
    /// The first line that brings in packages without naming them, such as `-r base.txt`.
    pub opaque_line: Option<usize>,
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
    /// It is of an older or newer version of its format.
    #[error("this version of its format is not supported")]
    UnsupportedVersion,
    /// Neither its name nor its contents are those of a format that we read.
    #[error("it is in none of the supported formats")]
    UnknownFormat,
}

/// A kind of lockfile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// `package-lock.json` and `npm-shrinkwrap.json`, versions 1 to 3.
    Npm,
    /// `bun.lock`.
    Bun,
    /// `Pipfile.lock`.
    Pipenv,
    /// `pnpm-lock.yaml`, versions 6 and 9.
    Pnpm,
    /// `yarn.lock`, classic and Berry.
    Yarn,
    /// `uv.lock`.
    Uv,
    /// `poetry.lock`.
    Poetry,
    /// `pylock.toml`.
    Pylock,
    /// `Cargo.lock`.
    Cargo,
    /// `requirements.txt`.
    Requirements,
}

impl Format {
    /// Every format, those that are easiest to recognize first.
    pub const ALL: [Self; 10] = [
        Self::Npm,
        Self::Bun,
        Self::Pipenv,
        Self::Pnpm,
        Self::Yarn,
        Self::Uv,
        Self::Poetry,
        Self::Pylock,
        Self::Cargo,
        Self::Requirements,
    ];

    /// The format of files with this name.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let in_requirements = || path.parent().is_some_and(|p| p.ends_with("requirements"));
        match name.rsplit_once('.')? {
            ("package-lock" | "npm-shrinkwrap", "json") => Some(Self::Npm),
            ("bun", "lock") => Some(Self::Bun),
            ("pipfile", "lock") => Some(Self::Pipenv),
            ("pnpm-lock", "yaml") => Some(Self::Pnpm),
            ("yarn", "lock") => Some(Self::Yarn),
            ("uv", "lock") => Some(Self::Uv),
            ("poetry", "lock") => Some(Self::Poetry),
            ("cargo", "lock") => Some(Self::Cargo),
            (stem, "toml") if stem.split('.').next() == Some("pylock") => Some(Self::Pylock),
            (stem, "txt" | "lock") if stem.contains("requirements") || in_requirements() => {
                Some(Self::Requirements)
            }
            _ => None,
        }
    }

    /// Reads a lockfile of this format.
    pub fn parse(self, text: &str) -> Result<Lockfile, Error> {
        // The hash of nothing is what a failed `cat | sha256sum` records.
        if text.trim().is_empty() {
            return Err(Error::Empty);
        }
        let (ecosystem, read): (_, fn(&str, &mut Lockfile) -> _) = match self {
            Self::Npm => (Ecosystem::Npm, npm::package_lock),
            Self::Bun => (Ecosystem::Npm, npm::bun_lock),
            Self::Pnpm => (Ecosystem::Npm, pnpm::read),
            Self::Yarn => (Ecosystem::Npm, yarn::read),
            Self::Pipenv => (Ecosystem::PyPi, python::pipfile_lock),
            Self::Uv => (Ecosystem::PyPi, python::uv_lock),
            Self::Poetry => (Ecosystem::PyPi, python::poetry_lock),
            Self::Pylock => (Ecosystem::PyPi, python::pylock),
            Self::Requirements => (Ecosystem::PyPi, requirements::read),
            Self::Cargo => (Ecosystem::Cargo, cargo::read),
        };
        let mut lockfile = Lockfile {
            ecosystem,
            packages: Vec::new(),
            opaque_line: None,
        };
        // Were a lone CR no line break, a comment at the top would swallow the whole file.
        if text.contains('\r') {
            read(
                &text.replace("\r\n", "\n").replace('\r', "\n"),
                &mut lockfile,
            )?;
        } else {
            read(text, &mut lockfile)?;
        }
        Ok(lockfile)
    }
}

impl Lockfile {
    /// Reads a lockfile saved under a name of the user's choosing, in the first format that
    /// accepts it and finds a pinned package in it.
    pub fn parse_any(text: &str) -> Result<Self, Error> {
        Format::ALL
            .into_iter()
            .filter_map(|format| format.parse(text).ok())
            .find(|lockfile| lockfile.packages.iter().any(|p| p.version.is_some()))
            .ok_or(Error::UnknownFormat)
    }

    fn add(&mut self, name: &str, version: Option<&str>, origin: Origin) {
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
enum Origin {
    /// A registry or an archive.
    Release,
    /// Version control.
    Commit,
    /// The project's own files.
    Folder,
}

impl Origin {
    /// That of a path on disk.
    fn of_path(path: &str) -> Self {
        let archives = [".tgz", ".tar", ".whl", ".zip"];
        if archives.iter().any(|extension| path.contains(extension)) {
            Self::Release
        } else {
            Self::Folder
        }
    }
}

fn require_version(supported: bool) -> Result<(), Error> {
    supported.then_some(()).ok_or(Error::UnsupportedVersion)
}

fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    serde_json::from_str(text).map_err(|error| Error::Line(error.line()))
}

fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        match before.filter(|before| !before.is_empty()) {
            Some(before) => Error::Line(before.split('\n').count()),
            None => Error::Malformed,
        }
    })
}
