//! The one pass over the text: checks the grammar, fills the tape, and notes member order.

use crate::error::{ErrorKind, Fault};
use crate::number::{self, Spelling};
use crate::tape::{Escaped, Node, NodeKind, Tape, narrow};
use crate::{order, scan, string};

/// What the pass found besides the tape.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Findings {
    /// The offset of the earliest repeated member name.
    pub duplicate: Option<usize>,
    pub has_rewritten_number: bool,
    pub may_overflow: bool,
}

pub(crate) fn parse(text: &str, max_depth: u8) -> Result<(Tape<'_>, Findings), Fault> {
    // A power of two, so that doubling never passes the most that 2^n bytes of text can need.
    let nodes = Vec::with_capacity((text.len() / 32).next_power_of_two());
    let mut parser = Parser {
        tape: Tape {
            text: text.into(),
            nodes,
            ..Tape::default()
        },
        bytes: text.as_bytes(),
        max_depth,
        rewrites: 0,
        sorting: Vec::new(),
        last_sorted: None,
        findings: Findings::default(),
    };
    let (_, start) = parser.token(0)?;
    let end = parser.value(start, max_depth)?;
    match parser.token(end) {
        Ok((_, at)) => Err(Fault(ErrorKind::TrailingText, at)),
        Err(_) => Ok((parser.tape, parser.findings)),
    }
}

struct Parser<'t> {
    tape: Tape<'t>,
    bytes: &'t [u8],
    max_depth: u8,
    /// Counts what is not canonical as written. An object that leaves it alone can be copied.
    rewrites: usize,
    /// Name prefixes and nodes of the object being sorted.
    sorting: Vec<(u64, u32)>,
    last_sorted: Option<usize>,
    findings: Findings,
}

