#![doc = include_str!("../README.md")]

mod chains;
mod conversation;
mod expected;
mod extension;
mod findings;
mod flags;
mod keys;
mod limits;
mod links;
mod lists;
mod members;
mod report;
mod request;
mod result;
mod statement;
mod verified;
mod verifier;
mod warnings;

pub use conduct_record_model as model;
pub use conduct_record_model::KeySet;
pub use conversation::{ToolCount, VerifiedConversation};
pub use expected::Expected;
pub use findings::{Failure, Flagged, ListChecked, Subject, Warned};
pub use limits::{Error, Limits};
pub use lists::ListsCheck;
pub use report::{Entry, Report};
pub use request::{Request, RequestError, RequestFile};
pub use result::VerificationResult;
pub use verified::{Verified, VerifiedStatement};
pub use verifier::Verifier;
