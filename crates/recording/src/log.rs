//! One log, and what the ledger has of it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use conduct_agent_log::{Error, Reading, Wanted};
use conduct_events::ConversationId;
use conduct_record_model::Digest;

use crate::bookmark::{Bookmark, Stamp};

#[derive(Debug, Default)]
pub(crate) struct Log {
    pub path: PathBuf,
    /// Of a file that holds many conversations, the one that is meant.
    pub conversation: Option<ConversationId>,
    /// Whether the user named it, so that it is an error if it cannot be read.
    pub is_named: bool,
    /// What the ledger knows it by. A pipe has no such name, and is read whole each time.
    pub source: Option<Digest>,
    pub stamp: Stamp,
    pub began: Option<SystemTime>,
    pub bookmark: Bookmark,
    /// What is new in it, from when that is read until it is stored.
    pub reading: Option<Reading>,
    pub was_read_whole: bool,
}

impl Log {
    /// The log at `path`, not read yet.
    pub fn at(path: PathBuf, conversation: Option<ConversationId>) -> io::Result<Self> {
        let file = fs::metadata(&path)?;
        let real = file.is_file().then(|| path.canonicalize().ok()).flatten();
        let part = conversation.as_ref().map_or("", ConversationId::as_str);
        let name = |real: &Path| [real.as_os_str().as_encoded_bytes(), part.as_bytes()].concat();
        let mut stamp = Stamp::from(&file);
        if let Some(journal) = real.as_deref().and_then(journal) {
            stamp.length += journal.length;
            stamp.modified = stamp.modified.max(journal.modified);
        }
        Ok(Self {
            source: real.map(|real| Digest::of(name(&real))),
            stamp,
            // A copy of a file is created late, but may keep its time of change.
            began: [file.created(), file.modified()]
                .into_iter()
                .flatten()
                .min(),
            path,
            conversation,
            ..Self::default()
        })
    }

    /// Whether it may hold something that has not been read.
    pub fn has_changed(&self) -> bool {
        self.source.is_none() || self.stamp.modified.is_none() || self.stamp != self.bookmark.stamp
    }

    /// Reads what the ledger lacks. A file that has not changed is not opened.
    pub fn read_news(&mut self, work: bool) -> Result<(), Error> {
        if self.reading.is_some() || !self.has_changed() {
            return Ok(());
        }
        // A file that did not grow was rewritten, unless it is a database.
        let may_go_on =
            self.stamp.length > self.bookmark.stamp.length || self.conversation.is_some();
        let wanted = Wanted {
            conversation: self.conversation.as_ref(),
            after: self.bookmark.position.as_ref().filter(|_| may_go_on),
            work,
        };
        let reading = conduct_agent_log::read_file(&self.path, wanted)?;
        self.take(reading);
        Ok(())
    }

    /// Reads all of it again, with its work.
    pub fn read_whole(&self) -> Result<Reading, Error> {
        let wanted = Wanted {
            conversation: self.conversation.as_ref(),
            after: None,
            work: true,
        };
        conduct_agent_log::read_file(&self.path, wanted)
    }

    pub fn take(&mut self, mut reading: Reading) {
        self.was_read_whole = reading.is_whole;
        let bookmark = &mut self.bookmark;
        if reading.is_whole {
            bookmark.conversations.clear();
        }
        (bookmark.stamp, bookmark.position) = (self.stamp, reading.position.take());
        let ids = reading.conversations().map(|it| it.as_str().to_owned());
        bookmark.conversations.extend(ids);
        self.reading = Some(reading);
    }

    /// The conversations in it, those that were read before included.
    pub fn conversations(&self) -> impl Iterator<Item = ConversationId> {
        let ids = self.bookmark.conversations.iter();
        ids.map(|id| ConversationId::new(id))
    }
}

/// A database takes its changes in a second file first.
fn journal(log: &Path) -> Option<Stamp> {
    if log.extension().is_some_and(|it| it == "jsonl") {
        return None;
    }
    let mut name = log.as_os_str().to_owned();
    name.push("-wal");
    let journal = fs::metadata(name).ok().filter(|it| it.len() > 0)?;
    Some(Stamp::from(&journal))
}
