//! Setting one repository up, a change at a time, and undoing each change.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use conduct_git::Repository;

use crate::agent::Agent;
use crate::error::Error;
use crate::files;
use crate::hooks::HooksFile;
use crate::layout::Spacing;
use crate::state::{self, RepositoryMark, Users, WrittenFile};

/// A repository's setup. While it is open, no other of this user's can be.
#[derive(Debug)]
pub struct Setup {
    work_tree: PathBuf,
    identity: String,
    mark: RepositoryMark,
    mark_path: PathBuf,
    users: BTreeMap<Agent, Users>,
    users_path: PathBuf,
    _turn: File,
}

/// What became of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileOutcome {
    /// It was already as it should be.
    None,
    /// It is new.
    Created,
    /// It was there, and its text is now different.
    Edited,
    /// It is gone.
    Deleted,
    /// It stays, since it has been changed after we wrote it.
    KeptAsChanged,
    /// Its hooks stay for this many other repositories.
    KeptFor(usize),
}

impl Setup {
    /// Reads what was set up before. `home` is where conduct keeps this user's own files.
    pub fn open(repo: &Repository, home: &Path) -> Result<Self, Error> {
        let work_tree = repo.work_tree().ok_or(Error::Bare)?.to_owned();
        let path = home.join("setup.lock");
        let turn = fs::create_dir_all(home)
            .and_then(|()| {
                File::options()
                    .create(true)
                    .append(true)
                    .read(true)
                    .open(&path)
            })
            .and_then(|turn| turn.lock().map(|()| turn))
            .map_err(|source| Error::Write { path, source })?;
        let (mark_path, users_path) = (RepositoryMark::path(repo), home.join("setup.json"));
        Ok(Self {
            work_tree,
            identity: repo.identity().to_owned(),
            mark: state::load(&mark_path)?,
            mark_path,
            users: state::load(&users_path)?,
            users_path,
            _turn: turn,
        })
    }

    /// The agents whose hooks act in this repository.
    pub fn agents(&self) -> Vec<Agent> {
        self.mark.agents.keys().copied().collect()
    }

    /// The text of a file in the worktree, if there is such a file.
    pub fn read(&self, path: &str) -> Result<Option<String>, Error> {
        files::read(&self.in_work_tree(path)?)
    }

    /// Gives a file in the worktree this text, and remembers how to undo that.
    pub fn write(&mut self, path: &str, text: &str) -> Result<FileOutcome, Error> {
        let now = self.read(path)?;
        let change = change(now.as_deref(), Some(text));
        if change == FileOutcome::None {
            return Ok(change);
        }
        files::put(&self.in_work_tree(path)?, Some(text), &self.work_tree)?;
        let before = match self.mark.files.remove(path) {
            Some(earlier) if is_same(now.as_deref(), &earlier.after) => earlier.before,
            _ => now,
        };
        let after = text.to_owned();
        self.mark
            .files
            .insert(path.into(), WrittenFile { before, after });
        self.save().map(|()| change)
    }

    /// Puts back what [`Self::write`] found, unless the file has been changed since.
    pub fn restore(&mut self, path: &str) -> Result<FileOutcome, Error> {
        let now = self.read(path)?;
        let change = match self.mark.files.remove(path) {
            Some(WrittenFile { before, after }) if is_same(now.as_deref(), &after) => {
                files::put(
                    &self.in_work_tree(path)?,
                    before.as_deref(),
                    &self.work_tree,
                )?;
                change(now.as_deref(), before.as_deref())
            }
            Some(WrittenFile { before, .. }) if now.is_some() && now != before => {
                FileOutcome::KeptAsChanged
            }
            _ => FileOutcome::None,
        };
        self.save().map(|()| change)
    }

    /// Gives up undoing what [`Self::write`] did to a file. Gives whether it had done anything.
    pub fn keep(&mut self, path: &str) -> Result<bool, Error> {
        let was_written = self.mark.files.remove(path).is_some();
        self.save().map(|()| was_written)
    }

