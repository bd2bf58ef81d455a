//! The folders that a command goes into.

use std::env;
use std::path::{Path, PathBuf};

use conduct_agent_log::{Work, WorkKind};

use crate::shell::{after_program, opens_a_script, words};

/// What moves the shell.
const MOVERS: [&str; 3] = ["cd", "pushd", "Set-Location"];
/// What moves one program, such as git or make.
const ELSEWHERE: &str = "-C";
/// The same for package managers. The last takes a file.
const PROJECT_OPTIONS: [&str; 6] = [
    "--prefix",
    "--cwd",
    "--dir",
    "--directory",
    "--project",
    "--manifest-path",
];

/// A folder that a command names as a place to work in.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Destination {
    pub(crate) folder: PathBuf,
    /// Whether the shell itself went to just this path, as far as the words show. Otherwise it may
    /// be no folder at all, as in `grep -C 3`.
    pub(crate) is_certain: bool,
}

/// Where the shell or git may have been moved to.
pub(crate) fn moves(work: &Work) -> Vec<Destination> {
    let (text, start) = command(work);
    let movers = MOVERS.into_iter().chain([ELSEWHERE]);
    let found = movers.flat_map(|word| after_program(text, word).map(move |rest| (word, rest)));
    let mut found: Vec<_> = found.collect();
    found.sort_unstable_by_key(|(_, rest)| usize::MAX - rest.len());

    let (mut all, mut here, mut read) = (Vec::new(), start.to_owned(), 0);
    let first_heredoc = (!found.is_empty()).then(|| text.find("<<")).flatten();
    for (word, rest) in found {
        let mut arguments = words(rest).map(|(word, _)| word);
        let Some(named) = arguments.find(|it| !it.starts_with('-')).and_then(path) else {
            continue;
        };
        let at = text.len() - rest.len();
        // A subshell's move ends with it.
        let has_returned = text[std::mem::replace(&mut read, at)..at].contains(')');
        let mut bases = [&*here, start];
        bases.rotate_left(has_returned.into());
        let [likely, other] = bases.map(|base| base.join(&named));
        // A log may give the folder that the command ended in.
        let arrived = start.ends_with(&named).then(|| start.to_owned());
        let existing = [likely.clone(), other].into_iter().find(|it| it.is_dir());
        let folder = existing.or(arrived).unwrap_or(likely);
        let is_run = word != ELSEWHERE
            && first_heredoc.is_none_or(|heredoc| at < heredoc)
            && text[..at].strip_suffix(word).is_some_and(awaits_a_command);
        // One step into what is gone is enough, and keeps the path short.
        if is_run && (folder.is_dir() || here.is_dir()) {
            here.clone_from(&folder);
        }
        let is_literal = !named
            .to_string_lossy()
            .contains(|it| "$`*?{%~\\".contains(it));
        all.push(Destination {
            folder,
            is_certain: is_run && is_literal,
        });
    }
    all
}

/// Those, and the projects that a package manager may have been pointed at.
pub(crate) fn all(work: &Work) -> Vec<Destination> {
    let (text, start) = command(work);
    let mut all = moves(work);
    let moved = all.last().map(|it| it.folder.clone());
    // Few commands have an option, and `contains` is much the quickest way to tell.
    let options = text.contains("--").then(|| text.match_indices("--"));
    for (at, _) in options.into_iter().flatten() {
        let rests = PROJECT_OPTIONS
            .iter()
            .filter_map(|it| text[at..].strip_prefix(it));
        let named = rests.filter_map(|rest| path(words(rest.strip_prefix([' ', '='])?).next()?.0));
        for named in named {
            let bases = moved.iter().map(PathBuf::as_path).chain([start]);
            all.extend(bases.map(|base| {
                let mut folder = base.join(&named);
                if folder.is_file() {
                    folder.pop();
                }
                let is_certain = false;
                Destination { folder, is_certain }
            }));
        }
    }
    all
}

fn command(work: &Work) -> (&str, &Path) {
    let text = match &work.kind {
        WorkKind::Command { text, .. } => text,
        WorkKind::Edit { .. } => "",
    };
    (text, work.folder.as_deref().unwrap_or(Path::new("")))
}

fn path(word: &str) -> Option<PathBuf> {
    let word = word.split(['<', '>']).next().filter(|it| !it.is_empty())?;
    let word = word.replace("\\ ", " ");
    Some(match word.strip_prefix("~/") {
        Some(under_home) => env::home_dir()?.join(under_home),
        None => word.into(),
    })
}

/// Whether what follows `text` is a program's name, rather than an argument or prose.
fn awaits_a_command(text: &str) -> bool {
    let before = text.trim_end_matches([' ', '\t']);
    let openers = [";", "&", "|", "(", "{", "\n", " do", " then", " else"];
    before.is_empty() || opens_a_script(before) || openers.iter().any(|it| before.ends_with(it))
}
