//! Random histories, against a model that knows who wrote and who committed each line.
//!
//! `CONDUCT_HISTORIES` sets the seeds that are played, such as `0..500`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::world::{AGENTS, World};

const FILES: [&str; 3] = ["old", "src/one", "src/two"];
const MOVES: usize = 40;

/// None is the person.
type Actor = Option<&'static str>;

/// What is true of some changes.
#[derive(Clone, Debug, Default)]
struct Truth {
    /// The conversations that made or wrote any of them.
    involved: BTreeSet<&'static str>,
    /// Those that must be behind them.
    required: BTreeSet<&'static str>,
    /// Whether something in them may keep a commit from being bound.
    is_mixed: bool,
}

impl Truth {
    fn absorb(&mut self, other: Self) {
        self.involved.extend(other.involved);
        self.required.extend(other.required);
        self.is_mixed |= other.is_mixed;
    }
}

struct Game {
    world: World,
    random: fastrand::Rng,
    /// The branch's commits, and each file's uncommitted changes.
    commits: Vec<Truth>,
    waiting: BTreeMap<&'static str, Truth>,
    /// The person's lines, and those of them that the person was the first to commit.
    by_person: HashSet<String>,
    never_bound: HashSet<String>,
    names: usize,
    has_hooks: bool,
    /// What was done, for when a check fails.
    moves: Vec<String>,
}

impl Game {
    fn name(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("{kind} number {}", self.names)
    }

    fn actor(&mut self) -> Actor {
        self.random
            .choice(AGENTS)
            .filter(|_| self.random.u8(..5) < 3)
    }

    fn run(&mut self, actor: Actor, script: &str) {
        self.moves.push(format!("{actor:?}: {script}"));
        match actor {
            Some(agent) => self.world.runs(agent, script),
            None => drop(self.world.person(script)),
        }
    }

    fn edit(&mut self, actor: Actor) {
        let file = self.random.choice(FILES).unwrap();
        let mut lines: Vec<_> = self.world.read(file).lines().map(String::from).collect();
        let mut new: Vec<_> = (0..self.random.usize(1..4))
            .map(|_| self.name("line"))
            .collect();
        if actor.is_none() {
            self.by_person.extend(new.clone());
        }
        new.extend(
            self.random
                .choice(["}", ""])
                .filter(|_| self.random.bool())
                .map(String::from),
        );
        let at = self.random.usize(..=lines.len());
        let replaced = self.random.usize(..3).min(lines.len() - at);
        let gone: Vec<_> = lines.splice(at..at + replaced, new.clone()).collect();
        self.moves
            .push(format!("{actor:?}: {file} {gone:?} to {new:?}"));
        let text = lines.join("\n") + "\n";
        let truth = self.waiting.entry(file).or_default();
        if let Some(agent) = actor {
            self.world.writes(agent, file, &text);
            // A later edit may leave an earlier writer nothing, or nothing but a brace.
            truth.is_mixed |= replaced > 0 && truth.involved.iter().any(|it| *it != agent);
            truth.required.retain(|_| replaced == 0);
            truth.involved.insert(agent);
            truth.required.insert(agent);
        } else {
            self.world.write(file, &text);
            truth.required.retain(|_| replaced == 0);
            truth.is_mixed = true;
        }
    }

    fn discard(&mut self) {
        if let Some((file, _)) = self.waiting.pop_first() {
            self.run(
                None,
                &format!("git checkout -q HEAD -- {file} || rm {file}"),
            );
        }
    }

    /// Commits or amends with some of the changed files.
    fn commit(&mut self, actor: Actor, amends: bool) {
        let count = self.random.usize(1..=self.waiting.len());
        let files = self
            .random
            .choose_multiple(self.waiting.keys().copied(), count);
        let mut truth = Truth::default();
        for file in &files {
            truth.absorb(self.waiting.remove(file).unwrap());
            for line in self.world.read(file).lines() {
                if self.by_person.remove(line) && actor.is_none() {
                    self.never_bound.insert(line.to_owned());
                }
            }
        }
        if let Some(agent) = actor {
            truth.involved.insert(agent);
            truth.required.insert(agent);
            truth.is_mixed = false;
        }
        let how = if amends {
            "--amend --no-edit".to_owned()
        } else {
            format!("-m '{}'", self.name("Commit"))
        };
        let quiet = if self.random.bool() { "-q" } else { "" };
        self.run(
            actor,
            &format!("git add {} && git commit {quiet} {how}", files.join(" ")),
        );
        if amends {
            truth.absorb(self.commits.pop().unwrap());
        }
        self.commits.push(truth);
    }

