#![doc = include_str!("../README.md")]

mod bundle;
mod conduct;
mod keys;
mod lists;
mod pages;
mod prepare;
mod pull_request;
mod signed;
mod signer;

pub use bundle::{BundleError, bundle, bundle_unchecked};
pub use conduct::{BuildError, Facts, Previous};
/// The types that facts are made of.
pub use conduct_record_model as model;
/// What a key gives a [`Signer`].
pub use ed25519_dalek::Signature as Ed25519Signature;
pub use keys::{
    ActivateError, KeyEntry, KeyState, KeyStates, Marked, MergeError, Merged, ParseKeyError,
    PrivateKey, PublicKey, UnknownKey, close_keys, keys_of, merge_key_set, name_keys,
};
pub use lists::Lists;
pub use pages::{Pages, PagesError};
pub use prepare::{Prepared, Preparer, SignError};
pub use pull_request::PrRecordError;
pub use signature;
pub use signed::{ReadError, Signed};
pub use signer::Signer;
