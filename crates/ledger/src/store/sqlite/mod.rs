//! The ledger as a SQLite file.

mod copier;
mod files;
mod opening;
mod overwriting;
mod turns;

use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, MAIN_DB, ToSql, TransactionState, params_from_iter};

use self::copier::Copier;
use self::files::Files;
use self::overwriting::{Watch, copy_log};
use self::turns::Turns;
use super::tables::Table;
use super::{Access, Row, Select, Store, Taken, VERSION, Value};
use crate::error::{Error, Result};

pub struct Sqlite {
    connection: Connection,
    /// None of these three is there for a ledger that can only be read.
    files: Option<Files>,
    watch: Option<Watch>,
    turns: Option<Turns>,
    copier: Copier,
    lock_timeout: Duration,
    is_synchronous: bool,
}

impl Sqlite {
    fn run(&self, sql: &str) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute([])?;
        Ok(())
    }

    /// Takes the write lock at once, so that what is read stays true until the commit.
    fn lock(&mut self, access: Access) -> Result<()> {
        // In WAL mode, a commit at `NORMAL` survives its process.
        let is_synchronous = access == Access::Durable;
        if self.is_synchronous != is_synchronous {
            let level = if is_synchronous { "FULL" } else { "NORMAL" };
            self.connection.pragma_update(None, "synchronous", level)?;
            self.is_synchronous = is_synchronous;
        }
        let Some(turns) = &self.turns else {
            return self.run("BEGIN IMMEDIATE");
        };
        self.without_waiting(|| turns.take(self.lock_timeout, || self.run("BEGIN IMMEDIATE")))
    }

    /// Fails if what is written would not reach the ledger that others see.
    fn check(&mut self) -> Result<()> {
        if self.is_overwritten()? || self.files.as_ref().is_some_and(|it| !it.are_in_place()) {
            return Err(Error::Replaced);
        }
        Ok(())
    }

    fn is_overwritten(&mut self) -> Result<bool> {
        let (Some(files), Some(watch)) = (&self.files, &mut self.watch) else {
            return Ok(false);
        };
        let is_overwritten = (!watch.is_file_intact() && files.has_same_file())
            || !watch.is_log_intact(&self.connection)?;
        if is_overwritten {
            watch.raise_suspicion();
        }
        Ok(is_overwritten)
    }

    fn shorten_log(&mut self) -> Result<()> {
        if let Some(files) = &self.files
            && self.copier.is_nearly_done(&self.connection, files)?
        {
            let copy = "PRAGMA wal_checkpoint(FULL)";
            // Another writer, or a reader of older pages, puts it off.
            self.without_waiting(|| copy_log(&self.connection, files.ledger(), copy))?;
        }
        Ok(())
    }

    fn without_waiting(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.connection.busy_timeout(Duration::ZERO)?;
        let outcome = work();
        self.connection.busy_timeout(self.lock_timeout)?;
        outcome
    }

    /// The file's format, unless it is one that this release does not know.
    fn version(&self) -> Result<usize> {
        let mut pragma = self.connection.prepare_cached("PRAGMA user_version")?;
        let (found, known) = (pragma.query_one([], |row| row.get(0))?, VERSION);
        if found > known {
            return Err(Error::Newer { found, known });
        }
        Ok(found)
    }
}

impl Store for Sqlite {
    fn begin(&mut self, access: Access) -> Result<i64> {
        self.check()?;
        if access == Access::Read {
            return self.run("BEGIN").map(|()| 0);
        }
        self.lock(access)?;
        // A newer release may have migrated the file since it was opened.
        self.version()?;
        let select = "SELECT next_number FROM conduct_state";
        let mut select = self.connection.prepare_cached(select)?;
        Ok(select.query_one([], |row| row.get(0))?)
    }

    fn commit(&mut self, next_number: Option<i64>) -> Result<()> {
        if let Some(number) = next_number {
            let update = "UPDATE conduct_state SET next_number = ?";
            self.connection.prepare_cached(update)?.execute([number])?;
        }
        let state = self.connection.transaction_state(Some(MAIN_DB))?;
        self.run("COMMIT")?;
        self.check()?;
        if state == TransactionState::Write {
            // What is committed is kept whether or not this works.
            let _ = self.shorten_log();
        }
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        if self.connection.is_autocommit() {
            return Ok(());
        }
        self.run("ROLLBACK")
    }

    fn is_awaited(&mut self) -> bool {
        self.turns.as_ref().is_none_or(Turns::is_awaited)
    }

    fn select(
        &mut self,
        select: &Select,
        each: &mut dyn FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare_cached(&select.to_sql("= ?"))?;
        let limit = select.limit_value();
        let mut run = |key: Option<&Value>| {
            let values = key.into_iter().chain(&select.values).chain(&limit);
            let mut rows = statement.query(params_from_iter(values))?;
            while let Some(row) = rows.next()? {
                each(row)?;
            }
            Ok(())
        };
        match &select.keys {
            Some((_, keys)) => keys.iter().map(Some).try_for_each(run),
            None => run(None),
        }
    }

    fn insert(&mut self, table: &'static Table, taken: Taken, values: &[Value]) -> Result<()> {
        let (name, width) = (table.name, table.columns.len());
        let (marks, on_conflict) = (vec!["?"; width].join(","), table.on_conflict(taken));
        // `OR FAIL` spares the journal that undoing one statement would need; any failure undoes
        // the whole transaction.
        let insert = format!("INSERT OR FAIL INTO {name} VALUES ({marks}) {on_conflict}");
        let mut insert = self.connection.prepare_cached(&insert)?;
        for row in values.chunks(width) {
            insert.execute(params_from_iter(row))?;
        }
        Ok(())
    }

    fn delete(&mut self, table: &'static Table, column: &str, keys: &[Value]) -> Result<()> {
        let delete = format!("DELETE FROM {} WHERE {column} = ?", table.name);
        let mut delete = self.connection.prepare_cached(&delete)?;
        for key in keys {
            delete.execute([key])?;
        }
        Ok(())
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        // The last connection to close empties the log, and that should be ours.
        self.copier = Copier::default();
        let _ = self.rollback();
        let is_overwritten = self.is_overwritten().unwrap_or(true);
        let is_changed = |files: &&Files| is_overwritten || !files.are_in_place();
        let Some(files) = self.files.as_ref().filter(is_changed) else {
            return;
        };
        // This saves what only a deleted log holds, and keeps our log off a file that replaced ours.
        if !is_overwritten && !files.has_another_log() {
            let _ = self.connection.busy_timeout(Duration::from_secs(1));
            let _ = self
                .connection
                .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        }
        // Closing would otherwise delete the log by its name, which may be another's by now.
        let keep_the_log = DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
        let _ = self.connection.set_db_config(keep_the_log, true);
    }
}

impl ToSql for Value {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Int(number) => ValueRef::Integer(*number),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
        };
        value.to_sql(assign)
    }
}

impl Row for rusqlite::Row<'_> {
    fn int_or_null(&self, column: usize) -> Result<Option<i64>> {
        let value = self.get_ref(column)?;
        value.as_i64_or_null().map_err(Error::damaged)
    }

    fn bytes_or_null(&self, column: usize) -> Result<Option<&[u8]>> {
        let value = self.get_ref(column)?;
        value.as_bytes_or_null().map_err(Error::damaged)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            Some(ErrorCode::NotADatabase) => Self::NotALedger,
            Some(ErrorCode::ReadOnly) => Self::ReadOnly,
            _ => Self::Database(error.into()),
        }
    }
}
