//! Running programs where they can reach none of the developer's own files or keys.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

/// A temporary home and working folder.
#[derive(Debug)]
pub struct Sandbox {
    root: TempDir,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    /// Makes an empty sandbox, removed on drop.
    pub fn new() -> Self {
        let root = TempDir::new().expect("a temporary folder");
        for dir in ["home", "work"] {
            fs::create_dir(root.path().join(dir)).expect("a folder in the sandbox");
        }
        Self { root }
    }

    /// A path in the working folder.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("work").join(path)
    }

    /// A path in the home folder, which has `conduct`, `.claude` and `.codex` under it.
    pub fn home(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("home").join(path)
    }

    /// Writes a file in the working folder, with any folders that lead to it.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a parent folder")).expect("a new folder");
        fs::write(&path, contents).expect("a writable file");
        path
    }

    /// A command that starts in the working folder and inherits only `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.home(""))
            .env("CONDUCT_HOME", self.home("conduct"))
            .env("CLAUDE_CONFIG_DIR", self.home(".claude"))
            .env("CODEX_HOME", self.home(".codex"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", self.root.path())
            // Nothing listens here, so a test that forgets to start its own server fails.
            .env("CONDUCT_PRICE_FEED", "http://127.0.0.1:1")
            .env("GITHUB_API_URL", "http://127.0.0.1:1");
        command
    }
}

/// What a finished program did.
#[derive(Debug)]
pub struct Outcome {
    /// Its exit status.
    pub code: i32,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Outcome {
    /// Fails the test, showing the output, unless the program exited with `code`.
    #[track_caller]
    #[allow(clippy::return_self_not_must_use)]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// The last line of standard output.
    pub fn last_line(&self) -> &str {
        self.stdout.lines().last().unwrap_or_default()
    }
}

/// Runs a command to its end.
pub fn run(command: &mut Command) -> Outcome {
    let output = command.output().expect("the program starts");
    Outcome {
        code: output.status.code().expect("no signal ends the program"),
        stdout: String::from_utf8(output.stdout).expect("UTF-8 on stdout"),
        stderr: String::from_utf8(output.stderr).expect("UTF-8 on stderr"),
    }
}
