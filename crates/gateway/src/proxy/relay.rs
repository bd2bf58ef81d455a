//! Carrying a response body from the provider to the client.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use tokio::time::timeout;

use super::call::OpenCall;
use crate::body::{self, Body};
use crate::client::Answer;
use crate::failure::Failure;
use crate::memory::Lease;
use crate::monitor::Monitor;

/// How long a response that is not a stream may take to arrive whole. One that does is stored
/// before its status goes out, so that a failure can have a status of its own.
const GATHER_TIME: Duration = Duration::from_millis(100);
const GATHER_BYTES: usize = 128 << 10;

pub struct Relay {
    source: Answer,
    /// What has been received and not passed on, and the failure that came after it.
    gathered: (Bytes, Option<Failure>),
    patience: Duration,
    monitor: Arc<Monitor>,
}

/// A response that goes out as it comes.
struct Flowing {
    relay: Relay,
    call: Option<OpenCall>,
    _lease: Lease,
}

enum RelayState {
    Open(Box<Flowing>),
    Failed(Failure),
    Ended,
}

impl Relay {
    pub fn new(source: Answer, patience: Duration, monitor: Arc<Monitor>) -> Self {
        Self {
            source,
            gathered: Default::default(),
            patience,
            monitor,
        }
    }

    /// Receives as much of the body as comes within `time`, or up to a chunk that `is_enough`.
    /// It is still passed on.
    pub async fn gather(&mut self, time: Duration, mut is_enough: impl FnMut(&[u8]) -> bool) {
        let gather = async {
            let (bytes, failure) = &mut self.gathered;
            while !self.source.has_ended() && bytes.len() < GATHER_BYTES && failure.is_none() {
                match self.source.next().await {
                    Ok(chunk) => {
                        let stops = is_enough(&chunk);
                        append(bytes, chunk);
                        if stops {
                            return;
                        }
                    }
                    Err(error) => *failure = Some(error),
                }
            }
        };
        let _ = timeout(time.min(self.patience), gather).await;
    }

    /// The client's body. It goes out in one piece if it is empty, or is no stream and comes soon.
    pub async fn into_body(
        mut self,
        mut call: Option<OpenCall>,
        is_whole: bool,
        lease: Lease,
    ) -> Result<Body, Failure> {
        if call
            .as_ref()
            .is_some_and(|call| is_whole || !call.streams())
        {
            self.gather(GATHER_TIME, |_| false).await;
        }
        let whole = match self.gathered.1.take() {
            None if !self.source.has_ended() => {
                let state = RelayState::Open(Box::new(Flowing {
                    relay: self,
                    call,
                    _lease: lease,
                }));
                return Ok(body::streamed(stream::unfold(state, RelayState::advance)));
            }
            None => self.next(call.as_mut()).await,
            Some(failure) => {
                // What came before the failure may tell of tokens.
                if !self.gathered.0.is_empty() {
                    let _ = self.next(call.as_mut()).await;
                }
                Err(failure)
            }
        };
        if let (Err(failure), Some(call)) = (&whole, &mut call) {
            call.fail(failure).await;
        }
        whole.map(body::whole)
    }

    /// The client's next bytes, which may be none. Any that end the call wait until it is stored.
    async fn next(&mut self, call: Option<&mut OpenCall>) -> Result<Bytes, Failure> {
        let chunk = if self.gathered.0.is_empty() {
            let received = timeout(self.patience, self.source.next()).await;
            received.map_err(|_| Failure::ProviderSilent(self.patience))??
        } else {
            mem::take(&mut self.gathered.0)
        };
        match call {
            Some(call) => call.pass(chunk, self.source.has_ended()).await,
            None => Ok(chunk),
        }
    }
}

/// A body that comes in one chunk is not copied.
fn append(bytes: &mut Bytes, chunk: Bytes) {
    if bytes.is_empty() {
        *bytes = chunk;
    } else if !chunk.is_empty() {
        let mut joined = Vec::from(mem::take(bytes));
        joined.extend_from_slice(&chunk);
        *bytes = joined.into();
    }
}

impl RelayState {
    async fn advance(self) -> Option<(Result<Bytes, Failure>, Self)> {
        let mut flowing = match self {
            Self::Open(flowing) => flowing,
            Self::Failed(failure) => {
                // hyper drops what it has not flushed when a body fails, and flushes when one waits.
                tokio::task::yield_now().await;
                return Some((Err(failure), Self::Ended));
            }
            Self::Ended => return None,
        };
        let Flowing { relay, call, .. } = &mut *flowing;
        let can_add_event = call.as_ref().is_some_and(OpenCall::can_add_event);
        Some(match relay.next(call.as_mut()).await {
            Ok(bytes) if relay.source.has_ended() => (Ok(bytes), Self::Ended),
            Ok(bytes) => (Ok(bytes), Self::Open(flowing)),
            Err(failure) => {
                relay.monitor.failed(&failure);
                // When the provider is at fault, the client sees what it would have seen without us.
                let explains = can_add_event && failure == Failure::LedgerUnavailable;
                let last_words = explains.then(|| failure.event().into());
                if let Some(call) = call {
                    call.fail(&failure).await;
                }
                (Ok(last_words.unwrap_or_default()), Self::Failed(failure))
            }
        })
    }
}
