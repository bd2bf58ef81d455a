//! Where things are in a repository.

use conduct_git::ObjectId;
use conduct_record_model::Bundle;

/// The key set that a repository trusts, when it is on the base branch.
pub const KEY_SET_PATH: &str = ".mnemom/jwks.json";

/// The folder that holds each pull request's bundle.
pub const RECORDS_DIR: &str = Bundle::FOLDER;

const LONGEST_SLUG: usize = 60;
const ID_DIGITS: usize = 8;

/// Where pull request `number` keeps its bundle.
pub fn bundle_path(number: u64) -> String {
    format!("{RECORDS_DIR}/{number}.json")
}

/// Whether `path`, from the top of a repository, is a place for a bundle.
pub fn is_bundle_path(path: &str) -> bool {
    Bundle::name_at(path).is_some()
}

/// The pull request whose bundle belongs at `path`, if it is named by a number.
pub fn bundle_number(path: &str) -> Option<u64> {
    let number = Bundle::name_at(path)?.parse().ok()?;
    (bundle_path(number) == path).then_some(number)
}

/// Where a branch keeps its bundle when no number is known. Branch names are used again and again,
/// so the commit is in it too.
pub(crate) fn unnumbered_path(branch: &str, head: &ObjectId) -> String {
    let (slug, id) = (slug(branch), &head.as_str()[..ID_DIGITS]);
    format!("{RECORDS_DIR}/{slug}-{id}.json")
}

/// Whether [`unnumbered_path`] could have given `path` for `branch`.
pub(crate) fn is_named_after(path: &str, branch: &str) -> bool {
    let parts = Bundle::name_at(path).and_then(|name| name.rsplit_once('-'));
    parts.is_some_and(|(name, _)| name == slug(branch))
}

/// A branch's name as part of a file name that every platform takes.
fn slug(branch: &str) -> String {
    let words = branch.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut slug = words.join("-").to_ascii_lowercase();
    slug.truncate(LONGEST_SLUG);
    if slug.is_empty() {
        slug.push_str("branch");
    }
    slug
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_branch_gives_a_number_or_leaves_the_folder() {
        let head = ObjectId::parse(&"1".repeat(40)).unwrap();
        for (branch, name) in [
            ("Fix/ISSUE_12", "fix-issue-12-11111111"),
            ("12", "12-11111111"),
            ("../é", "branch-11111111"),
        ] {
            let path = unnumbered_path(branch, &head);
            assert_eq!(Bundle::name_at(&path), Some(name));
            assert!(bundle_number(&path).is_none() && is_named_after(&path, branch));
        }
    }
}
