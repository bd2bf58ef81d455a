//! `pnpm-lock.yaml`.

use super::packages::{Error, Lockfile, Origin, require_version};
use super::{javascript, yaml};
use crate::registry::split_name;

/// The key is `/name/version_peers` in version 5, `/name@version(peers)` in version 6 and
/// `name@version` in version 9. An entry that is not from the registry has members that overrule it.
#[derive(Default)]
struct PnpmEntry {
    key: String,
    line: usize,
    name: Option<String>,
    version: Option<String>,
    source: Option<String>,
}

pub(super) fn read(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let mut majors = Vec::new();
    let mut entries: Vec<PnpmEntry> = Vec::new();
    let (mut has_dependencies, mut has_snapshots) = (false, false);
    yaml::walk(text, |path, value, line| {
        match (path, value, entries.last_mut()) {
            (["lockfileVersion"], Some(version), _) => {
                majors.push(version.split('.').next().unwrap_or_default().to_owned());
                // pnpm 12 locks itself in a first document.
                (has_dependencies, has_snapshots) = (false, false);
            }
            (["snapshots"], ..) => has_snapshots = true,
            (["packages", key], None, _) => entries.push(PnpmEntry {
                key: (*key).to_owned(),
                line,
                ..PnpmEntry::default()
            }),
            (["packages", _, member @ ..], Some(value), Some(entry)) => match (member, value) {
                (["name"], _) => entry.name = Some(value.to_owned()),
                (["version"], _) => entry.version = Some(value.to_owned()),
                (["resolution", "tarball"], _) => entry.source = Some(value.to_owned()),
                (["resolution", "type"], "git") => entry.source = Some("git:".to_owned()),
                (["resolution", "type"], "directory") => entry.source = Some("link:".to_owned()),
                // These ship inside the package's tarball, at versions that the file leaves out.
                (["bundledDependencies"], "true") => drop(lockfile.opaque_line.get_or_insert(line)),
                (["bundledDependencies"], name) => lockfile.add(name, None, Origin::Release),
                _ => {}
            },
            (
                [.., "version"]
                | [
                    ..,
                    "dependencies" | "devDependencies" | "optionalDependencies",
                    _,
                ],
                Some(version),
                _,
            ) => {
                has_dependencies |= !version.starts_with("link:");
            }
            _ => {}
        }
    })?;
    let major = majors.last().ok_or(Error::Malformed)?;
    require_version(
        majors
            .iter()
            .all(|major| matches!(major.as_str(), "5" | "6" | "9")),
    )?;
    // The first half of a YAML file is YAML too.
    if has_dependencies && (entries.is_empty() || (major == "9" && !has_snapshots)) {
        return Err(Error::Malformed);
    }
    for entry in &entries {
        let key = entry.key.trim_start_matches('/');
        let (name, version) = if major != "5" {
            split_name(key.split_once('(').map_or(key, |(key, _peers)| key))
        } else if let Some(release) = split_version_5(&entry.key) {
            release
        } else {
            if entry.name.is_none() {
                lockfile.opaque_line.get_or_insert(entry.line);
                continue;
            }
            (key, None)
        };
        let source = entry.source.as_deref().or(version).unwrap_or_default();
        let version = entry.version.as_deref().or(version);
        let name = entry.name.as_deref().unwrap_or(name);
        javascript::add(lockfile, name, version, source);
    }
    Ok(())
}

/// The name and version in the key of a package from the registry.
fn split_version_5(key: &str) -> Option<(&str, Option<&str>)> {
    let key = key.strip_prefix('/')?;
    let scopes = usize::from(key.starts_with('@'));
    let (end, _) = key.match_indices('/').nth(scopes)?;
    Some((&key[..end], key[end + 1..].split('_').next()))
}
