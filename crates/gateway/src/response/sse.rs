//! Following a `text/event-stream`, wherever its chunks happen to end, without holding any of it.
//!
//! The rules are those of "Parsing an event stream" in the HTML standard: a line ends with LF, CR
//! or CRLF, and an empty line ends an event.

use std::mem;

const DATA: &[u8] = b"data:";

/// What a chunk holds. The offsets are into that chunk.
#[derive(Clone, Copy, Debug)]
pub enum SsePiece<'a> {
    /// More of the event's data.
    Data(&'a [u8]),
    /// The event ends before this offset.
    End(usize),
    /// The chunk's first byte is the second half of the CRLF that ended the last event. That event
    /// did not wait for it, because a lone CR would have ended it too.
    LineFeed,
}

#[derive(Debug, Default)]
pub struct Splitter {
    line: SseLine,
    is_inside_event: bool,
    after_carriage_return: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum SseLine {
    #[default]
    Empty,
    /// So far it has this much of `data:`.
    Field(usize),
    Data,
    Other,
}

impl Splitter {
    /// Takes the next bytes, and hands over what they hold.
    pub fn push(&mut self, chunk: &[u8], mut on_piece: impl FnMut(SsePiece<'_>)) {
        let mut at = 0;
        if self.after_carriage_return && chunk.starts_with(b"\n") {
            at = 1;
            if !self.is_inside_event {
                on_piece(SsePiece::LineFeed);
            }
        }
        while at < chunk.len() {
            let length = memchr::memchr2(b'\n', b'\r', &chunk[at..]);
            let end = length.map_or(chunk.len(), |length| at + length);
            let data = self.data_in(&chunk[at..end]);
            if !data.is_empty() {
                on_piece(SsePiece::Data(data));
            }
            self.is_inside_event = true;
            at = end + 1 + usize::from(chunk[end..].starts_with(b"\r\n"));
            if length.is_some() && mem::take(&mut self.line) == SseLine::Empty {
                self.is_inside_event = false;
                on_piece(SsePiece::End(at));
            }
        }
        if let Some(&last) = chunk.last() {
            self.after_carriage_return = last == b'\r';
        }
    }

    pub fn is_inside_event(&self) -> bool {
        self.is_inside_event
    }

    /// Takes more of the current line, and gives the part of it that is data.
    fn data_in<'a>(&mut self, mut text: &'a [u8]) -> &'a [u8] {
        while let (SseLine::Empty | SseLine::Field(_), [byte, rest @ ..]) = (self.line, text) {
            let matched = if let SseLine::Field(n) = self.line {
                n
            } else {
                0
            };
            self.line = match byte {
                // A byte order mark.
                0xef | 0xbb | 0xbf if matched == 0 => SseLine::Field(0),
                _ if *byte != DATA[matched] => SseLine::Other,
                b':' => SseLine::Data,
                _ => SseLine::Field(matched + 1),
            };
            text = rest;
        }
        if self.line == SseLine::Data {
            text
        } else {
            &[]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events(chunks: &[&[u8]]) -> String {
        let (mut splitter, mut events) = (Splitter::default(), Vec::new());
        for chunk in chunks {
            splitter.push(chunk, |piece| match piece {
                SsePiece::Data(data) => events.extend_from_slice(data),
                SsePiece::End(_) => events.push(b'|'),
                SsePiece::LineFeed => {}
            });
        }
        String::from_utf8(events).unwrap()
    }

    #[test]
    fn any_two_cuts_give_the_same_events() {
        let stream = "\u{feff}data: é\n\n: note\r\ndata:b\r\ndata\r\ndata:  c\r\n\r\n\
                      event: x\rdatum: no\rdata: d\r\rdata: e\r\n\ndata: torn\n"
            .as_bytes();
        for first in 0..=stream.len() {
            for second in first..=stream.len() {
                let chunks = [&stream[..first], &stream[first..second], &stream[second..]];
                assert_eq!(events(&chunks), " é|b  c| d| e| torn");
            }
        }
    }
}
