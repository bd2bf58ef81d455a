//! Whose call it is, as its headers say.

use conduct_events::{AgentName, ConversationId, Naming};
use conduct_substrate::headers::ClientStack;
use http::{HeaderMap, HeaderName};
use jiff::Timestamp;

use crate::failure::Failure;

static AGENT: HeaderName = HeaderName::from_static("x-mnemom-agent");
/// In order of precedence. A side agent belongs to the conversation that started it, as in logs.
static CONVERSATION: [(HeaderName, Naming); 6] = [
    (
        HeaderName::from_static("x-mnemom-conversation-id"),
        Naming::Label,
    ),
    (
        HeaderName::from_static("x-claude-code-session-id"),
        Naming::Own,
    ),
    // Codex's root thread, in two spellings.
    (HeaderName::from_static("session-id"), Naming::Own),
    (HeaderName::from_static("session_id"), Naming::Own),
    // opencode's.
    (HeaderName::from_static("x-parent-session-id"), Naming::Own),
    (HeaderName::from_static("x-session-id"), Naming::Own),
];

#[derive(Debug)]
pub struct Caller {
    pub stack: ClientStack,
    pub agent: AgentName,
    named: Option<(ConversationId, Naming)>,
}

impl Caller {
    pub fn from_headers(headers: &HeaderMap) -> Result<Self, Failure> {
        let text = |name| {
            let value = headers.get(name).filter(|value| !value.is_empty())?;
            Some(String::from_utf8_lossy(value.as_bytes()))
        };
        let mut names = CONVERSATION.iter();
        Ok(Self {
            stack: ClientStack::from_headers(headers)?,
            agent: text(&AGENT).as_deref().unwrap_or("default").parse()?,
            named: names
                .find_map(|(name, naming)| Some((ConversationId::new(&text(name)?), *naming))),
        })
    }

    /// The conversation in the headers, else the one in the body, else the agent's for that day.
    pub fn conversation(&self, in_body: Option<&str>, at: Timestamp) -> (ConversationId, Naming) {
        let in_body = || in_body.map(|id| (ConversationId::new(id), Naming::Own));
        self.named
            .clone()
            .or_else(in_body)
            .unwrap_or_else(|| self.day(at))
    }

    /// The conversation of all that the agent does on one day.
    pub fn day(&self, at: Timestamp) -> (ConversationId, Naming) {
        let name = format!("{}:{}", self.agent.as_str(), at.strftime("%F"));
        (ConversationId::new(&name), Naming::Day)
    }
}
