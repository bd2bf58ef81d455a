//! `Cargo.lock`.

use serde::Deserialize;

use super::packages::{Error, Lockfile, Origin, require_version};
use super::syntax::from_toml;

#[derive(Deserialize)]
struct CargoLock {
    /// Written since version 3.
    #[serde(default)]
    version: u32,
    package: Vec<CargoPackage>,
}

#[derive(Deserialize)]
struct CargoPackage {
    name: String,
    version: String,
    source: Option<String>,
}

pub(super) fn read(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let document: CargoLock = from_toml(text)?;
    require_version(document.version <= 4)?;
    for entry in document.package {
        let origin = match entry.source {
            None => Origin::Folder,
            Some(source) if source.starts_with("git+") => Origin::Commit,
            Some(_) => Origin::Release,
        };
        lockfile.add(&entry.name, Some(&entry.version), origin);
    }
    Ok(())
}
