//! What was seen of the checkouts that a conversation worked in. It names no path and no package.

use std::fmt;
use std::path::Path;

use conduct_record_model::{CommitId, Digest};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Evidence;

/// One look at a folder that a conversation worked in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    /// What identifies the folder.
    pub folder: Digest,
    /// When the work there began.
    pub first: Timestamp,
    /// The time of its last call.
    pub last: Timestamp,
    /// When its last command ended, if no call came after that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_ended: Option<Timestamp>,
    /// When the look began.
    pub at: Timestamp,
    /// What prompted it.
    pub occasion: Occasion,
    /// The checkout that holds the folder, unless the folder was gone.
    pub checkout: Option<Checkout>,
}

/// Where an [`Observation`] lies in its conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// The agent is about to answer a person.
    TurnStart,
    /// It has just finished.
    TurnEnd,
    /// Any other time.
    Other,
}

/// A git worktree, or a folder that is in none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checkout {
    /// What identifies its top folder.
    pub id: Digest,
    /// When it was made, if it is a worktree that was added to a clone.
    pub added_at: Option<Timestamp>,
    /// The commits that it was on during the work, oldest first.
    pub heads: Vec<Head>,
    /// Every lockfile in it.
    pub lockfiles: Vec<SeenLockfile>,
    /// The ecosystems whose dependencies it declares without a lockfile that we can read.
    pub unlocked: Vec<Ecosystem>,
    /// Since then, no folder in it shows something taken away, which might have been a lockfile.
    pub intact_since: Timestamp,
    /// Whether all of it was listed, and every lockfile hashed.
    pub is_whole: bool,
}

/// A commit that a checkout was on. Git gives the times in whole seconds, rounded down.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Head {
    /// Its full id.
    pub commit: CommitId,
    /// When the checkout came to it.
    pub from: Timestamp,
    /// When it moved on, if it has.
    pub until: Option<Timestamp>,
    /// Larger for each later move of this checkout, also within one second.
    pub order: u64,
    /// Whether moving on could replace files, as anything but a commit can.
    pub was_replaced: bool,
}

/// A lockfile, as it was when it was observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeenLockfile {
    /// What its name says that it is.
    pub format: LockfileFormat,
    /// The SHA-256 of its bytes.
    pub hash: Digest,
    /// It has not changed since then.
    pub since: Timestamp,
}

impl Evidence for Observation {
    const KIND: &'static str = "checkout";

    fn key(&self) -> Digest {
        Digest::of(serde_json::to_vec(self).unwrap_or_default())
    }

    fn lookups(&self) -> Vec<Digest> {
        Vec::new()
    }

    /// The key covers every member, so the two are equal.
    fn merge(self, _: Self) -> Self {
        self
    }
}

/// A package registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    /// npm.
    Npm,
    /// PyPI.
    PyPi,
    /// crates.io.
    Cargo,
}

impl Ecosystem {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Npm, Self::PyPi, Self::Cargo];

    /// The ecosystem with this name, ours or OSV's, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "npm" => Some(Self::Npm),
            "pypi" => Some(Self::PyPi),
            "cargo" | "crates.io" => Some(Self::Cargo),
            _ => None,
        }
    }
}

impl fmt::Display for Ecosystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Npm => "npm",
            Self::PyPi => "pypi",
            Self::Cargo => "cargo",
        })
    }
}

/// A kind of lockfile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LockfileFormat {
    /// `package-lock.json` and `npm-shrinkwrap.json`.
    Npm,
    /// `bun.lock`.
    Bun,
    /// `Pipfile.lock`.
    Pipenv,
    /// `pnpm-lock.yaml`.
    Pnpm,
    /// `yarn.lock`.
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

impl LockfileFormat {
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
        let in_requirements =
            || (path.ancestors().skip(1).take(2)).any(|it| it.ends_with("requirements"));
        let is_of = |stem: &str, kind| stem.split('.').next() == Some(kind);
        match name.rsplit_once('.')? {
            ("package-lock" | "npm-shrinkwrap", "json") => Some(Self::Npm),
            ("bun", "lock") => Some(Self::Bun),
            ("pipfile", "lock") => Some(Self::Pipenv),
            (stem, "yaml") if is_of(stem, "pnpm-lock") => Some(Self::Pnpm),
            ("yarn", "lock") => Some(Self::Yarn),
            ("uv", "lock") => Some(Self::Uv),
            // uv writes `NAME.py.lock` for a script.
            (stem, "lock") if stem.rsplit_once('.').is_some_and(|it| it.1 == "py") => {
                Some(Self::Uv)
            }
            ("poetry", "lock") => Some(Self::Poetry),
            ("cargo", "lock") => Some(Self::Cargo),
            (stem, "toml") if is_of(stem, "pylock") => Some(Self::Pylock),
            (stem, "txt") if stem.contains("constraints") => Some(Self::Requirements),
            (stem, "txt" | "lock" | "pip")
                if stem.contains("requirements") || in_requirements() =>
            {
                Some(Self::Requirements)
            }
            _ => None,
        }
    }

    /// The registry of its packages.
    pub fn ecosystem(self) -> Ecosystem {
        match self {
            Self::Npm | Self::Bun | Self::Pnpm | Self::Yarn => Ecosystem::Npm,
            Self::Pipenv | Self::Uv | Self::Poetry | Self::Pylock | Self::Requirements => {
                Ecosystem::PyPi
            }
            Self::Cargo => Ecosystem::Cargo,
        }
    }

    /// What such a file is usually called.
    pub fn usual_name(self) -> &'static str {
        match self {
            Self::Npm => "package-lock.json",
            Self::Bun => "bun.lock",
            Self::Pipenv => "Pipfile.lock",
            Self::Pnpm => "pnpm-lock.yaml",
            Self::Yarn => "yarn.lock",
            Self::Uv => "uv.lock",
            Self::Poetry => "poetry.lock",
            Self::Pylock => "pylock.toml",
            Self::Cargo => "Cargo.lock",
            Self::Requirements => "requirements.txt",
        }
    }
}
