//! The rows of opencode's database, which also holds credentials. Three tables are read.

use std::collections::HashMap;

use rusqlite::{Connection, OpenFlags};

use crate::error::Error;
use crate::format::Log;

pub(super) struct Database(Connection);

pub(super) struct Session {
    pub id: String,
    /// The session at the top of its parents, which may be itself.
    pub root: String,
    pub directory: String,
    pub version: String,
    /// In milliseconds, as every time is.
    pub created: i64,
}

/// A message and its parts, each as JSON.
pub(super) struct Row {
    pub id: String,
    pub created: i64,
    pub data: String,
    /// Each with its id.
    pub parts: Vec<(String, String)>,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string().into())
    }
}

impl Database {
    pub fn open(log: Log<'_>) -> Result<Self, Error> {
        // Closing any handle on the file would release SQLite's locks, so ours goes first.
        let Log { path, lines } = log;
        drop(lines);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path.ok_or(Error::NeedsFile)?, flags)?;
        connection.execute_batch("BEGIN")?;
        Ok(Self(connection))
    }

    /// Oldest first, so that a parent comes before its children.
    pub fn sessions(&self) -> Result<Vec<Session>, Error> {
        let mut select = self.0.prepare(
            "SELECT id, parent_id, directory, version, time_created FROM session
             ORDER BY time_created, rowid",
        )?;
        let mut roots = HashMap::<String, String>::new();
        let sessions = select.query_map([], |row| {
            let (id, parent): (String, Option<String>) = (row.get(0)?, row.get(1)?);
            let root = parent.and_then(|it| roots.get(&it)).unwrap_or(&id).clone();
            roots.insert(id.clone(), root.clone());
            Ok(Session {
                id,
                root,
                directory: row.get(2)?,
                version: row.get(3)?,
                created: row.get(4)?,
            })
        })?;
        Ok(sessions.collect::<Result<_, _>>()?)
    }

    /// Gives each message of a session that was made at `from` or later, in order.
    pub fn messages(
        &self,
        session: &Session,
        from: i64,
        mut take: impl FnMut(Row),
    ) -> Result<(), Error> {
        let mut messages = self.0.prepare_cached(
            "SELECT id, time_created, data FROM message WHERE session_id = ? AND time_created >= ?
             ORDER BY time_created, id",
        )?;
        let parts = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id";
        let mut parts = self.0.prepare_cached(parts)?;
        for message in messages.query_map((&session.id, from), |row| row.try_into())? {
            let (id, created, data): (String, i64, String) = message?;
            let parts = parts.query_map([&id], |row| row.try_into())?;
            take(Row {
                parts: parts.collect::<Result<_, _>>()?,
                id,
                created,
                data,
            });
        }
        Ok(())
    }
}
