//! Using the packages as a stranger would: outside the checkout, with an empty home.

use std::fmt::Write;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use conduct_test_support::{Sandbox, repository, test_data};
use flate2::read::GzDecoder;
use serde_json::Value;

use crate::cargo::{self, output_of};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LAYERS: [&str; 5] = [
    "canonical-json",
    "record-model",
    "signer",
    "verifier",
    "substrate",
];

pub fn run() -> Result<()> {
    let outside = Sandbox::new();
    unpack_packages(&outside)?;
    for layer in LAYERS {
        run_readme(&outside, layer)?;
        println!("a crate that uses conduct-{layer} alone runs its README");
    }

    // What is tried here is the packaging, which an optimized build would only make slower.
    let install = ["install", "--debug", "--force", "--root", "installed"];
    let package = format!("conduct-cli-{VERSION}");
    output_of(cargo_in(&outside).args(install).args([
        "--config",
        "patch.toml",
        "--path",
        &package,
    ]))?;
    try_binary(&outside.path("installed/bin/conduct"))?;
    println!("the command works as installed from the packages");

    let url = format!("file://{}", repository("").display());
    output_of(
        cargo_in(&outside)
            .args(install)
            .args(["--locked", "--git", &url, "conduct-cli"]),
    )?;
    try_binary(&outside.path("installed/bin/conduct"))?;
    println!("the command works as installed from git");
    Ok(())
}

/// Cargo keeps its own home, for the registry. What it builds there is shared between the trials.
fn cargo_in(outside: &Sandbox) -> Command {
    let mut cargo = cargo::command();
    cargo
        .current_dir(outside.path(""))
        .env("CARGO_TARGET_DIR", outside.path("target"));
    cargo
}

/// Each member of the workspace that is not marked `publish = false`.
fn published_crates() -> Result<Vec<String>> {
    let metadata =
        output_of(cargo::command().args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_slice(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let published = packages.filter(|package| package["publish"].is_null());
    let names = published.filter_map(|package| package["name"].as_str());
    Ok(names.map(String::from).collect())
}

/// Unpacks each crate's package, and writes the `patch.toml` that stands in for publishing them.
fn unpack_packages(outside: &Sandbox) -> Result<()> {
    let names = published_crates()?;
    let mut package = cargo::command();
    package
        .args(["package", "--locked", "--no-verify", "--target-dir"])
        .arg(outside.path("target"));
    for name in &names {
        package.args(["--package", name]);
    }
    output_of(&mut package)?;

    let mut patch = String::from("[patch.crates-io]\n");
    for name in names {
        let file = File::open(outside.path(format!("target/package/{name}-{VERSION}.crate")))?;
        tar::Archive::new(GzDecoder::new(file)).unpack(outside.path(""))?;
        writeln!(patch, r#"{name} = {{ path = "work/{name}-{VERSION}" }}"#)?;
    }
    outside.write("patch.toml", patch);
    Ok(())
}

/// Runs a layer's README as the doctests of a crate that depends on that layer alone.
fn run_readme(outside: &Sandbox, layer: &str) -> Result<()> {
    let manifest = format!(
        "[package]\nname = \"uses-{layer}\"\nedition = \"2024\"\n\n\
         [dependencies]\nconduct-{layer} = \"{VERSION}\"\n"
    );
    let manifest = outside.write(format!("{layer}/Cargo.toml"), manifest);
    let readme = format!("../../conduct-{layer}-{VERSION}/README.md");
    outside.write(
        format!("{layer}/src/lib.rs"),
        format!("#![doc = include_str!({readme:?})]"),
    );
    let test = [
        "test",
        "--quiet",
        "--doc",
        "--config",
        "patch.toml",
        "--manifest-path",
    ];
    let report = output_of(cargo_in(outside).args(test).arg(manifest))?;
    ensure!(
        !String::from_utf8(report)?.contains(" 0 passed"),
        "{layer}'s README has no example"
    );
    Ok(())
}

fn try_binary(binary: &Path) -> Result<()> {
    let home = Sandbox::new();
    let last_line = |command: &mut Command| -> Result<String> {
        let printed = String::from_utf8(output_of(command)?)?;
        printed
            .lines()
            .last()
            .map(String::from)
            .context("nothing was printed")
    };
    let mut verify = home.command(binary);
    verify
        .arg("verify")
        .arg(test_data("production/docs-728.json"));
    let production = last_line(verify.arg("--jwks").arg(test_data("production/jwks.json")))?;

    let log = repository("examples/claude-code.jsonl");
    home.write(
        "bundle.json",
        output_of(home.command(binary).arg("record").arg(log))?,
    );
    let recorded = last_line(home.command(binary).args(["verify", "bundle.json"]))?;
    ensure!(
        production.starts_with("valid") && recorded.starts_with("valid"),
        "a bundle is not valid"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_crate_is_packaged_and_no_helper_is() {
        let names = published_crates().unwrap();
        for folder in std::fs::read_dir(repository("crates")).unwrap() {
            let name = format!("conduct-{}", folder.unwrap().file_name().display());
            assert!(names.contains(&name), "{name}");
        }
        assert!(!names.iter().any(|name| name == "xtask"));
    }
}
