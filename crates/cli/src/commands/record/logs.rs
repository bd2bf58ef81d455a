//! Finding and reading the logs to record.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use conduct_agent_log::{Error, Log, conversation_of};
use conduct_git::Repository;
use conduct_ledger::Ledger;
use conduct_record_model::Bundle;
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
        all.add_side_agents()?;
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

    /// Side agents' calls are part of a conversation's cost. Claude Code keeps those of `<id>.jsonl`
    /// under `<id>/subagents`, or beside it as `agent-*.jsonl`.
    fn add_side_agents(&mut self) -> Result<()> {
        let (mut files, mut ids, mut folders) = (Vec::new(), HashSet::new(), BTreeSet::new());
        for log in self.named.iter().filter(|log| log.is_file()) {
            let dir = log.with_extension("").join("subagents");
            let id = conversation_of(log).filter(|id| log.file_stem() == Some(OsStr::new(id)));
            if let Some(id) = id {
                ids.insert(id);
                folders.extend(path::absolute(log)?.parent().map(PathBuf::from));
                if dir.is_dir() {
                    files.extend(input::files_under(&dir, "jsonl")?);
                }
            } else if dir.is_dir() && !self.logs.iter().any(|log| log.path().starts_with(&dir)) {
                // Someone has renamed these, and so chooses what goes together.
                let dir = dir.display();
                output::note(format_args!(
                    "side agents' logs are in {dir}; name it too to count them"
                ));
            }
        }
        for folder in folders {
            let entries = fs::read_dir(&folder)
                .with_context(|| format!("cannot list {}", folder.display()))?;
            for entry in entries {
                let entry = entry?;
                if entry.file_name().as_encoded_bytes().starts_with(b"agent-")
                    && conversation_of(&entry.path()).is_some_and(|id| ids.contains(&id))
                {
                    files.push(entry.path());
                }
            }
        }
        self.add(&files)
    }

    /// Reads what `ledger` lacks of each log, on every core.
    pub fn read(self, ledger: &Ledger, summary: &mut Summary) -> Result<Vec<Log>> {
        let Self { mut logs, named } = self;
        Log::sort(&mut logs);
        logs.iter_mut().try_for_each(|log| log.recall(ledger))?;

        let changed = logs.iter().filter(|log| log.has_changed());
        let total = changed.map(Log::size).sum();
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
    if is_bundle(log) {
        return anyhow!(
            "cannot record {}: it is a bundle, for `conduct verify` or `conduct show`",
            log.display()
        );
    }
    let advice = match error {
        Error::NotALog { .. } => "; events go after --events",
        _ => "",
    };
    anyhow!("cannot record {}: {error}{advice}", input::name(log))
}

fn is_bundle(file: &Path) -> bool {
    let mut opening = [0; 64];
    file.is_file()
        && File::open(file)
            .and_then(|mut file| file.read_exact(&mut opening))
            .is_ok()
        && String::from_utf8_lossy(&opening).contains(Bundle::TYP)
}

fn agent_home(variable: &str, default: &str) -> Result<PathBuf> {
    let set = env::var_os(variable).filter(|dir| !dir.is_empty());
    let dir = set
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(default)));
    dir.with_context(|| format!("no home folder; set {variable}"))
}
