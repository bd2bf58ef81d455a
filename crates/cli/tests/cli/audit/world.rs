//! An agent's turns, and the hooks and recordings that observe them, played without an agent.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use conduct_events::{Call, ConversationId, Event, EventId, EventKind, Tokens};
use conduct_ledger::Ledger;
use conduct_recording::checkouts::{Observer, Occasion, Visit};
use conduct_substrate::Fingerprint;
use conduct_test_support::{Repo, Sandbox};
use jiff::Timestamp;

use super::lockfile;

pub(super) struct World<'a> {
    pub(super) repo: Repo<'a>,
    pub(super) ledger: Ledger,
    /// What each conversation's log holds that is not recorded.
    logs: HashMap<String, (Vec<Event>, Vec<Visit>)>,
}

/// Waits until file times can tell what came before from what comes after.
pub(super) fn tick() {
    sleep(Duration::from_millis(12));
}

/// Changes a lockfile without committing it.
pub(super) fn lock(folder: &Path, version: &str) {
    fs::write(folder.join("package-lock.json"), lockfile(version)).unwrap();
}

impl<'a> World<'a> {
    /// A repository whose commit has a good lockfile in each of the `folders`.
    pub(super) fn new(sandbox: &'a Sandbox, folders: &[&str]) -> Self {
        let repo = Repo::init(sandbox, "repo");
        for folder in folders {
            repo.write(&format!("{folder}/README"), "A project");
            repo.write(&format!("{folder}/package-lock.json"), lockfile("5.6.0"));
        }
        repo.git(&["add", "."]);
        repo.git(&["commit", "-q", "--allow-empty", "-m", "start"]);
        Self {
            repo,
            ledger: Ledger::open(sandbox.home("conduct/ledger.db")).unwrap(),
            logs: HashMap::new(),
        }
    }

    pub(super) fn top(&self) -> PathBuf {
        self.repo.dir().into()
    }

    pub(super) fn call(&mut self, name: &str, folder: &Path) {
        let (calls, visits) = self.logs.entry(name.into()).or_default();
        let at = Timestamp::now();
        let substrate = Fingerprint {
            provider: "anthropic".parse().unwrap(),
            model: "claude-sonnet-4-5".parse().unwrap(),
            sdk: None,
            lockfile_hash: None,
        };
        calls.push(Event {
            conversation: ConversationId::new(name),
            id: EventId::global(&format!("{name} {at}")),
            at,
            kind: EventKind::Call(Call::new(substrate, Tokens::Unknown)),
        });
        match visits.iter_mut().find(|visit| visit.folder == folder) {
            Some(visit) => visit.last = at,
            None => visits.push(visit(folder, at)),
        }
        tick();
    }

    pub(super) fn record(&mut self, name: &str) {
        self.observe(name, Occasion::Other, None);
    }

    pub(super) fn hook(&mut self, name: &str, occasion: Occasion, folder: &Path) {
        self.observe(name, occasion, Some(visit(folder, Timestamp::now())));
    }

    fn observe(&mut self, name: &str, occasion: Occasion, here: Option<Visit>) {
        let (mut events, mut visits) = self.logs.remove(name).unwrap_or_default();
        visits.extend(here);
        events.extend(Observer::new(occasion).events(&ConversationId::new(name), &visits));
        self.ledger.store(&events).unwrap();
        tick();
    }
}

fn visit(folder: &Path, at: Timestamp) -> Visit {
    Visit::new(folder.into(), at, at)
}
