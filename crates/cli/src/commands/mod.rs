//! One module a subcommand.

#[cfg(feature = "full")]
mod audit;
mod canonicalize;
mod completions;
mod digest;
#[cfg(feature = "full")]
mod export;
#[cfg(feature = "full")]
mod forget;
#[cfg(feature = "full")]
mod hook;
#[cfg(feature = "full")]
mod import;
#[cfg(feature = "full")]
mod init;
mod key;
#[cfg(not(feature = "full"))]
mod left_out;
#[cfg(feature = "full")]
mod lists;
#[cfg(feature = "full")]
mod log;
mod man;
mod pr;
#[cfg(feature = "full")]
mod prices;
#[cfg(feature = "full")]
mod prune;
#[cfg(feature = "full")]
mod record;
mod report;
#[cfg(feature = "full")]
mod serve;
mod show;
mod sign;
mod substrate;
mod verify;

use anyhow::Result;
use clap::Subcommand;

#[cfg(not(feature = "full"))]
use self::{
    left_out as audit, left_out as export, left_out as forget, left_out as hook,
    left_out as import, left_out as init, left_out as lists, left_out as log, left_out as prices,
    left_out as prune, left_out as record, left_out as serve,
};
use crate::status::Status;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Set this repository up: your key, the workflow, and your agents' hooks
    Init(init::Args),
    /// Store what is new in a conversation; agents run this
    Hook(hook::Args),
    /// Check that records are genuine
    ///
    /// "valid" means that the named keys signed these exact statements, and that their links hold.
    /// It does not prove that the signer's figures are right, that the agent behaved well, that the
    /// record is complete, or who holds the key.
    Verify(verify::Args),
    /// Verify a record, then print it for a person
    Show(show::Args),
    /// Print a JSON document's canonical bytes (RFC 8785)
    Canonicalize(canonicalize::Args),
    /// Print each statement's digest
    Digest(digest::Args),
    /// Manage signing keys
    Key(key::Args),
    /// Sign a statement
    Sign(sign::Args),
    /// Record agent conversations and print their signed bundle
    Record(record::Args),
    /// List the recorded conversations
    Log(log::Args),
    /// Write the full lists behind a summarized record
    Lists(lists::Args),
    /// Remove old builds from the ledger
    Prune(prune::Args),
    /// Write conversations and their builds to standard output, for `conduct import`
    Export(export::Args),
    /// Store the conversations that another ledger exported
    Import(import::Args),
    /// Delete conversations from the ledger
    Forget(forget::Args),
    /// Show list prices, or install newer ones
    Prices(prices::Args),
    /// Tie a pull request to the conversations behind it
    Pr(pr::Args),
    /// Total the cost, calls and refusals of merged pull requests
    Report(report::Args),
    /// Compute a substrate fingerprint or a lockfile hash
    Substrate(substrate::Args),
    /// Run a gateway that records every model call
    Serve(serve::Args),
    /// Find the calls that ran on a compromised package
    Audit(audit::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Write the man pages
    Man(man::Args),
}

impl Command {
    pub fn run(&self) -> Result<Status> {
        // A shell's start-up file may run the last two, where nobody reads them.
        #[cfg(feature = "full")]
        if !matches!(self, Self::Hook(_) | Self::Completions(_) | Self::Man(_)) {
            hook::show_failures();
        }
        match self {
            Self::Init(args) => init::run(args),
            Self::Hook(args) => hook::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Show(args) => show::run(args),
            Self::Canonicalize(args) => canonicalize::run(args),
            Self::Digest(args) => digest::run(args),
            Self::Key(args) => key::run(args),
            Self::Sign(args) => sign::run(args),
            Self::Record(args) => record::run(args),
            Self::Log(args) => log::run(args),
            Self::Lists(args) => lists::run(args),
            Self::Prune(args) => prune::run(args),
            Self::Export(args) => export::run(args),
            Self::Import(args) => import::run(args),
            Self::Forget(args) => forget::run(args),
            Self::Prices(args) => prices::run(args),
            Self::Pr(args) => pr::run(args),
            Self::Report(args) => report::run(args),
            Self::Substrate(args) => substrate::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Audit(args) => audit::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}
