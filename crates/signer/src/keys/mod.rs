//! Keys, their states, and the key sets that publish them.

mod import;
mod merge;
mod owners;
mod private;
mod public;
mod states;

pub use import::ParseKeyError;
pub use merge::{MergeError, Merged, merge_key_set};
pub use owners::{Marked, close_keys, keys_of, name_keys};
pub use private::PrivateKey;
pub use public::PublicKey;
pub use states::{ActivateError, KeyEntry, KeyState, KeyStates, UnknownKey};
