//! One HTTP connection to an upstream, driven by the task of whichever request is using it.

use std::error::Error;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::iter;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use http::{Request, Response};
use hyper::body::Incoming;
use hyper::client::conn::TrySendError;
use hyper::client::conn::http1::{Builder, Connection, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::io::Interest;
use tokio::time::timeout;

use super::connect::{Connector, Socket};
use crate::body::Body;
use crate::failure::{Failure, with_causes};
use crate::limits::MAX_HEAD_BYTES;

/// What a busy machine may add to a round trip.
const SCHEDULING_DELAY: Duration = Duration::from_millis(250);

pub struct Link {
    sender: SendRequest<Body>,
    connection: Option<Connection<TokioIo<Box<dyn Socket>>, Body>>,
    /// Once HTTP on it has ended.
    ended: Option<Box<dyn Socket>>,
    /// How soon a server that had closed the connection would reset it.
    pub reset_time: Duration,
}

impl Link {
    pub async fn open(connector: &Connector) -> Result<Box<Self>, Failure> {
        let start = Instant::now();
        let socket = TokioIo::new(connector.connect().await?);
        let handshake = Builder::new()
            .max_buf_size(MAX_HEAD_BYTES)
            .handshake(socket);
        let failed = |error| Failure::ProviderFailed(with_causes(&error));
        let (sender, connection) = handshake.await.map_err(failed)?;
        Ok(Box::new(Self {
            sender,
            connection: Some(connection),
            ended: None,
            // Connecting took at least one round trip.
            reset_time: start.elapsed().min(Duration::from_secs(1)) + SCHEDULING_DELAY,
        }))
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

    /// Whether the server can be seen not to have read the request that failed with `error`.
    ///
    /// A socket that is closed before it has read what it is sent answers with a reset. One that
    /// has read everything only closes, and its server may have acted.
    pub async fn was_reset(self: Box<Self>, error: &hyper::Error) -> bool {
        let is_reset = |error: &io::Error| {
            let kind = error.kind();
            matches!(
                kind,
                ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe
            )
        };
        let causes = iter::successors(error.source(), |&cause| cause.source());
        if causes.filter_map(<dyn Error>::downcast_ref).any(is_reset) {
            return true;
        }
        let open = self.connection.map(|it| it.into_parts().io.into_inner());
        let Some(socket) = open.or(self.ended) else {
            return false;
        };
        // The server's close arrives first, and its reset a round trip after our request.
        let tcp = socket.tcp();
        let _ = timeout(self.reset_time, tcp.ready(Interest::ERROR)).await;
        tcp.take_error()
            .is_ok_and(|error| error.as_ref().is_some_and(is_reset))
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
