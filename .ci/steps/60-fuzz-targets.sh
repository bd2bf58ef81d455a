# shellcheck shell=bash
# The fuzz targets are built, not run. They start from the main workspace's versions.
cp Cargo.lock fuzz/Cargo.lock
cargo fmt --manifest-path fuzz/Cargo.toml --check
cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
cargo build --manifest-path fuzz/Cargo.toml --target-dir target
