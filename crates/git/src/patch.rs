//! Patch ids: what a commit changes, whatever its message, date and parent.
//!
//! `git patch-id --verbatim` has the same aim, but gives different changes one id: it stops reading
//! a line at a NUL, and skips the name of the file that follows a binary one.

use std::fmt;

use sha2::{Digest, Sha256};

use crate::diff::DiffSummary;
use crate::{Error, ObjectId, Repository};

/// The SHA-256 of a diff with three lines of context, less its line numbers, as 64 hex digits.
///
/// Every byte of white space counts, as do file names, modes and the contents of binary files.
/// Ledgers store these, so the computation must never change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PatchId(String);

impl PatchId {
    /// Its digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a commit changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Patch {
    /// The change with this id.
    Id(PatchId),
    /// Nothing, or it is a merge.
    Empty,
    /// Its diff needs an object that is missing or damaged.
    Unreadable,
}

impl Patch {
    /// The id, if it has one.
    pub fn id(&self) -> Option<&PatchId> {
        match self {
            Self::Id(id) => Some(id),
            Self::Empty | Self::Unreadable => None,
        }
    }
}

impl Repository {
    /// Each commit's patch.
    pub fn patches(&self, commits: &[ObjectId]) -> Result<Vec<Patch>, Error> {
        self.hash_diffs(commits.iter().map(ToString::to_string))
    }

    /// For each pair of commits, the patch that turns the first into the second.
    pub fn patches_between(&self, pairs: &[(&ObjectId, &ObjectId)]) -> Result<Vec<Patch>, Error> {
        self.hash_diffs(pairs.iter().map(|(from, to)| format!("{to} {from}")))
    }

    fn hash_diffs(&self, requests: impl Iterator<Item = String>) -> Result<Vec<Patch>, Error> {
        let hashers = self.summarize_contents::<PatchHasher>(&requests.collect::<Vec<_>>())?;
        let patch = |hasher: PatchHasher| hasher.finish().map_or(Patch::Empty, Patch::Id);
        let patches = hashers.into_iter();
        Ok(patches
            .map(|it| it.map_or(Patch::Unreadable, patch))
            .collect())
    }
}

#[derive(Default)]
pub(crate) struct PatchHasher {
    hash: Option<Sha256>,
    /// The last `index` line, which names the file's whole contents before and after.
    blob_ids: Vec<u8>,
}

impl DiffSummary for PatchHasher {
    // Defaults are spelled out, in case a later git changes them.
    fn flags() -> Vec<&'static str> {
        vec![
            "--patch",
            "--unified=3",
            "--inter-hunk-context=0",
            "--diff-algorithm=myers",
            "--indent-heuristic",
            "--full-index",
        ]
    }

    fn add(&mut self, line: &[u8]) {
        let hash = self.hash.get_or_insert_default();
        if line.starts_with(b"index ") {
            line.clone_into(&mut self.blob_ids);
        } else if line.starts_with(b"Binary files ") {
            hash.update(&self.blob_ids);
        } else if line.starts_with(b"@@ ") {
            hash.update(b"@@\n");
        } else {
            hash.update(line);
        }
    }
}

impl PatchHasher {
    pub(crate) fn finish(self) -> Option<PatchId> {
        Some(PatchId(const_hex::encode(self.hash?.finalize())))
    }
}
