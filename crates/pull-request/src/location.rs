//! Where things are in a repository.

/// The key set that a repository trusts, when it is on the base branch.
pub(crate) const KEY_SET_PATH: &str = ".mnemom/jwks.json";

const RECORDS_DIR: &str = ".mnemom/records/";

/// Where pull request `number` keeps its bundle.
pub fn bundle_path(number: u64) -> String {
    format!("{RECORDS_DIR}{number}.json")
}

/// The pull request whose bundle belongs at `path`.
pub(crate) fn bundle_number(path: &str) -> Option<u64> {
    let name = path.strip_prefix(RECORDS_DIR)?.strip_suffix(".json")?;
    let number = name.parse().ok()?;
    (bundle_path(number) == path).then_some(number)
}
