//! Running the manual's commands as they are written.

use std::path::Path;
use std::process::Command;
use std::{env, fs, iter};

use conduct_test_support::{Sandbox, repository};

/// A page's code blocks in one language. There must be some.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let blocks = blocks_in(&fs::read_to_string(repository(page)).unwrap(), language);
    assert!(!blocks.is_empty(), "{page} has no {language} block");
    blocks
}

pub fn blocks_in(text: &str, language: &str) -> Vec<String> {
    let fenced = text.split("```").skip(1).step_by(2);
    let chosen = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    chosen.map(String::from).collect()
}

/// A shell that has `conduct` on its path and stops at the first failure of `script`.
pub fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let binaries = Path::new(env!("CARGO_BIN_EXE_conduct")).parent().unwrap();
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = iter::once(binaries.into()).chain(env::split_paths(&inherited));
    let mut shell = sandbox.command("bash");
    shell.env("PATH", env::join_paths(path).unwrap());
    shell.args(["-euo", "pipefail", "-c", script]);
    shell
}
