//! Why text or a value has no canonical form. No message repeats any of the input.

use std::fmt;

/// Text that was refused, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind} at {position}")]
pub struct Error {
    /// What is wrong.
    pub kind: ErrorKind,
    /// Where it is.
    pub position: Position,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, text: &[u8], offset: usize) -> Self {
        let position = Position::of(text, offset);
        Self { kind, position }
    }
}

/// What is wrong with text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum ErrorKind {
    #[error("the bytes are not UTF-8")]
    NotUtf8,
    #[error("the text passes 1 GiB")]
    TooLarge,
    #[error("arrays and objects nest deeper than {0} levels")]
    TooDeep(u8),
    #[error("the text ends before the JSON is complete")]
    UnexpectedEnd,
    #[error("expected a JSON value")]
    ExpectedValue,
    #[error("expected a member name in double quotes")]
    ExpectedName,
    #[error("expected `:`")]
    ExpectedColon,
    #[error("expected `,` or `]`")]
    ExpectedCommaOrBracket,
    #[error("expected `,` or `}}`")]
    ExpectedCommaOrBrace,
    #[error("more text follows the JSON value")]
    TrailingText,
    #[error("a string holds an unescaped control character")]
    ControlCharacter,
    #[error("a string holds a malformed escape")]
    MalformedEscape,
    #[error("a string holds a lone surrogate")]
    LoneSurrogate,
    #[error("a number is malformed")]
    MalformedNumber,
    #[error("a number is too large for a double")]
    NumberOverflow,
    #[error("a number is not exactly the value of its canonical form")]
    NumberNotExact,
    #[error("a member name is repeated")]
    DuplicateKey,
}

/// A place in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
}

impl Position {
    fn of(text: &[u8], offset: usize) -> Self {
        let before = text.get(..offset).unwrap_or(text);
        let lines = before.split(|&byte| byte == b'\n');
        let last = lines.clone().next_back().unwrap_or_default();
        let characters = last.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        Self {
            line: lines.count(),
            column: characters + 1,
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// An error at a byte offset. Lines are counted only when it is reported.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault(pub ErrorKind, pub usize);

/// Why a Rust value has no canonical form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SerializeError {
    /// NaN or an infinity.
    #[error("a number is not finite")]
    NotFinite,
    /// An integer that would be rounded.
    #[error("an integer cannot be held by a double")]
    InexactInteger,
    /// A map key that is no string, character, integer, boolean or unit variant.
    #[error("a map key cannot be written as a string")]
    KeyNotAString,
    /// The value's JSON breaks a rule for text, such as a repeated name or deep nesting.
    #[error(transparent)]
    Json(ErrorKind),
    /// The value's own `Serialize` failed.
    #[error("{0}")]
    Custom(String),
}

impl serde::ser::Error for SerializeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Custom(message.to_string())
    }
}
