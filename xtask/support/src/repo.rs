//! Real git repositories in a sandbox.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Sandbox, run};

/// A worktree in a sandbox.
#[derive(Clone, Debug)]
pub struct Repo<'a> {
    sandbox: &'a Sandbox,
    dir: PathBuf,
}

impl<'a> Repo<'a> {
    /// Makes a repository at `path` in the working folder, on the branch `main`, with no commit.
    pub fn init(sandbox: &'a Sandbox, path: &str) -> Self {
        Self::init_with_format(sandbox, path, "sha1")
    }

    /// As [`Self::init`], with `sha1` or `sha256` ids.
    pub fn init_with_format(sandbox: &'a Sandbox, path: &str, format: &str) -> Self {
        let repo = Self::at(sandbox, path);
        fs::create_dir_all(&repo.dir).expect("a new folder");
        let author = "[user]\nname = Test\nemail = test@example.com\n";
        fs::write(sandbox.home(".gitconfig"), author).expect("a writable home");
        repo.git(&["init", "-q", "-b", "main", "--object-format", format]);
        repo
    }

    /// The clone or worktree at `path` in the working folder.
    pub fn at(sandbox: &'a Sandbox, path: &str) -> Self {
        let dir = sandbox.path(path);
        Self { sandbox, dir }
    }

    /// Its top folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// A sandboxed command that starts in it.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.sandbox.command(program);
        command.current_dir(&self.dir);
        command
    }

    /// Runs git, which must succeed, and gives its output without the last line feed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let outcome = run(self.command("git").args(args)).exits(0);
        outcome.stdout.trim_end().to_owned()
    }

    /// Writes a file in the worktree.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        self.sandbox.write(self.dir.join(path), contents);
    }

    /// Writes a file, commits it with whatever is staged, and gives the commit's id.
    #[track_caller]
    pub fn commit(&self, path: &str, contents: impl AsRef<[u8]>, message: &str) -> String {
        self.write(path, contents);
        self.git(&["add", "--force", "--", path]);
        self.git(&["commit", "-q", "-m", message]);
        self.head()
    }

    /// The id of `HEAD`.
    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"])
    }
}
