#![doc = include_str!("../README.md")]

mod agent;
mod error;
mod files;
mod hooks;
mod layout;
mod settings;
mod setup;
mod state;

pub use agent::Agent;
pub use error::Error;
pub use hooks::this_program;
pub use setup::{FileOutcome, Setup};
pub use state::set_up_repository;
