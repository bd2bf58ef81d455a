//! Taking bodies in, within limits of size and time, and sending them out.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use conduct_substrate::headers::ERROR;
use futures_util::{Stream, TryStreamExt, stream};
use http::Response;
use http::header::{ALLOW, CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body as _, Frame, Incoming};
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::failure::Failure;
use crate::held::Held;
use crate::limits::MAX_HELD_UPLOAD_BYTES;
use crate::memory::{Arriving, Budget};

/// How long the rest of a refused request is read and thrown away, and how long it may pause.
const LINGER: Duration = Duration::from_secs(30);
const LINGER_PAUSE: Duration = Duration::from_secs(5);

/// A body that the gateway sends. An error breaks the connection.
pub type Body = UnsyncBoxBody<Bytes, Failure>;

/// The body of a request to a provider.
#[derive(Debug)]
pub enum Payload {
    /// It can be sent again.
    Held(Held),
    /// It is passed on as it arrives.
    Passing(Body),
}

impl Failure {
    pub fn response(&self) -> Response<Body> {
        let (status, code) = self.kind();
        let mut response = json(self.document().to_string());
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(ERROR, HeaderValue::from_static(code));
        match self {
            Self::WrongMethod(method) => headers.insert(ALLOW, HeaderValue::from_static(method)),
            Self::NeedsApiKey => {
                headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            Self::Overloaded => headers.insert(RETRY_AFTER, HeaderValue::from_static("1")),
            // The provider has been paid, and Anthropic's and OpenAI's SDKs would pay it twice more.
            Self::LedgerUnavailable => {
                headers.insert("x-should-retry", HeaderValue::from_static("false"))
            }
            _ => None,
        };
        response
    }
}

pub fn whole(bytes: impl Into<Bytes>) -> Body {
    Body::new(Full::new(bytes.into()).map_err(|never| match never {}))
}

pub fn streamed(chunks: impl Stream<Item = Result<Bytes, Failure>> + Send + 'static) -> Body {
    Body::new(StreamBody::new(chunks.map_ok(Frame::data)))
}

pub fn typed(content_type: &'static str, bytes: impl Into<Bytes>) -> Response<Body> {
    let mut response = Response::new(whole(bytes));
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn json(text: impl Into<Bytes>) -> Response<Body> {
    typed("application/json", text)
}

/// The next bytes of a body. Trailers are dropped.
async fn next_chunk(body: &mut Incoming) -> hyper::Result<Option<Bytes>> {
    let frame = body.frame().await.transpose()?;
    Ok(frame.and_then(|frame| frame.into_data().ok()))
}

/// The body of a client's request.
#[derive(Debug)]
pub struct ClientBody {
    unread: Option<Incoming>,
    received: u64,
    patience: Duration,
}

impl ClientBody {
    pub fn new(body: Incoming, patience: Duration) -> Self {
        Self {
            unread: Some(body).filter(|body| !body.is_end_stream()),
            received: 0,
            patience,
        }
    }

    /// The whole body, within the `budget`. Each chunk is `seen` as it arrives.
    pub async fn hold(
        mut self,
        budget: &Arc<Budget>,
        max_bytes: u64,
        mut seen: impl FnMut(&[u8]),
    ) -> Result<Held, Failure> {
        let mut body = Arriving::new(budget, self.announced().try_into().unwrap_or(0));
        while let Some(chunk) = self.chunk(max_bytes).await? {
            body.push(&chunk)?;
            seen(&chunk);
        }
        body.finish()
    }

    /// The body for a provider, unread. One that is said to be short is held, so that it can be
    /// sent again, and any other is passed on as it arrives.
    pub async fn pass_on(self, budget: &Arc<Budget>, max_bytes: u64) -> Result<Payload, Failure> {
        self.check_size(max_bytes)?;
        if self.unread.is_none() || (1..=MAX_HELD_UPLOAD_BYTES).contains(&self.announced()) {
            return Ok(Payload::Held(self.hold(budget, max_bytes, |_| ()).await?));
        }
        let next = move |mut body: Self| async move {
            Ok(body.chunk(max_bytes).await?.map(|chunk| (chunk, body)))
        };
        Ok(Payload::Passing(streamed(stream::try_unfold(self, next))))
    }

    /// How much more the client has said that it will send.
    pub fn announced(&self) -> u64 {
        let unread = self.unread.as_ref();
        unread.map_or(0, |body| body.size_hint().lower())
    }

    async fn chunk(&mut self, max_bytes: u64) -> Result<Option<Bytes>, Failure> {
        self.check_size(max_bytes)?;
        let Some(body) = &mut self.unread else {
            return Ok(None);
        };
        let chunk = timeout(self.patience, next_chunk(body)).await;
        let chunk = chunk
            .map_err(|_| Failure::BodyStalled)?
            .map_err(|_| Failure::BodyCutOff)?;
        self.received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        if chunk.is_none() || body.is_end_stream() {
            self.unread = None;
        }
        Ok(chunk)
    }

    fn check_size(&self, max_bytes: u64) -> Result<(), Failure> {
        if self.received.saturating_add(self.announced()) > max_bytes {
            return Err(Failure::BodyTooLarge(max_bytes));
        }
        Ok(())
    }
}

/// Closing a socket with unread bytes resets it, and a client that is still sending would see that
/// in place of the refusal.
impl Drop for ClientBody {
    fn drop(&mut self) {
        if let (Some(mut body), Ok(runtime)) = (self.unread.take(), Handle::try_current()) {
            let discard = async move {
                while let Ok(Ok(Some(_))) = timeout(LINGER_PAUSE, next_chunk(&mut body)).await {}
            };
            runtime.spawn(async { timeout(LINGER, discard).await });
        }
    }
}
