//! The schema's version, and the migrations that lead to it.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use super::LOCK_TIMEOUT;
use crate::Error;

/// Entry `n` takes a file from version `n` to the next. A released one is never edited.
const MIGRATIONS: &[&str] = &[include_str!("schema_1.sql")];

/// Marks the file as a ledger.
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"cndt");

pub fn bring_up_to_date(connection: &mut Connection, path: &Path) -> Result<(), Error> {
    // Closing the last connection moves the write-ahead log into the file, which is a change too.
    let had_log = write_ahead_log(path).exists();
    let found = identify(connection).inspect_err(|_| {
        let _ = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log);
    })?;
    if found == MIGRATIONS.len() {
        return Ok(());
    }
    if found == 0 {
        #[cfg(unix)]
        keep_private(path)?;
        lay_out(connection)?;
    }

    let transaction = super::begin(connection)?;
    // Another process may have got here first.
    for migration in &MIGRATIONS[version(&transaction)?..] {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len())?;
    Ok(transaction.commit()?)
}

/// The file's schema version, unless it is one that this release does not know.
pub fn version(connection: &Connection) -> Result<usize, Error> {
    let mut pragma = connection.prepare_cached("PRAGMA user_version")?;
    let (found, known) = (pragma.query_one([], |row| row.get(0))?, MIGRATIONS.len());
    if found > known {
        return Err(Error::Newer { found, known });
    }
    Ok(found)
}

/// The version of a ledger; 0 for an empty file.
fn identify(connection: &Connection) -> Result<usize, Error> {
    let is_ours_or_empty = "SELECT application_id = ? OR NOT EXISTS (SELECT 1 FROM sqlite_schema)
                            FROM pragma_application_id";
    if !connection.query_one(is_ours_or_empty, [APPLICATION_ID], |row| {
        row.get::<_, bool>(0)
    })? {
        return Err(Error::NotALedger);
    }
    version(connection)
}

fn write_ahead_log(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

/// SQLite gives the files beside the ledger the same mode.
#[cfg(unix)]
fn keep_private(path: &Path) -> Result<(), Error> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
    std::fs::set_permissions(path, private).map_err(|source| Error::Create {
        path: path.into(),
        source,
    })
}

/// What has to be chosen before a file has tables. With `auto_vacuum`, pruning shrinks it.
///
/// Of several processes that do this at once, SQLite fails all but one without waiting.
fn lay_out(connection: &Connection) -> Result<(), Error> {
    let start = Instant::now();
    loop {
        let pragmas = "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL";
        match connection.execute_batch(pragmas).map_err(Error::from) {
            Err(Error::Busy) if start.elapsed() < LOCK_TIMEOUT => {
                thread::sleep(Duration::from_millis(2));
            }
            outcome => return outcome,
        }
    }
}
