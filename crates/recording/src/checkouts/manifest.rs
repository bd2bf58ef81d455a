//! Whether the dependencies that a project declares are in a lockfile.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use conduct_events::checkout::{Ecosystem, LockfileFormat};

use super::read::read;

/// What the name of a requirements file may have besides that word, if it is a project's main one.
const MAIN_REQUIREMENTS: [&str; 8] = [
    "",
    "all",
    "base",
    "common",
    "lock",
    "main",
    "prod",
    "production",
];

/// A kind of file that declares dependencies.
pub(super) struct Manifest {
    name: &'static str,
    /// Without this text it declares none.
    mark: &'static str,
    pub(super) ecosystem: Ecosystem,
}

impl Manifest {
    pub(super) fn named(name: &OsStr) -> Option<Self> {
        let (name, mark, ecosystem) = [
            ("package.json", "ependencies\"", Ecosystem::Npm),
            ("pyproject.toml", "dependenc", Ecosystem::PyPi),
            ("Pipfile", "packages]", Ecosystem::PyPi),
            ("setup.py", "install_requires", Ecosystem::PyPi),
            ("setup.cfg", "install_requires", Ecosystem::PyPi),
            ("requirements.in", "", Ecosystem::PyPi),
            ("environment.yml", "pip:", Ecosystem::PyPi),
            ("environment.yaml", "pip:", Ecosystem::PyPi),
            ("deno.json", "npm:", Ecosystem::Npm),
            ("deno.jsonc", "npm:", Ecosystem::Npm),
            ("Cargo.toml", "dependencies", Ecosystem::Cargo),
        ]
        .into_iter()
        .find(|it| name == it.0)?;
        Some(Self {
            name,
            mark,
            ecosystem,
        })
    }

    pub(super) fn declares_any_in(&self, project: &Path) -> bool {
        text_of(&project.join(self.name)).is_none_or(|text| text.contains(self.mark))
    }
}

/// A checkout's lockfiles, by the folder of the project that each is for.
#[derive(Default)]
pub(super) struct Locks<'a>(HashMap<(&'a Path, Ecosystem), Vec<Lock>>);

struct Lock {
    path: PathBuf,
    format: LockfileFormat,
    text: OnceCell<String>,
}

impl<'a> Locks<'a> {
    pub(super) fn add(&mut self, folder: &'a Path, path: &Path, format: LockfileFormat) {
        let above = folder.parent().filter(|_| folder.ends_with("requirements"));
        let locks = self.0.entry((above.unwrap_or(folder), format.ecosystem()));
        locks.or_default().push(Lock {
            path: path.into(),
            format,
            text: OnceCell::new(),
        });
    }

    /// Whether they have whatever of `ecosystem` can have been installed for `project`.
    pub(super) fn cover(&self, project: &Path, ecosystem: Ecosystem) -> bool {
        let at = |folder| self.0.get(&(folder, ecosystem)).into_iter().flatten();
        let can_be_installed_alone = || match ecosystem {
            Ecosystem::Npm => project.join("node_modules").exists(),
            // Its environment may be anywhere.
            Ecosystem::PyPi => true,
            // Cargo writes a lockfile for whatever it builds.
            Ecosystem::Cargo => false,
        };
        at(project).any(Lock::is_for_its_project)
            || project.ancestors().skip(1).any(|workspace| {
                let member = project.strip_prefix(workspace).unwrap_or(project);
                at(workspace).any(|lock| !can_be_installed_alone() || lock.has_member(member))
            })
    }
}

impl Lock {
    /// One such as `requirements-docs.txt` is for something else.
    fn is_for_its_project(&self) -> bool {
        let stem = self.path.file_stem().unwrap_or_default();
        let rest = stem.to_string_lossy().to_ascii_lowercase();
        let rest = rest.replace("requirements", "");
        self.format != LockfileFormat::Requirements
            || (MAIN_REQUIREMENTS.contains(&rest.trim_matches(['-', '_', '.']))
                && self.has_the_pins())
    }

    /// A requirements file may be empty, or leave the project's own dependencies to its manifest.
    fn has_the_pins(&self) -> bool {
        let text = self.text();
        let is_compiled = text.contains("# via") || text.contains("generated");
        let is_project = |word: &str| word == "." || word == "./" || word.starts_with(".[");
        let mut words = text.split(|it: char| it.is_whitespace() || "\"'".contains(it));
        is_compiled || ((text.contains("==") || text.contains("-r")) && !words.any(is_project))
    }

    fn text(&self) -> &str {
        self.text
            .get_or_init(|| text_of(&self.path).unwrap_or_default())
    }

    /// Whether it gives this relative path as that of a project in its workspace.
    fn has_member(&self, member: &Path) -> bool {
        let text = self.text();
        // Yarn 1 lists its workspaces only in the manifest.
        if self.format == LockfileFormat::Yarn && !text.contains("__metadata:") {
            let manifest = text_of(&self.path.with_file_name("package.json"));
            return manifest.is_some_and(|it| it.contains("\"workspaces\""));
        }
        let parts: Vec<_> = member.iter().map(OsStr::to_string_lossy).collect();
        let member = parts.join("/");
        let (before, after): (&[&str], &[&str]) = match self.format {
            LockfileFormat::Npm | LockfileFormat::Bun => (&["\""], &["\": {", "\":{"]),
            LockfileFormat::Pnpm => (&["\n  ", "\n  '"], &[":", "':"]),
            LockfileFormat::Yarn => (&["@workspace:"], &["\""]),
            LockfileFormat::Requirements => (&["./", "-e ", "file:"], &["\n", "\r", " ", "[", "/"]),
            _ => (
                &[
                    "editable = \"",
                    "virtual = \"",
                    "directory = \"",
                    "url = \"",
                    "path = \"",
                    "./",
                ],
                &["\"", "/\""],
            ),
        };
        text.match_indices(&member).any(|(at, _)| {
            before.iter().any(|it| text[..at].ends_with(it))
                && (after.iter()).any(|it| text[at + member.len()..].starts_with(it))
        })
    }
}

fn text_of(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&read(path).ok()?).into_owned())
}
