//! The routes that read the ledger and the keys, and the one that takes events.

mod events;
mod listing;

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use conduct_events::{Conversation, Prices};
use conduct_keyring::Keyring;
use conduct_ledger::{Build, BuildError, Ledger, Location};
use conduct_signer::PublicKey;
use jiff::Timestamp;
use serde_json::json;
use tokio::sync::Semaphore;

use self::listing::Query;
use crate::Config;
use crate::failure::Failure;
use crate::monitor::Monitor;

/// How many requests use the ledger at once, each on a connection with its own cache.
const MAX_CONNECTIONS: usize = 4;

/// Each route gives the JSON of its answer.
#[derive(Debug)]
pub struct ReadApi {
    location: Location,
    prices: Prices,
    keyring: Keyring,
    idle: Mutex<Vec<Ledger>>,
    turns: Arc<Semaphore>,
    monitor: Arc<Monitor>,
}

impl ReadApi {
    pub fn new(config: &Config, monitor: Arc<Monitor>) -> Self {
        Self {
            location: config.ledger.clone(),
            prices: config.prices.clone(),
            keyring: config.keyring.clone(),
            idle: Mutex::default(),
            turns: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            monitor,
        }
    }

    pub fn open_ledger(&self) -> Result<Ledger, conduct_ledger::Error> {
        let mut ledger = Ledger::open(&self.location)?;
        ledger.set_prices(self.prices.clone());
        Ok(ledger)
    }

    /// It reads one small file, and so needs no thread of its own.
    pub fn key_set(&self) -> Result<String, Failure> {
        let keys = self
            .keyring
            .published(None)
            .map_err(|error| self.keys_failed(&error))?;
        Ok(PublicKey::jwks(&keys))
    }

    pub async fn checkpoints(
        self: &Arc<Self>,
        agent: &str,
        query: &str,
    ) -> Result<String, Failure> {
        let query = Query::parse(agent, query)?;
        self.with_ledger(move |ledger| Ok(query.page(ledger)?.to_string()))
            .await
    }

    pub async fn bundle(self: &Arc<Self>, conversation: &str) -> Result<String, Failure> {
        let lineage = Conversation::new(conversation).lineage_key();
        let signer = self
            .keyring
            .signer()
            .map_err(|error| self.keys_failed(&error))?;
        let outcome =
            self.with_ledger(move |ledger| ledger.build(&lineage, &signer, Timestamp::now()));
        let build = outcome.await?.map_err(|error| match error {
            BuildError::NotRecorded(_) => Failure::NoConversation,
            other => Failure::CannotSign(other.to_string()),
        })?;
        Build::bundle([&build]).ok_or(Failure::NoConversation)
    }

    pub async fn store_events(self: &Arc<Self>, body: Bytes) -> Result<String, Failure> {
        let store = move |ledger: &mut Ledger| match events::parse(&body) {
            Ok(events) => match ledger.store(&events) {
                Err(conflict @ conduct_ledger::Error::Conflict { .. }) => {
                    Ok(Err(Failure::ConflictingEvent(conflict.to_string())))
                }
                stored => stored.map(Ok),
            },
            Err(failure) => Ok(Err(failure)),
        };
        let stored = self.with_ledger(store).await??;
        let counts = json!({
            "added": stored.added,
            "updated": stored.updated,
            "repeated": stored.repeated,
            "lineages": stored.lineages,
        });
        Ok(counts.to_string())
    }

    /// Does `work` on a thread where it holds up no call.
    async fn with_ledger<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Ledger) -> Result<T, conduct_ledger::Error> + Send + 'static,
    ) -> Result<T, Failure> {
        let (api, turn) = (self.clone(), self.turns.clone().acquire_owned().await);
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let idle = || api.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let reused = idle().pop();
            let mut ledger = reused.map_or_else(|| api.open_ledger(), Ok)?;
            let outcome = work(&mut ledger)?;
            idle().push(ledger);
            Ok(outcome)
        });
        let outcome = done.await.map_err(|_panicked| Failure::LedgerUnavailable)?;
        outcome.map_err(|error: conduct_ledger::Error| {
            self.monitor.log("cannot use the ledger", &error);
            Failure::LedgerUnavailable
        })
    }

    fn keys_failed(&self, error: &conduct_keyring::Error) -> Failure {
        self.monitor.log("cannot use the signing keys", error);
        Failure::KeysUnavailable
    }
}
