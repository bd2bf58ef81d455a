//! What an agent did to its working folder. This is content, to be held in memory only.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use conduct_events::{ConversationId, EventId};
use jiff::Timestamp;
use memchr::memmem::Finder;

/// How far before a commit's id git's line about it can start.
const LONGEST_BRANCH: usize = 256;

/// What the agents put before a command's exit status.
const EXIT_CODE: [&str; 4] = [
    "Exit code ",
    "Exit code: ",
    "Exit Code: ",
    "exited with code ",
];

/// One command that ran, or one edit that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Work {
    /// Whose it is.
    pub conversation: ConversationId,
    /// Work with the id of earlier work replaces it.
    pub id: EventId,
    /// It is never before the time of the call that asked for it.
    pub started: Timestamp,
    /// `None` while it runs, or if it went to the background and no end was seen.
    pub ended: Option<Timestamp>,
    /// The working folder.
    pub folder: Option<PathBuf>,
    /// What it was.
    pub kind: WorkKind,
}

/// A command or an edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WorkKind {
    /// A shell command.
    Command {
        /// Its text.
        text: String,
        /// The commits that the log says it made, often abbreviated. Any program can print one.
        commit_ids: Vec<String>,
        /// Whether the log gives it an exit status other than zero.
        failed: bool,
    },
    /// A change to one file.
    Edit {
        /// The file. It is absolute if the log names a working folder.
        path: PathBuf,
        /// Lines that were there before, each ended by a line feed. Some may be in `added` too.
        removed: String,
        /// The lines in their place.
        added: String,
        /// The same as the hunks of a unified diff, with what the log has of the lines around them.
        diff: String,
        /// Whether `added` is the whole file.
        whole: bool,
        /// Whether the log has only the text that was replaced, so that the first line of each may
        /// lack the start of its line, and the last its end.
        fragment: bool,
        /// Whether the file was deleted.
        deleted: bool,
        /// The path that it had before.
        moved_from: Option<PathBuf>,
    },
}

/// What became of a file, in one of the forms that logs have.
#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    /// It was written whole.
    Written {
        old: Option<&'a str>,
        new: &'a str,
    },
    /// Its whole text before and after.
    Rewritten {
        old: &'a str,
        new: &'a str,
    },
    /// Some text in it was replaced.
    Replaced {
        old: &'a str,
        new: &'a str,
    },
    /// A unified diff.
    Patched(&'a str),
    Deleted {
        old: Option<&'a str>,
    },
}

impl WorkKind {
    pub(crate) fn command(text: String) -> Self {
        let commit_ids = Vec::new();
        Self::Command {
            text,
            commit_ids,
            failed: false,
        }
    }

    pub(crate) fn edit(path: PathBuf, change: Change<'_>) -> Self {
        let lines = |text: &str| ended(text.lines());
        let (removed, added) = match change {
            Change::Written { old, new } => (lines(old.unwrap_or_default()), lines(new)),
            Change::Rewritten { old, new } => {
                let (_, removed, added) = differing_lines(old, new);
                (ended(removed), ended(added))
            }
            Change::Replaced { old, new } => (lines(old), lines(new)),
            Change::Patched(diff) => patched_lines(diff),
            Change::Deleted { old } => (lines(old.unwrap_or_default()), String::new()),
        };
        let diff = match change {
            Change::Written {
                old: Some(old),
                new,
            }
            | Change::Rewritten { old, new }
            | Change::Replaced { old, new } => one_hunk(old, new),
            Change::Patched(diff) => diff.into(),
            Change::Written { .. } | Change::Deleted { .. } => String::new(),
        };
        Self::Edit {
            path,
            diff,
            removed,
            added,
            whole: matches!(change, Change::Written { .. }),
            fragment: matches!(change, Change::Replaced { .. }),
            deleted: matches!(change, Change::Deleted { .. }),
            moved_from: None,
        }
    }

    /// The same edit, of a file that was also moved to `target` if there is one.
    pub(crate) fn moved_to(mut self, target: Option<PathBuf>) -> Self {
        if let Self::Edit {
            path, moved_from, ..
        } = &mut self
        {
            *moved_from = target.map(|target| std::mem::replace(path, target));
        }
        self
    }

    /// Whether it is a command that is worth following into the background.
    pub(crate) fn may_commit(&self) -> bool {
        matches!(self, Self::Command { text, .. } if text.contains("git") || text.contains("commit"))
    }

