#![doc = include_str!("../README.md")]

mod access;
mod api;
mod body;
mod client;
mod config;
mod encoding;
mod failure;
mod held;
mod ledgers;
mod limits;
mod memory;
mod monitor;
mod provider;
mod proxy;
mod recorder;
mod request;
mod response;
mod routes;
mod server;
mod skim;

pub use access::{AccessKey, MalformedKey};
pub use config::{Config, StartError};
pub use limits::{DEFAULT_MEMORY, Timeouts};
pub use provider::{Provider, Upstream, UpstreamError};
pub use server::Gateway;
