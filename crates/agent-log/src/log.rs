//! Bringing a log file into the ledger: only what is new in it, with its commits confirmed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use conduct_events::{Conversation, Event, EventId};
use conduct_git::Repository;
use conduct_ledger::{Batch, Ledger};
use conduct_record_model::Digest;

use crate::bookmark::{Bookmark, Stamp};
use crate::{Error, Reading, Skipped, commit, read};

/// A log on its way into the ledger. The steps are [`recall`](Self::recall), [`read`](Self::read),
/// [`confirm_commits`](Self::confirm_commits) and [`store`](Self::store).
#[derive(Debug, Default)]
pub struct Log {
    path: PathBuf,
    /// What the ledger knows it by. A pipe has no such name, and is read whole each time.
    source: Option<Digest>,
    stamp: Stamp,
    began: Option<SystemTime>,
    bookmark: Bookmark,
    /// Whether the ledger's copy of the bookmark is out of date.
    moved: bool,
    events: Vec<Event>,
    skipped: Skipped,
    /// Its confirmed commits, each with the call that made it.
    commits: Vec<(Event, Option<EventId>)>,
}

impl Log {
    /// The log at `path`, not read yet.
    pub fn at(path: &Path) -> io::Result<Self> {
        let file = fs::metadata(path)?;
        let real = file.is_file().then(|| path.canonicalize().ok()).flatten();
        Ok(Self {
            path: path.into(),
            source: real.map(|real| Digest::of(real.as_os_str().as_encoded_bytes())),
            stamp: Stamp::from(&file),
            // A copy of a file is created late, but may keep its time of change.
            began: [file.created(), file.modified()]
                .into_iter()
                .flatten()
                .min(),
            ..Self::default()
        })
    }

    /// The log that `source` gives, read whole. It goes by `name`, which need not be a path.
    pub fn from_reader(name: &Path, source: impl io::Read) -> Result<Self, Error> {
        let mut log = Self {
            path: name.into(),
            ..Self::default()
        };
        log.read_whole(source)?;
        Ok(log)
    }

    /// Puts logs in the order in which to store them, each once. A resumed log repeats the calls
    /// of an older one, and a call counts where it is stored first.
    pub fn sort(logs: &mut Vec<Self>) {
        logs.sort_by(|a, b| (a.began, &a.path).cmp(&(b.began, &b.path)));
        let mut seen = HashSet::new();
        logs.retain(|log| log.source.is_none_or(|source| seen.insert(source)));
    }

    /// Learns how much of the log `ledger` has already.
    pub fn recall(&mut self, ledger: &Ledger) -> Result<(), conduct_ledger::Error> {
        if let Some(source) = &self.source
            && let Some(stored) = ledger.read_position(source)?
        {
            self.bookmark = Bookmark::parse(&stored).unwrap_or_default();
        }
        Ok(())
    }

    /// Reads what the ledger lacks. A file that has not changed is not opened.
    pub fn read(&mut self) -> Result<(), Error> {
        if !self.has_changed() {
            return Ok(());
        }
        let mut file = File::open(&self.path)?;
        let has_grown = self.stamp.length > self.bookmark.stamp.length;
        if let Some(mark) = self.bookmark.mark.as_ref().filter(|_| has_grown) {
            if let Some((reading, mark)) = read::read_on(&file, mark)? {
                self.bookmark.mark = mark;
                self.take(reading);
                return Ok(());
            }
            file.rewind()?;
        }
        self.read_whole(file)
    }

    fn read_whole(&mut self, source: impl io::Read) -> Result<(), Error> {
        let (reading, mark) = read::read_whole(source)?;
        self.bookmark = Bookmark {
            mark,
            ..Bookmark::default()
        };
        self.take(reading);
        Ok(())
    }

    fn take(&mut self, reading: Reading) {
        let bookmark = &mut self.bookmark;
        bookmark.stamp = self.stamp;
        bookmark
            .conversations
            .extend(reading.conversations().map(|it| it.as_str().to_owned()));
        // A claim that is read again knows its folders, which a stored one does not.
        let stored = std::mem::replace(&mut bookmark.claims, reading.claims);
        bookmark.claims.extend(stored);
        let mut seen = HashSet::new();
        bookmark.claims.retain(|claim| seen.insert(claim.key()));
        (self.events, self.skipped, self.moved) = (reading.events, reading.skipped, true);
    }

    /// Puts each commit that `logs` claim to the repository in which its command ran, and to
    /// `current`. One that neither has is not stored, and is asked about again next time.
    pub fn confirm_commits(
        logs: &mut [Self],
        current: Option<&Repository>,
    ) -> Result<(), conduct_git::Error> {
        let claims: Vec<_> = logs.iter().flat_map(|log| &log.bookmark.claims).collect();
        let mut confirmed = commit::confirm(&claims, current)?.into_iter();
        for log in logs {
            log.bookmark.claims.retain(|claim| {
                let events = confirmed.next().unwrap_or_default();
                let is_open = events.is_empty();
                log.commits
                    .extend(events.into_iter().map(|event| (event, claim.call())));
                is_open
            });
            log.moved |= !log.commits.is_empty();
        }
        Ok(())
    }

    /// Adds the events and the new bookmarks of `logs` to `batch`.
    pub fn store(logs: &mut [Self], batch: &mut Batch<'_>) -> Result<(), conduct_ledger::Error> {
        batch.add_all(logs.iter().flat_map(|log| &log.events))?;
        logs.iter_mut()
            .try_for_each(|log| log.store_commits_and_bookmark(batch))
    }

    fn store_commits_and_bookmark(
        &mut self,
        batch: &mut Batch<'_>,
    ) -> Result<(), conduct_ledger::Error> {
        for (commit, call) in &mut self.commits {
            // This log may only repeat the conversation that made the commit.
            if let Some(maker) = call
                .map(|call| batch.conversation_of(call))
                .transpose()?
                .flatten()
            {
                commit.conversation = maker;
            }
            batch.add(commit)?;
        }
        match (self.source.filter(|_| self.moved), self.bookmark.to_bytes()) {
            (Some(source), Some(bookmark)) => batch.set_read_position(&source, &bookmark),
            _ => Ok(()),
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it may hold something that has not been read.
    pub fn has_changed(&self) -> bool {
        !self.moved && (self.stamp.modified.is_none() || self.stamp != self.bookmark.stamp)
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.stamp.length
    }

    /// The conversations in it, those that were read before included.
    pub fn conversations(&self) -> impl Iterator<Item = Conversation> {
        self.bookmark
            .conversations
            .iter()
            .map(|id| Conversation::new(id))
    }

    /// What the part just read held that gave no event.
    pub fn skipped(&self) -> Skipped {
        self.skipped
    }

    /// How many of the commits that it claims no repository has confirmed.
    pub fn unconfirmed_commits(&self) -> usize {
        self.bookmark.claims.len()
    }
}