    /// A rewrite that adds nothing. The worktree is clean.
    fn rewrite(&mut self, actor: Actor) {
        let (name, count) = (self.name("Rewrite"), self.commits.len());
        let branch = name.replace(' ', "-");
        let advance = format!(
            "git switch -q main && echo {branch} >>base && git add . && git commit -qm '{name}' && git switch -q -"
        );
        let way = self.random.u8(..if count > 1 { 6 } else { 3 });
        let script = match way {
            0 => format!("git commit --amend -m '{name}'"),
            1 => "git rebase -q main".to_owned(),
            2 => format!("git switch -qc {branch} main && git cherry-pick main..@{{-1}}"),
            3 => format!("git reset --soft HEAD~2 && git commit -m '{name}'"),
            4 => "GIT_SEQUENCE_EDITOR='sed -i.bak 2s/pick/fixup/' git rebase -i HEAD~2".to_owned(),
            _ => format!(
                "git switch -qc {branch} HEAD~2 && git merge -q --squash @{{-1}} && git commit -qm '{name}'"
            ),
        };
        if matches!(way, 1 | 2) {
            self.world.person(&advance);
        }
        self.run(actor, &script);
        if way >= 3 {
            let last = self.commits.pop().unwrap();
            self.commits.last_mut().unwrap().absorb(last);
        }
    }

    fn play(&mut self) {
        let actor = self.actor();
        let (is_clean, has_commits) = (self.waiting.is_empty(), !self.commits.is_empty());
        match self.random.u8(..20) {
            0 => self.discard(),
            1 => self.world.record(),
            2 => self.world.is_running("a", "git log --grep commit", 5),
            3..8 if !is_clean => self.commit(actor, false),
            8..10 if !is_clean && has_commits => self.commit(actor, true),
            3..15 if is_clean && has_commits => self.rewrite(actor),
            _ => self.edit(actor),
        }
        if self.has_hooks {
            self.world.hook();
        }
    }

    /// Gives how many commits are bound, and how many must not be.
    fn check(&self, seed: u64, has_logs: bool) -> (usize, usize) {
        let backings = self.world.backings();
        assert_eq!(backings.len(), self.commits.len(), "seed {seed}");
        let diffs = self
            .world
            .person("git log --reverse --format=%x00 -p -U0 main..");
        let mut counts = (0, 0);
        let each = backings
            .iter()
            .zip(&self.commits)
            .zip(diffs.split('\0').skip(1));
        for (((is_bound, behind), truth), diff) in each {
            let context = format!(
                "seed {seed}: {is_bound} {behind:?} {truth:?}{diff}{}",
                self.moves.join("\n")
            );
            let mut added = diff.lines().filter_map(|line| line.strip_prefix('+'));
            let is_a_persons = added.any(|line| self.never_bound.contains(line));
            assert!(!(*is_bound && is_a_persons), "{context}");
            assert!(behind.is_subset(&truth.involved), "{context}");
            // With everything in one second, a command may fit the person's commit too.
            if self.world.pace.get() > 0 {
                assert!(*is_bound || truth.is_mixed, "{context}");
                assert!(truth.required.is_subset(behind) || !has_logs, "{context}");
            }
            counts = (
                counts.0 + usize::from(*is_bound),
                counts.1 + usize::from(is_a_persons),
            );
        }
        counts
    }
}

// Rules: BIND-BEHIND, BIND-BOUND
#[test]
fn no_line_that_a_person_wrote_and_committed_is_ever_bound() {
    let seeds = std::env::var("CONDUCT_HISTORIES").unwrap_or("0..12".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let mut totals = (0, 0);
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut game = Game {
            world: World::new(),
            random: fastrand::Rng::with_seed(seed),
            commits: Vec::new(),
            waiting: BTreeMap::new(),
            by_person: HashSet::new(),
            never_bound: HashSet::new(),
            names: 0,
            has_hooks: seed % 3 == 0,
            moves: Vec::new(),
        };
        game.world.pace.set(i64::from(seed % 4 != 1));
        (0..MOVES).for_each(|_| game.play());
        let has_logs = seed % 6 != 0;
        if !has_logs {
            game.world.lose_logs();
        }
        let (bound, a_persons) = game.check(seed, has_logs);
        totals = (totals.0 + bound, totals.1 + a_persons);
    }
    assert!(
        totals.0 > 0 && totals.1 > 0,
        "both kinds came up: {totals:?}"
    );
}
