//! The gateway's connections to its ledger.

use std::mem;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::thread;

use conduct_events::Prices;
use conduct_ledger::{Error, Ledger, Location};

use crate::Config;
use crate::memory::lock;
use crate::monitor::Monitor;

/// Lends a connection to each piece of work. All of it blocks.
#[derive(Debug)]
pub struct Ledgers {
    location: Location,
    prices: Prices,
    idle: Mutex<Vec<Ledger>>,
    /// Each connection that is in use holds a share.
    in_use: RwLock<()>,
    monitor: Arc<Monitor>,
}

impl Ledgers {
    pub fn open(config: &Config, monitor: Arc<Monitor>) -> Result<Arc<Self>, Error> {
        let ledgers = Self {
            location: config.ledger.clone(),
            prices: config.prices.clone(),
            idle: Mutex::default(),
            in_use: RwLock::default(),
            monitor,
        };
        match outside_async(|| ledgers.with(|ledger| ledger.check_writable())) {
            // Another writer will let go.
            Ok(()) | Err(Error::Busy) => Ok(Arc::new(ledgers)),
            Err(error) => Err(error),
        }
    }

    /// Does `work`. If the ledger's file turns out to have been deleted, replaced or
    /// overwritten, it is done again on the file that is there now.
    pub fn with<T>(
        &self,
        mut work: impl FnMut(&mut Ledger) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match self.prices.refresh() {
            Ok(false) => {}
            Ok(true) => self
                .monitor
                .note("the installed prices have changed, and are in use"),
            Err(error) => self.monitor.log("cannot use the installed prices", &error),
        }
        match self.lend(&mut work) {
            Err(error @ Error::Replaced) => {
                self.monitor.log("opening the ledger anew", &error);
                // SQLite's connections in one process share state, so none may outlive the change.
                let alone = self.in_use.write().unwrap_or_else(PoisonError::into_inner);
                lock(&self.idle).clear();
                drop(alone);
                self.lend(&mut work)
            }
            outcome => outcome,
        }
    }

    fn lend<T>(&self, work: &mut impl FnMut(&mut Ledger) -> Result<T, Error>) -> Result<T, Error> {
        let _share = self.in_use.read().unwrap_or_else(PoisonError::into_inner);
        let reused = lock(&self.idle).pop();
        let mut ledger = reused.map_or_else(|| Ledger::open(&self.location), Ok)?;
        ledger.set_prices(self.prices.clone());
        let outcome = work(&mut ledger)?;
        lock(&self.idle).push(ledger);
        Ok(outcome)
    }
}

impl Drop for Ledgers {
    fn drop(&mut self) {
        let idle = mem::take(&mut *lock(&self.idle));
        outside_async(|| drop(idle));
    }
}

/// PostgreSQL's client has a runtime of its own, which cannot run on a thread that has another.
fn outside_async<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let outcome = thread::scope(|scope| scope.spawn(work).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
