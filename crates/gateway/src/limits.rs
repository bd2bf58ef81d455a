//! How large a request may be, and how long the gateway waits.

use std::time::Duration;

/// A request's line and headers together.
pub const MAX_HEAD_BYTES: usize = 32 << 10;
/// The body of a model call, before and after decompression. It is held until it is forwarded.
pub const MAX_CALL_BYTES: u64 = 128 << 20;
/// Any other body for a provider, such as a file.
pub const MAX_UPLOAD_BYTES: u64 = 8 << 30;
/// The longest of those that is held until it is forwarded.
pub const MAX_HELD_UPLOAD_BYTES: u64 = 1 << 20;
/// The body of `POST /v1/events`.
pub const MAX_EVENTS_BYTES: u64 = 16 << 20;
/// What open connections and requests may hold together, unless a gateway is told otherwise. It
/// has room for the largest call, and with it the whole process stays under a gibibyte.
pub const DEFAULT_MEMORY: usize = 512 << 20;
/// What is set aside for a client's connection: its buffers.
pub const CONNECTION_BYTES: usize = 48 << 10;
/// And for a request to a provider: that connection's buffers, and a decompressor.
pub const EXCHANGE_BYTES: usize = 96 << 10;
/// Either timeout. A clock could not count to the longest `Duration`.
pub const MAX_TIMEOUT: Duration = Duration::from_hours(720);

/// How long each side may stay silent, up to 30 days. Nothing limits the length of a call that
/// keeps moving.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    /// For a client to send its next request's headers, to send more of a body, or to take more
    /// of a response. It does not run while the client waits for the model.
    pub client: Duration,
    /// For a provider to start its response, or to send more of it.
    pub provider: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            // Above the 60 to 90 seconds for which clients and load balancers keep idle
            // connections, so that they close first and never send on a closing one.
            client: Duration::from_mins(2),
            // A reasoning model that is not streamed says nothing until it has finished.
            provider: Duration::from_hours(1),
        }
    }
}
