//! The names of conversations, agents, events and checkpoints.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use conduct_record_model::{Digest, Id};
use sha2::{Digest as _, Sha256};
use uuid::Uuid;

/// A name that is outside its shape. The message never repeats the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidId {
    /// It is no [`AgentName`].
    #[error("an agent's name is 1 to 128 printable ASCII characters, with no space at either end")]
    Agent,
    /// It is no [`CheckpointId`].
    #[error("a checkpoint's id is `ic-` and a UUID")]
    CheckpointId,
}

/// A conversation, by its reporter's id for it. Only its lineage key reaches a record.
///
/// ```
/// use conduct_events::ConversationId;
///
/// let key = ConversationId::new("session-1").lineage_key();
/// assert_eq!(ConversationId::new(key.as_str()).lineage_key(), key);
/// assert!(ConversationId::new("fix the login bug").is_key());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConversationId(Arc<str>);

impl ConversationId {
    /// The conversation with this id, or with this lineage key. Text that lacks the shape of an id
    /// could be anything, so only its lineage key is kept.
    pub fn new(id: &str) -> Self {
        match id.parse::<Id>() {
            Ok(_) => Self(id.into()),
            Err(_) => Self(hashed(id).into()),
        }
    }

    /// Its id, or its lineage key where that is all there is.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `cid:` and the first 16 hex digits of the SHA-256 of its id.
    #[allow(clippy::expect_used, clippy::missing_panics_doc)]
    pub fn lineage_key(&self) -> Id {
        let key = if self.is_key() {
            self.0.parse()
        } else {
            hashed(&self.0).parse()
        };
        key.expect("a lineage key has the shape of an id")
    }

    /// Whether only its lineage key is known.
    pub fn is_key(&self) -> bool {
        let is_hex = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        let hex = self.0.strip_prefix("cid:");
        hex.is_some_and(|hex| hex.len() == 16 && hex.bytes().all(is_hex))
    }
}

fn hashed(conversation_id: &str) -> String {
    format!("cid:{:.16}", Digest::of(conversation_id))
}

/// The name of an agent: 1 to 128 printable ASCII characters. It never reaches a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AgentName(Arc<str>);

impl AgentName {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for AgentName {
    type Err = InvalidId;

    fn from_str(name: &str) -> Result<Self, InvalidId> {
        let is_printable = name.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        if !is_printable || !(1..=128).contains(&name.len()) || name.trim() != name {
            return Err(InvalidId::Agent);
        }
        Ok(Self(name.into()))
    }
}

/// What makes an event the same one when it is reported again: a hash of its reporter's id for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventId([u8; 16]);

impl EventId {
    /// From an id that no other conversation uses for another event, such as a provider's response
    /// id. The event stays in the first conversation that it is stored for.
    pub fn global(id: &str) -> Self {
        Self::of("", id)
    }

    /// From an id that means something only within `conversation`.
    pub fn within(conversation: &ConversationId, id: &str) -> Self {
        Self::of(conversation.lineage_key().as_str(), id)
    }

    /// The id that [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The id as it is stored.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0
    }

    fn of(scope: &str, id: &str) -> Self {
        let parts = ["conduct-event/v1\n", scope, "\n", id];
        let hash = parts.iter().fold(Sha256::new(), Sha256::chain_update);
        let hash: [u8; 32] = hash.finalize().into();
        let bytes = std::array::from_fn(|i| hash[i]);
        Self(
            uuid::Builder::from_custom_bytes(bytes)
                .into_uuid()
                .into_bytes(),
        )
    }
}

/// For a call that has no id but its checkpoint's.
impl From<CheckpointId> for EventId {
    fn from(id: CheckpointId) -> Self {
        Self(id.0)
    }
}

/// The id by which a record cites a call: `ic-` and a UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CheckpointId([u8; 16]);

impl CheckpointId {
    /// The id with this UUID.
    pub fn from_bytes(uuid: [u8; 16]) -> Self {
        Self(uuid)
    }

    /// Its UUID.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0
    }
}

/// The checkpoint of a call whose reporter gave out none.
impl From<EventId> for CheckpointId {
    fn from(id: EventId) -> Self {
        Self(id.0)
    }
}

impl FromStr for CheckpointId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let uuid = text
            .strip_prefix("ic-")
            .map(str::parse::<uuid::fmt::Hyphenated>);
        let uuid: Uuid = uuid
            .and_then(Result::ok)
            .ok_or(InvalidId::CheckpointId)?
            .into();
        Ok(Self(uuid.into_bytes()))
    }
}

impl fmt::Display for CheckpointId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ic-{}", Uuid::from_bytes(self.0))
    }
}

impl serde::Serialize for CheckpointId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
