//! Following Amazon's binary event stream.
//!
//! A frame has its own length and that of its headers, a checksum, the headers, the payload, and
//! another checksum. The checksums are the client's to check.

use base64ct::{Base64, Encoding};
use serde::Deserialize;

const PRELUDE_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;
/// A longer frame holds content, and is passed over.
const MAX_HELD_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Frames {
    held: Vec<u8>,
    /// How much of the current frame has come.
    received: usize,
}

/// How `invoke-with-response-stream` wraps the model's own events.
#[derive(Deserialize)]
struct Wrapped {
    bytes: String,
}

impl Frames {
    /// Takes the next bytes, and hands over the JSON of each event that they complete, with
    /// whether it is Bedrock's own and not a model's.
    pub fn push(&mut self, mut chunk: &[u8], mut on_event: impl FnMut(&[u8], bool)) {
        while !chunk.is_empty() {
            let wanted = self.length().unwrap_or(PRELUDE_BYTES);
            let taken;
            (taken, chunk) = chunk.split_at(chunk.len().min(wanted - self.received));
            self.received += taken.len();
            if wanted <= MAX_HELD_BYTES {
                self.held.extend_from_slice(taken);
            }
            if Some(self.received) == self.length() {
                if let Some(payload) = self.payload() {
                    let wrapped = serde_json::from_slice::<Wrapped>(payload).ok();
                    let inner = wrapped.and_then(|it| Base64::decode_vec(&it.bytes).ok());
                    on_event(inner.as_deref().unwrap_or(payload), inner.is_none());
                }
                *self = Self::default();
            }
        }
    }

    /// Known once the prelude has come.
    fn length(&self) -> Option<usize> {
        self.held.get(..PRELUDE_BYTES)?;
        Some(self.number(0)?.max(PRELUDE_BYTES))
    }

    fn payload(&self) -> Option<&[u8]> {
        let start = self.number(4)?.checked_add(PRELUDE_BYTES)?;
        self.held.get(start..self.received - CHECKSUM_BYTES)
    }

    fn number(&self, at: usize) -> Option<usize> {
        u32::from_be_bytes(*self.held.get(at..)?.first_chunk()?)
            .try_into()
            .ok()
    }
}
