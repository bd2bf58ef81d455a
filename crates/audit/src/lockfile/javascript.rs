//! What npm, pnpm, Yarn and Bun share: aliases, protocols and tarball URLs.

use conduct_events::checkout::Ecosystem;

use super::packages::{Lockfile, Origin};
use crate::registry::{RegistryRules, split_name};

/// Adds an entry. `source` is a URL or a protocol reference; some formats put it in `version`.
pub(super) fn add(lockfile: &mut Lockfile, name: &str, version: Option<&str>, source: &str) {
    let (name, version) = version.and_then(alias).unwrap_or((name, version));
    let (version, source) = match version {
        Some(reference) if reference.contains([':', '/']) => (None, reference),
        version => (version, source),
    };
    // The URL is what gets installed, whatever the entry calls itself.
    let download = registry_tarball(source);
    if let Some((name, version)) = download {
        lockfile.add(name, Some(version), Origin::Release);
    }
    if download.is_none_or(|download| version.is_some_and(|v| download != (name, v))) {
        lockfile.add(name, version, origin(source));
    }
}

/// The real name, and what follows it, in `npm:name@…`.
pub(super) fn alias(reference: &str) -> Option<(&str, Option<&str>)> {
    let (name, rest) = split_name(reference.strip_prefix("npm:")?);
    let is_range = rest.is_none() && name.starts_with(|c: char| !c.is_alphabetic() && c != '@');
    (!is_range).then_some((name, rest))
}

fn origin(source: &str) -> Origin {
    let marks_a_commit = ["#commit=", ".git#", "//codeload.github.com/"];
    match source.split_once(':') {
        Some(("workspace" | "link" | "portal" | "root", _)) => Origin::Folder,
        Some(("file", path)) => Origin::of_path(path),
        Some((scheme, _)) if scheme.starts_with("git") || scheme == "bitbucket" => Origin::Commit,
        _ if marks_a_commit.iter().any(|mark| source.contains(mark)) => Origin::Commit,
        _ => Origin::Release,
    }
}

/// The name and version in `…/[@scope/]name/-/name-version.tgz`.
fn registry_tarball(url: &str) -> Option<(&str, &str)> {
    let (folder, file) = url.rsplit_once("/-/")?;
    let (parent, bare_name) = folder.rsplit_once('/')?;
    let (version, _) = file.rsplit_once(".tgz")?;
    let version = version.rsplit('/').next()?;
    let version = version.strip_prefix(bare_name)?.strip_prefix('-')?;
    let (above, scope) = parent.rsplit_once('/')?;
    let name = if scope.starts_with('@') {
        &folder[above.len() + 1..]
    } else {
        bare_name
    };
    Ecosystem::Npm.allows(name).then_some((name, version))
}
