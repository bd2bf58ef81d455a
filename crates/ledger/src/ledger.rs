//! A connection to a ledger, and its transactions.

use std::cell::RefCell;
use std::fmt;
use std::sync::{PoisonError, RwLock};

use conduct_events::Prices;

use crate::error::{Error, Result};
use crate::format_1;
use crate::location::{Address, Identity, Location};
use crate::session::Session;
use crate::store::postgres::Postgres;
use crate::store::sqlite::Sqlite;
use crate::store::tables::STATE;
use crate::store::{Access, Select, Store};

/// Each of this process's write transactions holds a share.
static WRITING: RwLock<()> = RwLock::new(());

/// Does `work` while this process holds no ledger's write lock. A process that is suspended within
/// it keeps no other writer waiting.
pub fn between_writes<T>(work: impl FnOnce() -> T) -> T {
    let _alone = WRITING.write().unwrap_or_else(PoisonError::into_inner);
    work()
}

/// One connection to a ledger. Any number of threads and processes may each have their own.
///
/// It blocks, so open, use and drop it outside async tasks.
pub struct Ledger {
    location: Location,
    /// There is none after a failure, until the next use.
    link: RefCell<Option<Link>>,
    pub(crate) prices: Prices,
    pub(crate) without_price: bool,
}

struct Link {
    store: Box<dyn Store>,
    me: Identity,
    /// Whether a [`Snapshot`] keeps a read transaction open.
    is_held: bool,
}

/// While this lives, every read sees the ledger as it was at one moment.
#[derive(Debug)]
pub(crate) struct Snapshot<'a>(Option<&'a Ledger>);

impl Link {
    fn open(location: &Location, may_create: bool) -> Result<Option<Self>> {
        let timeout = location.lock_timeout;
        let mut store: Box<dyn Store> = match &location.place {
            // A file that cannot even be looked for is not known to be absent; opening it says why.
            Address::File(path) if !may_create && !path.try_exists().unwrap_or(true) => {
                return Ok(None);
            }
            Address::File(path) => {
                let migrate = |store: &mut dyn Store| {
                    let me = identity(location, store)?;
                    format_1::migrate(store, &me)
                };
                Box::new(Sqlite::open(path, timeout, &migrate)?)
            }
            Address::Server(settings) => match Postgres::open(settings, timeout, may_create)? {
                Some(store) => Box::new(store),
                None => return Ok(None),
            },
        };
        Ok(Some(Self {
            me: identity(location, &mut *store)?,
            store,
            is_held: false,
        }))
    }

    fn run<T>(
        &mut self,
        next_number: i64,
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut session = Session {
            store: &mut *self.store,
            me: &self.me,
            next_number,
        };
        let outcome = work(&mut session)?;
        let moved = Some(session.next_number).filter(|&now| now != next_number);
        if !self.is_held {
            self.store.commit(moved)?;
        }
        Ok(outcome)
    }
}

fn identity(location: &Location, store: &mut dyn Store) -> Result<Identity> {
    let mut id = None;
    store.select(&Select::from(&STATE).columns("id"), &mut |row| {
        row.parsed(0).map(|it| id = Some(it))
    })?;
    Ok(location.identity(id.ok_or(Error::NotALedger)?))
}

