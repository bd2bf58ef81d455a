//! Committing one file and disturbing nothing else.

use std::path::Path;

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
    /// if `commit.gpgSign` is set.
    pub fn commit_file(
        &self,
        parent: &ObjectId,
        path: &str,
        contents: &[u8],
        message: &str,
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

        // Without this, a file that was only touched would count as changed.
        let refresh = ["-q", "--unmerged", "--refresh"];
        self.git("update-index").args(refresh).text()?;
        self.switch_files(parent, &commit)?;
        let reason = format!("commit: {}", message.lines().next().unwrap_or_default());
        let args = ["-m", &reason, "HEAD", commit.as_str(), parent.as_str()];
        if let Err(error) = self.git("update-ref").args(args).text() {
            self.switch_files(&commit, parent)?;
            return Err(error);
        }
        Ok(commit)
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

    /// Carries the difference between two commits into the index and worktree, as a checkout does.
    fn switch_files(&self, from: &ObjectId, to: &ObjectId) -> Result<(), Error> {
        let git = self.git("read-tree");
        let git = git.args(["-m", "-u", "--no-recurse-submodules"]);
        git.args([from.as_str(), to.as_str()]).text().map(drop)
    }
}
