//! The ledger through its public interface. Each record is read back through the verifier.
#![allow(clippy::unwrap_used, clippy::panic)]

mod building;
mod damage;
mod days;
mod files;
mod forgetting;
mod joining;
mod names;
mod overwriting;
mod postgresql;
mod prices;
mod processes;
mod reading;
mod stored;
mod storing;
mod transfer;

use std::path::PathBuf;

use conduct_events::{Call, ConversationId, Event, EventKind};
use conduct_ledger::{Build, Ledger, Location, Stored};
use conduct_record_model::Id;
use conduct_signer::{PrivateKey, PublicKey, Signer};
use conduct_test_support::events::{call, event, with};
use conduct_verifier::Verifier;
use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;

/// A call with what no event line can say.
fn altered(mut event: Event, alter: impl FnOnce(&mut Call)) -> Event {
    let EventKind::Call(call) = &mut event.kind else {
        panic!("no call");
    };
    alter(call);
    event
}

fn calls(ids: std::ops::Range<u32>) -> Vec<Event> {
    ids.map(|id| call(&id.to_string(), json!({}))).collect()
}

fn lineage(conversation: &str) -> Id {
    ConversationId::new(conversation).lineage_key()
}

fn key(number: u8) -> PrivateKey {
    PrivateKey::from_seed(&[number; 32])
}

fn verifier() -> Verifier {
    let keys = [1, 2].map(|number| key(number).public_key().clone());
    Verifier::new(&PublicKey::key_set(&keys))
}

/// The flags of an input that has to be valid and free of warnings, but for those of any citation
/// without a card hash or a commitment.
#[track_caller]
fn verified_flags(input: &str) -> Vec<&'static str> {
    let report = verifier().verify(input).unwrap();
    assert_eq!(report.reasons().collect::<Vec<_>>(), []);
    assert_eq!(report.warnings().collect::<Vec<_>>(), []);
    let flags = report.flags().map(|flagged| flagged.flag.as_str());
    flags.filter(|flag| !flag.starts_with("card ")).collect()
}

/// The flags of a bundle of all the kept builds of a conversation.
#[track_caller]
fn chain_flags(ledger: &Ledger, conversation: &str) -> Vec<&'static str> {
    let builds = ledger.builds(&lineage(conversation)).unwrap();
    verified_flags(&conduct_signer::bundle(&builds).unwrap())
}

#[track_caller]
fn statement(build: &Build) -> Value {
    verified_flags(build.json());
    serde_json::from_str(build.json()).unwrap()
}

/// Where a new ledger can be made: in `folder`, or on the server if this run of the tests has one.
fn somewhere(folder: &TempDir) -> String {
    postgresql::new_schema()
        .unwrap_or_else(|| folder.path().join("new/ledger.db").display().to_string())
}

/// A ledger in a temporary folder, and what it builds with.
struct Scratch {
    ledger: Ledger,
    signer: Signer,
    now: Timestamp,
    location: Location,
    folder: TempDir,
}

impl Scratch {
    /// In the store that this run of the tests is for.
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self::at(somewhere(&folder).parse().unwrap(), folder)
    }

    /// In a file, whichever store the other tests use.
    fn in_folder(folder: TempDir) -> Self {
        Self::at(folder.path().join("ledger.db").into(), folder)
    }

    fn in_file() -> Self {
        Self::in_folder(TempDir::new().unwrap())
    }

    /// Another client of the same ledger.
    fn client(&self, id: &str) -> Self {
        let location = self.location.clone().with_client(id).with_label(id);
        Self::at(location, TempDir::new().unwrap())
    }

    fn at(location: Location, folder: TempDir) -> Self {
        Self {
            ledger: Ledger::open(&location).unwrap(),
            location,
            signer: key(1).signer(),
            now: "2026-04-01T00:00:00Z".parse().unwrap(),
            folder,
        }
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("ledger.db")
    }

    fn store(&mut self, events: &[Event]) -> Stored {
        self.ledger.store(events).unwrap()
    }

    /// Builds `c1`.
    fn build(&mut self) -> Build {
        let outcome = self.ledger.build(&lineage("c1"), &self.signer, self.now);
        outcome.unwrap().unwrap()
    }

    /// Stores `events`, and gives the newest record of `c1`.
    #[track_caller]
    fn record(&mut self, events: &[Event]) -> Value {
        self.store(events);
        statement(&self.build())
    }
}
