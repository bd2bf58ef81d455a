//! A whole body in memory.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::{Buf, Bytes};
use hyper::body::{Frame, SizeHint};

use crate::failure::Failure;

/// A body in pieces, which its clones share. Reading or sending it lets go of each piece in turn.
#[derive(Clone, Debug, Default)]
pub struct Held(VecDeque<Bytes>);

impl Held {
    pub fn len(&self) -> usize {
        self.0.iter().map(Bytes::len).sum()
    }

    pub fn pieces(&self) -> impl DoubleEndedIterator<Item = &Bytes> {
        self.0.iter()
    }

    /// The same body with `text` in place of the bytes at `place`.
    pub fn with(&self, place: Range<usize>, text: String) -> Self {
        let (before, after) = (self.part(0..place.start), self.part(place.end..usize::MAX));
        before.chain([text.into()]).chain(after).collect()
    }

    fn part(&self, place: Range<usize>) -> impl Iterator<Item = Bytes> {
        self.0.iter().scan(0, move |start, piece| {
            let within = |offset: usize| offset.saturating_sub(*start).min(piece.len());
            let part = piece.slice(within(place.start)..within(place.end));
            *start += piece.len();
            Some(part)
        })
    }
}

impl FromIterator<Bytes> for Held {
    fn from_iter<I: IntoIterator<Item = Bytes>>(pieces: I) -> Self {
        Self(pieces.into_iter().filter(|it| !it.is_empty()).collect())
    }
}

impl Read for Held {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(piece) = self.0.front_mut() else {
            return Ok(0);
        };
        let length = piece.len().min(buffer.len());
        piece.copy_to_slice(&mut buffer[..length]);
        if piece.is_empty() {
            self.0.pop_front();
        }
        Ok(length)
    }
}

impl hyper::body::Body for Held {
    type Data = Bytes;
    type Error = Failure;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Failure>>> {
        Poll::Ready(self.0.pop_front().map(Frame::data).map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.len() as u64)
    }
}
