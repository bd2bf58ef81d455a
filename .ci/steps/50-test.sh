# shellcheck shell=bash
# The README's command, then the tests that need outside data or programs.
cargo test --workspace
cargo test --workspace --tests -- --ignored
