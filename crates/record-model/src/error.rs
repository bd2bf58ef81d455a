//! Why a value does not have its shape.

use std::fmt;

/// A value outside its shape. It names the place and never repeats the value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ShapeError {
    /// The way to the value, such as `protection.acts[2].mode`; empty for the outermost one.
    pub path: String,
    /// What is wrong there.
    pub problem: Problem,
}

/// What is wrong with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Problem {
    #[error("is missing")]
    Missing,
    #[error("is not a member that the format allows there")]
    NotAllowed,
    #[error("must be {0}")]
    MustBe(&'static str),
    #[error("must be `{}`", .0.join("` or `"))]
    MustBeOneOf(&'static [&'static str]),
    #[error("must be at least {0}")]
    TooSmall(u64),
    #[error("must have at most {0} entries")]
    TooMany(usize),
    #[error("must be at most {0} bytes in canonical form")]
    TooLarge(usize),
    #[error("is nested too deeply")]
    TooDeep,
    #[error("is not what the claim table gives for the record's fields")]
    ContradictsFields,
    #[error("is inconsistent: {0}")]
    Inconsistent(&'static str),
}

impl Problem {
    #[cold]
    pub(crate) fn under(self, path: &str) -> ShapeError {
        ShapeError::from(self).under(path)
    }
}

impl ShapeError {
    #[cold]
    pub(crate) fn under(self, member: &str) -> Self {
        self.inside(member)
    }

    #[cold]
    pub(crate) fn at(self, index: usize) -> Self {
        self.inside(format_args!("[{index}]"))
    }

    fn inside(self, step: impl fmt::Display) -> Self {
        let joined = self.path.is_empty() || self.path.starts_with('[');
        let path = format!("{step}{}{}", if joined { "" } else { "." }, self.path);
        Self { path, ..self }
    }
}

impl From<Problem> for ShapeError {
    fn from(problem: Problem) -> Self {
        let path = String::new();
        Self { path, problem }
    }
}

impl fmt::Display for ShapeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => write!(f, "it {}", self.problem),
            path => write!(f, "`{path}` {}", self.problem),
        }
    }
}
