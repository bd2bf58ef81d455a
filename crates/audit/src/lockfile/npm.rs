//! `package-lock.json` and `bun.lock`.

use jsonc_parser::ParseOptions;
use serde::Deserialize;

use super::javascript;
use super::packages::{Error, Lockfile, require_at_most, require_version};
use super::syntax::from_json;
use crate::json::{Members, Text};
use crate::registry::split_name;

/// A real `bun.lock` has about ten for each package.
const MAX_BUN_ITEMS: usize = 1_000_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackageLock {
    lockfile_version: u32,
    /// From version 2: by install path.
    packages: Option<Members<Installed>>,
    /// Versions 1 and 2: a tree by name.
    #[serde(default)]
    dependencies: Members<Dependency>,
}

#[derive(Deserialize)]
struct Installed {
    name: Option<String>,
    version: Option<String>,
    #[serde(default)]
    resolved: Text,
    #[serde(default)]
    link: bool,
}

#[derive(Deserialize)]
struct Dependency {
    version: Option<String>,
    /// npm 5 and 6 write `false` for some bundled packages.
    #[serde(default)]
    resolved: Text,
    #[serde(default)]
    dependencies: Members<Dependency>,
}

pub(super) fn package_lock(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let document: PackageLock = from_json(text)?;
    require_version((1..=4).contains(&document.lockfile_version))?;
    if document.lockfile_version > 1 && document.packages.is_none() {
        return Err(Error::Malformed);
    }
    for (path, entry) in document.packages.iter().flat_map(|it| &it.0) {
        if let Some((_, folder)) = path.rsplit_once("node_modules/")
            && !entry.link
        {
            let name = entry.name.as_deref().unwrap_or(folder);
            let source = entry.resolved.as_str();
            javascript::add(lockfile, name, entry.version.as_deref(), source);
        }
    }
    add_tree(&document.dependencies, lockfile);
    Ok(())
}

fn add_tree(dependencies: &Members<Dependency>, lockfile: &mut Lockfile) {
    for (name, entry) in &dependencies.0 {
        let source = entry.resolved.as_str();
        javascript::add(lockfile, name, entry.version.as_deref(), source);
        add_tree(&entry.dependencies, lockfile);
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BunLock {
    lockfile_version: u32,
    /// Each opens with `name@version`, under the real name.
    packages: Members<Vec<Text>>,
}

pub(super) fn bun_lock(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    require_at_most(MAX_BUN_ITEMS, "items", text.matches(',').count())?;
    let document: BunLock = jsonc_parser::parse_to_serde_value(text, &ParseOptions::default())
        .map_err(|error| Error::Line(error.line_display()))?;
    require_version(document.lockfile_version <= 3)?;
    for (_, entry) in &document.packages.0 {
        let locator = entry.first().and_then(|it| it.0.as_deref());
        let (name, version) = split_name(locator.ok_or(Error::Malformed)?);
        let source = entry.get(1).map_or("", Text::as_str);
        javascript::add(lockfile, name, version, source);
    }
    Ok(())
}
