//! Walking folders for logs. What cannot be read is counted, and stops nothing.

use std::path::{Path, PathBuf};
use std::{env, io};

use conduct_agent_log::{FORMATS, Format, Home, LogOrigin};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::recorded::Unreadable;

/// Where each agent keeps one user's logs.
#[derive(Clone, Debug)]
pub struct Homes(Vec<(&'static dyn Format, Home)>);

impl Homes {
    /// By the user's home folder and the variables that each agent reads, unless there is no home.
    pub fn from_environment() -> Option<Self> {
        let variables = |name: &str| env::var_os(name).filter(|it| !it.is_empty());
        let user_home = env::home_dir()?;
        let homes = |format: &'static dyn Format| {
            let homes = format.homes(&user_home, &variables).into_iter();
            homes.map(move |home| (format, home))
        };
        Some(Self(FORMATS.into_iter().flat_map(homes).collect()))
    }

    /// Those of one agent.
    #[must_use]
    pub fn of_agent(mut self, agent: &str) -> Self {
        self.0.retain(|(format, _)| format.agent() == agent);
        self
    }

    /// Each folder, which need not exist.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|(_, home)| home.folder.as_path())
    }

    pub(crate) fn files(&self, unreadable: &mut Vec<Unreadable>) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for (format, Home { folder, depth }) in &self.0 {
            let is_absent = folder
                .symlink_metadata()
                .is_err_and(|it| it.kind() == io::ErrorKind::NotFound);
            if !is_absent {
                let is_wanted = |file: &Path| *depth == 0 || format.names_a_log(file);
                files.extend(walk(folder, *depth, is_wanted, unreadable));
            }
        }
        files
    }
}

/// The files under `folder` that are named as some agent's logs are.
pub(crate) fn files_under(folder: &Path, unreadable: &mut Vec<Unreadable>) -> Vec<PathBuf> {
    let is_wanted = |file: &Path| FORMATS.iter().any(|format| format.names_a_log(file));
    walk(folder, usize::MAX, is_wanted, unreadable)
}

fn walk(
    folder: &Path,
    depth: usize,
    is_wanted: impl Fn(&Path) -> bool,
    unreadable: &mut Vec<Unreadable>,
) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).max_depth(depth).follow_links(true) {
        let (path, cause) = match entry {
            Ok(entry) if entry.file_type().is_dir() || !is_wanted(entry.path()) => continue,
            Ok(entry) if entry.file_type().is_file() => {
                files.push(entry.into_path());
                continue;
            }
            // Opening a FIFO would wait for ever.
            Ok(entry) => (
                entry.into_path(),
                io::Error::other("it is not a regular file"),
            ),
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let cause = error.into_io_error();
                (
                    path,
                    cause.unwrap_or_else(|| io::Error::other("it is a loop of links")),
                )
            }
        };
        let cause = cause.into();
        unreadable.push(Unreadable { path, cause });
    }
    files
}

/// A conversation in a file.
pub(crate) struct Found {
    pub path: PathBuf,
    pub format: &'static dyn Format,
    pub origin: LogOrigin,
}

pub(crate) fn conversations_in(
    files: Vec<PathBuf>,
    unreadable: &mut Vec<Unreadable>,
) -> Vec<Found> {
    let origins: Vec<_> = files
        .par_iter()
        .map(|it| conduct_agent_log::origins(it))
        .collect();
    let mut found = Vec::new();
    for (path, origins) in files.into_iter().zip(origins) {
        match origins {
            Ok((format, origins)) => found.extend(origins.into_iter().map(|origin| Found {
                path: path.clone(),
                format,
                origin,
            })),
            // An agent makes the file before it has anything to write.
            Err(conduct_agent_log::Error::Empty) => {}
            Err(cause) => unreadable.push(Unreadable { path, cause }),
        }
    }
    found
}
