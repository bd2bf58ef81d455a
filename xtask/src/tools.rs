//! Installing what releases are built with. Node, npm and Python must be there already.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, iter};

use anyhow::{Context, Result};
use conduct_test_support::repository;

use crate::cargo::{self, output_of};

pub const WASM: &str = "wasm32-unknown-unknown";
/// conda-forge has no WebAssembly target for 1.95.
const CONDA_RUST: &str = "1.96.0";

/// Where tools go: the folder that CI keeps its own in.
fn folder(name: &str) -> PathBuf {
    let tools =
        env::var_os("CI_TOOLS").map_or_else(|| repository("target/ci-tools"), PathBuf::from);
    tools.join(name)
}

/// A program in `bin`, which finds its neighbours first.
fn program_in(bin: &Path, name: &str) -> Result<Command> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(iter::once(bin.into()).chain(env::split_paths(&inherited)))?;
    let mut command = Command::new(bin.join(name));
    command.env("PATH", path);
    Ok(command)
}

/// Our own cargo if it has the target. Else conda-forge's where micromamba is installed, and
/// failing that ours, once rustup has added the target.
pub fn cargo_for_wasm() -> Result<Command> {
    let mut rustc = Command::new("rustc");
    let libraries = output_of(rustc.args(["--print", "target-libdir", "--target", WASM]))?;
    if Path::new(str::from_utf8(&libraries)?.trim()).exists() {
        return Ok(cargo::command());
    }
    if Command::new("micromamba")
        .arg("--version")
        .output()
        .is_err()
    {
        output_of(Command::new("rustup").args(["target", "add", WASM]))
            .with_context(|| format!("install Rust's target {WASM}, or micromamba"))?;
        return Ok(cargo::command());
    }
    let prefix = folder("wasm");
    if !prefix.join("lib/rustlib").join(WASM).exists() {
        let mut create = Command::new("micromamba");
        create.args([
            "create",
            "--quiet",
            "--yes",
            "--channel",
            "conda-forge",
            "--prefix",
        ]);
        let packages = [
            format!("rust={CONDA_RUST}"),
            format!("rust-std-{WASM}={CONDA_RUST}"),
        ];
        output_of(create.arg(&prefix).args(packages))?;
    }
    let mut cargo = program_in(&prefix.join("bin"), "cargo")?;
    // These would lead it to the libraries of the toolchain that runs us.
    cargo.env_remove("LD_LIBRARY_PATH").env_remove("RUSTC");
    Ok(cargo)
}

pub fn npm(folder: &Path) -> Command {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.args([
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--loglevel=error",
    ]);
    npm.current_dir(folder);
    npm
}

pub fn install_node_modules() -> Result<()> {
    output_of(npm(&repository("bindings")).arg("ci")).map(drop)
}

/// Makes a Python environment, and gives the folder of its programs.
pub fn virtual_environment(prefix: &Path) -> Result<PathBuf> {
    let bin = prefix.join(if cfg!(windows) { "Scripts" } else { "bin" });
    if !bin.exists() {
        output_of(Command::new("python3").args(["-m", "venv"]).arg(prefix))?;
    }
    Ok(bin)
}

pub fn pip_install(bin: &Path) -> Command {
    let mut pip = Command::new(bin.join("python"));
    pip.args([
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
    ]);
    pip
}

pub fn zigbuild() -> Result<Command> {
    let bin = virtual_environment(&folder("zigbuild"))?;
    output_of(pip_install(&bin).args(["cargo-zigbuild==0.24.1", "ziglang==0.17.1"]))?;
    program_in(&bin, "cargo-zigbuild")
}

pub fn maturin() -> Result<Command> {
    let bin = virtual_environment(&folder("maturin"))?;
    let requirements = repository("bindings/python/requirements-build.txt");
    output_of(pip_install(&bin).arg("--requirement").arg(requirements))?;
    program_in(&bin, "maturin")
}
