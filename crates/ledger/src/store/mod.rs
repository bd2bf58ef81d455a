//! The SQLite file that holds events and builds.

mod batch;
mod build;
mod calls;
mod columns;
mod commits;
mod facts;
mod inventory;
mod lineages;
mod listing;
mod lists;
mod named;
mod prune;
mod schema;
mod substrates;

use std::fs::DirBuilder;
use std::path::Path;
use std::time::Duration;

pub use batch::{Batch, Stored};
pub use build::Build;
pub use commits::{BilledCall, IndexedCommit};
use conduct_events::Prices;
use conduct_record_model::Id;
pub use inventory::{Inventory, InventoryEntry};
pub use lineages::Lineage;
pub use listing::{Checkpoint, CheckpointFilter};
pub use prune::Pruned;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use self::columns::Columns;
use crate::Error;

/// Longer than the largest recording holds the write lock.
const LOCK_TIMEOUT: Duration = Duration::from_mins(2);

/// One connection to a ledger. Any number of threads and processes may each have their own.
#[derive(Debug)]
pub struct Ledger {
    connection: Connection,
    prices: Prices,
}

impl Ledger {
    /// Opens the ledger at `path`, making it and its folder if need be, for their owner alone.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if let Some(folder) = path.parent() {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            let made = builder.recursive(true).create(folder);
            made.map_err(|source| Error::Create {
                path: folder.into(),
                source,
            })?;
        }
        Self::connect(path, OpenFlags::SQLITE_OPEN_CREATE)
    }

    /// Opens the ledger at `path`, if there is one.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Option<Self>, Error> {
        let path = path.as_ref();
        // A file that cannot even be looked for is not known to be absent; opening it says why.
        let may_exist = path.try_exists().unwrap_or(true);
        may_exist
            .then(|| Self::connect(path, OpenFlags::empty()))
            .transpose()
    }

    fn connect(path: &Path, create: OpenFlags) -> Result<Self, Error> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | create;
        let mut connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(LOCK_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(64);
        schema::bring_up_to_date(&mut connection, path)?;
        // In WAL mode, a commit at `NORMAL` survives its process; `write_durably` is for the rest.
        // Rows that others refer to are never deleted, so checking references would only cost time.
        connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = OFF;
             PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 4000;
             PRAGMA journal_size_limit = 33554432;",
        )?;
        Ok(Self {
            connection,
            prices: Prices::default(),
        })
    }

    /// Prices calls by these from now on, and stored calls that had no price when they are built.
    pub fn set_prices(&mut self, prices: Prices) {
        self.prices = prices;
    }

    /// The `org_id` of this ledger's records. It is random unless it was set.
    pub fn org_id(&self) -> Result<Id, Error> {
        org_id(&self.connection)
    }

    /// Sets the `org_id` of all builds from now on.
    pub fn set_org_id(&mut self, id: &Id) -> Result<(), Error> {
        if self.org_id()? == *id {
            return Ok(());
        }
        self.write_durably(|transaction, _| {
            let set = "UPDATE settings SET value = ? WHERE name = 'org_id'";
            transaction.execute(set, [id.as_str()])?;
            transaction.execute("UPDATE lineages SET changed = 1", [])?;
            Ok(())
        })
    }

    /// Does `work` in one transaction that is on the disk before this returns.
    fn write_durably<T>(
        &mut self,
        work: impl FnOnce(&Connection, &Prices) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.connection.execute_batch("PRAGMA synchronous = FULL")?;
        let outcome = begin(&mut self.connection).and_then(|transaction| {
            let outcome = work(&transaction, &self.prices)?;
            transaction.commit()?;
            Ok(outcome)
        });
        self.connection
            .execute_batch("PRAGMA synchronous = NORMAL")?;
        outcome
    }
}

/// Takes the write lock at once, so that what the transaction reads stays true until it commits.
fn begin(connection: &mut Connection) -> Result<Transaction<'_>, Error> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // A newer release may have migrated the file since it was opened.
    schema::version(&transaction)?;
    Ok(transaction)
}

fn org_id(connection: &Connection) -> Result<Id, Error> {
    let mut select =
        connection.prepare_cached("SELECT value FROM settings WHERE name = 'org_id'")?;
    Ok(select.query_one([], |row| row.parsed(0))?)
}
