use std::time::Duration;

/// Why a call to GitHub failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The token would travel in the clear, or nowhere.
    #[error("GITHUB_API_URL must be an https URL, or an http one on this machine")]
    BadApiUrl,
    /// The repository is not named as `owner/name`.
    #[error("GITHUB_REPOSITORY must be the repository's owner/name")]
    BadRepository,
    /// The token cannot be put in a header.
    #[error("GITHUB_TOKEN holds characters that no token has")]
    BadToken,
    /// The event file is not one of GitHub's.
    #[error("GITHUB_EVENT_PATH names no GitHub event: it goes wrong at line {line}")]
    BadEvent {
        /// Where.
        line: usize,
    },
    /// No answer came.
    #[error("cannot reach GitHub for {request}")]
    Unreachable {
        /// The method and path.
        request: String,
        /// The last attempt's error.
        source: Box<ureq::Error>,
    },
    /// Every attempt met a server's error, or no answer.
    #[error("gave up after several attempts")]
    KeptFailing(#[source] Box<Self>),
    /// The rate limit outlasted our patience.
    #[error("GitHub's rate limit holds up {request}; try again in {} s", wait.as_secs())]
    RateLimited {
        /// The method and path.
        request: String,
        /// How long GitHub still asks us to wait.
        wait: Duration,
    },
    /// GitHub answered with an error.
    #[error("GitHub answered {status} to {request}: {message}")]
    Refused {
        /// The method and path.
        request: String,
        /// The HTTP status.
        status: u16,
        /// GitHub's explanation.
        message: String,
    },
    /// The answer is not what GitHub's API description says, or is a list without an end.
    #[error("GitHub's answer to {request} is not what its API describes")]
    Unexpected {
        /// The method and path.
        request: String,
    },
}

impl Error {
    /// Whether the token is not allowed to do this, as on a pull request from a fork.
    pub(super) fn is_forbidden(&self) -> bool {
        matches!(self, Self::Refused { status: 403, .. })
    }

    /// Whether the thing asked for is absent or hidden from this token.
    pub(super) fn is_out_of_sight(&self) -> bool {
        self.is_forbidden() || matches!(self, Self::Refused { status: 404, .. })
    }

    /// Whether the fault may pass. The request may or may not have taken effect.
    pub(super) fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Unreachable { .. } | Self::Refused { status: 500.., .. }
        )
    }
}
