//! Opening a file: making it, migrating it, or reading it where nothing can be written.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::backup::Backup;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB, OpenFlags};

use super::Sqlite;
use super::copier::Copier;
use super::files::{self, Files};
use super::overwriting::{self, Watch};
use super::turns::Turns;
use crate::error::{Error, Result};
use crate::store::{Access, Store, VERSION};

/// Marks the file as a ledger.
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"cndt");

const DROP_FORMAT_1: &str = "
    UPDATE conduct_state SET org_id = (SELECT value FROM settings WHERE name = 'org_id');
    DROP TABLE settings; DROP TABLE checkpoints; DROP TABLE acts; DROP TABLE commits;
    DROP TABLE events; DROP TABLE builds; DROP TABLE read_positions; DROP TABLE substrates;
    DROP TABLE lineages;";

/// Copies the tables of format 1 to the new ones, and gives the next unused row number.
pub type Migrate<'a> = &'a dyn Fn(&mut dyn Store) -> Result<i64>;

impl Sqlite {
    /// Opens the file, making it and its folder if need be, for their owner alone.
    pub fn open(path: &Path, lock_timeout: Duration, migrate: Migrate<'_>) -> Result<Self> {
        files::make_folder_of(path)?;
        match Self::open_to_write(path, lock_timeout, migrate) {
            Err(error @ (Error::ReadOnly | Error::Database(_))) if !is_writable(path) => {
                if !path.exists() {
                    return Err(error);
                }
                Self::open_to_read(path, migrate)
            }
            outcome => outcome,
        }
    }

    fn new(connection: Connection, lock_timeout: Duration) -> Result<Self> {
        connection.busy_timeout(lock_timeout)?;
        connection.set_prepared_statement_cache_capacity(96);
        Ok(Self {
            connection,
            files: None,
            watch: None,
            turns: None,
            copier: Copier::default(),
            lock_timeout,
            is_synchronous: false,
        })
    }

    fn open_to_write(path: &Path, lock_timeout: Duration, migrate: Migrate<'_>) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
            | OpenFlags::SQLITE_OPEN_CREATE
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let had_log = files::beside(path, "-wal").exists();
        let mut store = Self::new(Connection::open_with_flags(path, flags)?, lock_timeout)?;
        if store.connection.is_readonly(MAIN_DB)? {
            return Err(Error::ReadOnly);
        }
        // SQLite follows links, and keeps its other files beside the real one.
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let found = overwriting::examine(&store.connection, &real).and_then(|()| store.identify());
        // Closing the last connection moves the write-ahead log into the file, which is a change too.
        let found = found.inspect_err(|_| {
            let keep_the_log = DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
            let _ = store.connection.set_db_config(keep_the_log, had_log);
        })?;
        files::keep_private(path);
        store.lay_out(found == 0)?;
        store.connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = OFF;
             PRAGMA secure_delete = ON; PRAGMA cache_size = -65536;
             PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 67108864;",
        )?;
        store.turns = Turns::beside(path);
        // Reading opens the write-ahead log, if it was only now turned on.
        if store.version()? < VERSION {
            store.bring_up_to_date(migrate)?;
        }
        store.files = Some(Files::of(&real));
        // Windows may not update the time of a file that is open.
        store.watch = cfg!(unix).then(|| Watch::of(&store.connection, &real));
        Ok(store)
    }

    /// Reads a ledger where neither it nor its locks can be written. An older format is migrated in
    /// a temporary copy.
    fn open_to_read(path: &Path, migrate: Migrate<'_>) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let timeout = Duration::from_secs(5);
        let mut store = Self::new(Connection::open_with_flags(path, flags)?, timeout)?;
        if let Err(Error::ReadOnly | Error::Database(_)) = store.identify() {
            // No writer has it open, or the files for sharing it would be there. This way SQLite
            // takes no lock, and indexes any write-ahead log in its own memory.
            let no_locks = if cfg!(unix) {
                "unix-none"
            } else {
                "win32-none"
            };
            let connection = if files::beside(path, "-wal").exists() {
                Connection::open_with_flags_and_vfs(path, flags, no_locks)?
            } else {
                let bytes = path.as_os_str().as_encoded_bytes();
                let name =
                    percent_encoding::percent_encode(bytes, percent_encoding::NON_ALPHANUMERIC);
                let uri = format!("file:{name}?immutable=1");
                Connection::open_with_flags(uri, flags | OpenFlags::SQLITE_OPEN_URI)?
            };
            connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
            store = Self::new(connection, timeout)?;
        }
        if store.identify()? == VERSION {
            return Ok(store);
        }
        let mut copy = Connection::open("")?;
        Backup::new(&store.connection, &mut copy)?.run_to_completion(
            i32::MAX,
            timeout / 100,
            None,
        )?;
        copy.pragma_update(None, "foreign_keys", false)?;
        let mut copy = Self::new(copy, timeout)?;
        copy.bring_up_to_date(migrate)?;
        copy.connection.pragma_update(None, "query_only", true)?;
        Ok(copy)
    }

    /// The format of a ledger; 0 for an empty file.
    fn identify(&self) -> Result<usize> {
        let select = "SELECT application_id = ? OR NOT EXISTS (SELECT 1 FROM sqlite_schema)
                      FROM pragma_application_id";
        let read = |row: &rusqlite::Row<'_>| row.get::<_, bool>(0);
        if !self.connection.query_one(select, [APPLICATION_ID], read)? {
            return Err(Error::NotALedger);
        }
        self.version()
    }

    /// Turns on the write-ahead log, which a backup lacks. With `auto_vacuum`, which only a new file
    /// can be given, deleting shrinks it.
    ///
    /// Of several processes that do this at once, SQLite fails all but one without waiting.
    fn lay_out(&self, is_new: bool) -> Result<()> {
        let pragmas = if is_new {
            "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL"
        } else {
            "PRAGMA journal_mode = WAL"
        };
        let start = Instant::now();
        loop {
            match self.connection.execute_batch(pragmas).map_err(Error::from) {
                Err(Error::Busy) if start.elapsed() < self.lock_timeout => {
                    thread::sleep(Duration::from_millis(2));
                }
                outcome => return outcome,
            }
        }
    }

    /// One transaction, so that a kill leaves the file as it was.
    fn bring_up_to_date(&mut self, migrate: Migrate<'_>) -> Result<()> {
        self.lock(Access::Durable)?;
        // Another process may have got here first.
        let found = self.version()?;
        if found == VERSION {
            return self.rollback();
        }
        self.connection.execute_batch(include_str!("schema.sql"))?;
        let next_number = (found == 1).then(|| migrate(self)).transpose()?;
        if found == 1 {
            self.connection.execute_batch(DROP_FORMAT_1)?;
        }
        self.connection
            .pragma_update(None, "application_id", APPLICATION_ID)?;
        self.connection
            .pragma_update(None, "user_version", VERSION)?;
        self.commit(next_number)
    }
}

/// Whether the file and its folder can be written. The ledger itself is not opened to find out,
/// since closing any handle on it would drop this process's locks.
fn is_writable(path: &Path) -> bool {
    let is_read_only = |it: Connection| it.is_readonly(MAIN_DB).unwrap_or(true);
    let ledger = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
    let probe = files::beside(path, &format!("-{}", std::process::id()));
    let can_make_files = files::private().open(&probe).is_ok();
    let _ = std::fs::remove_file(probe);
    can_make_files && !ledger.map_or(true, is_read_only)
}
