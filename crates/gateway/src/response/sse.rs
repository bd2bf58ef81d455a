//! Splitting a `text/event-stream` into events, wherever its chunks happen to end.
//!
//! The rules are those of "Parsing an event stream" in the HTML standard: a line ends with LF, CR
//! or CRLF, and an empty line ends an event.

use std::borrow::Cow;
use std::mem;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A run of the stream's bytes. In order, the pieces are the stream.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// An event, up to and including its empty line.
    Event(&'a [u8]),
    /// The second half of the CRLF that ended the last event. That event did not wait for it,
    /// because a lone CR would have ended it too.
    LineFeed,
}

/// Holds the event that is still arriving.
#[derive(Debug, Default)]
pub struct Splitter {
    pending: Vec<u8>,
    inside_line: bool,
    after_carriage_return: bool,
}

impl Splitter {
    /// Takes the next bytes, and hands over each piece that they complete.
    pub fn push(&mut self, chunk: &[u8], mut on_piece: impl FnMut(Piece<'_>)) {
        let (mut event_start, mut line_start) = (0, 0);
        if self.after_carriage_return && chunk.starts_with(b"\n") {
            line_start = 1;
            if self.pending.is_empty() {
                event_start = 1;
                on_piece(Piece::LineFeed);
            }
        }
        while let Some(length) = memchr::memchr2(b'\n', b'\r', &chunk[line_start..]) {
            let line_end = line_start + length;
            line_start = line_end + 1 + usize::from(chunk[line_end..].starts_with(b"\r\n"));
            if mem::take(&mut self.inside_line) || length > 0 {
                continue;
            }
            let event = &chunk[mem::replace(&mut event_start, line_start)..line_start];
            if self.pending.is_empty() {
                on_piece(Piece::Event(event));
            } else {
                // Taken, so that one large event does not keep its memory for the whole stream.
                let mut whole = mem::take(&mut self.pending);
                whole.extend_from_slice(event);
                on_piece(Piece::Event(&whole));
            }
        }
        self.pending.extend_from_slice(&chunk[event_start..]);
        if let Some(&last) = chunk.last() {
            self.inside_line = line_start < chunk.len();
            self.after_carriage_return = last == b'\r';
        }
    }

    /// The bytes since the end of the last event.
    pub fn pending(&self) -> &[u8] {
        &self.pending
    }
}

/// The values of an event's `data` lines, joined by line feeds.
pub fn data(event: &[u8]) -> Cow<'_, [u8]> {
    let event = event.strip_prefix(BYTE_ORDER_MARK).unwrap_or(event);
    let mut values = event
        .split(|byte| matches!(byte, b'\n' | b'\r'))
        .filter_map(|line| match line.strip_prefix(b"data")? {
            [b':', b' ', value @ ..] | [b':', value @ ..] | value @ [] => Some(value),
            _ => None,
        });
    let mut data = Cow::Borrowed(values.next().unwrap_or_default());
    for value in values {
        data.to_mut().push(b'\n');
        data.to_mut().extend_from_slice(value);
    }
    data
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events(chunks: &[&[u8]]) -> Vec<String> {
        let (mut splitter, mut events, mut bytes) = (Splitter::default(), Vec::new(), Vec::new());
        for chunk in chunks {
            splitter.push(chunk, |piece| match piece {
                Piece::Event(event) => {
                    events.push(String::from_utf8(data(event).into_owned()).unwrap());
                    bytes.extend_from_slice(event);
                }
                Piece::LineFeed => bytes.push(b'\n'),
            });
        }
        bytes.extend_from_slice(splitter.pending());
        assert_eq!(bytes, chunks.concat());
        events
    }

    #[test]
    fn any_two_cuts_give_the_same_events() {
        let stream = "\u{feff}data: é\n\n: note\r\ndata:b\r\ndata\r\ndata:  c\r\n\r\n\
                      event: x\rdatum: no\rdata: d\r\rdata: e\r\n\ndata: torn\n"
            .as_bytes();
        for first in 0..=stream.len() {
            for second in first..=stream.len() {
                let chunks = [&stream[..first], &stream[first..second], &stream[second..]];
                assert_eq!(events(&chunks), ["é", "b\n\n c", "d", "e"]);
            }
        }
    }
}
