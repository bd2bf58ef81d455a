//! The routes that read the ledger and the keys, and the one that takes events.

mod agents;
mod calls;
mod conversations;
mod events;
mod query;

use std::sync::Arc;
use std::time::Duration;

use conduct_events::{Amount, ConversationId};
use conduct_keyring::Keyring;
use conduct_ledger::{Build, BuildError, Error, Ledger};
use conduct_signer::PublicKey;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::timeout;

pub use self::agents::Agents;
pub use self::calls::Calls;
pub use self::conversations::Conversations;
pub use self::query::Query;
use crate::failure::Failure;
use crate::held::Held;
use crate::ledgers::Ledgers;
use crate::memory::Budget;
use crate::monitor::Monitor;

/// How many requests use the ledger at once, each on a connection with its own cache.
const MAX_CONNECTIONS: usize = 4;
/// A load balancer would not wait for longer.
const CHECK_TIME: Duration = Duration::from_secs(5);
/// Parsed events take up to this many times the room of their text.
const EVENT_GROWTH: usize = 12;

/// A request for one page of something.
pub trait Listing: Send + 'static {
    fn page(&self, ledger: &Ledger) -> Result<Value, Error>;
}

/// Each route gives the JSON of its answer.
#[derive(Debug)]
pub struct ReadApi {
    ledgers: Arc<Ledgers>,
    keyring: Keyring,
    turns: Arc<Semaphore>,
    /// Anyone may ask for a check, so those wait only for each other.
    checking: Arc<Semaphore>,
    monitor: Arc<Monitor>,
}

impl ReadApi {
    pub fn new(ledgers: Arc<Ledgers>, keyring: Keyring, monitor: Arc<Monitor>) -> Self {
        Self {
            ledgers,
            keyring,
            turns: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            checking: Arc::new(Semaphore::new(1)),
            monitor,
        }
    }

    /// Fails unless the ledger is there, and answers soon.
    pub async fn check(&self) -> Result<(), Failure> {
        let checked = timeout(CHECK_TIME, self.with_ledger(&self.checking, |_| Ok(())));
        checked.await.map_err(|_| Failure::LedgerUnavailable)?
    }

    /// It reads one small file, and so needs no thread of its own.
    pub fn key_set(&self) -> Result<String, Failure> {
        let keys = self.keyring.published(None);
        Ok(PublicKey::jwks(
            &keys.map_err(|error| self.keys_failed(&error))?,
        ))
    }

    pub async fn list(&self, listing: impl Listing) -> Result<String, Failure> {
        let page = move |ledger: &mut Ledger| Ok(listing.page(ledger)?.to_string());
        self.with_ledger(&self.turns, page).await
    }

    pub async fn bundle(&self, conversation: &str) -> Result<String, Failure> {
        let lineage = ConversationId::new(conversation).lineage_key();
        let signer = self
            .keyring
            .signer()
            .map_err(|error| self.keys_failed(&error))?;
        let build = move |ledger: &mut Ledger| ledger.build(&lineage, &signer, Timestamp::now());
        let build = self.with_ledger(&self.turns, build).await?;
        let build = build.map_err(|error| match error {
            BuildError::NotRecorded(_) => Failure::NoConversation,
            BuildError::Unpriced { .. } => Failure::CannotSign(format!(
                "{error}; run `conduct prices update`, or `conduct record --without-price` for it"
            )),
            other => Failure::CannotSign(other.to_string()),
        })?;
        Build::bundle([&build]).ok_or(Failure::NoConversation)
    }

    pub async fn store_events(&self, body: Held, budget: &Arc<Budget>) -> Result<String, Failure> {
        let lease = budget.lease(body.len() * EVENT_GROWTH)?;
        let store = move |ledger: &mut Ledger| {
            let _lease = &lease;
            let text = body.pieces().map(|it| &it[..]).collect::<Vec<_>>().concat();
            match events::parse(&text).map(|events| ledger.store(&events)) {
                Ok(Err(conflict @ Error::Conflict { .. })) => {
                    Ok(Err(Failure::ConflictingEvent(conflict.to_string())))
                }
                Ok(stored) => stored.map(Ok),
                Err(failure) => Ok(Err(failure)),
            }
        };
        let stored = self.with_ledger(&self.turns, store).await??;
        let counts = json!({
            "added": stored.added,
            "updated": stored.updated,
            "repeated": stored.repeated,
            "lineages": stored.lineages,
        });
        Ok(counts.to_string())
    }

    /// Does `work` in its turn, on a thread where it holds up no call.
    async fn with_ledger<T: Send + 'static>(
        &self,
        turns: &Arc<Semaphore>,
        mut work: impl FnMut(&mut Ledger) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Failure> {
        let (ledgers, turn) = (self.ledgers.clone(), turns.clone().acquire_owned().await);
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            // Only a write notices by itself that it is on a file that is gone.
            ledgers.with(|ledger| ledger.check().and_then(|()| work(ledger)))
        });
        let outcome = done.await.map_err(|_panicked| Failure::LedgerUnavailable)?;
        outcome.map_err(|error| {
            self.monitor.log("cannot use the ledger", &error);
            Failure::LedgerUnavailable
        })
    }

    fn keys_failed(&self, error: &conduct_keyring::Error) -> Failure {
        self.monitor.log("cannot use the signing keys", error);
        Failure::KeysUnavailable
    }
}

fn time(at: Timestamp) -> Value {
    format!("{at:.3}").into()
}

/// A string of digits, as in a record.
fn mmu(cost: Option<Amount>) -> Value {
    json!(cost.map(Amount::to_mmu))
}
