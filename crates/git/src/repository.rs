//! Finding a repository.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use crate::Error;
use crate::process::Git;

const OLDEST_GIT: (u32, u32) = (2, 39);

/// A repository on disk, seen from one of its worktrees.
///
/// ```no_run
/// let repository = conduct_git::Repository::discover(".".as_ref())?;
/// let base = repository.resolve("origin/main")?.ok_or("not fetched")?;
/// let head = repository.resolve("HEAD")?.ok_or("no commit yet")?;
/// for commit in repository.range(&base, &head)? {
///     println!("{} {}", commit.id.short(), commit.subject());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Repository {
    work_tree: Option<PathBuf>,
    pub(crate) git_dir: PathBuf,
    pub(crate) common_dir: PathBuf,
    pub(crate) object_format: String,
    identity: String,
    shallow: bool,
}

impl Repository {
    /// The repository that `dir` is in.
    pub fn discover(dir: &Path) -> Result<Self, Error> {
        require_recent_git()?;
        let not_a_repository = || Error::NotARepository { dir: dir.into() };
        if !dir.is_dir() {
            return Err(not_a_repository());
        }
        let answer = Git::new(dir, "rev-parse").args([
            "--is-shallow-repository",
            "--is-inside-work-tree",
            "--show-object-format",
            "--path-format=absolute",
            "--git-dir",
            "--git-common-dir",
            // Unlike --show-toplevel, this is no error in a bare repository.
            "--show-cdup",
        ]);
        let answer = answer.text().map_err(|error| match error {
            Error::Failed { message, .. } if message.contains("not a git repository") => {
                not_a_repository()
            }
            other => other,
        })?;
        let lines: Vec<_> = answer.split('\n').collect();
        let [shallow, inside, format, git_dir, common_dir, ref up @ ..] = lines[..] else {
            return Err(Error::Unexpected {
                command: "rev-parse",
            });
        };
        let work_tree = (inside == "true").then(|| dir.join(up.concat()).canonicalize());
        Ok(Self {
            work_tree: work_tree.transpose()?,
            git_dir: git_dir.into(),
            common_dir: common_dir.into(),
            object_format: format.into(),
            identity: const_hex::encode(Sha256::digest(common_dir)),
            shallow: shallow == "true",
        })
    }

    /// 64 hex digits that this repository's worktrees share, and no other clone does.
    ///
    /// It is a hash of the real path of the git folder. A root commit would not do: unrelated
    /// projects made from one template share it, and a shallow clone lacks it.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// The top folder of the worktree, unless the repository is bare.
    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    /// The git folder that its worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// Whether part of the history was left out of the clone.
    pub fn is_shallow(&self) -> bool {
        self.shallow
    }

    /// The `owner/name` that the remote `origin`'s address ends in, over https or ssh.
    pub fn origin_name(&self) -> Result<String, Error> {
        let setting = ["--default=", "remote.origin.url"];
        let url = self.git("config").args(setting).text()?;
        let path = url.trim_end_matches('/').trim_end_matches(".git");
        let parts: Vec<_> = path.split(['/', ':']).collect();
        Ok(parts[parts.len().saturating_sub(2)..].join("/"))
    }

    /// `git <name>`, at the top of this repository.
    pub(crate) fn git(&self, name: &'static str) -> Git {
        Git::new(self.top(), name)
    }

    pub(crate) fn top(&self) -> &Path {
        self.work_tree().unwrap_or(&self.git_dir)
    }
}

fn require_recent_git() -> Result<(), Error> {
    static VERSION: OnceLock<String> = OnceLock::new();
    let found = if let Some(found) = VERSION.get() {
        found
    } else {
        let found = Git::new(Path::new(""), "version").text()?;
        VERSION.get_or_init(|| found)
    };
    match major_and_minor(found) {
        Some(version) if version >= OLDEST_GIT => Ok(()),
        Some(_) => Err(Error::TooOld {
            found: found.clone(),
        }),
        None => Err(Error::Unexpected { command: "version" }),
    }
}

fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.strip_prefix("git version ")?.split(['.', ' ']);
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::major_and_minor;

    #[test]
    fn vendors_suffixes_are_ignored() {
        for version in ["2.39.5", "2.39.3 (Apple Git-146)", "2.39.1.windows.1"] {
            let found = major_and_minor(&format!("git version {version}"));
            assert_eq!(found, Some((2, 39)));
        }
    }
}
