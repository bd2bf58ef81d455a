//! Carrying a response body from the provider to the client.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use hyper::body::{Body as _, Incoming};
use tokio::time::timeout;

use super::call::OpenCall;
use crate::body::{self, Body};
use crate::failure::{Failure, with_causes};
use crate::monitor::Monitor;

/// How long a response that is not a stream may take to arrive whole. One that does is stored
/// before its status goes out, so that a failure can have a status of its own.
const GATHER_TIME: Duration = Duration::from_millis(100);
const GATHER_BYTES: usize = 1 << 20;

pub struct Relay {
    /// `None` once the provider has sent everything.
    source: Option<Incoming>,
    gathered: Vec<u8>,
    patience: Duration,
    call: Option<OpenCall>,
    monitor: Arc<Monitor>,
}

enum State {
    Open(Box<Relay>),
    Failed(Failure),
    Ended,
}

impl Relay {
    pub fn new(
        source: Incoming,
        patience: Duration,
        call: Option<OpenCall>,
        monitor: Arc<Monitor>,
    ) -> Self {
        Self {
            source: Some(source).filter(|source| !source.is_end_stream()),
            gathered: Vec::new(),
            patience,
            call,
            monitor,
        }
    }

    /// The client's body.
    pub async fn into_body(mut self) -> Result<Body, Failure> {
        let started = self.start().await;
        if let (Err(failure), Some(call)) = (&started, &mut self.call) {
            call.fail(failure).await;
        }
        Ok(match started? {
            Some(whole) => body::whole(whole),
            None => body::streamed(stream::unfold(State::Open(Box::new(self)), State::advance)),
        })
    }

    /// The whole body, if it is empty or is not a stream and comes soon.
    async fn start(&mut self) -> Result<Option<Bytes>, Failure> {
        if self.call.as_ref().is_some_and(|call| !call.streams()) {
            timeout(GATHER_TIME, self.gather())
                .await
                .unwrap_or(Ok(()))?;
        }
        match self.source {
            Some(_) => Ok(None),
            None => self.next().await.map(Some),
        }
    }

    async fn gather(&mut self) -> Result<(), Failure> {
        while self.source.is_some() && self.gathered.len() < GATHER_BYTES {
            let chunk = self.receive().await?;
            self.gathered.extend_from_slice(&chunk);
        }
        Ok(())
    }

    /// The client's next bytes, which may be none. Any that end the call wait for its checkpoint.
    async fn next(&mut self) -> Result<Bytes, Failure> {
        let chunk = if self.gathered.is_empty() {
            let received = timeout(self.patience, self.receive()).await;
            received.map_err(|_| Failure::ProviderSilent(self.patience))??
        } else {
            mem::take(&mut self.gathered).into()
        };
        match &mut self.call {
            Some(call) => call.pass(chunk, self.source.is_none()).await,
            None => Ok(chunk),
        }
    }

    async fn receive(&mut self) -> Result<Bytes, Failure> {
        let Some(source) = &mut self.source else {
            return Ok(Bytes::new());
        };
        let chunk = body::next_chunk(source).await;
        let chunk = chunk.map_err(|error| Failure::ProviderFailed(with_causes(&error)))?;
        if chunk.is_none() || source.is_end_stream() {
            self.source = None;
        }
        Ok(chunk.unwrap_or_default())
    }
}

impl State {
    async fn advance(self) -> Option<(Result<Bytes, Failure>, Self)> {
        let mut relay = match self {
            Self::Open(relay) => relay,
            Self::Failed(failure) => {
                // hyper drops what it has not flushed when a body fails, and flushes when one waits.
                tokio::task::yield_now().await;
                return Some((Err(failure), Self::Ended));
            }
            Self::Ended => return None,
        };
        let can_add_event = relay.call.as_ref().is_some_and(OpenCall::can_add_event);
        Some(match relay.next().await {
            Ok(bytes) if relay.source.is_none() => (Ok(bytes), Self::Ended),
            Ok(bytes) => (Ok(bytes), Self::Open(relay)),
            Err(failure) => {
                relay.monitor.failed(&failure);
                // When the provider is at fault, the client sees what it would have seen without us.
                let explains = can_add_event && failure == Failure::LedgerUnavailable;
                let last_words = if explains {
                    failure.event().into()
                } else {
                    Bytes::new()
                };
                if let Some(call) = &mut relay.call {
                    call.fail(&failure).await;
                }
                (Ok(last_words), Self::Failed(failure))
            }
        })
    }
}
