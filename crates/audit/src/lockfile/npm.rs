//! `package-lock.json` and `bun.lock`.

use std::collections::BTreeMap;

use jsonc_parser::ParseOptions;
use serde::Deserialize;
use serde_json::Value;

use super::{Error, Lockfile, from_json, javascript, require_version};
use crate::ecosystem::split_name;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackageLock {
    lockfile_version: u32,
    /// Versions 2 and 3: by install path.
    packages: Option<BTreeMap<String, Installed>>,
    /// Versions 1 and 2: a tree by name.
    #[serde(default)]
    dependencies: BTreeMap<String, Dependency>,
}

#[derive(Deserialize)]
struct Installed {
    name: Option<String>,
    version: Option<String>,
    #[serde(default)]
    resolved: Value,
    #[serde(default)]
    link: bool,
}

#[derive(Deserialize)]
struct Dependency {
    version: Option<String>,
    /// npm 5 and 6 write `false` for some bundled packages.
    #[serde(default)]
    resolved: Value,
    #[serde(default)]
    dependencies: BTreeMap<String, Dependency>,
}

pub(super) fn package_lock(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let document: PackageLock = from_json(text)?;
    require_version((1..=3).contains(&document.lockfile_version))?;
    if document.lockfile_version > 1 && document.packages.is_none() {
        return Err(Error::Malformed);
    }
    for (path, entry) in document.packages.iter().flatten() {
        if let Some((_, folder)) = path.rsplit_once("node_modules/")
            && !entry.link
        {
            let name = entry.name.as_deref().unwrap_or(folder);
            let source = entry.resolved.as_str().unwrap_or_default();
            javascript::add(lockfile, name, entry.version.as_deref(), source);
        }
    }
    add_tree(&document.dependencies, lockfile);
    Ok(())
}

fn add_tree(dependencies: &BTreeMap<String, Dependency>, lockfile: &mut Lockfile) {
    for (name, entry) in dependencies {
        let source = entry.resolved.as_str().unwrap_or_default();
        javascript::add(lockfile, name, entry.version.as_deref(), source);
        add_tree(&entry.dependencies, lockfile);
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BunLock {
    lockfile_version: u32,
    /// Each opens with `name@version`, under the real name.
    packages: BTreeMap<String, Vec<Value>>,
}

pub(super) fn bun_lock(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let document: BunLock = jsonc_parser::parse_to_serde_value(text, &ParseOptions::default())
        .map_err(|error| Error::Line(error.line_display()))?;
    require_version(document.lockfile_version <= 3)?;
    for entry in document.packages.values() {
        let locator = entry.first().and_then(Value::as_str);
        let (name, version) = split_name(locator.ok_or(Error::Malformed)?);
        let source = entry.get(1).and_then(Value::as_str).unwrap_or_default();
        javascript::add(lockfile, name, version, source);
    }
    Ok(())
}
