//! One HTTP connection to an upstream, driven by the task of whichever request is using it.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use http::{HeaderMap, Request, Response};
use hyper::body::Incoming;
use hyper::client::conn::TrySendError;
use hyper::client::conn::http1::{Builder, Connection, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::io::Interest;
use tokio::time::timeout;

use super::connect::{Connected, Connector};
use super::wire::{ResetWhile, Wire, is_reset};
use crate::body::Body;
use crate::failure::{Failure, with_causes};
use crate::limits::MAX_HEAD_BYTES;

/// What a busy machine may add to a round trip. It is less than a model takes to answer.
const SCHEDULING_DELAY: Duration = Duration::from_millis(40);
/// A connection that took longer to open lost a packet, or waited for a name server.
const MAX_ROUND_TRIP: Duration = Duration::from_millis(500);
/// How much longer a reset is waited for, once the close that comes before it has come in time.
const RESET_PATIENCE: Duration = Duration::from_millis(250);
/// Short, so that a connection is seldom reused just as the provider closes it.
const MAX_IDLE_TIME: Duration = Duration::from_secs(30);

pub struct Link {
    sender: SendRequest<Body>,
    connection: Option<Connection<TokioIo<Wire>, Body>>,
    /// Once HTTP on it has ended.
    ended: Option<Wire>,
    /// How soon after a request we would learn that the server was closing the connection.
    pub crossing_time: Duration,
    pub max_idle_time: Duration,
}

impl Link {
    pub async fn open(connector: &Connector) -> Result<Box<Self>, Failure> {
        let Connected { socket, round_trip } = connector.connect().await?;
        let reset = None;
        let handshake = Builder::new()
            .max_buf_size(MAX_HEAD_BYTES)
            .handshake(TokioIo::new(Wire { socket, reset }));
        let failed = |error| Failure::ProviderFailed(with_causes(&error));
        let (sender, connection) = handshake.await.map_err(failed)?;
        Ok(Box::new(Self {
            sender,
            connection: Some(connection),
            ended: None,
            crossing_time: round_trip.min(MAX_ROUND_TRIP) + SCHEDULING_DELAY,
            max_idle_time: MAX_IDLE_TIME,
        }))
    }

    /// Gives the connection up well before the server says that it will.
    pub fn heed_keep_alive(&mut self, response: &HeaderMap) {
        let value = response.get("keep-alive").and_then(|it| it.to_str().ok());
        let seconds = value.unwrap_or_default().split(',').find_map(|parameter| {
            let (name, seconds) = parameter.split_once('=')?;
            let is_timeout = name.trim().eq_ignore_ascii_case("timeout");
            seconds.trim().parse().ok().filter(|_| is_timeout)
        });
        if let Some(seconds) = seconds {
            self.max_idle_time = MAX_IDLE_TIME.min(Duration::from_secs(seconds) / 2);
        }
    }

    /// Whether it is idle, and the server is not known to have closed it.
    pub fn is_ready(&mut self) -> bool {
        self.drive(&mut Context::from_waker(Waker::noop()));
        self.sender.is_ready()
    }

    pub async fn send(
        &mut self,
        request: Request<Body>,
    ) -> Result<Response<Incoming>, TrySendError<Request<Body>>> {
        let mut response = pin!(self.sender.try_send_request(request));
        poll_fn(|cx| self.poll(cx, |cx| response.as_mut().poll(cx))).await
    }

    /// Polls for something that the connection delivers.
    pub fn poll<T>(
        &mut self,
        cx: &mut Context<'_>,
        delivery: impl FnOnce(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        self.drive(cx);
        delivery(cx)
    }

    /// Whether the server can be seen not to have read a request that failed `after` this long,
    /// on a connection that was not found open past its [`crossing_time`](Self::crossing_time).
    ///
    /// A socket that is closed before it has read what it is sent answers with a reset. One that
    /// has read everything only closes, and its server may have acted.
    pub async fn left_unread(self: Box<Self>, after: Duration) -> bool {
        let open = self.connection.map(|it| it.into_parts().io.into_inner());
        let Some(wire) = open.or(self.ended) else {
            return false;
        };
        match wire.reset {
            Some(ResetWhile::Writing) => true,
            // A server that reads a request and then aborts sends the same reset, only later.
            Some(ResetWhile::Reading) => after <= self.crossing_time,
            // An idle close arrives first, and its reset a round trip after our request. That
            // order shows however late a busy machine lets us look.
            None => {
                let tcp = wire.socket.tcp();
                let patience = self.crossing_time + RESET_PATIENCE;
                let _ = timeout(patience, tcp.ready(Interest::ERROR)).await;
                tcp.take_error()
                    .is_ok_and(|error| error.as_ref().is_some_and(is_reset))
            }
        }
    }

    fn drive(&mut self, cx: &mut Context<'_>) {
        // Shutting down would send TLS's last message, which would itself be answered by a reset.
        let connection = self.connection.as_mut();
        if connection.is_some_and(|it| Pin::new(it).poll_without_shutdown(cx).is_ready()) {
            self.ended = self
                .connection
                .take()
                .map(|it| it.into_parts().io.into_inner());
        }
    }
}
