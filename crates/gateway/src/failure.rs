//! The errors that the gateway itself answers with. No message repeats anything from a request.

use std::time::Duration;

use conduct_events::InvalidId;
use conduct_substrate::InvalidLockfileHash;
use http::StatusCode;
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    InvalidLockfileHash(#[from] InvalidLockfileHash),
    #[error(transparent)]
    InvalidName(#[from] InvalidId),
    #[error("a path cannot have a `.` or `..` segment")]
    InvalidPath,
    #[error("{0}")]
    InvalidQuery(String),
    #[error("line {line}: {problem}; nothing was stored")]
    InvalidEvent { line: usize, problem: String },
    #[error("{0}; nothing was stored")]
    ConflictingEvent(String),
    #[error("the request's body was cut off")]
    BodyCutOff,
    #[error("the request's body stopped arriving")]
    BodyStalled,
    #[error("the request's body is larger than the limit of {} MiB", .0 >> 20)]
    BodyTooLarge(u64),
    #[error("the gateway has no room for this request now; try again")]
    Overloaded,
    #[error("send the gateway's API key in X-Mnemom-Api-Key")]
    NeedsApiKey,
    #[error("send the gateway's proxy key in X-Mnemom-Api-Key")]
    NeedsProxyKey,
    #[error("a web page cannot call a gateway that has no proxy key")]
    FromWebPage,
    #[error("no such route; model calls go under /anthropic/, /openai/ or /gemini/")]
    NoRoute,
    #[error("no such conversation is recorded")]
    NoConversation,
    #[error("this route takes {0}")]
    WrongMethod(&'static str),
    #[error("a call over a WebSocket could not be recorded; use HTTP")]
    WebSocket,
    #[error("{0}")]
    CannotSign(String),
    #[error("cannot reach {0}")]
    ProviderUnreachable(String),
    #[error("the provider's response failed: {0}")]
    ProviderFailed(String),
    #[error("the provider sent nothing for {0:?}")]
    ProviderSilent(Duration),
    #[error("the ledger is unavailable; the gateway's log says why")]
    LedgerUnavailable,
    #[error("the signing keys are unavailable; the gateway's log says why")]
    KeysUnavailable,
}

impl Failure {
    /// The status, and the value of `X-Mnemom-Error`.
    pub fn kind(&self) -> (StatusCode, &'static str) {
        match self {
            Self::InvalidLockfileHash(_) => (StatusCode::BAD_REQUEST, InvalidLockfileHash::CODE),
            Self::InvalidName(_) => (StatusCode::BAD_REQUEST, "invalid-name"),
            Self::InvalidPath => (StatusCode::BAD_REQUEST, "invalid-path"),
            Self::InvalidQuery(_) => (StatusCode::BAD_REQUEST, "invalid-query"),
            Self::InvalidEvent { .. } | Self::ConflictingEvent(_) => {
                (StatusCode::BAD_REQUEST, "invalid-event")
            }
            Self::BodyCutOff => (StatusCode::BAD_REQUEST, "body-cut-off"),
            Self::NeedsApiKey | Self::NeedsProxyKey => {
                (StatusCode::UNAUTHORIZED, "invalid-api-key")
            }
            Self::FromWebPage => (StatusCode::FORBIDDEN, "from-web-page"),
            Self::NoRoute | Self::NoConversation => (StatusCode::NOT_FOUND, "not-found"),
            Self::WrongMethod(_) => (StatusCode::METHOD_NOT_ALLOWED, "wrong-method"),
            Self::BodyStalled => (StatusCode::REQUEST_TIMEOUT, "body-stalled"),
            Self::CannotSign(_) => (StatusCode::CONFLICT, "cannot-sign"),
            Self::BodyTooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "body-too-large"),
            Self::WebSocket => (StatusCode::UPGRADE_REQUIRED, "websocket-unsupported"),
            Self::ProviderUnreachable(_) => (StatusCode::BAD_GATEWAY, "provider-unreachable"),
            Self::ProviderFailed(_) => (StatusCode::BAD_GATEWAY, "provider-failed"),
            Self::LedgerUnavailable => (StatusCode::SERVICE_UNAVAILABLE, "ledger-unavailable"),
            Self::Overloaded => (StatusCode::SERVICE_UNAVAILABLE, "overloaded"),
            Self::KeysUnavailable => (StatusCode::SERVICE_UNAVAILABLE, "keys-unavailable"),
            Self::ProviderSilent(_) => (StatusCode::GATEWAY_TIMEOUT, "provider-silent"),
        }
    }

    /// The error for a stream whose status has already gone.
    pub fn event(&self) -> String {
        format!("event: error\ndata: {}\n\n", self.document())
    }

    /// Anthropic's, OpenAI's and Google's SDKs each find their error's members in this.
    pub fn document(&self) -> Value {
        let (status, code) = self.kind();
        let message = format!("conduct gateway: {self}");
        json!({"error": {"type": code, "code": status.as_u16(), "message": message}, "type": "error"})
    }
}

/// An error and its causes, on one line.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(cause) => format!("{error}: {}", with_causes(cause)),
        None => error.to_string(),
    }
}
