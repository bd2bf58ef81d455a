//! What is known of the work around a conversation, and is in no record.

use conduct_record_model::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Something that a ledger keeps for a conversation, and adds to as more is learned.
///
/// It is stored and exported as its JSON. Reading that back must refuse whatever could be content.
pub trait Evidence: Clone + PartialEq + Serialize + DeserializeOwned {
    /// The name that it is stored under.
    const KIND: &'static str;

    /// Reports with one key in one conversation are about one thing.
    fn key(&self) -> Digest;

    /// What it can be found by.
    fn lookups(&self) -> Vec<Digest>;

    /// Whether it adds one to the conversation's count of commits. That follows from its key.
    fn is_commit(&self) -> bool {
        false
    }

    /// What two reports with one key come to, whatever their order and however often they are made.
    #[must_use]
    fn merge(self, other: Self) -> Self;
}
