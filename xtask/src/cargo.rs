//! Running cargo, and the tasks that are one call of it.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use conduct_test_support::repository;
use serde_json::Value;

/// Cargo, in the repository.
pub fn command() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository(""));
    cargo
}

/// The standard output of a command that has to succeed.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output();
    let output =
        output.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}

/// Runs a build, and gives the last program that it made.
pub fn built_by(build: &mut Command) -> Result<PathBuf> {
    let messages = output_of(build.arg("--message-format=json-render-diagnostics"))?;
    let mut program = None;
    for message in serde_json::Deserializer::from_slice(&messages).into_iter::<Value>() {
        program = message?["executable"]
            .as_str()
            .map(PathBuf::from)
            .or(program);
    }
    program.context("the build made no program")
}

pub fn bench(name: Option<&str>) -> Result<bool> {
    let mut cargo = command();
    cargo.args([
        "bench",
        "--workspace",
        "--no-fail-fast",
        "--bench",
        name.unwrap_or("*"),
    ]);
    if env::var_os("CONDUCT_TEST_DATA").is_none() {
        // Where CI looks too.
        cargo.env("CONDUCT_TEST_DATA", "../shared/data");
    }
    Ok(cargo.status()?.success())
}

pub fn compare_node() -> Result<bool> {
    let mut cargo = command();
    cargo.args([
        "test",
        "--release",
        "--package",
        "conduct-canonical-json",
        "--test",
        "canonical",
    ]);
    cargo.args(["--", "--ignored", "node_gives_the_same_bytes"]);
    Ok(cargo.env("CONDUCT_NODE_ROUNDS", "100").status()?.success())
}
