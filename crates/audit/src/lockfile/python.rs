//! `uv.lock`, `poetry.lock`, `pylock.toml` and `Pipfile.lock`.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::packages::{Error, Lockfile, Origin, require_version};
use super::requirements;
use super::syntax::{from_json, from_toml};
use crate::json::{Members, Text};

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
    meta: PipfileMeta,
}

#[derive(Deserialize)]
struct PipfileMeta {
    #[serde(rename = "pipfile-spec")]
    spec: u32,
}

pub(super) fn pipfile_lock(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    require_version(from_json::<PipfileLock>(text)?.meta.spec == 6)?;
    // `default`, `develop` and the project's own.
    let groups: Members<Members<&RawValue>> = from_json(text)?;
    let groups = groups.0.into_iter().filter(|(group, _)| group != "_meta");
    for (name, entry) in groups.flat_map(|(_, group)| group.0) {
        let entry: Members<&RawValue> = from_json(entry.get()).map_err(|_| Error::Malformed)?;
        let member = |name| Text::of(entry.0.iter().find(|(it, _)| it == name)?.1).0;
        let file = member("file").filter(|url| !url.starts_with("http"));
        let origin = if VERSION_CONTROL.iter().any(|kind| member(kind).is_some()) {
            Origin::Commit
        } else {
            let path = member("path").or(file);
            path.as_deref().map_or(Origin::Release, Origin::of_path)
        };
        let version = member("version");
        lockfile.add(
            &name,
            version.as_deref().and_then(requirements::pin),
            origin,
        );
    }
    Ok(())
}
