#![doc = include_str!("../README.md")]

mod error;
mod folder;
mod index;
mod keyring;

pub use error::Error;
pub use keyring::{Activation, Keyring};
