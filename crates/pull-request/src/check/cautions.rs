//! What a reviewer should look at, whatever the check concludes.

use std::collections::{BTreeMap, BTreeSet};

use conduct_git::{Error, ObjectId};

use crate::committed::max_bytes;
use crate::location::is_bundle_path;
use crate::{BundleFile, KEY_SET_PATH, PullRequest, RECORDS_DIR};

const WORKFLOWS_DIR: &str = ".github/workflows/";
const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";

/// Each holds at least one path, or one commit id.
#[derive(Debug)]
pub(crate) enum Caution {
    KeySet,
    Workflows(Vec<String>),
    OtherBundles(Vec<String>),
    CostOfBase(Vec<String>),
}

type Files = BTreeMap<String, ObjectId>;

/// `covered` are the commits that the record's cost is for.
pub(super) fn find(
    pull_request: &PullRequest<'_>,
    covered: Vec<&str>,
) -> Result<Vec<Caution>, Error> {
    let (repository, range) = (pull_request.repository, &pull_request.range);
    let watched = [KEY_SET_PATH, RECORDS_DIR, WORKFLOWS_DIR, GITLAB_PIPELINE];
    let at_base = repository.files_under(&range.base, &watched)?;
    let at_head = repository.files_under(&range.head, &watched)?;

    // The two also differ where the base has moved on.
    let touched: BTreeSet<_> = range.changes.values().flatten().flatten().collect();
    let is_any_unknown = range.changes.values().any(Option::is_none);
    // Git quotes an unusual name in a diff, so it is not found among those.
    let is_quoted =
        |path: &str| path.contains(|c: char| !(' '..='~').contains(&c) || "\"\\".contains(c));
    let may_be_touched =
        |path: &String| is_any_unknown || touched.contains(path) || is_quoted(path);
    let paths: BTreeSet<_> = at_base.keys().chain(at_head.keys()).collect();
    let changed = paths.into_iter().filter(|path| may_be_touched(path));
    let changed: Vec<_> =
        (changed.filter(|path| at_base.get(*path) != at_head.get(*path))).collect();

    let is_other_bundle =
        |path: &&String| is_bundle_path(path) && *path != pull_request.bundle_path();
    let other_bundles = changed.iter().copied().filter(is_other_bundle).cloned();
    let workflows = workflows(pull_request, &changed, [&at_base, &at_head])?;

    // Any older bundle is in the branch's own history, and so lists none of its commits.
    let is_recent = |path: &String| touched.contains(path) || !at_head.contains_key(path);
    let recent = at_base
        .iter()
        .filter(|it| is_bundle_path(it.0) && is_recent(it.0));
    let recent: Vec<_> = recent.map(|(_, blob)| blob.clone()).collect();
    let in_base = in_base(pull_request, covered, &recent)?;

    let some = |items: Vec<String>| Some(items).filter(|items| !items.is_empty());
    let cautions = [
        (changed.iter().any(|path| *path == KEY_SET_PATH)).then_some(Caution::KeySet),
        some(workflows).map(Caution::Workflows),
        some(other_bundles.collect()).map(Caution::OtherBundles),
        some(in_base).map(Caution::CostOfBase),
    ];
    Ok(cautions.into_iter().flatten().collect())
}

/// Those of the `changed` files that run conduct, or did. One that cannot be read counts.
fn workflows(
    pull_request: &PullRequest<'_>,
    changed: &[&String],
    sides: [&Files; 2],
) -> Result<Vec<String>, Error> {
    let is_workflow =
        |path: &&&String| path.starts_with(WORKFLOWS_DIR) || **path == GITLAB_PIPELINE;
    let versions = changed.iter().filter(is_workflow).flat_map(|&path| {
        let blobs = sides.into_iter().filter_map(move |side| side.get(path));
        blobs.map(move |blob| (path, blob.clone()))
    });
    let (paths, blobs): (Vec<_>, Vec<_>) = versions.unzip();
    let names_us = |text: &str| text.to_ascii_lowercase().contains("conduct");
    let mut found = BTreeSet::new();
    (pull_request.repository).read_blobs(&blobs, max_bytes(), |index, file| {
        let path = paths[index];
        if names_us(path) || file.is_none_or(|file| names_us(&String::from_utf8_lossy(&file))) {
            found.insert(path.clone());
        }
    })?;
    Ok(found.into_iter().collect())
}

/// Those of `covered` that the base has: as they are, or squashed or rebased, which shows only in
/// that one of the base's `bundles` lists them.
fn in_base(
    pull_request: &PullRequest<'_>,
    mut covered: Vec<&str>,
    bundles: &[ObjectId],
) -> Result<Vec<String>, Error> {
    let mut merged = BTreeSet::new();
    if !covered.is_empty() {
        (pull_request.repository).read_blobs(bundles, max_bytes(), |_, file| {
            merged.extend(BundleFile::committed("", file).claimed_commits());
        })?;
    }
    let own = pull_request.range.commits.iter();
    let own: BTreeSet<_> = own.map(|commit| commit.id.as_str()).collect();
    covered.retain(|id| !own.contains(id) || merged.contains(*id));
    covered.sort_unstable();
    Ok(covered.into_iter().map(String::from).collect())
}
