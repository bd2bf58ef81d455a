//! The release archives: the command for this platform, and the format for other implementers.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use conduct_record_model::Digest;
use conduct_test_support::{Sandbox, repository};
use flate2::Compression;
use flate2::write::GzEncoder;
use walkdir::WalkDir;

use crate::cargo::{self, built_by, output_of};
use crate::{html, portable};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "conduct.bash"),
    ("fish", "conduct.fish"),
    ("powershell", "_conduct.ps1"),
    ("zsh", "_conduct"),
];

/// Each file's place in an archive, and on disk.
type Contents = Vec<(PathBuf, PathBuf)>;

#[derive(clap::Args)]
pub struct Args {
    /// Only the specification and the suite, which need no release build
    #[arg(long)]
    specification: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let dist = repository("target/dist");
    fs::create_dir_all(&dist)?;
    let mut written = specification(&dist)?.to_vec();
    if !args.specification {
        written.push(command(&dist)?);
        written.extend(crate::bindings::build(&dist)?.files());
    }
    let mut checksums = String::new();
    for path in written {
        let name = path.strip_prefix(&dist)?.display();
        writeln!(checksums, "{}  {name}", Digest::of(fs::read(&path)?))?;
        println!("{}", path.display());
    }
    Ok(fs::write(dist.join("SHA256SUMS"), checksums)?)
}

/// The archive for other implementers, and its page. The copy of the page beside the archive
/// finds the cases' files once that is unpacked.
fn specification(dist: &Path) -> Result<[PathBuf; 2]> {
    const PAGE: &str = "specification.html";
    let (name, stage) = (format!("conduct-spec-{VERSION}"), Sandbox::new());
    let mut contents = tracked(&["LICENSE", "conformance", "spec"])?;
    contents.push((PAGE.into(), stage.write(PAGE, html::page("")?)));
    fs::write(dist.join(PAGE), html::page(&format!("{name}/"))?)?;
    Ok([write_archive(dist, &name, &contents)?, dist.join(PAGE)])
}

fn command(dist: &Path) -> Result<PathBuf> {
    let stage = Sandbox::new();
    let mut contents = staged_command(&stage)?;
    contents.extend(tracked(&[
        "CHANGELOG.md",
        "LICENSE",
        "README.md",
        "SECURITY.md",
        "docs",
        "examples",
    ])?);
    write_archive(dist, &format!("conduct-{VERSION}-{ARCH}-{OS}"), &contents)
}

fn build() -> Result<PathBuf> {
    let is_linux = OS == "linux";
    let mut build = if is_linux {
        portable::build()?
    } else {
        let mut cargo = cargo::command();
        cargo.arg("build");
        cargo
    };
    build.args([
        "--locked",
        "--profile",
        "shipped",
        "--package",
        "conduct-cli",
    ]);
    let binary = built_by(&mut build)?;
    if is_linux {
        portable::check(&binary)?;
    }
    Ok(binary)
}

/// The release binary, with the completions and man pages that it writes.
fn staged_command(stage: &Sandbox) -> Result<Contents> {
    let binary = stage.path(format!("conduct{EXE_SUFFIX}"));
    fs::copy(build()?, &binary)?;
    for (shell, file) in COMPLETIONS {
        let script = output_of(stage.command(&binary).args(["completions", shell]))?;
        stage.write(Path::new("completions").join(file), script);
    }
    output_of(stage.command(&binary).args(["man", "--output", "man/man1"]))?;

    let mut contents = Contents::new();
    for entry in WalkDir::new(stage.path(""))
        .min_depth(1)
        .sort_by_file_name()
    {
        let path = entry?.into_path();
        contents.push((path.strip_prefix(stage.path(""))?.into(), path));
    }
    Ok(contents)
}

/// What git tracks under these paths, so that no stray file is shipped.
fn tracked(paths: &[&str]) -> Result<Contents> {
    let mut git = Command::new("git");
    let listed = output_of(
        git.current_dir(repository(""))
            .args(["ls-files", "-z", "--"])
            .args(paths),
    )?;
    let files = str::from_utf8(&listed)?.split_terminator('\0');
    Ok(files.map(|file| (file.into(), repository(file))).collect())
}

fn write_archive(dist: &Path, name: &str, contents: &Contents) -> Result<PathBuf> {
    let archive = dist.join(format!("{name}.tar.gz"));
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(&archive)?, Compression::best()));
    tar.mode(tar::HeaderMode::Deterministic);
    for (place, path) in contents {
        tar.append_path_with_name(path, Path::new(name).join(place))?;
    }
    tar.into_inner()?.finish()?;
    Ok(archive)
}
