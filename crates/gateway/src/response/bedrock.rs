//! Following Amazon's binary event stream, without holding a frame's payload.
//!
//! A frame has its own length and that of its headers, a checksum, the headers, the payload, and
//! another checksum. The checksums are the client's to check.

use base64ct::{Base64, Encoding};
use memchr::memmem;

const PRELUDE_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;
/// Of the prelude and the headers, which come to about a hundred.
const MAX_HELD_BYTES: usize = 4 << 10;
/// The header of a frame that wraps one of the model's own events: its name, type, length and value.
const WRAPPING_HEADER: &[u8] = b":event-type\x07\x00\x05chunk";
/// The member that has that event, in base64.
const WRAPPING_NAME: &[u8] = b"\"bytes\"";

/// What a chunk holds.
#[derive(Clone, Copy, Debug)]
pub enum FramePiece<'a> {
    /// More of the event's JSON.
    Data(&'a [u8]),
    /// The event ends. It was Bedrock's own, or else a model's.
    End { is_bedrocks: bool },
}

#[derive(Debug, Default)]
pub struct Frames {
    head: Vec<u8>,
    /// How much of the current frame has come.
    received: usize,
    wrapped: Option<Wrapped>,
}

#[derive(Debug, Default)]
struct Wrapped {
    /// How much of the member's name has come.
    matched: usize,
    /// How many quotes have followed it.
    quotes: usize,
    /// An escape in the string, while it is incomplete.
    escape: Vec<u8>,
    /// Base64 that has yet to be decoded.
    letters: Vec<u8>,
}

impl Frames {
    /// Takes the next bytes, and hands over what they hold.
    pub fn push(&mut self, mut chunk: &[u8], mut on_piece: impl FnMut(FramePiece<'_>)) {
        while !chunk.is_empty() {
            let ends = self.ends().unwrap_or([PRELUDE_BYTES; 3]);
            let [headers_end, payload_end, _] = ends;
            let end = ends.into_iter().find(|&end| end > self.received);
            let length = end.map_or(0, |end| end - self.received);
            let taken;
            (taken, chunk) = chunk.split_at(chunk.len().min(length));
            self.received += taken.len();
            if self.received <= headers_end {
                let room = MAX_HELD_BYTES - self.head.len();
                self.head.extend(taken.iter().take(room));
                if self.received == headers_end {
                    let wraps = memmem::find(&self.head, WRAPPING_HEADER);
                    self.wrapped = wraps.map(|_| Wrapped::default());
                }
            } else if self.received <= payload_end {
                match &mut self.wrapped {
                    Some(wrapped) => on_piece(FramePiece::Data(&wrapped.decode(taken))),
                    None => on_piece(FramePiece::Data(taken)),
                }
            }
            if self.ends().is_some_and(|[.., end]| self.received == end) {
                let is_bedrocks = self.wrapped.is_none();
                on_piece(FramePiece::End { is_bedrocks });
                *self = Self::default();
            }
        }
    }

    /// Where the headers, the payload and the frame end, once the prelude has come.
    fn ends(&self) -> Option<[usize; 3]> {
        let prelude = self.head.get(..PRELUDE_BYTES)?;
        let number = |at: usize| Some(u32::from_be_bytes(*prelude[at..].first_chunk()?) as usize);
        let frame_end = number(0)?.max(PRELUDE_BYTES + CHECKSUM_BYTES);
        let payload_end = frame_end - CHECKSUM_BYTES;
        let headers_end = number(4)?.saturating_add(PRELUDE_BYTES).min(payload_end);
        Some([headers_end, payload_end, frame_end])
    }
}

impl Wrapped {
    /// Takes more of the payload, and gives more of the model's event.
    fn decode(&mut self, payload: &[u8]) -> Vec<u8> {
        self.letters.reserve(payload.len());
        for &byte in payload {
            if let Some(&expected) = WRAPPING_NAME.get(self.matched) {
                let anew = usize::from(byte == b'"');
                self.matched = if byte == expected {
                    self.matched + 1
                } else {
                    anew
                };
            } else if byte == b'"' {
                self.quotes += 1;
            } else if self.quotes == 1 {
                let letter = self.unescape(byte);
                self.letters.extend(letter);
            }
        }
        // Group by group, so that what a damaged one loses does not depend on the chunks.
        let (groups, rest) = self.letters.as_chunks::<4>();
        let mut event = Vec::with_capacity(groups.len() * 3);
        for group in groups {
            event.extend_from_slice(Base64::decode(group, &mut [0; 3]).unwrap_or_default());
        }
        self.letters = rest.to_vec();
        event
    }

    /// Some JSON writers escape base64's `/`, `+` and `=`.
    fn unescape(&mut self, byte: u8) -> Option<u8> {
        if self.escape.is_empty() && byte != b'\\' {
            return Some(byte);
        }
        self.escape.push(byte);
        let letter = match &self.escape[1..] {
            [b'u', code @ ..] if code.len() == 4 => {
                let code = str::from_utf8(code).unwrap_or_default();
                u8::from_str_radix(code, 16).ok()
            }
            [] | [b'u', ..] => return None,
            _ => Some(byte).filter(|&it| it == b'/'),
        };
        self.escape.clear();
        letter
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn base64_is_read_however_it_is_escaped_and_cut() {
        let payload = br#"{"p":"bytes-", "bytes" : "Pz8\/!!!!Pj4\u002BYQ\u003d=","q":"abcd"}"#;
        for size in 1..=payload.len() {
            let mut wrapped = Wrapped::default();
            let event = payload.chunks(size).flat_map(|it| wrapped.decode(it));
            assert_eq!(event.collect::<Vec<_>>(), b"???>>>a");
        }
    }
}