/// Each method takes the offset of its first byte and gives the offset after its last.
#[allow(clippy::inline_always, reason = "calls cost a fifth of the parse")]
impl Parser<'_> {
    /// The next byte that is not whitespace, and its offset.
    #[inline(always)]
    fn token(&mut self, mut at: usize) -> Result<(u8, usize), Fault> {
        loop {
            match self.bytes.get(at) {
                Some(&byte) if byte > b' ' => return Ok((byte, at)),
                Some(b' ' | b'\n' | b'\r' | b'\t') => {
                    self.rewrites += 1;
                    at = scan::spaces_end(self.bytes, at + 1);
                }
                Some(&byte) => return Ok((byte, at)),
                None => return Err(Fault(ErrorKind::UnexpectedEnd, at)),
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, at: usize, levels_left: u8) -> Result<usize, Fault> {
        match self.bytes[at] {
            b'"' => self.string(at),
            b'-' | b'0'..=b'9' => self.number(at),
            b'{' | b'[' if levels_left == 0 => Err(Fault(ErrorKind::TooDeep(self.max_depth), at)),
            b'{' => self.object(at, levels_left - 1),
            b'[' => self.array(at, levels_left - 1),
            b'n' => self.literal(at, b"null", NodeKind::Null),
            b't' => self.literal(at, b"true", NodeKind::Bool),
            _ => self.literal(at, b"false", NodeKind::Bool),
        }
    }

    #[inline(always)]
    fn scalar(&mut self, kind: NodeKind, start: usize, end: usize) -> usize {
        self.tape.nodes.push(Node::new(kind, start, end - start));
        end
    }

    #[inline(always)]
    fn literal(&mut self, at: usize, word: &[u8], kind: NodeKind) -> Result<usize, Fault> {
        if self.bytes[at..].starts_with(word) {
            Ok(self.scalar(kind, at, at + word.len()))
        } else {
            Err(Fault(ErrorKind::ExpectedValue, at))
        }
    }

    #[inline(always)]
    fn number(&mut self, at: usize) -> Result<usize, Fault> {
        let (spelling, end) = number::scan(self.bytes, at)?;
        if spelling == Spelling::Canonical {
            return Ok(self.scalar(NodeKind::PlainInteger, at, end));
        }
        self.rewrites += 1;
        self.findings.has_rewritten_number = true;
        self.findings.may_overflow |= spelling == Spelling::MayOverflow;
        Ok(self.scalar(NodeKind::Number, at, end))
    }

    #[inline(always)]
    fn string(&mut self, at: usize) -> Result<usize, Fault> {
        let end = scan::plain_run_end(self.bytes, at + 1);
        if self.bytes.get(end) == Some(&b'"') {
            Ok(self.scalar(NodeKind::PlainString, at, end + 1))
        } else {
            self.escaped_string(at)
        }
    }

    #[cold]
    fn escaped_string(&mut self, at: usize) -> Result<usize, Fault> {
        let tape = &mut self.tape;
        let start = tape.unescaped.len();
        let end = string::unescape(&tape.text, at, &mut tape.unescaped)?;
        let length = tape.unescaped.len() - start;
        let node = Node::new(NodeKind::EscapedString, tape.escaped.len(), length);
        tape.nodes.push(node);
        tape.escaped.push(Escaped {
            offset_in_text: narrow(at),
            offset_in_unescaped: narrow(start),
        });
        self.rewrites += 1;
        Ok(end)
    }

    /// Holds a container's place on the tape until its extent is known.
    #[inline(always)]
    fn open(&mut self) -> usize {
        self.tape.nodes.push(Node::new(NodeKind::Array, 0, 0));
        self.tape.nodes.len() - 1
    }

    #[inline(always)]
    fn close(&mut self, index: usize, kind: NodeKind, head: usize) {
        let inside = self.tape.nodes.len() - index - 1;
        self.tape.nodes[index] = Node::new(kind, head, inside);
    }

    fn array(&mut self, bracket: usize, levels_left: u8) -> Result<usize, Fault> {
        let index = self.open();
        let (first, mut at) = self.token(bracket + 1)?;
        if first == b']' {
            return Ok(at + 1);
        }
        let mut items = 0;
        loop {
            at = self.value(at, levels_left)?;
            items += 1;
            match self.token(at)? {
                (b',', comma) => (_, at) = self.token(comma + 1)?,
                (b']', bracket) => {
                    self.close(index, NodeKind::Array, items);
                    return Ok(bracket + 1);
                }
                (_, at) => return Err(Fault(ErrorKind::ExpectedCommaOrBracket, at)),
            }
        }
    }

    fn object(&mut self, brace: usize, levels_left: u8) -> Result<usize, Fault> {
        let index = self.open();
        let rewrites_before = self.rewrites;
        let (mut first, mut at) = self.token(brace + 1)?;
        if first == b'}' {
            self.close(index, NodeKind::OrderedObject, 0);
            return Ok(at + 1);
        }
        let end = loop {
            if first != b'"' {
                return Err(Fault(ErrorKind::ExpectedName, at));
            }
            at = self.string(at)?;
            match self.token(at)? {
                (b':', colon) => (_, at) = self.token(colon + 1)?,
                (_, at) => return Err(Fault(ErrorKind::ExpectedColon, at)),
            }
            at = self.value(at, levels_left)?;
            match self.token(at)? {
                (b',', comma) => (first, at) = self.token(comma + 1)?,
                (b'}', brace) => break brace + 1,
                (_, at) => return Err(Fault(ErrorKind::ExpectedCommaOrBrace, at)),
            }
        };
        self.close(index, NodeKind::OrderedObject, 0);
        if let Some(order) = self.member_order(index) {
            self.rewrites += 1;
            self.close(index, NodeKind::UnorderedObject, order);
        } else if self.rewrites == rewrites_before {
            self.close(index, NodeKind::CanonicalObject, end);
        }
        Ok(end)
    }

    /// Where the tape has an object's canonical order, unless its members are in that order.
    #[inline(always)]
    fn member_order(&mut self, index: usize) -> Option<usize> {
        let tape = &self.tape;
        // The items of a list mostly repeat one layout, and then share one order.
        if let Some(last) = self.last_sorted
            && tape.same_layout(last, index)
        {
            return Some(tape.nodes[last].head());
        }
        let names = tape.names(index).map(|name| tape.bytes(tape.nodes[name]));
        if names.is_sorted_by(|a, b| order::compare(a, b).is_lt()) {
            return None;
        }
        let order = tape.member_order.len();
        self.sort_members(index);
        Some(order)
    }

    /// Sorts the names, not the text, so that nested objects are not moved once per level.
    fn sort_members(&mut self, index: usize) {
        self.last_sorted = Some(index);
        let (tape, sorting) = (&mut self.tape, &mut self.sorting);
        let with_prefix = |name| (order::prefix(tape.bytes(tape.nodes[name])), narrow(name));
        sorting.clear();
        sorting.extend(tape.names(index).map(with_prefix));

        let by_name = |a: &(u64, u32), b: &(u64, u32)| {
            let name = |node: u32| tape.bytes(tape.nodes[node as usize]);
            (a.0.cmp(&b.0)).then_with(|| order::compare(name(a.1), name(b.1)))
        };
        sorting.sort_unstable_by(by_name);
        let repeats = sorting
            .chunk_by_mut(|a, b| by_name(a, b).is_eq())
            .filter(|same| same.len() > 1)
            .map(|same| tape.offset(tape.nodes[same.select_nth_unstable(1).1.1 as usize]));
        self.findings.duplicate = repeats.chain(self.findings.duplicate).min();

        tape.member_order.push(narrow(sorting.len()));
        tape.member_order
            .extend(sorting.iter().map(|name| name.1 - narrow(index)));
    }
}
