//! Reading a provider's response as it goes by. Bytes in, bytes out: no socket and no ledger.

mod json;
mod report;
mod sse;

use std::borrow::Cow;
use std::io::Write;
use std::mem;

use bytes::Bytes;
use flate2::write::MultiGzDecoder;

use self::json::Document;
use self::report::Role;
pub use self::report::{Api, Report};
use self::sse::{Piece, Splitter};

/// The most that is held of one event or one JSON body, after decompression.
const MAX_HELD_BYTES: usize = 128 << 20;

/// How a response body is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Json,
    Events,
    /// A chat stream whose usage chunk the client did not ask for, and does not get.
    EventsHidingUsage,
}

/// Why a response cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("its gzip is damaged")]
    BadGzip,
    #[error("it, or an event in it, is larger than the limit of {} MiB", MAX_HELD_BYTES >> 20)]
    TooLarge,
}

/// Follows one response body, and says what the client gets of it.
#[derive(Debug)]
pub struct Reader {
    api: Api,
    layout: Layout,
    gunzip: Option<Box<MultiGzDecoder<Vec<u8>>>>,
    document: Document,
    splitter: Splitter,
    hid_previous_event: bool,
    saw_ending: bool,
    report: Report,
}

impl Reader {
    pub fn new(api: Api, layout: Layout, gzip: bool) -> Self {
        Self {
            api,
            layout,
            gunzip: gzip.then(|| Box::new(MultiGzDecoder::new(Vec::new()))),
            document: Document::default(),
            splitter: Splitter::default(),
            hid_previous_event: false,
            saw_ending: false,
            report: Report::default(),
        }
    }

    /// Takes the next chunk, and gives the client's bytes: that same chunk or, when the usage is
    /// hidden, the events that it completes, decompressed.
    pub fn push(&mut self, chunk: Bytes) -> Result<Bytes, Unreadable> {
        let inflated = self.gunzip.as_mut().map(|gunzip| {
            gunzip.write_all(&chunk)?;
            gunzip.flush().map(|()| mem::take(gunzip.get_mut()))
        });
        let inflated = inflated.transpose().map_err(|_| Unreadable::BadGzip)?;
        let plain = inflated.as_deref().unwrap_or(&chunk);
        let held = self.document.bytes().len() + self.splitter.pending().len();
        if held + plain.len() > MAX_HELD_BYTES {
            return Err(Unreadable::TooLarge);
        }
        if self.layout == Layout::Json {
            self.saw_ending |= self.document.push(plain);
            return Ok(chunk);
        }

        let mut kept = (self.layout == Layout::EventsHidingUsage).then(Vec::new);
        self.splitter.push(plain, |piece| {
            let bytes = match piece {
                Piece::Event(event) => {
                    let role = self.report.read_event(self.api, event);
                    self.saw_ending |= role == Role::Ending;
                    self.hid_previous_event = role == Role::UsageOnly;
                    event
                }
                Piece::LineFeed => b"\n",
            };
            if let Some(kept) = kept.as_mut().filter(|_| !self.hid_previous_event) {
                kept.extend_from_slice(bytes);
            }
        });
        Ok(kept.map_or(chunk, Bytes::from))
    }

    /// Whether the bytes since this was last asked could make a client take the call as complete,
    /// even if the body's own end never reached it.
    pub fn take_ending(&mut self) -> bool {
        mem::take(&mut self.saw_ending)
    }

    /// Whether the client's bytes so far are plain events that one more could follow.
    pub fn is_between_events(&self) -> bool {
        match self.layout {
            Layout::Json => false,
            Layout::Events => self.gunzip.is_none() && self.splitter.pending().is_empty(),
            Layout::EventsHidingUsage => true,
        }
    }

    /// What the client is still owed when the body ends inside an event.
    pub fn withheld(&self) -> &[u8] {
        match self.layout {
            Layout::EventsHidingUsage => self.splitter.pending(),
            Layout::Json | Layout::Events => &[],
        }
    }

    /// What the response has said, whether or not it is complete.
    pub fn report(&self) -> Cow<'_, Report> {
        let mut report = Cow::Borrowed(&self.report);
        if self.layout == Layout::Json {
            report
                .to_mut()
                .read_document(self.api, self.document.bytes());
        } else if !self.splitter.pending().is_empty() {
            report
                .to_mut()
                .read_event(self.api, self.splitter.pending());
        }
        report
    }
}
