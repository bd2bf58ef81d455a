//! The logs of one recording.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use conduct_agent_log::{FORMATS, Work};
use conduct_events::ConversationId;
use conduct_git::Repository;
use conduct_ledger::Ledger;
use conduct_record_model::{Digest, Id};
use jiff::Timestamp;
use rayon::prelude::*;

use crate::error::Error;
use crate::find::{self, Found, Homes};
use crate::log::Log;
use crate::recorded::Unreadable;
use crate::{belonging, bookmark};

/// Logs that have been found, and not yet read.
#[derive(Debug, Default)]
pub struct Logs {
    pub(crate) each: Vec<Log>,
    pub(crate) unreadable: Vec<Unreadable>,
    /// Folders of side agents' logs that were renamed along with their log, and not named.
    pub(crate) left_out: Vec<PathBuf>,
    /// What finding them has taught, for the ledger to keep.
    pub(crate) verdicts: bookmark::Entries,
    /// Whether they are all of a repository's.
    are_all: bool,
}

impl Logs {
    /// These files with their side agents' logs, and the logs under these folders.
    pub fn named(paths: &[PathBuf]) -> Result<Self, Error> {
        let (mut all, mut files) = (Self::default(), Vec::new());
        for path in paths {
            if path.is_dir() {
                let skipped = all.unreadable.len();
                let under = find::files_under(path, &mut all.unreadable);
                if under.is_empty() && all.unreadable.len() == skipped {
                    return Err(Error::EmptyFolder(path.clone()));
                }
                all.add(under.into_iter().map(|file| (file, None)).collect());
            } else {
                let log = Log::at(path.clone(), None).map_err(|source| {
                    let path = path.clone();
                    Error::Missing { path, source }
                })?;
                // A pipe can be read only once.
                files.extend(log.source.map(|_| path.clone()));
                all.each.push(Log {
                    is_named: true,
                    ..log
                });
            }
        }
        // Reading a named file that is no log will say so.
        let found = find::conversations_in(files, &mut Vec::new());
        all.add_side_agents(&found);
        for Found {
            path,
            format,
            origin,
        } in &found
        {
            let folder = format.renamed_side_logs(path, &origin.conversation);
            let is_left_out =
                |folder: &PathBuf| !all.each.iter().any(|it| it.path.starts_with(folder));
            all.left_out.extend(folder.filter(is_left_out));
        }
        Ok(all)
    }

    /// Adds the log that a stream gives, under a name that need not be a path.
    pub fn add_stream(&mut self, name: &Path, source: impl Read) -> Result<(), Error> {
        let mut log = Log {
            path: name.into(),
            ..Log::default()
        };
        log.take(
            conduct_agent_log::read(source).map_err(|source| Error::Log {
                path: name.into(),
                source,
            })?,
        );
        self.each.push(log);
        Ok(())
    }

    /// The logs of the conversations that worked in `repository`, with their side agents'. The
    /// ledger remembers which others had to be read to tell.
    pub fn of_repository(
        repository: &Repository,
        homes: &Homes,
        ledger: Option<&Ledger>,
    ) -> Result<Self, Error> {
        let mut all = Self::default();
        let files = homes.files(&mut all.unreadable);
        let mut found = find::conversations_in(files, &mut all.unreadable);
        let ours;
        (ours, all.verdicts) = belonging::conversations_of(repository, &found, ledger)?;
        found.retain(|it| ours.contains(&it.origin.conversation));
        all.add_found(found);
        all.are_all = true;
        Ok(all)
    }

    /// One conversation's logs, with its side agents': those of `files` that exist or, if none is
    /// given, those in `homes`.
    pub fn of_conversation(
        conversation: &ConversationId,
        files: &[PathBuf],
        homes: &Homes,
    ) -> Self {
        let mut all = Self::default();
        let candidates = if files.is_empty() {
            homes.files(&mut all.unreadable)
        } else {
            files.iter().filter(|it| it.is_file()).cloned().collect()
        };
        let mut found = find::conversations_in(candidates, &mut all.unreadable);
        let key = conversation.lineage_key();
        let is_given = |it: &Found| !files.is_empty() && !it.origin.shares_file;
        found.retain(|it| is_given(it) || it.origin.conversation.lineage_key() == key);
        all.add_side_agents(&found);
        all.add_found(found);
        all
    }

    /// Whether none was found.
    pub fn is_empty(&self) -> bool {
        self.each.is_empty()
    }

    /// The files and folders that were skipped while looking.
    pub fn unreadable(&self) -> &[Unreadable] {
        &self.unreadable
    }

