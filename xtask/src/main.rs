//! What a maintainer runs: `cargo xtask --help`.

fn main() {}