    /// Notes each `[main 70f2781] subject` in a command's output, which is still JSON, and a
    /// failure that the agent reports there.
    pub(crate) fn note_output(&mut self, output: &[u8]) {
        static EXIT: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("xit"));
        let gives_a_failure = |at: usize| {
            let from_its_word = &output[at.saturating_sub(1)..];
            let code = |words: &&str| from_its_word.strip_prefix(words.as_bytes())?.first();
            matches!(EXIT_CODE.iter().find_map(code), Some(b'1'..=b'9'))
        };
        if EXIT.find_iter(output).any(gives_a_failure) {
            self.note_failure();
        }
        for close in memchr::memchr_iter(b']', output) {
            let before = &output[close.saturating_sub(LONGEST_BRANCH)..close];
            let is_hex = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
            let digits = before.iter().rev().take_while(is_hex).count();
            let (branch, id) = before.split_at(before.len() - digits);
            if digits >= 4 && output.get(close + 1) == Some(&b' ') && branch.ends_with(b" ") {
                let opener = branch.iter().rfind(|byte| matches!(byte, b'[' | b'\\'));
                if opener == Some(&b'[') {
                    self.note_commit(&String::from_utf8_lossy(id));
                }
            }
        }
    }

    pub(crate) fn note_failure(&mut self) {
        if let Self::Command { failed, .. } = self {
            *failed = true;
        }
    }

    pub(crate) fn note_commit(&mut self, id: &str) {
        if let Self::Command { commit_ids, .. } = self
            && commit_ids.last().is_none_or(|last| last != id)
        {
            commit_ids.push(id.into());
        }
    }
}

/// `path` as seen from `folder`.
pub(crate) fn within(folder: Option<&Path>, path: &str) -> PathBuf {
    folder.map_or_else(|| path.into(), |folder| folder.join(path))
}

/// The edits that a patch in the form of OpenAI's `apply_patch` tool asks for.
pub(crate) fn edits_in_patch(text: &str, folder: Option<&Path>) -> Vec<WorkKind> {
    let mut edits = Vec::new();
    for section in text.split("\n*** ") {
        let (head, body) = section.split_once('\n').unwrap_or((section, ""));
        let Some((action, path)) = head.trim_end().split_once(": ") else {
            continue;
        };
        let (path, diff) = (within(folder, path), format!("@@\n{body}"));
        let edit = match action {
            "Add File" => {
                let new = &patched_lines(&diff).1;
                WorkKind::edit(path, Change::Written { old: None, new })
            }
            "Delete File" => WorkKind::edit(path, Change::Deleted { old: None }),
            "Update File" => WorkKind::edit(path, Change::Patched(&diff)),
            // This follows the heading of an update, and has its lines.
            "Move to" => match edits.pop() {
                Some(WorkKind::Edit { path: from, .. }) => {
                    WorkKind::edit(from, Change::Patched(&diff)).moved_to(Some(path))
                }
                _ => continue,
            },
            _ => continue,
        };
        edits.push(edit);
    }
    edits
}

/// How many lines both texts start with, and the lines of each from there to those that both end with.
fn differing_lines<'a>(old: &'a str, new: &'a str) -> (usize, Vec<&'a str>, Vec<&'a str>) {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let ends = old.iter().rev().zip(new.iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    let kept = |lines: &[&'a str]| lines[..lines.len() - end].to_vec();
    (start, kept(old), kept(new))
}

/// The lines that differ, with up to three on each side that do not.
fn one_hunk(old: &str, new: &str) -> String {
    let (start, removed, added) = differing_lines(old, new);
    let above = old.lines().take(start).skip(start.saturating_sub(3));
    let below = old.lines().skip(start + removed.len()).take(3);
    let lines = (above.map(|it| [" ", it, "\n"]))
        .chain(removed.iter().map(|it| ["-", it, "\n"]))
        .chain(added.iter().map(|it| ["+", it, "\n"]))
        .chain(below.map(|it| [" ", it, "\n"]));
    let parts: Vec<_> = ["@@\n"].into_iter().chain(lines.flatten()).collect();
    parts.concat()
}

fn patched_lines(diff: &str) -> (String, String) {
    let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
    let marked = |mark| ended(hunks.clone().filter_map(|line| line.strip_prefix(mark)));
    (marked('-'), marked('+'))
}

/// One text, with no room to spare: all of a run's edits are held at once.
fn ended<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut lines = Vec::from_iter(lines);
    lines.push("");
    lines.join("\n")
}
