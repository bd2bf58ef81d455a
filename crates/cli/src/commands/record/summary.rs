//! What a run says on standard error.

use std::path::PathBuf;

use anyhow::{Result, bail};
use conduct_agent_log::Log;
use conduct_ledger::Build;

use crate::{input, output};

#[derive(Default)]
pub struct Summary {
    logs: usize,
    damaged_lines: usize,
    /// The log and line number of the first.
    first_damaged: Option<(PathBuf, u64)>,
    unfinished_lines: usize,
    replayed_lines: usize,
    quiet_commits: usize,
    pub unconfirmed_commits: usize,
    /// Files in a folder that are no agent's log.
    pub other_files: Vec<PathBuf>,
    pub calls_elsewhere: usize,
    /// Conversations that were stored, but that `--lineage` left out.
    pub not_chosen: usize,
    /// The calls that were given a lockfile hash, if there was one to give.
    pub marked: Option<usize>,
    pub bundle_bytes: usize,
}

impl Summary {
    pub fn add_log(&mut self, log: &Log) {
        let skipped = log.skipped();
        self.logs += 1;
        self.damaged_lines += skipped.damaged_lines;
        if let Some(line) = skipped.first_damaged_line {
            self.first_damaged
                .get_or_insert_with(|| (log.path().into(), line));
        }
        self.unfinished_lines += skipped.unfinished_lines;
        self.replayed_lines += skipped.replayed_lines;
        self.quiet_commits += skipped.quiet_commits;
        self.unconfirmed_commits += log.unconfirmed_commits();
    }

    pub fn print(&self, builds: &[Build]) {
        let new = builds.iter().filter(|build| build.is_new()).count();
        let source = match self.logs {
            0 => String::new(),
            logs => format!(" from {}", counted(logs, "log")),
        };
        output::note(format_args!(
            "recorded {}{source}: {}, {} unchanged",
            counted(builds.len(), "conversation"),
            counted(new, "new build"),
            builds.len() - new,
        ));
        if let Some(marked) = self.marked {
            output::note(format_args!(
                "gave the lockfile's hash to {}; any other has one already, or is older than the file",
                counted(marked, "call"),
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
        let damaged = self.first_damaged.as_ref().map(|(log, line)| {
            format!(
                "that cannot be read (first: line {line} of {})",
                input::name(log)
            )
        });
        let other = self
            .other_files
            .first()
            .map(|file| format!("that no agent wrote (first: {})", file.display()));
        for (count, what, why) in [
            (self.other_files.len(), "file", &*other.unwrap_or_default()),
            (self.damaged_lines, "line", &damaged.unwrap_or_default()),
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
                "that no repository here confirms",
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

fn counted(count: usize, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}
