//! The lockfiles of a checkout, as they are now.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use conduct_events::checkout::{Ecosystem, LockfileFormat, SeenLockfile};
use conduct_git::{Folder, WorkTree};
use conduct_record_model::Digest;
use jiff::{SignedDuration, Timestamp};

use super::changed::{change_time, unchanged_since};
use super::manifest::{Locks, Manifest};
use super::read::read;

/// Above the largest monorepos.
const MAX_ENTRIES: usize = 1_000_000;
/// A folder outside git may be a whole home.
const MAX_ENTRIES_OUTSIDE_GIT: usize = 20_000;
/// One operation can give a file and its folder times that are a tick of the kernel's clock apart.
const TICK: SignedDuration = SignedDuration::from_millis(10);

/// A file that is renamed this soon after it was written was written for its new name.
const SAVING: SignedDuration = SignedDuration::from_secs(1);

/// Lockfiles that an audit cannot read.
const UNSUPPORTED: [(&str, Ecosystem); 5] = [
    ("bun.lockb", Ecosystem::Npm),
    ("deno.lock", Ecosystem::Npm),
    ("pdm.lock", Ecosystem::PyPi),
    ("pixi.lock", Ecosystem::PyPi),
    ("conda-lock.yml", Ecosystem::PyPi),
];

/// One look through a checkout, which serves every conversation that was there before it.
#[derive(Debug)]
pub(super) struct Survey {
    pub(super) at: Timestamp,
    pub(super) added_at: Option<Timestamp>,
    pub(super) lockfiles: Vec<SeenLockfile>,
    pub(super) unlocked: BTreeSet<Ecosystem>,
    pub(super) is_whole: bool,
    /// The folders not yet cleared of a removal, with the one that changed last at the end.
    unchecked: Vec<(Timestamp, Folder)>,
    last_removal: Option<Timestamp>,
}

impl Survey {
    pub(super) fn take(tree: &WorkTree) -> Self {
        let at = Timestamp::now();
        let listing = tree.list(if tree.is_in_git() {
            MAX_ENTRIES
        } else {
            MAX_ENTRIES_OUTSIDE_GIT
        });
        let link = fs::metadata(tree.top().join(".git")).ok();
        let link = link.filter(fs::Metadata::is_file);
        let mut survey = Self {
            at,
            added_at: link.and_then(|link| link.created().ok()?.try_into().ok()),
            lockfiles: Vec::new(),
            unlocked: BTreeSet::new(),
            is_whole: listing.is_whole,
            unchecked: Vec::new(),
            last_removal: None,
        };
        survey.add_files(&listing.folders);
        survey.lockfiles.sort_by_key(|it| (it.hash, it.since));
        for folder in listing.folders {
            let changed = fs::metadata(&folder.path).ok();
            let changed = changed.as_ref().and_then(change_time).unwrap_or(at);
            survey.unchecked.push((changed, folder));
        }
        survey.unchecked.sort_by_key(|(changed, _)| *changed);
        survey
    }

    /// `earliest`, or the later time at which something was taken out of a folder.
    pub(super) fn intact_since(&mut self, earliest: Timestamp) -> Timestamp {
        while self.last_removal.is_none()
            && let Some((changed, folder)) = self.unchecked.pop_if(|(at, _)| *at > earliest)
        {
            self.last_removal = (!gained_an_entry(&folder, changed)).then_some(changed);
        }
        self.last_removal.map_or(earliest, |at| at.max(earliest))
    }

    fn add_files(&mut self, folders: &[Folder]) {
        let (mut locks, mut manifests) = (Locks::default(), Vec::new());
        for folder in folders {
            let dir = folder.path.as_path();
            let mut path = dir.join("file");
            for (name, _) in folder.entries.iter().filter(|(_, kind)| !kind.is_dir()) {
                path.set_file_name(name);
                if let Some(format) = LockfileFormat::of(&path) {
                    if self.add_lockfile(&path, format) {
                        locks.add(dir, &path, format);
                    }
                } else if let Some(manifest) = Manifest::named(name) {
                    manifests.push((dir, manifest));
                } else if let Some(&(_, ecosystem)) = UNSUPPORTED.iter().find(|it| name == it.0) {
                    self.unlocked.insert(ecosystem);
                }
            }
        }
        for (dir, manifest) in manifests {
            let ecosystem = manifest.ecosystem;
            if !self.unlocked.contains(&ecosystem)
                && !locks.cover(dir, ecosystem)
                && manifest.declares_any_in(dir)
            {
                self.unlocked.insert(ecosystem);
            }
        }
    }

    fn add_lockfile(&mut self, path: &Path, format: LockfileFormat) -> bool {
        // The time is asked after the reading, so that a change meanwhile covers less, not more.
        let seen = read(path).and_then(|bytes| Ok((Digest::of(bytes), unchanged_since(path)?)));
        let Ok((hash, since)) = seen else {
            self.unlocked.insert(format.ecosystem());
            return false;
        };
        self.lockfiles.push(SeenLockfile {
            format,
            hash,
            since: since.unwrap_or(self.at),
        });
        true
    }
}

/// Whether `folder` itself has a lockfile, or a file that declares dependencies.
pub(crate) fn is_project(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| {
        Manifest::named(&entry.file_name()).is_some() || LockfileFormat::of(&entry.path()).is_some()
    })
}

/// Whether the last change to a folder, at `changed`, put something in it.
fn gained_an_entry(folder: &Folder, changed: Timestamp) -> bool {
    let is_then = |time: Timestamp| time.duration_since(changed).abs() <= TICK;
    let entries = folder.entries.iter();
    let mut entries = entries.flat_map(|(name, _)| fs::symlink_metadata(folder.path.join(name)));
    entries.any(|entry| {
        let created = entry.created().ok().and_then(|time| time.try_into().ok());
        // A file is often saved by renaming, but an old one that is renamed may have been a
        // lockfile. A folder's own time also moves with what is in it.
        let written = entry
            .modified()
            .ok()
            .and_then(|time| Timestamp::try_from(time).ok());
        let is_saved = written.is_some_and(|time| changed.duration_since(time) <= SAVING);
        let renamed =
            change_time(&entry).filter(|_| is_saved && (!entry.is_dir() || created.is_none()));
        created.into_iter().chain(renamed).any(is_then)
    })
}
