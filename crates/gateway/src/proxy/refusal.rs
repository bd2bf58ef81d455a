//! Telling whether an upstream has refused the `stream_options` that we added.

use std::time::Duration;

use http::{Response, StatusCode};
use memchr::memmem;
use serde_json::Value;

use super::relay::Relay;
use crate::encoding::Encoding;
use crate::response::{Inflater, Splitter, SsePiece};

/// How long a success's headers wait for its first event. A refusal needs no model, and is quick.
const OPENING_TIME: Duration = Duration::from_secs(2);
/// How long an error's headers wait for its body.
const ERROR_TIME: Duration = Duration::from_secs(10);
/// How much of a body is searched.
const MAX_BYTES: usize = 32 << 10;

pub async fn may_refuse_our_change(response: &mut Response<Relay>) -> bool {
    let (status, encoding) = (response.status(), Encoding::of(response.headers()));
    // Servers refuse a member that they do not know with these, and need not say which it was.
    if let StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY = status {
        return true;
    }
    let mut inflater = match encoding {
        None => None,
        Some(Encoding::Flate(compression)) => Some(Box::new(Inflater::new(compression))),
        Some(Encoding::Zstd | Encoding::Unknown) => return false,
    };
    let (relay, mut opening) = (response.body_mut(), Opening::default());
    let is_success = status.is_success();
    let time = if is_success { OPENING_TIME } else { ERROR_TIME };
    let is_enough = |chunk: &[u8]| {
        match &mut inflater {
            // The usual stream is known by its first bytes.
            None if is_success && memmem::find(chunk, br#""choices":[{"#).is_some() => return true,
            None => opening.push(chunk),
            Some(inflater) => drop(inflater.push(chunk, |plain| opening.push(plain))),
        }
        opening.text.len() >= MAX_BYTES || (is_success && opening.has_event)
    };
    relay.gather(time, is_enough).await;
    let names = |name: &str| memmem::find(&opening.text, name.as_bytes()).is_some();
    (names("stream_options") || names("include_usage")) && (!is_success || opening.is_error())
}

/// The start of a body.
#[derive(Default)]
struct Opening {
    text: Vec<u8>,
    splitter: Splitter,
    /// That of the first event that has any.
    data: Vec<u8>,
    has_event: bool,
}

impl Opening {
    fn push(&mut self, plain: &[u8]) {
        let plain = &plain[..plain.len().min(MAX_BYTES - self.text.len())];
        self.text.extend_from_slice(plain);
        self.splitter.push(plain, |piece| match piece {
            SsePiece::Data(data) if !self.has_event => self.data.extend_from_slice(data),
            SsePiece::End(_) => self.has_event = !self.data.is_empty(),
            _ => {}
        });
    }

    /// A model may well write about errors and `stream_options`, and must not run twice for that.
    fn is_error(&self) -> bool {
        let event_name = self.text.trim_ascii_start().strip_prefix(b"event:");
        let first = if self.data.is_empty() {
            &self.text
        } else {
            &self.data
        };
        let json: Value = serde_json::from_slice(first).unwrap_or_default();
        let says_so = event_name.is_some_and(|it| it.trim_ascii_start().starts_with(b"error"))
            || !json["error"].is_null()
            || json["object"] == "error"
            || json["type"] == "error";
        says_so && json["choices"][0].is_null()
    }
}
