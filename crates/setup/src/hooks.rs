//! The text of an agent's hooks file, with our hooks and without.

use std::path::{Path, PathBuf};
use std::{env, io};

use crate::agent::Agent;
use crate::error::Error;
use crate::settings::SettingsFile;

const PLUGIN: &str = include_str!("plugin.js");

/// To the agents, output is something to tell the model, and exit status 2 refuses the prompt.
/// This keeps a hook from either, even after conduct is uninstalled or replaced by an older one.
const HARMLESS: &str = if cfg!(windows) {
    ""
} else {
    " >/dev/null 2>&1 || true"
};

/// The path by which hooks should run this program.
///
/// It is absolute, since an editor starts agents with a `PATH` of its own. A link on the `PATH` is
/// preferred to its target, which a package manager replaces at each upgrade.
pub fn this_program() -> io::Result<PathBuf> {
    let running = env::current_exe()?;
    let real = running.canonicalize()?;
    let mut on_path = which::which_all("conduct").into_iter().flatten();
    let same = on_path.find(|found| found.canonicalize().is_ok_and(|found| found == real));
    std::path::absolute(same.unwrap_or(running))
}

/// An agent's hooks file as it is now.
#[derive(Debug)]
pub struct HooksFile {
    pub agent: Agent,
    pub path: PathBuf,
    pub text: Option<String>,
}

impl HooksFile {
    /// Its text with hooks that run `program`.
    pub fn with_hooks(&self, program: &Path) -> Result<String, Error> {
        let unusable = || Error::Program(program.into());
        let program = program.to_str().ok_or_else(unusable)?;
        if self.agent == Agent::Opencode {
            if self
                .text
                .as_deref()
                .is_some_and(|text| !is_our_plugin(text))
            {
                return Err(self.malformed("it is some other plugin".into()));
            }
            let program = serde_json::Value::from(program).to_string();
            return Ok(PLUGIN.replacen("\"conduct\"", &program, 1));
        }
        // Windows has three shells, which agree on no way to quote a path.
        let program = if cfg!(windows) { "conduct" } else { program };
        let program = shlex::try_quote(program).map_err(|_| unusable())?;
        let command = format!("{program} hook {}{HARMLESS}", self.agent.name());
        let settings = self.settings()?;
        let is_ours = |found: &str| found == command || self.is_our_command(found);
        let added = settings.add(self.agent.events(), &command, is_ours);
        added.map_err(|problem| self.malformed(problem))?;
        Ok(settings.text())
    }

    /// Its text without our hooks, if it has any.
    pub fn without_hooks(&self) -> Result<Option<String>, Error> {
        // An agent that we never set up may have settings that we cannot parse.
        let Some(text) = self
            .text
            .as_ref()
            .filter(|text| text.contains(self.agent.name()))
        else {
            return Ok(None);
        };
        if self.agent == Agent::Opencode {
            return Ok(is_our_plugin(text).then(String::new));
        }
        let settings = self.settings()?;
        let had_any = settings.remove(|command| self.is_our_command(command));
        Ok(had_any.then(|| settings.text()))
    }

    /// The setting that turns all hooks off, if it is set so.
    pub fn turned_off_by(&self) -> Option<&'static str> {
        self.settings().ok()?.hooks_turned_off_by()
    }

    fn settings(&self) -> Result<SettingsFile, Error> {
        let text = self.text.as_deref().unwrap_or("{}\n");
        SettingsFile::parse(text).map_err(|problem| self.malformed(problem))
    }

    /// Whether a command is one that we wrote, for conduct at any path.
    fn is_our_command(&self, command: &str) -> bool {
        let words = command.strip_suffix(HARMLESS).and_then(shlex::split);
        matches!(&words.unwrap_or_default()[..], [program, hook, agent]
            if program.contains("conduct") && hook == "hook" && agent == self.agent.name())
    }

    fn malformed(&self, problem: String) -> Error {
        Error::Malformed {
            path: self.path.clone(),
            problem,
        }
    }
}

fn is_our_plugin(text: &str) -> bool {
    text.starts_with("// Written by `conduct init`")
}
