//! Parsed text, and the checks that go beyond its grammar.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind, Fault};
use crate::parse::{self, Findings};
use crate::tape::{self, NodeKind, Tape};
use crate::{Value, ValueId, number};

/// The default limit on nesting. The outermost array or object is level 1.
pub const MAX_DEPTH: u8 = 128;
/// The longest text that can be parsed.
pub const MAX_BYTES: usize = tape::FIELD_MAX;

/// The canonical form of JSON text. Numbers are rounded to doubles, as the RFC says.
///
/// ```
/// let canonical = conduct_canonical_json::canonicalize(r#"{"b": [1e2], "a": -0}"#)?;
/// assert_eq!(canonical, r#"{"a":0,"b":[100]}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn canonicalize(text: &str) -> Result<String, Error> {
    let document = Document::parse(text)?;
    let mut canonical = String::with_capacity(text.len());
    document.root().write_canonical(&mut canonical);
    Ok(canonical)
}

/// Parsed JSON, with its text borrowed or owned.
///
/// ```
/// use conduct_canonical_json::{Document, MAX_DEPTH};
///
/// let text = r#"{"id": 9007199254740993}"#;
/// let document = Document::parse(text)?;
/// assert_eq!(document.root().to_string(), r#"{"id":9007199254740992}"#);
/// // That number was rounded, so the strict reader refuses it.
/// assert!(Document::parse_exact(text, MAX_DEPTH).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Document<'t> {
    tape: Tape<'t>,
    findings: Findings,
}

impl<'t> Document<'t> {
    /// Parses text that has a canonical form: no repeated name, and no number that overflows.
    pub fn parse(text: &'t str) -> Result<Self, Error> {
        let document = Self::parse_unchecked(text, MAX_DEPTH)?;
        document.check_unique_keys()?;
        if document.findings.may_overflow {
            document.check_numbers(ErrorKind::NumberOverflow, |n| number::value(n).is_finite())?;
        }
        Ok(document)
    }

    /// Parses text that every reader takes the same way: no repeated name, no rounded number.
    pub fn parse_exact(text: &'t str, max_depth: u8) -> Result<Self, Error> {
        let document = Self::parse_unchecked(text, max_depth)?;
        document.check_unique_keys()?;
        document.check_exact_numbers()?;
        Ok(document)
    }

    /// Checks the grammar and nesting alone, for a caller that runs the two `check_` methods
    /// itself. Until they pass, what the document writes is not canonical.
    pub fn parse_unchecked(text: impl Into<Cow<'t, str>>, max_depth: u8) -> Result<Self, Error> {
        Self::parse_text(text.into(), max_depth)
    }

    fn parse_text(text: Cow<'t, str>, max_depth: u8) -> Result<Self, Error> {
        let parsed = if text.len() > MAX_BYTES {
            Err(Fault(ErrorKind::TooLarge, 0))
        } else {
            parse::parse(&text, max_depth)
        };
        match parsed {
            Ok((tape, findings)) => {
                let rest = tape.without_text();
                let tape = Tape { text, ..rest };
                Ok(Self { tape, findings })
            }
            Err(Fault(kind, offset)) => Err(Error::new(kind, text.as_bytes(), offset)),
        }
    }

    /// Fails at the first member name that its object has already, compared after unescaping.
    pub fn check_unique_keys(&self) -> Result<(), Error> {
        self.refuse(ErrorKind::DuplicateKey, self.findings.duplicate)
    }

    /// Fails at the first number that differs, as a decimal, from its canonical form.
    ///
    /// `0.1`, `3.0` and `-0` pass; `9007199254740993`, `1e999` and `9e-999` do not.
    pub fn check_exact_numbers(&self) -> Result<(), Error> {
        if !self.findings.has_rewritten_number {
            return Ok(());
        }
        self.check_numbers(ErrorKind::NumberNotExact, number::is_exact)
    }

    fn check_numbers(&self, kind: ErrorKind, passes: fn(&str) -> bool) -> Result<(), Error> {
        let Tape { text, nodes, .. } = &self.tape;
        let mut numbers = nodes.iter().filter(|node| node.kind() == NodeKind::Number);
        let failed = numbers.find(|node| !passes(&text[node.span()]));
        self.refuse(kind, failed.map(|node| node.head()))
    }

    fn refuse(&self, kind: ErrorKind, offset: Option<usize>) -> Result<(), Error> {
        offset.map_or(Ok(()), |offset| {
            Err(Error::new(kind, self.tape.text.as_bytes(), offset))
        })
    }

    /// The outermost value.
    pub fn root(&self) -> Value<'_> {
        Value::new(&self.tape, 0)
    }

    /// The value that [`Value::id`] gave this id. Another document's id gives `None` or any value.
    #[inline]
    pub fn get(&self, id: ValueId) -> Option<Value<'_>> {
        (id.index() < self.tape.nodes.len()).then(|| Value::new(&self.tape, id.index()))
    }
}
