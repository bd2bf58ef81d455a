//! opencode's log: one SQLite database for all conversations. A side agent is a child session.
//!
//! The call that makes a conversation's title is not in it.

mod database;
mod message;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use conduct_events::ConversationId;

use self::database::{Database, Session};
use crate::error::Error;
use crate::format::{Format, Home, Log, LogOrigin, Variables, Wanted, ends_with};
use crate::reading::{LogPosition, Reading};
use crate::stack::Stack;

#[derive(Debug)]
pub(crate) struct Opencode;

impl Format for Opencode {
    fn agent(&self) -> &'static str {
        "opencode"
    }

    fn homes(&self, user_home: &Path, variables: Variables<'_>) -> Vec<Home> {
        let data = variables("XDG_DATA_HOME").map_or(user_home.join(".local/share"), PathBuf::from);
        let folder = data.join("opencode");
        let chosen = variables("OPENCODE_DB").map(|file| Home {
            folder: folder.join(file),
            depth: 0,
        });
        [Home { folder, depth: 1 }]
            .into_iter()
            .chain(chosen)
            .collect()
    }

    fn names_a_log(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().as_encoded_bytes();
        name.starts_with(b"opencode") && ends_with(file, ".db")
    }

    fn recognizes(&self, line: &str) -> bool {
        line.starts_with("SQLite format 3\0")
    }

    fn origins(&self, log: Log<'_>) -> Result<Vec<LogOrigin>, Error> {
        let sessions = Database::open(log)?.sessions()?;
        let roots = sessions.into_iter().filter(|it| it.root == it.id);
        let origin = |root: Session| LogOrigin {
            shares_file: true,
            ..LogOrigin::new(ConversationId::new(&root.id), Some(root.directory.into()))
        };
        Ok(roots.map(origin).collect())
    }

    fn read(&self, log: Log<'_>, wanted: Wanted<'_>) -> Result<Reading, Error> {
        let database = Database::open(log)?;
        // For each session, when its last answer was begun. A message can be queued behind one
        // that is under way, but two answers never overlap.
        let read: Option<HashMap<String, i64>> = wanted.after.and_then(LogPosition::read);
        let mut reading = Reading::new(wanted.work);
        reading.is_whole = read.is_none();
        let (mut read, mut stack) = (
            read.unwrap_or_default(),
            Stack::new(self.agent(), "opencode-ai"),
        );
        for session in database.sessions()? {
            let conversation = ConversationId::new(&session.root);
            if wanted
                .conversation
                .is_some_and(|wanted| *wanted != conversation)
            {
                continue;
            }
            let from = read.entry(session.id.clone()).or_default();
            database.messages(&session, *from, |row| {
                if message::read(&row, &session, &conversation, &mut stack, &mut reading) {
                    *from = row.created;
                }
            })?;
        }
        reading.position = LogPosition::of(&read);
        Ok(reading)
    }
}
