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
use serde_json::Value;
use walkdir::WalkDir;

use crate::cargo::{self, output_of};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "conduct.bash"),
    ("fish", "conduct.fish"),
    ("powershell", "_conduct.ps1"),
    ("zsh", "_conduct"),
];

/// Each file's place in an archive, and on disk.
type Contents = Vec<(PathBuf, PathBuf)>;

pub fn run() -> Result<()> {
    let stage = Sandbox::new();
    let mut command = staged_command(&stage)?;
    command.extend(tracked(&[
        "CHANGELOG.md",
        "LICENSE",
        "README.md",
        "SECURITY.md",
        "docs",
        "examples",
    ])?);
    let format = tracked(&["LICENSE", "conformance", "spec"])?;

    let dist = repository("target/dist");
    fs::create_dir_all(&dist)?;
    let mut checksums = String::new();
    for (name, contents) in [
        (format!("conduct-{VERSION}-{ARCH}-{OS}"), command),
        (format!("conduct-spec-{VERSION}"), format),
    ] {
        let archive = dist.join(format!("{name}.tar.gz"));
        write_archive(&archive, Path::new(&name), &contents)?;
        writeln!(
            checksums,
            "{}  {name}.tar.gz",
            Digest::of(fs::read(&archive)?)
        )?;
        println!("{}", archive.display());
    }
    Ok(fs::write(dist.join("SHA256SUMS"), checksums)?)
}

/// The release binary, with the completions and man pages that it writes.
fn staged_command(stage: &Sandbox) -> Result<Contents> {
    let build = [
        "build",
        "--locked",
        "--release",
        "--package",
        "conduct-cli",
        "--message-format=json",
    ];
    let messages = output_of(cargo::command().args(build))?;
    let binary = stage.path(format!("conduct{EXE_SUFFIX}"));
    for message in serde_json::Deserializer::from_slice(&messages).into_iter::<Value>() {
        if let Some(built) = message?["executable"].as_str() {
            fs::copy(built, &binary)?;
        }
    }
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

fn write_archive(archive: &Path, folder: &Path, contents: &Contents) -> Result<()> {
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(archive)?, Compression::best()));
    tar.mode(tar::HeaderMode::Deterministic);
    for (name, path) in contents {
        tar.append_path_with_name(path, folder.join(name))?;
    }
    tar.into_inner()?.finish()?;
    Ok(())
}
