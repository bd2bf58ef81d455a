//! A Linux program that runs on older distributions than the one that builds it.

use std::env::consts::ARCH;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use conduct_test_support::repository;

use crate::cargo::output_of;
use crate::tools;

/// The oldest glibc that Rust supports, from 2012.
const GLIBC: [u32; 2] = [2, 17];
/// The parts of glibc. A distribution need have no other library.
#[rustfmt::skip]
const LIBRARIES: [&str; 7] =
    ["ld-linux", "libc.so", "libdl.so", "libm.so", "libpthread.so", "librt.so", "libutil.so"];

/// Like `cargo build`, but linking against the old glibc's symbols, which Zig carries.
pub fn build() -> Result<Command> {
    let [major, minor] = GLIBC;
    let mut build = tools::zigbuild()?;
    build
        .current_dir(repository(""))
        .args(["zigbuild", "--target"])
        .arg(format!("{ARCH}-unknown-linux-gnu.{major}.{minor}"));
    Ok(build)
}

/// Fails if the program needs a newer glibc, or any other library.
pub fn check(program: &Path) -> Result<()> {
    let mut readelf = Command::new("readelf");
    readelf.env("LC_ALL", "C");
    readelf.args(["--dynamic", "--version-info", "--wide"]);
    check_listing(&String::from_utf8(output_of(readelf.arg(program))?)?)
}

fn check_listing(listing: &str) -> Result<()> {
    let after = |label: &'static str| {
        let rests = listing.split(label).skip(1);
        rests.filter_map(|rest| rest.split([' ', ']']).next())
    };
    for library in after("Shared library: [") {
        let is_glibc = LIBRARIES.iter().any(|part| library.starts_with(part));
        ensure!(is_glibc, "the program needs the library {library}");
    }
    ensure!(
        after("Name: GLIBC_").next().is_some(),
        "readelf lists no version of glibc"
    );
    for version in after("Name: GLIBC_") {
        let numbers: Result<Vec<u32>, _> = version.split('.').map(str::parse).collect();
        let is_old = numbers.is_ok_and(|numbers| numbers[..] <= GLIBC[..]);
        ensure!(is_old, "the program needs glibc {version}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use conduct_test_support::Sandbox;

    use super::*;
    use crate::cargo::built_by;

    #[test]
    fn versions_are_compared_as_numbers() {
        let passes = |library, version| {
            let listing = format!("Shared library: [{library}]\n Name: GLIBC_{version}  Flags");
            check_listing(&listing).is_ok()
        };
        assert!(passes("libc.so.6", "2.2.5") && passes("libm.so.6", "2.17"));
        assert!(!passes("libc.so.6", "2.18") && !passes("libc.so.6", "ABI_DT_RELR"));
        assert!(!passes("libssl.so.3", "2.17"));
        assert!(check_listing("").is_err());
    }

    #[test]
    #[cfg(target_os = "linux")]
    #[ignore = "needs Python, pip and readelf"]
    fn the_recipe_passes_where_a_plain_build_does_not() {
        let sandbox = Sandbox::new();
        let manifest = "[package]\nname = \"tiny\"\nedition = \"2024\"\n";
        let manifest = sandbox.write("Cargo.toml", manifest);
        let main = "fn main() { std::thread::spawn(|| println!(\"ran\")).join().unwrap() }";
        sandbox.write("src/main.rs", main);
        let mut build = build().unwrap();
        build.env("CARGO_TARGET_DIR", sandbox.path("target"));
        let program = built_by(build.arg("--manifest-path").arg(manifest)).unwrap();
        check(&program).unwrap();
        assert_eq!(output_of(&mut Command::new(program)).unwrap(), b"ran\n");
        assert!(check(&std::env::current_exe().unwrap()).is_err());
    }
}
