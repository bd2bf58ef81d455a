//! pip's requirements files.

use conduct_events::checkout::Ecosystem;

use super::packages::{Error, Include, Lockfile, Origin, require_at_most};
use crate::registry::RegistryRules;

const MAX_ENTRIES: usize = 300_000;

/// pip splits lines as Python does.
const LINE_BREAKS: [char; 9] = [
    '\n', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}',
];

/// Options that install nothing themselves.
const SETTINGS: [&str; 15] = [
    "-c",
    "-f",
    "-i",
    "--constraint",
    "--extra-index-url",
    "--find-links",
    "--index-url",
    "--trusted-host",
    "--no-binary",
    "--no-index",
    "--only-binary",
    "--pre",
    "--prefer-binary",
    "--require-hashes",
    "--use-feature",
];

pub(super) fn read(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let mut lines = (1..).zip(text.split(LINE_BREAKS));
    let (mut folder, mut unreadable) = (None, None);
    while let Some((number, first)) = lines.next() {
        let mut line = without_comment(first).to_owned();
        while line.ends_with('\\') {
            line.pop();
            line.extend(lines.next().map(|(_, next)| without_comment(next)));
        }
        let entries = lockfile.packages.len() + lockfile.includes.len();
        require_at_most(MAX_ENTRIES, "entries", entries)?;
        let Some(entry) = entry(line.trim()) else {
            unreadable.get_or_insert(number);
            continue;
        };
        match entry {
            Requirement::Include(path) => lockfile.includes.push(Include {
                line: number,
                path: path.to_owned(),
            }),
            Requirement::Nothing => {}
            Requirement::Package(name, version) => lockfile.add(name, version, Origin::Release),
            Requirement::Opaque => drop(lockfile.opaque_line.get_or_insert(number)),
            Requirement::Folder => folder = folder.or(Some(number)),
        }
    }
    match unreadable {
        Some(number) if lockfile.packages.is_empty() => return Err(Error::Line(number)),
        _ => lockfile.opaque_line = lockfile.opaque_line.into_iter().chain(unreadable).min(),
    }
    // A compiled file lists a folder's dependencies beside it. Here they are somewhere else.
    if lockfile.packages.iter().all(|p| p.version.is_none()) {
        lockfile.opaque_line = lockfile.opaque_line.or(folder);
    }
    Ok(())
}

/// The version that a list of specifiers pins with `==` or `===`.
pub(super) fn pin(specifiers: &str) -> Option<&str> {
    let exact = specifiers
        .split(',')
        .filter_map(|s| s.trim().strip_prefix("=="));
    exact
        .map(|version| version.trim_start_matches('=').trim())
        .find(|version| !version.contains('*'))
}

enum Requirement<'a> {
    Nothing,
    Package(&'a str, Option<&'a str>),
    Include(&'a str),
    /// One of the project's own.
    Folder,
    /// It installs something without saying what.
    Opaque,
}

fn without_comment(line: &str) -> &str {
    let mut before_marks = line.match_indices('#').map(|(at, _)| &line[..at]);
    before_marks
        .find(|before| before.is_empty() || before.ends_with(char::is_whitespace))
        .unwrap_or(line)
}

fn entry(line: &str) -> Option<Requirement<'_>> {
    let editable = line.strip_prefix("--editable").or(line.strip_prefix("-e"));
    let line = editable.map_or(line, |target| target.trim_start_matches([' ', '\t', '=']));
    if line.is_empty() {
        return Some(Requirement::Nothing);
    }
    let included = line
        .strip_prefix("--requirement")
        .or(line.strip_prefix("-r"));
    if let Some(path) = included.map(|path| path.trim_start_matches([' ', '\t', '=']))
        && !path.contains(|c: char| c.is_whitespace() || matches!(c, '$' | ':'))
    {
        return Some(Requirement::Include(path));
    }
    if line.starts_with('-') {
        let mut options = line.split_whitespace().filter(|word| word.starts_with('-'));
        let is_harmless = options.all(|option| SETTINGS.iter().any(|o| option.starts_with(o)));
        return Some(if is_harmless {
            Requirement::Nothing
        } else {
            Requirement::Opaque
        });
    }
    let (name, rest) = split_name(line);
    let is_archive = [".whl", ".tar.gz", ".zip"]
        .iter()
        .any(|e| name.ends_with(e));
    if name.starts_with('.') || is_archive || rest.starts_with(['/', '\\', ':', '+', '$']) {
        return Some(location(line));
    }
    let rest = match rest.trim_start().strip_prefix('[') {
        Some(extras) => extras.split_once(']')?.1,
        None => rest,
    };
    if !Ecosystem::PyPi.allows(name) {
        return None;
    }
    if rest.trim_start().starts_with('@') {
        return Some(Requirement::Package(name, None));
    }
    // A marker or options such as `--hash` may follow.
    let specifiers = rest.split(';').next()?.split("--").next()?;
    let specifiers = specifiers
        .trim()
        .trim_matches(['(', ')'])
        .trim_end_matches(',');
    if specifiers.contains("${") {
        return Some(Requirement::Package(name, None));
    }
    // A version that breaks PEP 440 still tells which package the line is about.
    let is_specifier = |text: &str| {
        let version = text
            .trim()
            .trim_start_matches(['=', '<', '>', '!', '~', '^']);
        version.len() < text.trim().len() && !version.trim().contains([' ', '\t', '='])
    };
    let is_valid = specifiers.is_empty() || specifiers.split(',').all(is_specifier);
    is_valid.then(|| Requirement::Package(name, pin(specifiers)))
}

/// A path or URL in place of a name.
fn location(line: &str) -> Requirement<'_> {
    let is_remote = line.contains('$') || (line.contains("://") && !line.starts_with("file:"));
    match line.split_once("egg=") {
        Some((_, egg)) => match split_name(egg) {
            (name, rest) if name.is_empty() || rest.starts_with(['$', '%']) => Requirement::Opaque,
            (name, _) => Requirement::Package(name, None),
        },
        None if is_remote || line.starts_with("git+") => Requirement::Opaque,
        None if Origin::of_path(line) == Origin::Release => Requirement::Opaque,
        None => Requirement::Folder,
    }
}

fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.'));
    text.split_at(end.unwrap_or(text.len()))
}
