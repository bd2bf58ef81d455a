//! A model provider on loopback, and a client that shows exactly what crossed the wire.

mod bedrock;
mod client;
mod models;
mod provider;
mod serve;
mod wire;

use std::thread;
use std::time::{Duration, Instant};

pub use bedrock::bedrock_frame;
pub use client::{Call, Reply};
pub use models::{ANSWER, model_chunks};
pub use provider::{Provider, Request, Responder};
pub use serve::Serve;
pub use wire::Head;

/// Waits for something that another thread or process is about to do.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_mins(1),
            "it never happened"
        );
        thread::sleep(Duration::from_millis(5));
    }
}
