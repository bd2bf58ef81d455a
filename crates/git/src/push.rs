//! Pushing the current branch: the one operation that uses the network.

use std::io;
use std::process::Command;

use crate::process::REPOSITORY_VARIABLES;
use crate::{Error, Repository};

/// A push of the current branch to the branch of the same name, which has somewhere to go.
#[derive(Debug)]
pub struct Push<'a> {
    repository: &'a Repository,
    remote: String,
    has_upstream: bool,
}

impl Repository {
    /// Finds the remote that `git push` would use, or else the only one.
    pub fn plan_push(&self) -> Result<Push<'_>, Error> {
        let branch = self.git("branch").args(["--show-current"]).text()?;
        if branch.is_empty() {
            return Err(Error::Detached);
        }
        let setting = |name: &str| self.git("config").args(["--default=", name]).text();
        let upstream = setting(&format!("branch.{branch}.remote"))?;
        let remotes = self.git("remote").text()?;
        let choices = [
            &setting(&format!("branch.{branch}.pushRemote"))?,
            &setting("remote.pushDefault")?,
            &upstream,
            "origin",
            &remotes,
        ];
        let exists = |name: &&str| remotes.lines().any(|remote| remote == *name);
        Ok(Push {
            repository: self,
            remote: choices
                .into_iter()
                .find(exists)
                .ok_or(Error::NoRemote)?
                .into(),
            has_upstream: !upstream.is_empty(),
        })
    }
}

impl Push<'_> {
    /// The remote's name.
    pub fn remote(&self) -> &str {
        &self.remote
    }

    /// Pushes, never by force. Git runs as the user would run it, with its hooks and the terminal.
    pub fn run(&self) -> Result<(), Error> {
        let mut git = Command::new("git");
        for variable in REPOSITORY_VARIABLES {
            git.env_remove(variable);
        }
        git.current_dir(self.repository.top()).arg("push");
        git.args((!self.has_upstream).then_some("--set-upstream"));
        git.args(["--", &self.remote, "HEAD"]).stdout(io::stderr());
        if git.status()?.success() {
            return Ok(());
        }
        let remote = self.remote.clone();
        Err(Error::PushFailed { remote })
    }
}
