//! Finding and reading the logs to record.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result, anyhow, bail, ensure};
use conduct_agent_log::{Error, Log};
use conduct_git::Repository;
use conduct_ledger::{Ledger, Prices};
use rayon::prelude::*;

use super::summary::Summary;
use crate::{input, output, progress};

/// The logs of one run.
#[derive(Default)]
pub struct Logs {
    logs: Vec<Log>,
    /// The files that the user named. Any other that cannot be read as a log is skipped.
    named: HashSet<PathBuf>,
}

impl Logs {
    /// These files, and the `.jsonl` files under these folders.
    pub fn named(paths: &[PathBuf]) -> Result<Self> {
        let mut all = Self::default();
        for path in paths {
            if input::is_stdin(path) {
                let log = Log::from_reader(path, io::stdin().lock());
                all.logs.push(log.map_err(|error| refusal(path, &error))?);
            } else if path.is_dir() {
                let files = input::files_under(path, "jsonl")?;
                ensure!(!files.is_empty(), "{} holds no .jsonl file", path.display());
                all.add(&files)?;
            } else {
                all.add([path])?;
                all.named.insert(path.clone());
            }
        }
        for path in paths.iter().filter(|path| all.named.contains(*path)) {
            all.note_side_agents(path);
        }
        Ok(all)
    }

    /// The logs of the conversations that began in the current repository.
    pub fn of_current_repository() -> Result<Self> {
        let repository = Repository::discover(&env::current_dir()?);
        let repository = repository.context("no log is named, and none can be looked for")?;
        let (claude, codex) = (
            agent_home("CLAUDE_CONFIG_DIR", ".claude")?,
            agent_home("CODEX_HOME", ".codex")?,
        );
        let dirs = [
            claude.join("projects"),
            codex.join("sessions"),
            codex.join("archived_sessions"),
        ];
        let mut files = Vec::new();
        for dir in dirs.iter().filter(|dir| dir.exists()) {
            files.extend(input::files_under(dir, "jsonl")?);
        }

        let mut all = Self::default();
        all.add(&conduct_agent_log::logs_of(&repository.worktrees()?, files))?;
        if all.logs.is_empty() {
            let (claude, codex) = (claude.display(), codex.display());
            bail!("no log in {claude} or {codex} is of this repository; name one to record it");
        }
        Ok(all)
    }

    fn add<'a>(&mut self, files: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        for file in files {
            let log = Log::at(file).with_context(|| format!("cannot read {}", file.display()));
            self.logs.push(log?);
        }
        Ok(())
    }

    /// Side agents' calls are part of a conversation's cost, so leaving them out is worth a note.
    fn note_side_agents(&self, log: &Path) {
        let dir = log.with_extension("").join("subagents");
        if dir.is_dir() && !self.logs.iter().any(|log| log.path().starts_with(&dir)) {
            let dir = dir.display();
            output::note(format_args!(
                "side agents' logs are in {dir}; name it too to count them"
            ));
        }
    }

    /// Reads what `ledger` lacks of each log, on every core.
    pub fn read(self, ledger: &Ledger, summary: &mut Summary) -> Result<Vec<Log>> {
        let Self { mut logs, named } = self;
        Log::sort(&mut logs);
        logs.iter_mut().try_for_each(|log| log.recall(ledger))?;

        let changed = logs.iter().filter(|log| log.has_changed());
        let total = changed.map(Log::size).sum();
        if total > 0 {
            rayon::spawn(Prices::preload);
        }
        let bar = progress::bar("reading", total);
        let read = |log: &mut Log| {
            let size = if log.has_changed() { log.size() } else { 0 };
            log.read().inspect(|()| bar.inc(size))
        };
        let outcomes: Vec<_> = logs.par_iter_mut().with_max_len(1).map(read).collect();

        let mut readable = Vec::new();
        for (log, outcome) in logs.into_iter().zip(outcomes) {
            match outcome {
                Ok(()) => readable.push(log),
                Err(error) if named.contains(log.path()) || matches!(error, Error::Io(_)) => {
                    return Err(refusal(log.path(), &error));
                }
                Err(error) => summary.unreadable_files.push((log.path().into(), error)),
            }
        }
        Ok(readable)
    }
}

fn refusal(log: &Path, error: &Error) -> anyhow::Error {
    let advice = match error {
        Error::NotALog { .. } => "; events go after --events",
        _ => "",
    };
    anyhow!("cannot record {}: {error}{advice}", input::name(log))
}

fn agent_home(variable: &str, default: &str) -> Result<PathBuf> {
    let set = env::var_os(variable).filter(|dir| !dir.is_empty());
    let dir = set
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(default)));
    dir.with_context(|| format!("no home folder; set {variable}"))
}
