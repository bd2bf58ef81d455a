//! A checkout on disk, read without starting git, since a hook has no time for that.

use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::{HeadMove, Repository};

/// Folders of other people's files, by the thousand.
const NOT_LISTED: [&str; 4] = [".git", "node_modules", "site-packages", "__pycache__"];
/// What marks a cache, such as Cargo's `target`.
const CACHE_MARK: &str = "CACHEDIR.TAG";
/// What marks a Python environment.
const ENVIRONMENT_MARK: &str = "pyvenv.cfg";
/// The folders that Python and pip make at the top of an environment.
const ENVIRONMENT_FOLDERS: [&str; 8] = [
    "bin", "etc", "include", "lib", "lib64", "man", "scripts", "share",
];

/// A worktree with its submodules, or a folder that is in none.
#[derive(Clone, Debug)]
pub struct WorkTree {
    top: PathBuf,
    git_dir: Option<PathBuf>,
}

/// The folders of a [`WorkTree`], each before those inside it.
#[derive(Debug)]
pub struct Listing {
    /// Those that were listed.
    pub folders: Vec<Folder>,
    /// Whether none was left out for an error or a limit.
    pub is_whole: bool,
}

/// A folder and what is directly in it.
#[derive(Debug)]
pub struct Folder {
    /// Its absolute path.
    pub path: PathBuf,
    /// Links are not followed.
    pub entries: Vec<(OsString, FileType)>,
}

impl WorkTree {
    /// The one that holds `folder`.
    pub fn containing(folder: &Path) -> io::Result<Self> {
        let folder = folder.canonicalize()?;
        let mut found = Self {
            top: folder.clone(),
            git_dir: None,
        };
        for top in folder.ancestors() {
            let Some(git_dir) = git_dir(top) else {
                continue;
            };
            let is_submodule = git_dir.iter().any(|name| name == "modules")
                && top.join(".git").is_file()
                && !is_linked(&git_dir);
            found = Self {
                top: top.into(),
                git_dir: Some(git_dir),
            };
            if !is_submodule {
                break;
            }
        }
        Ok(found)
    }

    /// The real path of its top folder.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Whether it belongs to a repository.
    pub fn is_in_git(&self) -> bool {
        self.git_dir.is_some()
    }

    /// Its folders, ignored ones included, until they hold more than `max_entries` entries.
    ///
    /// Installed packages, caches and the worktrees that were added inside it are left out. A link
    /// to a folder outside it is listed, but not the folders under that, which may be a whole disk.
    pub fn list(&self, max_entries: usize) -> Listing {
        let (mut folders, mut is_whole, mut entries) = (Vec::new(), true, 0);
        let mut waiting = vec![self.top.clone()];
        while !waiting.is_empty() && entries <= max_entries {
            let some = waiting.split_off(waiting.len().saturating_sub(256));
            let listed = some.into_par_iter().with_min_len(16).map(Folder::read);
            for folder in listed.collect::<Vec<_>>() {
                let Ok(folder) = folder else {
                    is_whole = false;
                    continue;
                };
                if folder.path == self.top || !folder.is_foreign() {
                    entries += folder.entries.len();
                    waiting.extend(folder.subfolders());
                    let linked = folder.links_out_of(&self.top).flat_map(Folder::read);
                    let linked: Vec<_> = linked.filter(|it| !it.is_foreign()).collect();
                    folders.push(folder);
                    folders.extend(linked);
                }
            }
        }
        Listing {
            folders,
            is_whole: is_whole && waiting.is_empty(),
        }
    }

    /// The moves of `HEAD` from the Unix second `since` on and the one before them, oldest first.
    /// There are none if the repository keeps no reflog.
    pub fn head_moves(&self, since: i64) -> Vec<HeadMove> {
        // Only git reads a reftable.
        if (self.git_dir.as_ref()).is_some_and(|dir| dir.join("reftable").is_dir()) {
            let moves = Repository::discover(&self.top).and_then(|it| it.head_moves());
            let mut moves = moves.unwrap_or_default();
            let before = moves.iter().rposition(|it| it.at < since);
            return moves.split_off(before.unwrap_or(0));
        }
        let log = self.git_dir.as_ref().map(|dir| dir.join("logs/HEAD"));
        let log = log.and_then(|path| fs::read(path).ok()).unwrap_or_default();
        let (mut moves, mut offset) = (Vec::new(), log.len());
        for line in log.split_inclusive(|&byte| byte == b'\n').rev() {
            let entry = HeadMove::parse(&String::from_utf8_lossy(line), offset as u64);
            offset -= line.len();
            moves.extend(entry);
            if moves.last().is_some_and(|entry| entry.at < since) {
                break;
            }
        }
        moves.reverse();
        moves
    }
}

impl Folder {
    fn read(path: PathBuf) -> io::Result<Self> {
        let entries = fs::read_dir(&path)?.map(|entry| {
            let entry = entry?;
            Ok((entry.file_name(), entry.file_type()?))
        });
        let entries = entries.collect::<io::Result<_>>()?;
        Ok(Self { path, entries })
    }

    fn is_foreign(&self) -> bool {
        // `python -m venv .` makes an environment in a folder that has a project's files too.
        if self.has(ENVIRONMENT_MARK) {
            let mut names = self.entries.iter().map(|(name, _)| name);
            return names.all(|name| is_part_of_environment(name)) || self.is_added_worktree();
        }
        self.has(CACHE_MARK) || self.is_added_worktree()
    }

    fn has(&self, wanted: &str) -> bool {
        self.entries.iter().any(|(name, _)| name == wanted)
    }

    fn is_added_worktree(&self) -> bool {
        self.has(".git") && git_dir(&self.path).is_some_and(|dir| is_linked(&dir))
    }

    fn subfolders(&self) -> impl Iterator<Item = PathBuf> {
        self.own(FileType::is_dir)
    }

    fn links_out_of(&self, top: &Path) -> impl Iterator<Item = PathBuf> {
        let is_outside = move |real: PathBuf| real.is_dir() && !real.starts_with(top);
        (self.own(FileType::is_symlink))
            .filter(move |link| link.canonicalize().is_ok_and(is_outside))
    }

    fn own(&self, is_wanted: fn(&FileType) -> bool) -> impl Iterator<Item = PathBuf> {
        let entries = self.entries.iter().filter(move |(_, kind)| is_wanted(kind));
        let own = entries.filter(|(name, _)| !NOT_LISTED.iter().any(|other| name == other));
        own.map(|(name, _)| self.path.join(name))
    }
}

fn is_part_of_environment(name: &OsStr) -> bool {
    let mut known = ENVIRONMENT_FOLDERS
        .iter()
        .chain(&[ENVIRONMENT_MARK, CACHE_MARK]);
    name.as_encoded_bytes().starts_with(b".") || known.any(|it| name.eq_ignore_ascii_case(it))
}

fn git_dir(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if dot_git.is_file() {
        let link = fs::read_to_string(dot_git).ok()?;
        return Some(top.join(link.strip_prefix("gitdir:")?.trim()));
    }
    dot_git.join("HEAD").exists().then_some(dot_git)
}

/// Whether it is the git folder of a worktree that `git worktree add` made.
fn is_linked(git_dir: &Path) -> bool {
    git_dir.join("commondir").exists()
}