impl Ledger {
    /// Opens a ledger, making it if need be. A file and its folder are for their owner alone.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        Self::connect(location.into(), true)?.ok_or(Error::NotALedger)
    }

    /// Opens a ledger, if there is one.
    pub fn open_existing(location: impl Into<Location>) -> Result<Option<Self>> {
        Self::connect(location.into(), false)
    }

    fn connect(location: Location, may_create: bool) -> Result<Option<Self>> {
        Ok(Link::open(&location, may_create)?.map(|link| Self {
            location,
            link: RefCell::new(Some(link)),
            prices: Prices::default(),
            without_price: false,
        }))
    }

    /// Prices calls by these from now on, and stored calls that had no price when they are built.
    pub fn set_prices(&mut self, prices: Prices) {
        self.prices = prices;
    }

    /// Whether to sign conversations that have calls without a price. Those are cited, and left out
    /// of the cost. A conversation remembers for which models that was allowed.
    pub fn set_without_price(&mut self, without_price: bool) {
        self.without_price = without_price;
    }

    /// The random id that the ledger was made with.
    pub fn id(&self) -> Result<String> {
        self.read(|session| Ok(session.me.ledger.clone()))
    }

    /// Fails if the ledger's server does not answer, or its file is no longer the one in use.
    pub fn check(&self) -> Result<()> {
        self.read(|_| Ok(()))
    }

    /// Fails unless the ledger can be written. It waits for the disk, so all that was stored before
    /// survives a power cut.
    pub fn check_writable(&self) -> Result<()> {
        self.write(Access::Durable, |session| {
            session.next_number += 1;
            Ok(())
        })
    }

    pub(crate) fn read<T>(&self, work: impl FnOnce(&mut Session<'_>) -> Result<T>) -> Result<T> {
        self.transaction(Access::Read, work)
    }

    /// Does `work` under the write lock. It is done again if the server drops the connection
    /// meanwhile, so doing it twice must come to the same.
    pub(crate) fn write<T>(
        &self,
        access: Access,
        mut work: impl FnMut(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let _writing = WRITING.read().unwrap_or_else(PoisonError::into_inner);
        let mut began = false;
        let outcome = self.transaction(access, |session| {
            began = true;
            work(session)
        });
        match outcome {
            Err(error) if began && error.is_disconnection() => self.transaction(access, work),
            outcome => outcome,
        }
    }

    pub(crate) fn snapshot(&self) -> Result<Snapshot<'_>> {
        let mut slot = self.slot()?;
        if slot.as_ref().is_some_and(|link| link.is_held) {
            return Ok(Snapshot(None));
        }
        let (mut link, _) = self.begin(&mut slot, Access::Read)?;
        link.is_held = true;
        *slot = Some(link);
        Ok(Snapshot(Some(self)))
    }

    fn slot(&self) -> Result<std::cell::RefMut<'_, Option<Link>>> {
        let in_use = |_| Error::Database("the ledger was used from within a scan of it".into());
        self.link.try_borrow_mut().map_err(in_use)
    }

    fn transaction<T>(
        &self,
        access: Access,
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.slot()?;
        if let Some(link) = slot.as_mut().filter(|link| link.is_held) {
            return link.run(0, work);
        }
        let (mut link, next_number) = self.begin(&mut slot, access)?;
        let outcome = link.run(next_number, work);
        *slot = match &outcome {
            Ok(_) => Some(link),
            Err(error) => after_failure(link, error),
        };
        outcome
    }

    fn begin(&self, slot: &mut Option<Link>, access: Access) -> Result<(Link, i64)> {
        loop {
            let is_new = slot.is_none();
            let mut link = match slot.take() {
                Some(link) => link,
                None => Link::open(&self.location, true)?.ok_or(Error::NotALedger)?,
            };
            match link.store.begin(access) {
                Ok(next_number) => return Ok((link, next_number)),
                // The server may have been restarted while the connection was idle.
                Err(error) if !is_new && error.is_disconnection() => {}
                Err(error) => {
                    *slot = after_failure(link, &error);
                    return Err(error);
                }
            }
        }
    }
}

/// The link, if it can still be used.
fn after_failure(mut link: Link, error: &Error) -> Option<Link> {
    let is_lost = matches!(error, Error::Replaced | Error::Unreachable(_));
    (!is_lost && link.store.rollback().is_ok()).then_some(link)
}

impl Drop for Snapshot<'_> {
    fn drop(&mut self) {
        if let Some(Ok(mut slot)) = self.0.map(Ledger::slot) {
            *slot = slot.take().and_then(|mut link| {
                link.is_held = false;
                link.store.rollback().is_ok().then_some(link)
            });
        }
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ledger({})", self.location)
    }
}
