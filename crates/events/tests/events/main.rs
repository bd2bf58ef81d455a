//! Events, usage and prices through their public interface.
#![allow(clippy::unwrap_used, clippy::panic)]

mod price_files;
mod prices;
mod reading;
mod usage;

use conduct_test_support::events::{AT, call, event, with};
