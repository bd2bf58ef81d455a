//! Starting git, feeding it and reading it.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use crate::Error;

/// Set when we run inside a hook or an alias. They would override the folder that we were given.
pub(crate) const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
];

/// One run of a git subcommand.
#[derive(Debug)]
pub(crate) struct Git {
    name: &'static str,
    command: Command,
    input: Vec<u8>,
}

impl Git {
    /// `git <name>` in `dir`, offline, in English, and seeing history as it is stored.
    pub(crate) fn new(dir: &Path, name: &'static str) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(dir).arg(name);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command.envs([
            ("LC_ALL", "C"),
            ("GIT_NO_REPLACE_OBJECTS", "1"),
            ("GIT_GRAFT_FILE", ""),
            ("GIT_NO_LAZY_FETCH", "1"),
            // Stops the fetch in versions that predate the variable above.
            ("GIT_ALLOW_PROTOCOL", ""),
        ]);
        Self {
            name,
            command,
            input: Vec::new(),
        }
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Keeps a Ctrl-C at the terminal from reaching it.
    #[cfg_attr(not(unix), allow(unused_mut))]
    pub(crate) fn uninterruptible(mut self) -> Self {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut self.command, 0);
        self
    }

    /// Sets standard input.
    pub(crate) fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    /// Sets standard input to one item a line.
    pub(crate) fn input_lines(self, lines: impl IntoIterator<Item: Display>) -> Self {
        let lines = lines.into_iter().map(|line| line.to_string() + "\n");
        self.input(lines.collect::<String>())
    }

    /// All of standard output.
    pub(crate) fn bytes(self) -> Result<Vec<u8>, Error> {
        self.stream(|stdout| {
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes)?;
            Ok(bytes)
        })
    }

    /// All of standard output as text, without the last line feed.
    pub(crate) fn text(self) -> Result<String, Error> {
        let bytes = self.bytes()?;
        let bytes = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    /// Hands standard output to `read` as it comes. Unless it fails, `read` reads to the end.
    pub(crate) fn stream<T>(
        mut self,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (stdin, mut feed) = io::pipe()?;
        let (stdout, stdout_end) = io::pipe()?;
        let (mut stderr, stderr_end) = io::pipe()?;
        self.command
            .stdin(Stdio::from(stdin))
            .stdout(stdout_end)
            .stderr(stderr_end);
        let mut child = self.command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::NotInstalled,
            _ => error.into(),
        })?;
        // It holds the child's ends of the pipes, which would never close.
        drop(self.command);

        let mut complaint = Vec::new();
        let value = thread::scope(|scope| {
            // A git that stops reading has failed, and its exit status says so.
            scope.spawn(move || feed.write_all(&self.input));
            scope.spawn(|| stderr.read_to_end(&mut complaint));
            read(&mut BufReader::with_capacity(1 << 16, stdout))
        });
        let succeeded = child.wait()?.success();
        // When `read` gave up first, git died silently of the closed pipe.
        if succeeded || (value.is_err() && complaint.is_empty()) {
            return value;
        }
        let complaint = String::from_utf8_lossy(&complaint);
        Err(Error::Failed {
            command: self.name,
            message: complaint.split_whitespace().collect::<Vec<_>>().join(" "),
        })
    }
}
