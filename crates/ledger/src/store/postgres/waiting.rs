//! Waiting for a server, but not for ever. One that is paused still accepts connections and
//! acknowledges packets, so no timeout of TCP's notices it.

use std::pin::pin;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Socket};

use crate::error::{Error, Result};

/// A wait is counted in parts, so that the time for which this process is suspended uses up one.
const PARTS: u32 = 10;
/// The server's own limit on waiting for the lock must run out first.
const GRACE: Duration = Duration::from_millis(500);
const GOODBYE: Duration = Duration::from_millis(100);

/// Runs one client's requests. Drop it after the client.
pub struct Waiter {
    runtime: Runtime,
    connection: Option<JoinHandle<Result<(), tokio_postgres::Error>>>,
    patience: Duration,
}

impl Waiter {
    pub fn connect<T>(config: &Config, tls: T, lock_timeout: Duration) -> Result<(Client, Self)>
    where
        T: MakeTlsConnect<Socket, Stream: Send + 'static>,
    {
        let for_one_host = config.get_connect_timeout().copied().unwrap_or_default();
        let hosts = u32::try_from(config.get_hosts().len()).unwrap_or(1);
        let runtime = Builder::new_current_thread().enable_all().build();
        let mut waiter = Self {
            runtime: runtime.map_err(Error::Io)?,
            connection: None,
            patience: for_one_host.saturating_mul(hosts),
        };
        let (client, connection) = waiter.wait(config.connect(tls))?;
        waiter.connection = Some(waiter.runtime.spawn(connection));
        waiter.patience = for_one_host.max(lock_timeout.saturating_add(GRACE));
        Ok((client, waiter))
    }

    pub fn wait<T>(
        &self,
        answer: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        self.runtime.block_on(async {
            let mut answer = pin!(answer);
            for _ in 0..PARTS {
                if let Ok(answer) = timeout(self.patience / PARTS, &mut answer).await {
                    return Ok(answer?);
                }
            }
            Err(Error::no_answer())
        })
    }
}

/// The server logs a connection that ends without a goodbye.
impl Drop for Waiter {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            let _ = self
                .runtime
                .block_on(async { timeout(GOODBYE, connection).await });
        }
    }
}
