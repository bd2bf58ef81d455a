//! Exit statuses.

use std::process::ExitCode;

/// How a command ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success,
    /// The answer is neither yes nor no.
    Unknown,
    /// The answer is no.
    Negative,
    /// The work could not be done.
    Failed,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::Negative => 1,
            Status::Failed => 2,
            Status::Unknown => 3,
        })
    }
}
