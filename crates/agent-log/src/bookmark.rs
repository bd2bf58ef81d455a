//! How far a log has been read. This is stored in the ledger, so it holds no content and no path.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::time::SystemTime;

use conduct_record_model::Digest;
use serde::{Deserialize, Serialize};

use crate::lines::{Line, Place};
use crate::{CommitClaim, codex};

/// A bookmark of any other version is ignored, and its log is read again from the start.
const VERSION: u32 = 1;

/// How much of a line tells it from others: both agents put an id or a time near its start.
const OPENING_BYTES: usize = 256;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    /// The file as it was before it was read.
    pub stamp: Stamp,
    pub mark: Option<Mark>,
    /// The ids of the conversations in it.
    pub conversations: BTreeSet<String>,
    /// Its commits that no repository has confirmed yet.
    pub claims: Vec<CommitClaim>,
}

impl Bookmark {
    pub fn parse(stored: &[u8]) -> Option<Self> {
        let (version, bookmark): (u32, Self) = serde_json::from_slice(stored).ok()?;
        (version == VERSION).then_some(bookmark)
    }

    /// `None` for a file whose time is before 1970.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        serde_json::to_vec(&(VERSION, self)).ok()
    }
}

/// What changes when a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub length: u64,
    pub modified: Option<SystemTime>,
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        Self {
            length: file.len(),
            modified: file.modified().ok(),
        }
    }
}

/// A line from which reading can go on. It is read again, which stores nothing twice.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub place: Place,
    /// A short hash of the line's opening.
    check: String,
    /// For a Codex log, what the lines before came to.
    pub codex: Option<codex::Progress>,
}

impl Mark {
    pub fn is_at(&self, line: &Line<'_>) -> bool {
        line.place == self.place && check(opening(line)) == self.check
    }
}

/// The latest line that could be a [`Mark`]. Nearly every line is, so none is hashed until the end.
#[derive(Default)]
pub(crate) struct Marker {
    place: Option<Place>,
    opening: Vec<u8>,
    codex: Option<codex::Progress>,
}

impl Marker {
    pub fn set(&mut self, line: &Line<'_>, codex: Option<&codex::Progress>) {
        if line.ended {
            self.place = Some(line.place);
            opening(line).clone_into(&mut self.opening);
            self.codex = codex.cloned();
        }
    }

    pub fn into_mark(self) -> Option<Mark> {
        Some(Mark {
            place: self.place?,
            check: check(&self.opening),
            codex: self.codex,
        })
    }
}

fn opening<'a>(line: &Line<'a>) -> &'a [u8] {
    line.bytes.get(..OPENING_BYTES).unwrap_or(line.bytes)
}

fn check(opening: &[u8]) -> String {
    format!("{:.16}", Digest::of(opening))
}
