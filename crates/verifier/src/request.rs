//! The one-call way in: files' bytes as people save them, and a report that borrows nothing.

use std::fmt;

use conduct_record_model::json;

use crate::{Error, Expected, Limits, Report, Verifier};

/// Everything that a check needs. Each file may have a byte order mark, or be UTF-16.
///
/// ```
/// use conduct_verifier::Request;
///
/// let request = Request::new(
///     std::fs::read("examples/bundle.json")?,
///     std::fs::read("examples/jwks.json")?,
/// );
/// let report = request.verify()?;
/// let conversations = report.verified().ok_or("not valid")?.conversations();
/// assert_eq!(conversations.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// A bundle or a bare statement.
    pub input: Vec<u8>,
    /// The key set to trust.
    pub keys: Vec<u8>,
    /// The files of the full lists behind v2 records, in order.
    pub lists: Vec<Vec<u8>>,
    /// The commit that the PR record must speak of.
    pub expected_head: Option<String>,
    /// The `typ` that every statement must have.
    pub expected_typ: Option<String>,
    /// The digest that every statement must have.
    pub expected_digest: Option<String>,
    /// Takes the input for one statement, even if it is a bundle or no object.
    pub is_bare_statement: bool,
    /// What is refused without a verdict.
    pub limits: Limits,
}

/// Why a [`Request`] got no verdict.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot use {file}: {cause}")]
pub struct RequestError {
    /// The file at fault.
    pub file: RequestFile,
    /// What is wrong with it.
    pub cause: Error,
}

/// One of the files of a [`Request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestFile {
    /// The bundle or statement.
    Input,
    /// The key set.
    Keys,
    /// The lists file at this index.
    Lists(usize),
}

impl fmt::Display for RequestFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input => f.write_str("the bundle"),
            Self::Keys => f.write_str("the key set"),
            Self::Lists(index) => write!(f, "lists file {}", index + 1),
        }
    }
}

impl Request {
    /// A request with no lists, no expectation and the default limits.
    pub fn new(input: impl Into<Vec<u8>>, keys: impl Into<Vec<u8>>) -> Self {
        Self {
            input: input.into(),
            keys: keys.into(),
            ..Self::default()
        }
    }

    /// Checks the input. An invalid one gives a report, not an error.
    pub fn verify(self) -> Result<Report<'static>, RequestError> {
        let text = |bytes: Vec<u8>| -> Result<String, Error> {
            self.limits.check_size(&bytes)?;
            Ok(json::decode_owned(bytes)?)
        };
        // The size limit is on a file's bytes, and the text of UTF-16 may be longer.
        let limits = Limits {
            max_bytes: usize::MAX,
            ..self.limits
        };
        let blame = |file| move |cause| RequestError { file, cause };
        let expected = Expected {
            typ: self.expected_typ.as_deref(),
            digest: self.expected_digest.as_deref(),
            head: self.expected_head.as_deref(),
        };

        let keys = text(self.keys).and_then(|text| limits.key_set(text));
        let keys = keys.map_err(blame(RequestFile::Keys))?;
        let verifier = Verifier::new(&keys).with_limits(limits);
        let report = text(self.input)
            .and_then(|text| verifier.verify_text(text.into(), &expected, self.is_bare_statement));
        let mut check = report.map_err(blame(RequestFile::Input))?.check_lists();
        for (index, file) in self.lists.into_iter().enumerate() {
            let added = text(file).and_then(|text| check.add(text));
            added.map_err(blame(RequestFile::Lists(index)))?;
        }
        Ok(check.finish())
    }
}
