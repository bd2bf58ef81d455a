//! `uv.lock`, `poetry.lock`, `pylock.toml` and `Pipfile.lock`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Error, Lockfile, Origin, from_json, from_toml, require_version, requirements};

const VERSION_CONTROL: [&str; 4] = ["git", "hg", "svn", "bzr"];

#[derive(Deserialize)]
struct UvLock {
    version: u32,
    /// The first releases of uv wrote `distribution`.
    #[serde(alias = "distribution")]
    package: Vec<UvEntry>,
}

#[derive(Deserialize)]
struct UvEntry {
    name: String,
    version: Option<String>,
    source: toml::Table,
}

pub(super) fn uv_lock(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let document: UvLock = from_toml(text)?;
    require_version(document.version == 1)?;
    for entry in document.package {
        let origin = entry.source.keys().find_map(|kind| match kind.as_str() {
            "virtual" | "editable" | "directory" => Some(Origin::Folder),
            "git" => Some(Origin::Commit),
            _ => None,
        });
        let origin = origin.unwrap_or(Origin::Release);
        lockfile.add(&entry.name, entry.version.as_deref(), origin);
    }
    Ok(())
}

#[derive(Deserialize)]
struct PoetryLock {
    package: Vec<PoetryEntry>,
    /// It comes last, so a file that has it is whole.
    #[serde(rename = "metadata")]
    _metadata: PoetryMetadata,
}

#[derive(Deserialize)]
struct PoetryMetadata {
    #[serde(rename = "content-hash")]
    _content_hash: String,
}

#[derive(Deserialize)]
struct PoetryEntry {
    name: String,
    version: String,
    source: Option<PoetrySource>,
}

#[derive(Deserialize)]
struct PoetrySource {
    #[serde(rename = "type")]
    kind: Option<String>,
}

pub(super) fn poetry_lock(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let document: PoetryLock = from_toml(text)?;
    for entry in document.package {
        let origin = match entry.source.and_then(|source| source.kind).as_deref() {
            Some("directory") => Origin::Folder,
            Some(kind) if VERSION_CONTROL.contains(&kind) => Origin::Commit,
            _ => Origin::Release,
        };
        lockfile.add(&entry.name, Some(&entry.version), origin);
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Pylock {
    lock_version: String,
    packages: Vec<PylockEntry>,
}

#[derive(Deserialize)]
struct PylockEntry {
    name: String,
    version: Option<String>,
    vcs: Option<IgnoredAny>,
    directory: Option<IgnoredAny>,
}

pub(super) fn pylock(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let document: Pylock = from_toml(text)?;
    require_version(document.lock_version.starts_with("1."))?;
    for entry in document.packages {
        let origin = match (entry.directory, entry.vcs) {
            (Some(_), _) => Origin::Folder,
            (_, Some(_)) => Origin::Commit,
            _ => Origin::Release,
        };
        lockfile.add(&entry.name, entry.version.as_deref(), origin);
    }
    Ok(())
}

#[derive(Deserialize)]
struct PipfileLock {
    #[serde(rename = "_meta")]
    meta: Value,
    /// `default`, `develop` and the project's own.
    #[serde(flatten)]
    groups: BTreeMap<String, BTreeMap<String, BTreeMap<String, Value>>>,
}

pub(super) fn pipfile_lock(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let document: PipfileLock = from_json(text)?;
    require_version(document.meta["pipfile-spec"] == 6)?;
    for (name, entry) in document.groups.values().flatten() {
        let member = |name| entry.get(name).and_then(Value::as_str);
        let file = member("file").filter(|url| !url.starts_with("http"));
        let origin = if VERSION_CONTROL.iter().any(|kind| member(kind).is_some()) {
            Origin::Commit
        } else {
            let path = member("path").or(file);
            path.map_or(Origin::Release, Origin::of_path)
        };
        lockfile.add(name, member("version").and_then(requirements::pin), origin);
    }
    Ok(())
}
