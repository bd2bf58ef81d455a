//! Whose call it is, as its headers say.

use conduct_events::{Agent, Conversation};
use conduct_substrate::headers::ClientStack;
use http::HeaderMap;
use jiff::Timestamp;

use crate::failure::Failure;

const AGENT: &str = "x-mnemom-agent";
/// In order of precedence: ours, Claude Code's, and Codex's two spellings.
const CONVERSATION: [&str; 4] = [
    "x-mnemom-conversation-id",
    "x-claude-code-session-id",
    "session-id",
    "session_id",
];

#[derive(Debug)]
pub struct Caller {
    pub stack: ClientStack,
    pub agent: Agent,
    named: Option<Conversation>,
}

impl Caller {
    pub fn from_headers(headers: &HeaderMap) -> Result<Self, Failure> {
        let text = |name| {
            let value = headers.get(name).filter(|value| !value.is_empty())?;
            Some(String::from_utf8_lossy(value.as_bytes()))
        };
        Ok(Self {
            stack: ClientStack::from_headers(headers)?,
            agent: text(AGENT).as_deref().unwrap_or("default").parse()?,
            named: CONVERSATION
                .into_iter()
                .find_map(text)
                .map(|id| Conversation::new(&id)),
        })
    }

    /// The conversation in the headers, else the one in the body, else the agent's for that day.
    pub fn conversation(
        &self,
        in_body: impl FnOnce() -> Option<String>,
        at: Timestamp,
    ) -> Conversation {
        self.named.clone().unwrap_or_else(|| {
            let id = in_body().filter(|id| !id.is_empty());
            let of_the_day = || format!("{}:{}", self.agent.as_str(), at.strftime("%F"));
            Conversation::new(&id.unwrap_or_else(of_the_day))
        })
    }
}
