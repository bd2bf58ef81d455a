//! What a run says on standard error.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Result, bail};
use conduct_agent_log::{Damage, Error, Log};
use conduct_ledger::Build;
use jiff::Timestamp;

use crate::{input, output};

#[derive(Default)]
pub struct Summary {
    logs: usize,
    damaged_lines: usize,
    first_damage: Option<(PathBuf, Damage)>,
    unfinished_lines: usize,
    replayed_lines: usize,
    quiet_commits: usize,
    pub unconfirmed_commits: usize,
    /// Files that were found rather than named, and why each gave nothing.
    pub unreadable_files: Vec<(PathBuf, Error)>,
    pub calls_elsewhere: usize,
    /// Conversations that were stored, but that `--lineage` left out.
    pub not_chosen: usize,
    /// The calls that were given a lockfile hash, if there was one to give.
    pub marked: Option<usize>,
    pub lockfile_changed: Option<Timestamp>,
    pub new_conversations: usize,
    pub bundle_bytes: usize,
}

impl Summary {
    pub fn add_log(&mut self, log: &Log) {
        let skipped = log.skipped();
        self.logs += 1;
        self.damaged_lines += skipped.damaged_lines;
        if let Some(damage) = skipped.first_damage {
            self.first_damage
                .get_or_insert_with(|| (log.path().into(), damage));
        }
        self.unfinished_lines += skipped.unfinished_lines;
        self.replayed_lines += skipped.replayed_lines;
        self.quiet_commits += skipped.quiet_commits;
        self.unconfirmed_commits += log.unconfirmed_commits();
    }

    /// `builds` are those of the recorded `conversations` that could be signed.
    pub fn print(&self, conversations: usize, builds: &[Build]) {
        let new = builds.iter().filter(|build| build.is_new()).count();
        let source = match self.logs {
            0 => String::new(),
            logs => format!(" from {}", counted(logs, "log")),
        };
        let unsigned = match conversations - builds.len() {
            0 => String::new(),
            unsigned => format!(", {unsigned} not signed"),
        };
        output::note(format_args!(
            "recorded {}{source}: {}, {} unchanged{unsigned}",
            counted(conversations, "conversation"),
            counted(new, "new build"),
            builds.len() - new,
        ));
        if self.new_conversations > 0 {
            output::note(format_args!(
                "new to the ledger: {}",
                counted(self.new_conversations, "conversation")
            ));
        }
        if let Some(marked) = self.marked {
            let older = self.lockfile_changed.map(|time| {
                format!(", or is older than the file, which last changed at {time:.0}")
            });
            output::note(format_args!(
                "gave the lockfile's hash to {}; any other has one already{}",
                counted(marked, "call"),
                older.unwrap_or_default(),
            ));
        }
        self.print_skipped();
        if self.bundle_bytes as u64 >= input::MAX_BYTES {
            let bytes = self.bundle_bytes + 1;
            output::note(format_args!(
                "to verify a bundle this large, pass --max-bytes {bytes}"
            ));
        }
    }

    /// Fails if there are no `conversations`. What was skipped may explain that.
    pub fn ensure_any<T>(&self, conversations: &[T]) -> Result<()> {
        if conversations.is_empty() {
            self.print_skipped();
            bail!("there is nothing to record: the input holds no call or other event of its own");
        }
        Ok(())
    }

    fn print_skipped(&self) {
        for (count, what, why) in [
            (
                self.unreadable_files.len(),
                "file",
                &*unreadable(self.unreadable_files.first()),
            ),
            (
                self.damaged_lines,
                "line",
                &unreadable(self.first_damage.as_ref()),
            ),
            (self.unfinished_lines, "last line", "still being written"),
            (
                self.replayed_lines,
                "line",
                "that a fork copied from its parent",
            ),
            (
                self.calls_elsewhere,
                "call",
                "counted in another conversation",
            ),
            (
                self.unconfirmed_commits,
                "commit",
                "that no repository here confirms; record again in a clone that has it",
            ),
            (
                self.quiet_commits,
                "commit",
                "made quietly, with no id in the log",
            ),
            (
                self.not_chosen,
                "conversation",
                "besides that of --lineage: stored, but not signed",
            ),
        ] {
            if count > 0 {
                output::note(format_args!("skipped {} {why}", counted(count, what)));
            }
        }
    }
}

fn unreadable(first: Option<&(PathBuf, impl Display)>) -> String {
    let why = |(file, cause): &(PathBuf, _)| {
        format!("that cannot be read ({}: {cause})", input::name(file))
    };
    first.map(why).unwrap_or_default()
}

fn counted(count: usize, what: &str) -> String {
    conduct_render::counted(count as u64, what)
}
