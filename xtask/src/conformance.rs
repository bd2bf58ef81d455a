//! Our own implementation under `conformance/run.py`.

use std::env;
use std::ffi::OsString;
use std::io::{self, BufRead};
use std::process::Command;

use anyhow::{Context, Result, bail};
use conduct_suite::Stored;
use conduct_test_support::repository;

pub const CASES: &str = "conformance/cases";

pub fn cases() -> Result<Vec<Stored>> {
    conduct_suite::load(&repository(CASES))
}

#[derive(clap::Args)]
pub struct Args {
    /// The runner's options, then perhaps `--` and a command
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run() -> Result<bool> {
    // As they were typed: clap drops a `--`.
    let mut arguments: Vec<_> = env::args_os().skip(2).collect();
    if !arguments.iter().any(|argument| argument == "--") {
        let ours = env::current_exe()?.into();
        arguments.extend(["--stream".into(), "--".into(), ours, "answer".into()]);
    }
    let status = Command::new("python3")
        .arg(repository("conformance/run.py"))
        .args(arguments)
        .status()
        .context("cannot start python3")?;
    match status.code() {
        Some(0 | 1) => Ok(status.success()),
        _ => bail!("the cases could not be run"),
    }
}

/// Our own side of the protocol.
pub fn answer() -> Result<()> {
    for line in io::stdin().lock().lines() {
        let question = serde_json::from_str(&line?)?;
        println!("{}", conduct_adapter::answer(&question)?);
    }
    Ok(())
}
