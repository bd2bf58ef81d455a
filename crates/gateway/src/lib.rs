#![doc = include_str!("../README.md")]

mod access;
mod api;
mod body;
mod config;
mod failure;
mod limits;
mod monitor;
mod provider;
mod proxy;
mod recorder;
mod response;
mod routes;
mod server;

pub use access::{AccessKey, MalformedKey};
pub use config::{Config, StartError};
pub use limits::Timeouts;
pub use provider::{Provider, Upstream, UpstreamError};
pub use server::Gateway;
