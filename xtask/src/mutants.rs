//! Mutation testing of the verifier, with the conformance cases as its only tests.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result, bail};
use conduct_test_support::repository;

#[derive(clap::Args)]
pub struct Args {
    /// More options for cargo-mutants, such as `--file chains.rs`
    #[arg(last = true)]
    options: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<bool> {
    let status = Command::new("cargo-mutants")
        .current_dir(repository(""))
        .args(["mutants", "--config", "xtask/mutants.toml"])
        .args(["--package", "conduct-verifier"])
        .args(&args.options)
        .status()
        .context("cannot start cargo-mutants; `cargo install cargo-mutants` installs it")?;
    match status.code() {
        // 3 is for mutants that hang, which a runner fails too.
        Some(0 | 3) => Ok(true),
        Some(2) => Ok(false),
        _ => bail!("cargo-mutants ended with {status}"),
    }
}
