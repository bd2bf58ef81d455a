//! The npm package beside a verifier on noble's libraries, and the wheel beside the Rust library.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use conduct_test_support::records::{self, as_stored, pr_bundle};
use conduct_test_support::{Sandbox, repository};

use super::{build, in_workspace, scratch, shipping_flags};
use crate::cargo::{self, output_of};
use crate::tools;

pub fn bench() -> Result<bool> {
    let built = build(&repository("target/dist"))?;
    let mut baseline = cargo::command();
    baseline.args([
        "build",
        "--locked",
        "--release",
        "--package",
        "conduct-baseline",
    ]);
    baseline.env("CARGO_ENCODED_RUSTFLAGS", shipping_flags(&[]));
    output_of(in_workspace(&mut baseline, "host"))?;

    let sandbox = Sandbox::new();
    for file in ["package.json", "package-lock.json", "bench/time-package.js"] {
        let name = file.trim_start_matches("bench/");
        sandbox.write(name, fs::read(repository("bindings").join(file))?);
    }
    output_of(
        tools::npm(&sandbox.path(""))
            .arg("install")
            .arg(built.package),
    )?;
    let python = tools::virtual_environment(&sandbox.path("venv"))?;
    output_of(tools::pip_install(&python).arg(built.wheel))?;

    let data = std::env::var_os("CONDUCT_TEST_DATA").map_or("../shared/data".into(), PathBuf::from);
    let production = |name| repository("").join(&data).join("production").join(name);
    sandbox.write(
        "large.json",
        as_stored(&pr_bundle(1, (0..20).map(|build| 1430 + 10 * build))),
    );
    sandbox.write("jwks.json", records::jwks());

    println!("\n| Work | Measured | Result | Target |\n|---|---|---|---|");
    for (name, files, target) in [
        ("13 KB", ["docs-688.json", "jwks.json"].map(production), "6"),
        (
            "9 MB",
            ["large.json", "jwks.json"].map(|name| sandbox.path(name)),
            "4",
        ),
    ] {
        let mut node = Command::new("node");
        node.arg(sandbox.path("time-package.js"))
            .arg(name)
            .args(&files)
            .arg(target);
        let mut wheel = Command::new(python.join("python"));
        wheel
            .arg(repository("bindings/bench/time_wheel.py"))
            .arg(name)
            .args(&files);
        wheel.arg(scratch("host/release/conduct-baseline"));
        for timing in [&mut node, &mut wheel] {
            print!("{}", String::from_utf8(output_of(timing)?)?);
        }
    }
    Ok(true)
}
