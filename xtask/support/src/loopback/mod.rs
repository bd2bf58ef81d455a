//! A model provider on loopback, and a client that shows exactly what crossed the wire.

mod client;
mod models;
mod provider;
mod wire;

pub use client::{Call, Reply};
pub use models::{ANSWER, model_chunks};
pub use provider::{Provider, Request, Responder};
pub use wire::Head;
