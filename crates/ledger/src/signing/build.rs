//! A signed record as the ledger hands it out.

use conduct_record_model::{Digest, Id};
use conduct_signer::Signed;

use super::clock::ClockWarning;
use crate::error::{BuildError, Error, Result};

/// A conversation's newest signed record. It is on the disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    pub(super) lineage: Id,
    pub(super) signed: Signed,
    pub(super) is_new: bool,
    pub(super) calls_left_out: u64,
    pub(super) unknown_usage: u64,
    pub(super) clock_warning: Option<ClockWarning>,
}

impl Build {
    /// The key of its conversation in the ledger.
    pub fn lineage(&self) -> &Id {
        &self.lineage
    }

    /// Its digest.
    pub fn digest(&self) -> &Digest {
        self.signed.digest()
    }

    /// The statement as canonical JSON, with its signature.
    pub fn json(&self) -> &str {
        self.signed.json()
    }

    /// Whether it was signed just now, rather than found to stand.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// How many calls it cites and leaves out of the cost, for lack of a price.
    pub fn calls_left_out(&self) -> u64 {
        self.calls_left_out
    }

    /// How many calls it cites and leaves out of the cost, for lack of token counts.
    pub fn unknown_usage(&self) -> u64 {
        self.unknown_usage
    }

    /// Set if the clock and the conversation's builds disagree.
    pub fn clock_warning(&self) -> Option<&ClockWarning> {
        self.clock_warning.as_ref()
    }

    /// The statement as the signer takes it, for a PR record.
    pub fn to_signed(&self) -> Result<Signed, Error> {
        Ok(self.signed.clone())
    }

    /// The JSON of a bundle of the builds of different conversations, unless there are none. Such
    /// builds have no link to check, so this reads none of them again.
    pub fn bundle<'a>(builds: impl IntoIterator<Item = &'a Self>) -> Option<String> {
        conduct_signer::bundle_unchecked(builds.into_iter().map(Self::json))
    }
}

pub type Outcome = Result<Build, BuildError>;
