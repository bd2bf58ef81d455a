//! A repository in which a person and agents take turns, by a clock of its own.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use conduct_agent_log::{Work, WorkKind};
use conduct_events::{ConversationId, EventId};
use conduct_git::Repository;
use conduct_ledger::Ledger;
use conduct_record_model::Digest;
use conduct_recording::commits::{Earlier, Gathering};
use conduct_test_support::{Repo, Sandbox, run};
use jiff::Timestamp;

pub const AGENTS: [&str; 3] = ["a", "b", "c"];
pub const START: &str = "alpha\nbeta\ngamma\ndelta\nepsilon\nzeta\neta\ntheta\n";

pub struct World {
    pub sandbox: Sandbox,
    /// The folder that everyone is in.
    dir: RefCell<PathBuf>,
    second: Cell<i64>,
    /// How far the clock moves for each thing that is done.
    pub pace: Cell<i64>,
    count: Cell<usize>,
    pub logs: RefCell<Vec<Work>>,
    /// How much of the logs has been read.
    read: Cell<usize>,
    pub ledger: RefCell<Ledger>,
}

impl World {
    /// `main` has the file `old`, and `topic` is checked out.
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        let dir = Repo::init(&sandbox, "repo").dir().to_owned();
        let world = Self {
            ledger: Ledger::open(sandbox.home("ledger.db")).unwrap().into(),
            sandbox,
            dir: dir.into(),
            second: Cell::new(1_767_225_600),
            pace: Cell::new(2),
            count: Cell::new(0),
            logs: RefCell::default(),
            read: Cell::new(0),
        };
        world.write("old", START);
        world.person("git add . && git commit -qm Start && git switch -qc topic");
        world
    }

    pub fn go_to(&self, folder: &str) {
        self.dir.replace(self.sandbox.path(folder));
    }

    pub fn wait(&self, seconds: i64) {
        self.second.set(self.second.get() + seconds);
    }

    pub fn now(&self) -> Timestamp {
        Timestamp::from_second(self.second.get()).unwrap()
    }

    fn shell(&self, script: &str) -> String {
        let date = format!("{} +0000", self.second.get());
        let mut shell = self.sandbox.command("sh");
        shell.current_dir(&*self.dir.borrow()).args(["-c", script]);
        shell.envs([
            ("GIT_AUTHOR_DATE", &*date),
            ("GIT_COMMITTER_DATE", &date),
            ("GIT_EDITOR", "true"),
        ]);
        run(&mut shell).exits(0).stdout
    }

    #[track_caller]
    pub fn person(&self, script: &str) -> String {
        self.wait(self.pace.get());
        self.shell(script)
    }

    /// A person commits everything.
    pub fn commit(&self, subject: &str) {
        self.person(&format!("git add -A && git commit -qm '{subject}'"));
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.borrow().join(path)).unwrap_or_default()
    }

    /// A person writes a file.
    pub fn write(&self, path: &str, text: &str) {
        self.sandbox.write(self.dir.borrow().join(path), text);
    }

    pub fn log(&self, agent: &str, kind: WorkKind) {
        let number = self.count.replace(self.count.get() + 1);
        let nanos = jiff::SignedDuration::from_micros(number.try_into().unwrap());
        self.logs.borrow_mut().push(Work {
            conversation: ConversationId::new(agent),
            id: EventId::global(&number.to_string()),
            started: self.now() + nanos,
            ended: Some(self.now() + nanos),
            folder: Some(self.dir.borrow().clone()),
            kind,
        });
    }

    /// An agent runs a command, and its log has what git printed.
    #[track_caller]
    pub fn runs(&self, agent: &str, script: &str) {
        let output = self.person(script);
        let ids = output.lines().filter_map(|line| {
            let (inside, _) = line.strip_prefix('[')?.split_once(']')?;
            Some(inside.rsplit(' ').next()?.to_owned())
        });
        let (text, commit_ids) = (script.to_owned(), ids.collect());
        self.log(
            agent,
            WorkKind::Command {
                text,
                commit_ids,
                failed: false,
            },
        );
    }

    /// An agent's command is running for the next `seconds`, and does nothing.
    pub fn is_running(&self, agent: &str, text: &str, seconds: i64) {
        self.wait(self.pace.get());
        let (text, commit_ids) = (text.to_owned(), Vec::new());
        self.log(
            agent,
            WorkKind::Command {
                text,
                commit_ids,
                failed: false,
            },
        );
        let ended = self.now() + jiff::SignedDuration::from_secs(seconds);
        self.logs.borrow_mut().last_mut().unwrap().ended = Some(ended);
    }

    /// An agent gives a file this text, and its log has the lines that differ.
    pub fn writes(&self, agent: &str, path: &str, text: &str) {
        self.wait(self.pace.get());
        let file = self.dir.borrow().join(path);
        let (whole, old) = (!file.exists(), self.read(path));
        self.write(path, text);
        let all: Vec<_> = old.lines().collect();
        let (mut old, mut new) = (all.clone(), text.lines().collect::<Vec<_>>());
        while !old.is_empty() && old.last() == new.last() {
            old.pop();
            new.pop();
        }
        let same = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let rest = |lines: &[&str]| lines[same..].iter().flat_map(|&it| [it, "\n"]).collect();
        let parts = [
            (" ", &all[..same]),
            ("-", &old[same..]),
            ("+", &new[same..]),
            (" ", &all[old.len()..]),
        ];
        let marked = parts
            .iter()
            .flat_map(|(mark, lines)| lines.iter().flat_map(|it| [*mark, it, "\n"]));
        let kind = WorkKind::Edit {
            path: file,
            diff: ["@@\n"].into_iter().chain(marked).collect(),
            removed: rest(&old),
            added: rest(&new),
            whole,
            fragment: false,
            deleted: false,
            moved_from: None,
        };
        self.log(agent, kind);
    }

    pub fn replaces(&self, agent: &str, path: &str, old: &str, new: &str) {
        self.writes(agent, path, &self.read(path).replacen(old, new, 1));
    }

    /// An agent writes a file and commits it.
    pub fn adds(&self, agent: &str, path: &str) {
        self.writes(agent, path, &format!("the text of {path}\n"));
        self.runs(agent, &format!("git add -A && git commit -qm 'Add {path}'"));
    }

    pub fn repository(&self) -> Repository {
        Repository::discover(&self.dir.borrow()).unwrap()
    }

    fn gather(&self, earlier: Option<Earlier>, commits: &[conduct_git::Commit]) {
        let (logs, repository) = (self.logs.borrow(), self.repository());
        let gathering = Gathering {
            repository: Some(&repository),
            new: &logs[self.read.replace(logs.len())..],
            earlier,
            scope: Digest::of(""),
            commits,
        };
        let mut ledger = self.ledger.borrow_mut();
        let gathered = gathering.run(&ledger).unwrap();
        let bookmarks = Vec::from_iter(gathered.bookmark);
        ledger
            .store_with_bookmarks(&gathered.events, &bookmarks)
            .unwrap();
    }

    pub fn hook(&self) {
        self.gather(None, &[]);
    }

    pub fn record(&self) {
        self.gather(Some(&|_| self.logs.borrow().clone()), &[]);
    }

    pub fn lose_logs(&self) {
        self.logs.take();
        self.read.set(0);
    }

    /// For each commit that `main` lacks, as `attach` would find: if it is bound, and who is behind it.
    pub fn backings(&self) -> Vec<(bool, BTreeSet<&'static str>)> {
        let repository = self.repository();
        let [base, head] = ["main", "HEAD"].map(|it| repository.resolve(it).unwrap().unwrap());
        let commits = repository.range(&base, &head).unwrap();
        self.gather(Some(&|_| self.logs.borrow().clone()), &commits);
        let ids = commits.iter().map(|commit| commit.id.as_str());
        let backings = self.ledger.borrow().backings(ids.clone()).unwrap();
        let each = ids.map(|id| {
            let backing = backings
                .get(&id.parse().unwrap())
                .cloned()
                .unwrap_or_default();
            let is_behind = |agent: &&str| {
                let lineage = ConversationId::new(agent).lineage_key();
                backing
                    .claims()
                    .iter()
                    .any(|claim| claim.lineage == lineage)
            };
            (
                backing.is_whole(),
                AGENTS.into_iter().filter(is_behind).collect(),
            )
        });
        each.collect()
    }

    /// Each commit is like `bound a b`, `in part a` or `none`.
    #[track_caller]
    pub fn expect(&self, expected: &[&str]) {
        let found = self.backings().into_iter().map(|(is_bound, agents)| {
            let agents = Vec::from_iter(agents).join(" ");
            match (is_bound, agents.is_empty()) {
                (true, _) => format!("bound {agents}"),
                (false, false) => format!("in part {agents}"),
                (false, true) => "none".to_owned(),
            }
        });
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}
