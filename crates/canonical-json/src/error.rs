//! Why text or a value has no canonical form. No message repeats any of the input.

use std::fmt;

/// Text that was refused, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.kind, self.position)
    }
}

impl std::error::Error for Error {}

/// What is wrong with text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each name describes its variant")]
pub enum ErrorKind {
    NotUtf8,
    NotUtf16,
    TooLarge,
    TooDeep(u8),
    UnexpectedEnd,
    ExpectedValue,
    ExpectedName,
    ExpectedColon,
    ExpectedCommaOrBracket,
    ExpectedCommaOrBrace,
    TrailingText,
    ControlCharacter,
    MalformedEscape,
    LoneSurrogate,
    MalformedNumber,
    NumberOverflow,
    NumberNotExact,
    DuplicateKey,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotUtf8 => "the bytes are not UTF-8",
            Self::NotUtf16 => "the bytes are not UTF-16, though their byte order mark says so",
            Self::TooLarge => "the text passes 1 GiB",
            Self::TooDeep(levels) => {
                return write!(f, "arrays and objects nest deeper than {levels} levels");
            }
            Self::UnexpectedEnd => "the text ends before the JSON is complete",
            Self::ExpectedValue => "expected a JSON value",
            Self::ExpectedName => "expected a member name in double quotes",
            Self::ExpectedColon => "expected `:`",
            Self::ExpectedCommaOrBracket => "expected `,` or `]`",
            Self::ExpectedCommaOrBrace => "expected `,` or `}`",
            Self::TrailingText => "more text follows the JSON value",
            Self::ControlCharacter => "a string holds an unescaped control character",
            Self::MalformedEscape => "a string holds a malformed escape",
            Self::LoneSurrogate => "a string holds a lone surrogate",
            Self::MalformedNumber => "a number is malformed",
            Self::NumberOverflow => "a number is too large for a double",
            Self::NumberNotExact => "a number is not exactly the value of its canonical form",
            Self::DuplicateKey => "a member name is repeated",
        })
    }
}

impl std::error::Error for ErrorKind {}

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
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SerializeError {
    /// NaN or an infinity.
    NotFinite,
    /// An integer that would be rounded.
    InexactInteger,
    /// A map key that is no string, character, integer, boolean or unit variant.
    KeyNotAString,
    /// The value's JSON breaks a rule for text, such as a repeated name or deep nesting.
    Json(ErrorKind),
    /// The value's own `Serialize` failed.
    Custom(String),
}

impl fmt::Display for SerializeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFinite => "a number is not finite",
            Self::InexactInteger => "an integer cannot be held by a double",
            Self::KeyNotAString => "a map key cannot be written as a string",
            Self::Json(kind) => return kind.fmt(f),
            Self::Custom(message) => message,
        })
    }
}

impl std::error::Error for SerializeError {}

impl serde_core::ser::Error for SerializeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Custom(message.to_string())
    }
}
