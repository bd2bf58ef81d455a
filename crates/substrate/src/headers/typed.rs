//! The headers as the `http` crate's types.

use std::borrow::Cow;

use http::header::USER_AGENT;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};

use super::{ClientStack, LOCKFILE_HASH_NAME, SDK_VERSION_NAME};
use crate::{InvalidLockfileHash, Sdk};

/// Names the SDK, in place of the `User-Agent`.
pub const SDK_VERSION: HeaderName = HeaderName::from_static(SDK_VERSION_NAME);
/// Carries the lockfile hash.
pub const LOCKFILE_HASH: HeaderName = HeaderName::from_static(LOCKFILE_HASH_NAME);
/// The response header that says why a request was refused.
pub const ERROR: HeaderName = HeaderName::from_static("x-mnemom-error");

impl ClientStack {
    /// For a server: what a request's headers say.
    ///
    /// A lockfile header that is empty or repeated is malformed. Of any other header, the first
    /// value counts.
    pub fn from_headers(headers: &HeaderMap) -> Result<Self, InvalidLockfileHash> {
        let mut hashes = headers.get_all(LOCKFILE_HASH).iter();
        let lockfile_hash = hashes.next().map(|hash| text(hash).parse()).transpose()?;
        if hashes.next().is_some() {
            return Err(InvalidLockfileHash);
        }
        let declared = headers.get(SDK_VERSION).map(text);
        let user_agent = headers.get(USER_AGENT).map(text);
        let sdk = Sdk::from_request(declared.as_deref(), user_agent.as_deref());
        Ok(Self { sdk, lockfile_hash })
    }

    /// For a client: the headers to send, one for each part that is known.
    pub fn to_headers(&self) -> HeaderMap {
        // Both are printable ASCII, which a header value always takes.
        let typed = |(name, value): (_, String)| {
            Some((HeaderName::from_static(name), value.try_into().ok()?))
        };
        self.to_pairs().filter_map(typed).collect()
    }
}

impl InvalidLockfileHash {
    /// The refusal to send: status 400 with `X-Mnemom-Error: invalid-lockfile-hash`.
    pub fn response<B>(self, body: B) -> Response<B> {
        let mut response = Response::new(body);
        *response.status_mut() = StatusCode::BAD_REQUEST;
        let code = HeaderValue::from_static(Self::CODE);
        response.headers_mut().insert(ERROR, code);
        response
    }
}

fn text(value: &HeaderValue) -> Cow<'_, str> {
    String::from_utf8_lossy(value.as_bytes())
}
