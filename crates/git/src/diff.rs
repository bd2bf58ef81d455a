//! Diffs that no setting can change.
//!
//! Flags cannot turn off everything that shapes a diff: `.git/info/attributes`, for one, has no
//! switch. So diffs run in an empty bare repository that borrows the real one's objects.

use std::fs;
use std::io::BufRead;

use tempfile::TempDir;

use crate::process::Git;
use crate::{Error, Repository};

/// Git echoes an input line that is no id. No line of a diff looks like this one.
const END_OF_DIFF: &str = ".\n";

/// Something computed from the lines of one diff.
pub(crate) trait DiffSummary: Default {
    /// The flags that select the lines.
    fn flags() -> Vec<&'static str>;

    fn add(&mut self, line: &[u8]);
}

impl Repository {
    /// Summarizes one diff for each request, which is a commit and optionally what to take as its
    /// parent. A diff that needs a missing or damaged object is `None`.
    pub(crate) fn summarize_diffs<S: DiffSummary>(
        &self,
        requests: &[String],
    ) -> Result<Vec<Option<S>>, Error> {
        let mut summaries = Vec::with_capacity(requests.len());
        while summaries.len() < requests.len() {
            let rest = &requests[summaries.len()..];
            let read = self.summarize_until_unreadable(rest)?;
            let unreadable = (read.len() < rest.len()).then_some(None);
            summaries.extend(read.into_iter().map(Some).chain(unreadable));
        }
        Ok(summaries)
    }

    /// One run of git, which stops at the first object that it cannot read.
    pub(crate) fn summarize_until_unreadable<S: DiffSummary>(
        &self,
        requests: &[String],
    ) -> Result<Vec<S>, Error> {
        let input = requests.iter().flat_map(|it| [it, "\n", END_OF_DIFF]);
        // The first echo shows that git started, so that a failure after it is a diff's.
        let input: String = [END_OF_DIFF].into_iter().chain(input).collect();
        let blank = self.blank_repository()?;
        let flags = ["--stdin", "--no-commit-id", "-r", "--root", "--no-renames"];
        let git = self
            .git_in(&blank, "diff-tree")
            .args(flags)
            .args(S::flags());
        let (mut started, mut summaries) = (false, Vec::new());
        let result = git.input(input).stream(|stdout| {
            started = stdout.skip_until(b'\n')? > 0;
            read_diffs(stdout, &mut summaries)
        });
        match result {
            Ok(()) if summaries.len() == requests.len() => Ok(summaries),
            Err(Error::Failed { .. }) if started && summaries.len() < requests.len() => {
                Ok(summaries)
            }
            Err(error) => Err(error),
            Ok(()) => Err(Error::Unexpected {
                command: "diff-tree",
            }),
        }
    }

    pub(crate) fn blank_repository(&self) -> Result<TempDir, Error> {
        let dir = TempDir::with_prefix("conduct-git-")?;
        let config = format!(
            "[core]\nrepositoryFormatVersion = 1\nbare = true\n[extensions]\nobjectFormat = {}\n",
            self.object_format
        );
        fs::write(dir.path().join("config"), config)?;
        fs::write(dir.path().join("HEAD"), "ref: refs/heads/none\n")?;
        fs::create_dir(dir.path().join("refs"))?;
        Ok(dir)
    }

    /// `git <name>` in a blank repository that has this one's objects.
    pub(crate) fn git_in(&self, blank: &TempDir, name: &'static str) -> Git {
        Git::new(blank.path(), name)
            .env("GIT_DIR", blank.path())
            .env("GIT_OBJECT_DIRECTORY", self.common_dir.join("objects"))
            // Where the user's own configuration and attributes are looked for.
            .env("XDG_CONFIG_HOME", blank.path())
            .env("GIT_CONFIG_GLOBAL", blank.path().join("none"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .env_remove("GIT_ATTR_SOURCE")
            .env_remove("GIT_CONFIG_COUNT")
            .env_remove("GIT_CONFIG_PARAMETERS")
            .env_remove("GIT_DIFF_OPTS")
    }
}

fn read_diffs<S: DiffSummary>(
    stdout: &mut dyn BufRead,
    summaries: &mut Vec<S>,
) -> Result<(), Error> {
    let mut summary = S::default();
    let mut line = Vec::new();
    while stdout.read_until(b'\n', &mut line)? > 0 {
        if line == END_OF_DIFF.as_bytes() {
            summaries.push(std::mem::take(&mut summary));
        } else {
            summary.add(&line);
        }
        line.clear();
    }
    Ok(())
}
