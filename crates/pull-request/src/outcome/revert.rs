//! Finding the commits that undo a merge, by what they say or by what they do.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::iter;
use std::ops::Range;

use conduct_git::{Commit, Error, ObjectId, Patch, PatchId, Repository};

use super::Revert;
use super::landing::{CommitPaths, Landing};
use crate::range::ids;

/// Something that a later commit could undo.
struct Undoable<'a> {
    after: &'a ObjectId,
    before: &'a ObjectId,
    /// Which of the pull request's work it holds.
    covers: Range<usize>,
}

pub(super) fn find(
    repository: &Repository,
    landing: &Landing,
    number: Option<u64>,
    later: &[Commit],
) -> Result<Option<Revert>, Error> {
    let later = CommitPaths::load(repository, later.to_vec())?;
    let landed = landing.line[..landing.length].iter().chain(&landing.side);
    let is_work = |change: &&CommitPaths| !change.paths.is_empty() && !change.is_bundle_commit();
    let work: Vec<_> = landed.filter(is_work).collect();

    let mut singles: Vec<_> = (work.iter().enumerate())
        .filter_map(|(index, change)| alone(&change.commit, index..index + 1))
        .collect();
    // Undoing a merge commit undoes all that it brought in. Undoing a bundle commit undoes no work.
    if landing.last().is_merge() {
        singles.extend(alone(landing.last(), 0..work.len()));
    }
    let runs = runs(landing, &work, &later);
    let by_patch = inverse_patches(repository, singles.iter().chain(&runs))?;

    // Only a commit that changes one of the work's files can reverse it.
    let paths: HashSet<_> = work.iter().flat_map(|change| &change.paths).collect();
    let overlaps = |change: &&CommitPaths| change.paths.iter().any(|path| paths.contains(path));
    let suspects = ids(later.iter().filter(overlaps).map(|change| &change.commit));
    let patches: HashMap<_, _> = iter::zip(&suspects, repository.patches(&suspects)?).collect();
    let mut first = None;
    let mut undone = HashSet::new();
    let origin = repository.origin_name()?;
    for CommitPaths { commit, paths } in &later {
        let patch = patches.get(&commit.id).and_then(Patch::id);
        let mut covered = Vec::from_iter(patch.and_then(|id| by_patch.get(id)).cloned());
        let has_bundle = landing.bundle().is_some_and(|path| paths.contains(path));
        for line in commit.message.lines() {
            if let Some(id) = reverted_commit(line) {
                let named = singles.iter().find(|it| it.after.as_str().starts_with(id));
                covered.extend(named.map(|target| target.covers.clone()));
            } else if let Some((name, reverted)) = reverted_pull_request(line)
                && number.map_or(has_bundle, |number| number == reverted)
                // Other repositories have pull requests of that number too.
                && (name.eq_ignore_ascii_case(&origin) || has_bundle)
            {
                covered.push(0..work.len());
            }
        }
        if !covered.is_empty() {
            first.get_or_insert(&commit.id);
            undone.extend(covered.into_iter().flatten());
        }
    }
    Ok(first.map(|commit| Revert {
        commit: commit.clone(),
        is_partial: undone.len() < work.len(),
    }))
}

fn alone(commit: &Commit, covers: Range<usize>) -> Option<Undoable<'_>> {
    Some(Undoable {
        after: &commit.id,
        before: commit.parents.first()?,
        covers,
    })
}

/// The last commits of the base branch taken together, as one commit would undo a whole rebase.
///
/// A run may reach back past what is known to be the pull request's, since undoing it undoes the
/// pull request's last commit wherever it begins. It does so only while some later commit changes
/// all of its files, which spares the diffs of ever longer runs.
fn runs<'a>(
    landing: &'a Landing,
    work: &[&CommitPaths],
    later: &[CommitPaths],
) -> Vec<Undoable<'a>> {
    let mut runs = Vec::new();
    let mut paths = BTreeSet::new();
    // A revert may take the bundle away, or leave it.
    let mut ends = vec![&landing.last().id];
    let mut covered = 0;
    for (index, change) in landing.line.iter().enumerate() {
        let Some(before) = change.commit.parents.first() else {
            break;
        };
        if change.is_bundle_commit() && paths.is_empty() {
            ends.push(before);
            continue;
        }
        paths.extend(change.paths.iter());
        let could_undo =
            |change: &CommitPaths| paths.iter().all(|path| change.paths.contains(*path));
        let may_be_undone = later.iter().any(could_undo);
        if index >= landing.length && !may_be_undone {
            break;
        }
        let is_next_work = |next: &&CommitPaths| next.commit.id == change.commit.id;
        covered += usize::from(work.get(covered).is_some_and(is_next_work));
        // The whole is always tried, since a file that it adds and deletes is in no revert.
        if covered > 0 && (may_be_undone || index + 1 == landing.length) {
            runs.extend(ends.iter().map(|after| Undoable {
                after,
                before,
                covers: 0..covered,
            }));
        }
    }
    runs
}

fn inverse_patches<'a>(
    repository: &Repository,
    targets: impl Iterator<Item = &'a Undoable<'a>> + Clone,
) -> Result<HashMap<PatchId, Range<usize>>, Error> {
    let pairs: Vec<_> = targets.clone().map(|it| (it.after, it.before)).collect();
    let patches = repository.patches_between(&pairs)?;
    let entries = patches.iter().zip(targets);
    Ok(entries
        .filter_map(|(patch, target)| Some((patch.id()?.clone(), target.covers.clone())))
        .collect())
}

/// The id in the line that `git revert` writes, which a squash may have indented or listed.
fn reverted_commit(line: &str) -> Option<&str> {
    let line = line.trim_start_matches([' ', '\t', '*', '-']);
    let rest = line.strip_prefix("This reverts commit ")?;
    let id = rest.split(|c: char| !c.is_ascii_hexdigit()).next()?;
    (id.len() >= 7).then_some(id)
}

/// The repository and number in `Reverts owner/name#12`, which GitHub's revert button writes.
fn reverted_pull_request(line: &str) -> Option<(&str, u64)> {
    let (repository, number) = line.trim().strip_prefix("Reverts ")?.split_once('#')?;
    Some((repository, number.parse().ok()?)).filter(|_| repository.contains('/'))
}