    /// Has `agent`, whose settings are in `folder`, run `program` as its hooks, and lets them act
    /// in this repository.
    pub fn add_hooks(
        &mut self,
        agent: Agent,
        folder: &Path,
        program: &Path,
    ) -> Result<FileOutcome, Error> {
        let file = hooks_file(agent, folder)?;
        let text = file.with_hooks(program)?;
        let change = change(file.text.as_deref(), Some(&text));
        if change != FileOutcome::None {
            files::put(&file.path, Some(&text), folder)?;
        }
        let name = self
            .mark
            .agents
            .entry(agent)
            .or_insert(self.identity.clone());
        let users = self.users.entry(agent).or_default();
        users.repositories.insert(name.clone());
        if file.without_hooks()?.is_none() {
            users.layout = file.text.as_deref().map(Spacing::of);
        }
        self.save().map(|()| change)
    }

    /// Stops `agent`'s hooks from acting here, and removes them if no other repository has them.
    pub fn remove_hooks(&mut self, agent: Agent, folder: &Path) -> Result<FileOutcome, Error> {
        let name = self.mark.agents.remove(&agent);
        state::save(&self.mark_path, &self.mark)?;
        let users = self.users.entry(agent).or_default();
        users
            .repositories
            .remove(name.as_ref().unwrap_or(&self.identity));
        let others = users.repositories.len();
        if others > 0 {
            let change = name.map_or(FileOutcome::None, |_| FileOutcome::KeptFor(others));
            return self.save().map(|()| change);
        }
        let layout = self.users.remove(&agent).and_then(|users| users.layout);
        self.save()?;

        let file = hooks_file(agent, folder)?;
        let Some(rest) = file.without_hooks()? else {
            return Ok(FileOutcome::None);
        };
        let is_blank = rest.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        let text = match layout {
            Some(layout) => {
                let was_empty = || layout.restore("").filter(|_| is_blank);
                layout.restore(&rest).or_else(was_empty).or(Some(rest))
            }
            None => (!is_blank).then_some(rest),
        };
        files::put(&file.path, text.as_deref(), folder)?;
        Ok(change(file.text.as_deref(), text.as_deref()))
    }

    /// The setting of `agent`'s own that turns all its hooks off, if it is set so.
    pub fn hooks_turned_off_by(agent: Agent, folder: &Path) -> Option<&'static str> {
        hooks_file(agent, folder).ok()?.turned_off_by()
    }

    /// A repository can hold links to anywhere, and its author need not be its user.
    fn in_work_tree(&self, path: &str) -> Result<PathBuf, Error> {
        let path = self.work_tree.join(path);
        let is_inside = |real: PathBuf| {
            let inside = real.strip_prefix(&self.work_tree);
            inside.is_ok_and(|inside| !inside.starts_with(".git"))
        };
        if files::real(&path).is_ok_and(is_inside) {
            Ok(path)
        } else {
            Err(Error::OutsideRepository(path))
        }
    }

    fn save(&self) -> Result<(), Error> {
        state::save(&self.users_path, &self.users)?;
        state::save(&self.mark_path, &self.mark)
    }
}

fn hooks_file(agent: Agent, folder: &Path) -> Result<HooksFile, Error> {
    let path = agent.hooks_file(folder);
    let text = files::read(&path)?;
    Ok(HooksFile { agent, path, text })
}

fn change(before: Option<&str>, after: Option<&str>) -> FileOutcome {
    match (before, after) {
        _ if before == after => FileOutcome::None,
        (None, _) => FileOutcome::Created,
        (_, None) => FileOutcome::Deleted,
        _ => FileOutcome::Edited,
    }
}

/// Git may have checked the file out again with other line endings.
fn is_same(now: Option<&str>, written: &str) -> bool {
    now.is_some_and(|now| now.lines().eq(written.lines()))
}
