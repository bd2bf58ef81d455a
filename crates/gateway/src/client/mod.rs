//! Sending requests to an upstream, over connections that are kept for the next.

mod connect;
mod link;
mod tunnel;
mod wire;

use std::collections::VecDeque;
use std::error::Error;
use std::fmt;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::ready;
use std::time::Duration;

use bytes::Bytes;
use http::header::CONNECTION;
use http::request::Parts;
use http::{Request, Response, StatusCode};
use hyper::body::{Body as _, Incoming};
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use self::connect::Connector;
use self::link::Link;
use crate::body::{Body, Payload};
use crate::failure::{Failure, with_causes};
use crate::memory::lock;
use crate::{Config, StartError, Upstream};

/// Each keeps its buffers.
const MAX_IDLE_LINKS: usize = 256;

/// Sends requests to one upstream. It follows no redirect.
pub struct Client {
    pub upstream: Upstream,
    connector: Connector,
    patience: Duration,
    /// The longest idle first.
    idle: Mutex<VecDeque<(Box<Link>, Instant)>>,
}

/// The body of a response. At its end its connection is kept, and before that it is closed.
pub struct Answer {
    body: Incoming,
    link: Option<Box<Link>>,
    client: Arc<Client>,
}

impl Client {
    /// One for each of the upstreams.
    pub fn for_each(config: &Config) -> Result<Vec<Arc<Self>>, StartError> {
        let pairs = config.upstreams.iter().zip(Connector::for_each(config)?);
        let clients = pairs.map(|(upstream, connector)| Self {
            upstream: upstream.clone(),
            connector,
            patience: config.timeouts.provider,
            idle: Mutex::default(),
        });
        Ok(clients.map(Arc::new).collect())
    }

    /// Sends a request. It is sent a second time only if the upstream cannot have read it.
    pub async fn send(
        self: &Arc<Self>,
        head: Parts,
        payload: Payload,
    ) -> Result<Response<Answer>, Failure> {
        let start = Instant::now();
        let body = match payload {
            Payload::Held(body) => body,
            // It could not be sent again, so it takes no connection that may be closing.
            Payload::Passing(body) => return self.send_anew(Request::from_parts(head, body)).await,
        };
        let request = |(head, body)| Request::from_parts(head, Body::new(body));
        let Some(mut link) = self.idle_link(start) else {
            return self.send_anew(request((head, body))).await;
        };
        let mut spare = Some((head.clone(), body.clone()));
        let sent = {
            let crossing_time = link.crossing_time.min(self.patience);
            let crossed = async {
                sleep_until(start + crossing_time).await;
                // If we ran late, news of the socket may be waiting.
                tokio::task::yield_now().await;
            };
            let mut sending = pin!(link.send(request((head, body))));
            tokio::select! {
                biased;
                sent = &mut sending => sent,
                () = crossed => {
                    // The connection was open after all, and a model may think for long.
                    spare = None;
                    let sent = timeout_at(start + self.patience, sending).await;
                    sent.map_err(|_| Failure::ProviderSilent(self.patience))?
                }
            }
        };
        let again = match (sent, spare) {
            (Ok(response), Some(spare)) if is_idle_timeout(&response) => request(spare),
            (Ok(response), _) => return Ok(self.answer(response, link)),
            (Err(mut error), spare) => match (error.take_message(), spare) {
                (Some(unsent), _) => unsent,
                (None, Some(spare)) if link.left_unread(start.elapsed()).await => request(spare),
                _ => return Err(failure(&error.into_error())),
            },
        };
        self.send_anew(again).await
    }

    /// Closes the connections that have been idle for long.
    pub fn close_idle(&self) {
        lock(&self.idle).retain(|(link, since)| since.elapsed() < link.max_idle_time);
    }

    /// Boxed, since opening a connection takes far more state than the usual request.
    fn send_anew(
        self: &Arc<Self>,
        request: Request<Body>,
    ) -> Pin<Box<impl Future<Output = Result<Response<Answer>, Failure>>>> {
        Box::pin(async move {
            let mut link = Link::open(&self.connector).await?;
            let sent = timeout(self.patience, link.send(request)).await;
            let sent = sent.map_err(|_| Failure::ProviderSilent(self.patience))?;
            let response = sent.map_err(|error| failure(&error.into_error()))?;
            link.heed_keep_alive(response.headers());
            Ok(self.answer(response, link))
        })
    }

    fn idle_link(&self, now: Instant) -> Option<Box<Link>> {
        loop {
            let (mut link, since) = lock(&self.idle).pop_back()?;
            if now - since < link.max_idle_time && link.is_ready() {
                return Some(link);
            }
        }
    }

    fn answer(self: &Arc<Self>, response: Response<Incoming>, link: Box<Link>) -> Response<Answer> {
        response.map(|body| {
            let (link, client) = (Some(link), self.clone());
            let mut answer = Answer { body, link, client };
            if answer.body.is_end_stream() {
                answer.end();
            }
            answer
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.connector.fmt(f)
    }
}

impl Answer {
    pub fn has_ended(&self) -> bool {
        self.link.is_none()
    }

    /// The next bytes, which may be none. Trailers are dropped.
    pub async fn next(&mut self) -> Result<Bytes, Failure> {
        let Some(link) = &mut self.link else {
            return Ok(Bytes::new());
        };
        let mut body = Pin::new(&mut self.body);
        let frame = poll_fn(|cx| {
            // Asking first tells the connection that there is room for more.
            let frame = body.as_mut().poll_frame(cx);
            if frame.is_ready() {
                return frame;
            }
            ready!(link.poll(cx, |cx| body.as_mut().poll_frame(cx))).into()
        });
        let frame = frame.await.transpose().map_err(|error| failure(&error))?;
        if frame.is_none() || self.body.is_end_stream() {
            self.end();
        }
        Ok(frame.and_then(|it| it.into_data().ok()).unwrap_or_default())
    }

    fn end(&mut self) {
        let Some(mut link) = self.link.take() else {
            return;
        };
        // One that is not ready may still hold a request's body, which the upstream did not wait for.
        if link.is_ready() {
            let mut idle = lock(&self.client.idle);
            idle.push_back((link, Instant::now()));
            if idle.len() > MAX_IDLE_LINKS {
                idle.pop_front();
            }
        }
    }
}

/// Some servers say this as they close an idle connection. It answers no request.
fn is_idle_timeout(response: &Response<Incoming>) -> bool {
    let options = || response.headers().get_all(CONNECTION).into_iter();
    response.status() == StatusCode::REQUEST_TIMEOUT
        && options().any(|it| it.as_bytes().eq_ignore_ascii_case(b"close"))
}

fn failure(error: &hyper::Error) -> Failure {
    // An upload that is passed on can fail on the client's side.
    let ours = error
        .source()
        .and_then(<dyn Error>::downcast_ref::<Failure>);
    ours.cloned()
        .unwrap_or_else(|| Failure::ProviderFailed(with_causes(error)))
}
