//! Committing one file and disturbing nothing else.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use tempfile::TempDir;

use crate::{Error, ObjectId, Repository};

/// What git keeps in its folder while an operation waits for the user.
const UNFINISHED: [(&str, &str); 5] = [
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
];

impl Repository {
    /// Moves `HEAD` from `parent` to a new commit that changes `path` alone, to these exact bytes.
    ///
    /// Staged and unstaged changes stay as they are, and no commit hook runs. The commit is signed
    /// if `commit.gpgSign` is set. After a failure, or once `interrupted` is set, the index and the
    /// worktree are as they were.
    pub fn commit_file(
        &self,
        parent: &ObjectId,
        path: &str,
        contents: &[u8],
        message: &str,
        interrupted: &AtomicBool,
    ) -> Result<ObjectId, Error> {
        self.require_undisturbed(path)?;
        let tree = self.tree_with(parent, path, contents)?;
        let signing = ["--type=bool", "--default=false", "commit.gpgSign"];
        let signs = self.git("config").args(signing).text()? == "true";
        let commit = (self.git("commit-tree").args([&tree, "-p", parent.as_str()]))
            .args(signs.then_some("--gpg-sign"))
            .input(message)
            .text()?;
        let commit = ObjectId::parse(&commit).ok_or(Error::Unexpected {
            command: "commit-tree",
        })?;

        let file = self.work_tree().map(|top| top.join(path));
        let earlier = file.as_ref().and_then(|file| fs::read(file).ok());
        let reason = format!("commit: {}", message.lines().next().unwrap_or_default());
        let Err(error) = self.advance(parent, &commit, &reason, interrupted) else {
            return Ok(commit);
        };
        // Git may have been stopped after it moved the branch.
        let head = self.git("rev-parse").uninterruptible().args(["HEAD"]);
        if head.text()? == commit.as_str() {
            return Ok(commit);
        }
        if let Some(file) = file {
            put_back(&file, earlier, Path::new(path).components().count() - 1)?;
        }
        let unstage = self.git("reset").uninterruptible();
        // It fails on a locked index, and then nothing was staged.
        let _ = unstage.args(["-q", "--", path]).text();
        Err(error)
    }

    /// Carries a commit into the index and the worktree, as a checkout does, and then into `HEAD`.
    fn advance(
        &self,
        from: &ObjectId,
        to: &ObjectId,
        reason: &str,
        interrupted: &AtomicBool,
    ) -> Result<(), Error> {
        let (from, to) = (from.as_str(), to.as_str());
        let steps: [(_, &[&str]); 3] = [
            // Without this, a file that was only touched would count as changed.
            ("update-index", &["-q", "--unmerged", "--refresh"]),
            (
                "read-tree",
                &["-m", "-u", "--no-recurse-submodules", from, to],
            ),
            ("update-ref", &["-m", reason, "HEAD", to, from]),
        ];
        for (name, args) in steps {
            if interrupted.load(Ordering::SeqCst) {
                return Err(Error::Interrupted);
            }
            self.git(name).args(args).text()?;
        }
        Ok(())
    }

    fn require_undisturbed(&self, path: &str) -> Result<(), Error> {
        for (file, operation) in UNFINISHED {
            if self.git_dir.join(file).exists() {
                return Err(Error::Unfinished { operation });
            }
        }
        // Git would silently replace one that is ignored.
        for folder in Path::new(path).ancestors().skip(1) {
            let found = self
                .work_tree()
                .map(|top| top.join(folder).symlink_metadata());
            if matches!(found, Some(Ok(found)) if !found.is_dir()) {
                let path = folder.into();
                return Err(Error::NotAFolder { path });
            }
        }
        let everything = ["--porcelain", "--untracked-files=all", "--ignored"];
        let status = self.git("status").args(everything).args(["--", path]);
        if status.bytes()?.is_empty() {
            Ok(())
        } else {
            Err(Error::Uncommitted { path: path.into() })
        }
    }

    fn tree_with(&self, commit: &ObjectId, path: &str, contents: &[u8]) -> Result<String, Error> {
        let hash_object = self.git("hash-object").args(["-w", "--stdin"]);
        let blob = hash_object.input(contents).text()?;
        let scratch = TempDir::with_prefix("conduct-git-")?;
        let index = scratch.path().join("index");
        let git = |name| self.git(name).env("GIT_INDEX_FILE", &index);
        git("read-tree").args([commit.as_str()]).text()?;
        let entry = ["--add", "--cacheinfo", "100644", &blob, path];
        git("update-index").args(entry).text()?;
        git("write-tree").args(["--missing-ok"]).text()
    }
}

/// Gives a file its earlier bytes, or removes it with those of its folders that are then empty.
fn put_back(file: &Path, earlier: Option<Vec<u8>>, folders: usize) -> Result<(), Error> {
    match earlier {
        Some(bytes) => fs::write(file, bytes)?,
        None if file.exists() => {
            fs::remove_file(file)?;
            let _ = (file.ancestors().skip(1).take(folders)).try_for_each(fs::remove_dir);
        }
        None => {}
    }
    Ok(())
}