    /// What tells this choice of logs from another. All of a repository's are one choice as they grow.
    pub(crate) fn scope(&self) -> Digest {
        let chosen = self.each.iter().filter(|_| !self.are_all);
        let sources: Vec<_> = chosen
            .filter_map(|log| Some(*log.source?.as_bytes()))
            .collect();
        Digest::of(sources.concat())
    }

    /// All the work in the logs that have changed since `time`, which are read again for it, unless
    /// all of one was just read.
    pub fn work_since(&self, time: Timestamp) -> Vec<Work> {
        let is_recent = |log: &&Log| {
            let modified = log.stamp.modified.map(i128::from);
            log.source.is_some()
                && !log.was_read_whole
                && modified.is_none_or(|it| it >= time.as_nanosecond())
        };
        let readings = self
            .each
            .par_iter()
            .filter(is_recent)
            .filter_map(|it| it.read_whole().ok());
        readings.flat_map_iter(|reading| reading.work).collect()
    }

    fn add(&mut self, files: Vec<(PathBuf, Option<ConversationId>)>) {
        let log = |(path, conversation): (PathBuf, _)| {
            Log::at(path.clone(), conversation).map_err(|cause| Unreadable {
                path,
                cause: cause.into(),
            })
        };
        for log in files.into_par_iter().map(log).collect::<Vec<_>>() {
            match log {
                Ok(log) => self.each.push(log),
                Err(unreadable) => self.unreadable.push(unreadable),
            }
        }
    }

    pub(crate) fn add_found(&mut self, found: Vec<Found>) {
        let part = |it: Found| {
            (
                it.path,
                it.origin.shares_file.then_some(it.origin.conversation),
            )
        };
        self.add(found.into_iter().map(part).collect());
    }

    /// Side agents' calls are part of a conversation's cost.
    fn add_side_agents(&mut self, of: &[Found]) {
        let mut files = Vec::new();
        for format in FORMATS {
            let its = of.iter().filter(|it| it.format.agent() == format.agent());
            let its: Vec<_> = its.map(|it| (&*it.path, &it.origin.conversation)).collect();
            for place in format.side_logs(&its).iter().filter(|it| it.exists()) {
                files.extend(find::files_under(place, &mut self.unreadable));
            }
        }
        let conversations: HashSet<_> = of.iter().map(|it| &it.origin.conversation).collect();
        let mut found = find::conversations_in(files, &mut self.unreadable);
        found.retain(|it| conversations.contains(&it.origin.conversation));
        self.add_found(found);
    }

    /// Puts the logs in the order in which to store them, each once. A resumed log repeats the
    /// calls of an older one, and a call counts where it is stored first.
    pub(crate) fn sort(&mut self) {
        self.each
            .sort_by(|a, b| (a.began, &a.path).cmp(&(b.began, &b.path)));
        let named = self.each.iter().filter(|log| log.is_named);
        let named: HashSet<_> = named.filter_map(|log| log.source).collect();
        let mut seen = HashSet::new();
        self.each.retain_mut(|log| {
            log.is_named |= log.source.is_some_and(|it| named.contains(&it));
            log.source.is_none_or(|source| seen.insert(source))
        });
    }

    /// Learns how much of each log `ledger` has already, and gives the keys of their conversations
    /// that it has forgotten. A log with one that was let back in since is to be read whole.
    pub(crate) fn recall(&mut self, ledger: &Ledger) -> Result<Vec<Id>, Error> {
        let sources: Vec<_> = self.each.iter().filter_map(|log| log.source).collect();
        let stored: HashMap<_, _> = sources.iter().zip(ledger.bookmarks(&sources)?).collect();
        for log in &mut self.each {
            if let Some(stored) = log.source.and_then(|source| stored.get(&source)) {
                log.bookmark = bookmark::parse(stored.as_deref()).unwrap_or_default();
            }
        }

        let conversations = self.each.iter().flat_map(Log::conversations);
        let keys: Vec<_> = conversations.map(|it| it.lineage_key()).collect();
        let forgettings = ledger.forgettings(&keys)?;
        let mut rest = &forgettings[..];
        for Log { bookmark, .. } in &mut self.each {
            let its = rest
                .split_off(..bookmark.conversations.len())
                .unwrap_or_default();
            if its.iter().any(|it| it.undone > Some(bookmark.read_at)) {
                *bookmark = bookmark::Bookmark::default();
            }
        }
        let forgotten = keys
            .into_iter()
            .zip(forgettings)
            .filter(|it| it.1.is_in_force);
        Ok(forgotten.map(|it| it.0).collect())
    }
}
