//! The npm package, the wheel and `verify.html`.

mod bench;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use conduct_test_support::repository;

pub use self::bench::bench;
use crate::cargo::{self, output_of};
use crate::tools;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The three files that users get.
pub struct Built {
    pub package: PathBuf,
    pub page: PathBuf,
    pub wheel: PathBuf,
}

pub fn run() -> Result<()> {
    for file in build(&repository("target/dist"))?.files() {
        println!("{}", file.display());
    }
    Ok(())
}

impl Built {
    pub fn files(self) -> [PathBuf; 3] {
        [self.package, self.page, self.wheel]
    }
}

/// Builds all three into `dist`, after installing the tools that they need.
pub fn build(dist: &Path) -> Result<Built> {
    let manifest = fs::read_to_string(repository("bindings/Cargo.toml"))?;
    ensure!(
        manifest.contains(&format!("\nversion = \"{VERSION}\"")),
        "set the version in bindings/Cargo.toml to {VERSION}, and run `cargo update -w` there"
    );
    fs::create_dir_all(dist)?;
    // Each spends much of its time on one core.
    let (web, wheel) = std::thread::scope(|scope| {
        let wheel = scope.spawn(|| wheel(dist));
        (package_and_page(dist), wheel.join())
    });
    let ((package, page), wheel) = (web?, wheel.ok().context("the wheel's build panicked")??);
    Ok(Built {
        package,
        page,
        wheel,
    })
}

/// A folder for what is built or installed on the way.
fn scratch(name: &str) -> PathBuf {
    repository("target/bindings").join(name)
}

/// Points a build at the bindings' workspace, and at a target folder of its own.
fn in_workspace<'c>(command: &'c mut Command, target: &str) -> &'c mut Command {
    command
        .current_dir(repository("bindings"))
        .env("CARGO_TARGET_DIR", scratch(target))
}

/// Flags for a build that is shipped. Its panic messages would otherwise name our folders.
fn shipping_flags(more: &[&str]) -> String {
    let home = std::env::home_dir().into_iter().map(|home| (home, "home"));
    let folders = home.chain(repository("").canonicalize().map(|root| (root, "conduct")));
    let remap = |(from, to): (PathBuf, _)| format!("--remap-path-prefix={}={to}", from.display());
    let flags: Vec<_> = folders
        .map(remap)
        .chain(more.iter().map(ToString::to_string))
        .collect();
    flags.join("\x1f")
}

fn package_and_page(dist: &Path) -> Result<(PathBuf, PathBuf)> {
    let mut compile = tools::cargo_for_wasm()?;
    compile.args([
        "build",
        "--locked",
        "--profile=wasm",
        "--package",
        "conduct-wasm",
    ]);
    compile.args(["--target", tools::WASM]);
    compile.env(
        "CARGO_ENCODED_RUSTFLAGS",
        shipping_flags(&["-Ctarget-feature=+simd128"]),
    );
    output_of(in_workspace(&mut compile, "wasm"))?;

    let mut bindgen = cargo::command();
    bindgen.args(["run", "--locked", "--package", "conduct-bindgen", "--"]);
    bindgen.arg(
        scratch("wasm")
            .join(tools::WASM)
            .join("wasm/conduct_wasm.wasm"),
    );
    output_of(in_workspace(bindgen.arg("js/generated"), "host"))?;

    tools::install_node_modules()?;
    let (stage, page) = (scratch("package"), dist.join("verify.html"));
    let mut node = Command::new("node");
    node.args(["build.js", VERSION]).args([&stage, &page]);
    output_of(node.current_dir(repository("bindings")))?;
    output_of(
        tools::npm(&stage)
            .args(["pack", "--pack-destination"])
            .arg(dist),
    )?;
    Ok((dist.join(format!("conduct-verify-{VERSION}.tgz")), page))
}

fn wheel(dist: &Path) -> Result<PathBuf> {
    let out = scratch("wheel");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    let mut maturin = tools::maturin()?;
    maturin.args([
        "build",
        "--locked",
        "--release",
        "--manifest-path",
        "python/Cargo.toml",
    ]);
    if cfg!(target_os = "linux") {
        // Zig links against an old C library, whichever this system has.
        maturin.args(["--zig", "--compatibility", "manylinux2014"]);
    }
    maturin.env("CARGO_ENCODED_RUSTFLAGS", shipping_flags(&[]));
    output_of(in_workspace(maturin.arg("--out").arg(&out), "python"))?;

    let built = fs::read_dir(&out)?
        .next()
        .context("maturin wrote no wheel")??;
    let wheel = dist.join(built.file_name());
    fs::copy(built.path(), &wheel)?;
    Ok(wheel)
}
