//! Reading a provider's response as it goes by, in constant memory. Bytes in, bytes out: no socket
//! and no ledger.

mod bedrock;
mod fields;
mod inflate;
mod merge;
mod report;
mod sse;
mod usage;

use std::mem;

use bytes::Bytes;

use self::bedrock::{FramePiece, Frames};
use self::fields::AnswerField;
pub use self::inflate::{Compression, Damaged, Inflater, has_zlib_header};
pub use self::report::AnswerReport;
use self::report::EventRole;
pub use self::sse::{Splitter, SsePiece};
pub use self::usage::Api;
use crate::skim::{MAX_VALUE_BYTES, Skimmer};

const DONE: &[u8] = b"[DONE]";

/// Follows one response body, and says what the client gets of it.
#[derive(Debug)]
pub struct Reader {
    inflater: Option<Box<Inflater>>,
    layout: Layout,
    events: Events,
    /// For a chat stream whose usage chunk the client did not ask for, and does not get.
    hider: Option<Hider>,
}

/// Told by a body's first byte, since servers mislabel their responses.
#[derive(Debug)]
enum Layout {
    Unknown,
    /// One response or, as Gemini streams without `alt=sse`, an array of them.
    Json,
    Events(Splitter),
    Bedrock(Frames),
}

/// Reads one JSON document after another into a report.
#[derive(Debug)]
struct Events {
    skimmer: Skimmer<AnswerField>,
    report: AnswerReport,
    /// The first bytes of the event's data.
    opening: Vec<u8>,
    saw_ending: bool,
}

#[derive(Debug, Default)]
struct Hider {
    /// The client's next bytes, and then those of the event that is still arriving.
    output: Vec<u8>,
    /// How long that event is so far. A long one is content, and is not kept back.
    event_length: usize,
    hid_last_event: bool,
}

impl Reader {
    pub fn new(report: AnswerReport, compression: Option<Compression>, hides_usage: bool) -> Self {
        Self {
            inflater: compression.map(|it| Box::new(Inflater::new(it))),
            layout: Layout::Unknown,
            events: Events {
                skimmer: Skimmer::new(&fields::WANT),
                report,
                opening: Vec::new(),
                saw_ending: false,
            },
            hider: hides_usage.then(Hider::default),
        }
    }

    /// Takes the next chunk, and gives the client's bytes: that same chunk or, when the usage is
    /// hidden, the events that it completes, decompressed.
    pub fn push(&mut self, chunk: Bytes, is_last: bool) -> Result<Bytes, Damaged> {
        if let Some(mut inflater) = self.inflater.take() {
            inflater.push(&chunk, |plain| self.read(plain))?;
            self.inflater = Some(inflater);
        } else {
            self.read(&chunk);
        }
        Ok(self.hider.as_mut().map_or(chunk, |it| it.release(is_last)))
    }

    /// Whether the bytes since this was last asked could make a client take the call as complete,
    /// even if the body's own end never reached it.
    pub fn take_ending(&mut self) -> bool {
        mem::take(&mut self.events.saw_ending)
    }

    /// Whether the client's bytes so far are plain events that one more could follow. Before the
    /// first byte, that is so if it `expects_events`.
    pub fn is_between_events(&self, expects_events: bool) -> bool {
        let is_plain = self.inflater.is_none() || self.hider.is_some();
        match (&self.layout, &self.hider) {
            (Layout::Unknown, _) => is_plain && expects_events,
            (Layout::Events(_), Some(hider)) => hider.holds_event(),
            (Layout::Events(splitter), None) => is_plain && !splitter.is_inside_event(),
            (Layout::Json | Layout::Bedrock(_), _) => false,
        }
    }

    /// What the response has said, whether or not it is complete.
    pub fn report(&self) -> &AnswerReport {
        &self.events.report
    }

    fn read(&mut self, plain: &[u8]) {
        let (events, mut hider) = (&mut self.events, self.hider.as_mut());
        // How much of `plain` the hider has been given.
        let (mut skipped, mut given) = (0, 0);
        if matches!(self.layout, Layout::Unknown) {
            let is_padding = |byte: &u8| b" \t\r\n\xef\xbb\xbf".contains(byte);
            skipped = plain.iter().take_while(|byte| is_padding(byte)).count();
            self.layout = match plain.get(skipped) {
                None => Layout::Unknown,
                Some(b'{' | b'[') => Layout::Json,
                Some(0) => Layout::Bedrock(Frames::default()),
                Some(_) => Layout::Events(Splitter::default()),
            };
            if let Some(hider) = &mut hider {
                hider.output.extend_from_slice(&plain[..skipped]);
            }
        }
        let plain = &plain[skipped..];
        match &mut self.layout {
            Layout::Unknown => {}
            Layout::Json => events.saw_ending |= events.push(plain),
            Layout::Bedrock(frames) => frames.push(plain, |piece| match piece {
                FramePiece::Data(data) => drop(events.push(data)),
                FramePiece::End { is_bedrocks } => {
                    // A Converse stream ends with its usage.
                    let is_usage = events.end() == EventRole::UsageOnly;
                    events.saw_ending |= is_usage && is_bedrocks;
                }
            }),
            Layout::Events(splitter) => {
                splitter.push(plain, |piece| match (piece, &mut hider) {
                    (SsePiece::Data(data), _) => drop(events.push(data)),
                    (SsePiece::End(_), None) => drop(events.end()),
                    (SsePiece::End(end), Some(hider)) => {
                        hider.add(&plain[mem::replace(&mut given, end)..end]);
                        hider.end_event(events.end() == EventRole::UsageOnly);
                    }
                    (SsePiece::LineFeed, None) => {}
                    (SsePiece::LineFeed, Some(hider)) => {
                        given = 1;
                        hider
                            .output
                            .extend((!hider.hid_last_event).then_some(b'\n'));
                    }
                });
                if let Some(hider) = hider {
                    hider.add(&plain[given..]);
                }
                return;
            }
        }
        if let Some(hider) = hider {
            hider.output.extend_from_slice(plain);
        }
    }
}

impl Events {
    /// Tells whether `data` closes a document.
    fn push(&mut self, data: &[u8]) -> bool {
        let marks = data.iter().filter(|&&byte| byte != b' ');
        self.opening
            .extend(marks.take(DONE.len() - self.opening.len()));
        let report = &mut self.report;
        self.skimmer.push(data, |it| report.take(it.field, it.json))
    }

    fn end(&mut self) -> EventRole {
        let role = self.report.end_event();
        self.saw_ending |= role == EventRole::Ending || self.opening == DONE;
        self.opening.clear();
        self.skimmer.restart();
        role
    }
}

impl Hider {
    fn add(&mut self, part_of_event: &[u8]) {
        self.output.extend_from_slice(part_of_event);
        self.event_length += part_of_event.len();
    }

    fn holds_event(&self) -> bool {
        self.event_length <= MAX_VALUE_BYTES
    }

    fn end_event(&mut self, is_unwanted: bool) {
        self.hid_last_event = is_unwanted && self.holds_event();
        if self.hid_last_event {
            self.output.truncate(self.output.len() - self.event_length);
        }
        self.event_length = 0;
    }

    /// All but an event that may yet be hidden. At the body's end, that is owed to the client too.
    fn release(&mut self, is_last: bool) -> Bytes {
        let keeps_event = self.holds_event() && !is_last;
        let kept = if keeps_event { self.event_length } else { 0 };
        if kept == self.output.len() {
            return Bytes::new();
        }
        let event = self.output.split_off(self.output.len() - kept);
        mem::replace(&mut self.output, event).into()
    }
}
