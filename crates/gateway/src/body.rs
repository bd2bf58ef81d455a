//! Taking bodies in, within limits of size and time, and sending them out.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt, stream};
use http::Response;
use http::header::{CONTENT_TYPE, HeaderValue};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body as _, Frame, Incoming};
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::failure::Failure;

/// How long the rest of a refused request is read and thrown away.
const LINGER: Duration = Duration::from_secs(5);

/// A body that the gateway sends. An error breaks the connection.
pub type Body = UnsyncBoxBody<Bytes, Failure>;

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
pub async fn next_chunk(body: &mut Incoming) -> hyper::Result<Option<Bytes>> {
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

    pub async fn read(mut self, max_bytes: u64) -> Result<Bytes, Failure> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk(max_bytes).await? {
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes.into())
    }

    /// The body for a provider, passed on as it arrives.
    pub fn pass_on(self, max_bytes: u64) -> Result<Body, Failure> {
        self.check_size(max_bytes)?;
        if self.unread.is_none() {
            return Ok(Body::default());
        }
        Ok(streamed(stream::try_unfold(
            self,
            move |mut body| async move { Ok(body.chunk(max_bytes).await?.map(|chunk| (chunk, body))) },
        )))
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
        let announced = self
            .unread
            .as_ref()
            .map_or(0, |body| body.size_hint().lower());
        if self.received.saturating_add(announced) > max_bytes {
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
            let discard = async move { while let Ok(Some(_)) = next_chunk(&mut body).await {} };
            runtime.spawn(async { timeout(LINGER, discard).await });
        }
    }
}
