//! Running the tests that play the real coding agents.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use conduct_test_support::agents::INSTALLED;
use conduct_test_support::repository;
use serde_json::Value;

use crate::cargo;

const PINNED: &str = "xtask/support/agents";

#[derive(clap::Args)]
pub struct Args {
    /// Try the newest version of each agent, in place of the pinned one
    #[arg(long)]
    latest: bool,
    /// Run only the tests whose names hold this
    #[arg(default_value = "real_agents")]
    filter: String,
}

pub fn run(args: &Args) -> Result<bool> {
    let prefix = repository("target/agents").join(if args.latest { "latest" } else { "pinned" });
    fs::create_dir_all(&prefix)?;
    for file in ["package.json", "package-lock.json"] {
        fs::copy(repository(PINNED).join(file), prefix.join(file))?;
    }
    let pinned = manifest(&prefix)?;
    let pinned = pinned["dependencies"].as_object().context("no agents")?;

    let mut npm = Command::new("npm");
    npm.current_dir(&prefix);
    if args.latest {
        let newest = pinned.keys().map(|package| format!("{package}@latest"));
        npm.arg("install").args(newest);
    } else {
        npm.arg("ci");
    }
    cargo::output_of(npm.args(["--ignore-scripts", "--no-audit", "--no-fund"]))?;
    for (package, version) in pinned {
        let installed = manifest(&prefix.join("node_modules").join(package))?;
        println!("{package}: {} (pinned: {version})", installed["version"]);
    }

    let mut tests = cargo::command();
    tests.args(["test", "--package", "conduct-cli", "--test", "cli", "--"]);
    tests.args(["--ignored", &args.filter]);
    Ok(tests.env(INSTALLED, prefix).status()?.success())
}

fn manifest(package: &Path) -> Result<Value> {
    let file = package.join("package.json");
    let json = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(serde_json::from_slice(&json)?)
}
