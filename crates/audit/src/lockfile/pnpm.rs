//! `pnpm-lock.yaml`.

use super::{Error, Lockfile, Origin, javascript, require_version, yaml};
use crate::ecosystem::split_name;

/// The key is `/name@version(peers)` in version 6 and `name@version` in version 9. An entry that
/// is not from the registry has members that overrule it.
#[derive(Default)]
struct Entry {
    key: String,
    name: Option<String>,
    version: Option<String>,
    source: Option<String>,
}

pub(super) fn read(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let mut majors = Vec::new();
    let mut entries: Vec<Entry> = Vec::new();
    let (mut has_dependencies, mut has_snapshots) = (false, false);
    yaml::walk(text, |path, value, line| {
        match (path, value, entries.last_mut()) {
            (["lockfileVersion"], Some(version), _) => {
                majors.push(version.split('.').next().unwrap_or_default().to_owned());
                // pnpm 12 locks itself in a first document.
                (has_dependencies, has_snapshots) = (false, false);
            }
            (["snapshots"], ..) => has_snapshots = true,
            (["packages", key], None, _) => entries.push(Entry {
                key: (*key).to_owned(),
                ..Entry::default()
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
            ([.., "version"], Some(version), _) => {
                has_dependencies |= !version.starts_with("link:");
            }
            _ => {}
        }
    })?;
    let major = majors.last().ok_or(Error::Malformed)?;
    require_version(majors.iter().all(|major| major == "6" || major == "9"))?;
    // The first half of a YAML file is YAML too.
    if has_dependencies && (entries.is_empty() || (major == "9" && !has_snapshots)) {
        return Err(Error::Malformed);
    }
    for entry in &entries {
        let key = entry.key.trim_start_matches('/');
        let (name, version) = split_name(key.split_once('(').map_or(key, |(key, _peers)| key));
        let source = entry.source.as_deref().or(version).unwrap_or_default();
        let version = entry.version.as_deref().or(version);
        let name = entry.name.as_deref().unwrap_or(name);
        javascript::add(lockfile, name, version, source);
    }
    Ok(())
}
