//! Random histories against a model that knows what each call ran on.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use conduct_audit::report::Status;
use conduct_audit::{Audit, Project, Watchlist};
use conduct_events::ConversationId;
use conduct_recording::checkouts::Occasion;
use conduct_test_support::Sandbox;
use fastrand::Rng;

use super::world::{World, lock};
use super::{BAD, lockfile};

const FOLDERS: [&str; 2] = ["api", "web"];
const VERSIONS: [&str; 4] = ["5.6.0", "5.6.1", "5.6.2", "5.6.3"];
const CONVERSATIONS: usize = 6;

struct Play<'a> {
    world: World<'a>,
    rng: Rng,
    checkouts: Vec<PathBuf>,
    commits: Vec<String>,
    /// The conversations that made a call while their checkout had the bad version.
    exposed: BTreeSet<String>,
}

impl Play<'_> {
    fn any_checkout(&mut self) -> PathBuf {
        self.rng.choice(&self.checkouts).unwrap().clone()
    }

    fn git(&self, checkout: &Path, args: &[&str]) -> String {
        (self.world.repo).git(&[&["-C", checkout.to_str().unwrap()], args].concat())
    }

    fn change(&mut self, checkout: &Path) {
        let folder = checkout.join(self.rng.choice(FOLDERS).unwrap());
        let (file, version) = (
            folder.join("package-lock.json"),
            self.rng.choice(VERSIONS).unwrap(),
        );
        match self.rng.u8(..7) {
            0 | 1 => lock(&folder, version),
            // As `cp -p` restores a copy.
            2 => {
                lock(&folder, version);
                let file = File::options().write(true).open(file).unwrap();
                file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
            }
            3 => drop(fs::remove_file(file)),
            4 => drop(self.git(checkout, &["checkout", "-q", "."])),
            5 => {
                self.git(checkout, &["add", "-A"]);
                self.git(checkout, &["commit", "-q", "--allow-empty", "-m", "work"]);
                self.commits
                    .push(self.git(checkout, &["rev-parse", "HEAD"]));
            }
            _ => {
                let commit = self.rng.choice(&self.commits).unwrap();
                self.git(checkout, &["checkout", "-qf", "--detach", commit]);
            }
        }
    }

    fn call(&mut self, name: &str, checkout: &Path) {
        let files = FOLDERS.map(|folder| checkout.join(folder).join("package-lock.json"));
        if files
            .iter()
            .any(|file| fs::read_to_string(file).is_ok_and(|it| it.contains("5.6.1")))
        {
            self.exposed
                .insert(ConversationId::new(name).lineage_key().to_string());
        }
        self.world.call(name, checkout);
    }

    /// A turn changes a checkout at most once: no one can see a change that is undone unobserved.
    /// Each of its hooks may be missed.
    fn turn(&mut self, name: &str) {
        let (checkout, side) = (self.any_checkout(), self.any_checkout());
        let has_hooks = self.rng.bool();
        if has_hooks && self.rng.u8(..6) > 0 {
            self.world.hook(name, Occasion::TurnStart, &checkout);
        }
        self.call(name, &checkout);
        if self.rng.u8(..3) == 0 {
            self.call(name, &side);
        }
        if self.rng.bool() {
            self.change(&side);
            self.call(name, &checkout);
        }
        if has_hooks && self.rng.u8(..6) > 0 {
            self.world.hook(name, Occasion::TurnEnd, &checkout);
        }
    }

    fn step(&mut self, number: usize) {
        let name = self.rng.usize(..CONVERSATIONS).to_string();
        let checkout = self.any_checkout();
        match self.rng.u8(..12) {
            0..4 => self.change(&checkout),
            4..8 => self.turn(&name),
            8 | 9 => self.world.record(&name),
            10 => {
                let path = self.world.top().with_file_name(format!("side-{number}"));
                self.git(
                    &checkout,
                    &["worktree", "add", "-q", "--detach", path.to_str().unwrap()],
                );
                self.checkouts.push(path);
            }
            _ if checkout != self.world.top() => {
                self.git(
                    &self.world.top(),
                    &["worktree", "remove", "-f", checkout.to_str().unwrap()],
                );
                self.checkouts.retain(|other| *other != checkout);
            }
            _ => {}
        }
    }
}

#[test]
fn no_conversation_that_ran_on_the_package_is_cleared() {
    let seeds = std::env::var("CONDUCT_SEEDS").map_or(30, |it| it.parse().unwrap());
    let mut totals = BTreeMap::<_, u64>::new();
    for seed in 0..seeds {
        let sandbox = Sandbox::new();
        let world = World::new(&sandbox, &FOLDERS);
        let mut play = Play {
            rng: Rng::with_seed(seed),
            checkouts: vec![world.top()],
            commits: vec![world.repo.head()],
            exposed: BTreeSet::new(),
            world,
        };
        play.turn("0");
        (0..20).for_each(|number| play.step(number));
        (0..CONVERSATIONS).for_each(|name| play.world.record(&name.to_string()));

        let mut watchlist = Watchlist::default();
        watchlist.add_package(BAD.parse().unwrap());
        let audit = Audit {
            watchlist: Some(watchlist),
            projects: vec![Project::repository(&play.world.top()).unwrap()],
            // With every version at hand, only the evidence keeps a call from being cleared.
            lockfiles: VERSIONS.map(|it| sandbox.write(it, lockfile(it))).into(),
            ..Audit::default()
        };
        let report = audit.run(Some(&play.world.ledger), |_| ()).unwrap();
        for finding in &report.substrates {
            *totals.entry(finding.status).or_default() += finding.checkpoints;
            for share in finding.conversations.iter().flatten() {
                play.exposed
                    .remove(share.conversation.lineage_key.as_ref().unwrap());
            }
        }
        assert_eq!(play.exposed, BTreeSet::new(), "seed {seed}");
    }
    for status in [Status::Affected, Status::Unknown, Status::NoMatch] {
        assert!(totals[&status] >= seeds, "{totals:?}");
    }
}
