//! What a commit changes, file by file, in a form that can be added up and compared.

use std::ops::{Add, Sub};

use sha2::{Digest, Sha256};

use crate::diff::DiffSummary;
use crate::patch::PatchHasher;
use crate::{Error, ObjectId, PatchId, Repository};

/// The sum of the hashes of some lines of files. Equal sums mean the same lines, in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LineSum(u128);

impl LineSum {
    /// One line of the file at `path`.
    pub fn of(path: &str, line: &[u8]) -> Self {
        let hash = Sha256::new().chain_update(path).chain_update([0]);
        let hash = hash.chain_update(line).finalize();
        Self(u128::from_be_bytes(std::array::from_fn(|i| hash[i])))
    }

    /// Its bytes.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_be_bytes()
    }
}

impl Add for LineSum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for LineSum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl std::iter::Sum for LineSum {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        sums.fold(Self::default(), Add::add)
    }
}

/// The difference between two commits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// Its patch id, unless it is empty.
    pub patch: Option<PatchId>,
    /// Each file that differs.
    pub files: Vec<ChangedFile>,
}

/// How one file differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    /// From the top of the repository.
    pub path: String,
    /// What was there.
    pub before: Option<Side>,
    /// What is there now.
    pub after: Option<Side>,
    /// The lines that it loses. A mode, and the contents of a binary file, count as one line each.
    pub removed: LineSum,
    /// The lines that it gains.
    pub added: LineSum,
    /// How many of both have a letter or a digit.
    pub worded_lines: usize,
}

/// A file on one side of a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Side {
    /// Its mode, such as `0o100644`.
    pub mode: u32,
    /// Its contents.
    pub blob: ObjectId,
}

impl Side {
    /// Whether it is neither a link nor a submodule.
    pub fn is_regular(&self) -> bool {
        self.mode >> 12 == 0o10
    }

    fn parse(mode: &str, blob: &str) -> Option<Self> {
        Some(Self {
            mode: u32::from_str_radix(mode, 8).ok().filter(|&it| it != 0)?,
            blob: ObjectId::parse(blob)?,
        })
    }
}

impl Repository {
    /// What each commit changes from the commit beside it, or else from its parent. A merge changes
    /// nothing from its parents. A change that needs a missing or damaged object is `None`.
    pub fn changes(
        &self,
        commits: &[(&ObjectId, Option<&ObjectId>)],
    ) -> Result<Vec<Option<Change>>, Error> {
        let requests = commits.iter().map(|(commit, from)| match from {
            Some(from) => format!("{commit} {from}"),
            None => commit.to_string(),
        });
        let readers = self.summarize_contents::<ChangeReader>(&requests.collect::<Vec<_>>())?;
        let finish = |reader: ChangeReader| Change {
            patch: reader.patch.finish(),
            files: reader.files,
        };
        Ok(readers.into_iter().map(|it| it.map(finish)).collect())
    }
}

/// Git lists the files first, and then gives their diffs in the same order.
#[derive(Default)]
struct ChangeReader {
    patch: PatchHasher,
    files: Vec<ChangedFile>,
    /// How many files' diffs have begun.
    begun: usize,
    /// The first line of the last diff. A file that changes its type has two diffs.
    heading: Vec<u8>,
    /// The first byte of the last line of a hunk; none between hunks.
    sign: Option<u8>,
}

impl DiffSummary for ChangeReader {
    fn flags() -> Vec<&'static str> {
        [vec!["--raw", "--no-abbrev"], PatchHasher::flags()].concat()
    }

    fn add(&mut self, line: &[u8]) {
        if line.starts_with(b"diff --git ") {
            self.begun += usize::from(self.heading != line);
            line.clone_into(&mut self.heading);
            self.sign = None;
        }
        let Some(place) = self.begun.checked_sub(1) else {
            self.files.extend(listed(line));
            return;
        };
        self.patch.add(line);
        let Some(file) = self.files.get_mut(place) else {
            return;
        };
        match (line, self.sign) {
            ([b'@', b'@', ..], _) => self.sign = Some(b' '),
            ([sign @ (b'+' | b'-' | b' '), text @ ..], Some(_)) => {
                self.sign = Some(*sign);
                file.count(*sign, text);
            }
            ([b'\\', ..], Some(sign)) => file.count(sign, b"\0"),
            (_, None) if line.starts_with(b"Binary files ") => {
                file.count_sides(|side| format!("\0{}", side.blob));
            }
            _ => {}
        }
    }
}

impl ChangedFile {
    fn count(&mut self, sign: u8, line: &[u8]) {
        let sum = match sign {
            b'+' => &mut self.added,
            b'-' => &mut self.removed,
            _ => return,
        };
        *sum = *sum + LineSum::of(&self.path, line);
        let is_worded = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        self.worded_lines += usize::from(line.first() != Some(&0) && line.iter().any(is_worded));
    }

    fn count_sides(&mut self, describe: impl Fn(&Side) -> String) {
        let sides = [(b'-', &self.before), (b'+', &self.after)];
        for (sign, text) in sides.map(|(sign, side)| (sign, side.as_ref().map(&describe))) {
            if let Some(text) = text {
                self.count(sign, text.as_bytes());
            }
        }
    }
}

/// A line of `--raw`: two modes, two ids and a status, then a tab and the name.
fn listed(line: &[u8]) -> Option<ChangedFile> {
    let line = std::str::from_utf8(line.strip_prefix(b":")?).ok()?;
    let (sides, name) = line.trim_end_matches('\n').split_once('\t')?;
    let [old_mode, new_mode, old, new, _] = sides.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let mut file = ChangedFile {
        path: unquote(name),
        before: Side::parse(old_mode, old),
        after: Side::parse(new_mode, new),
        removed: LineSum::default(),
        added: LineSum::default(),
        worded_lines: 0,
    };
    if old_mode != new_mode {
        file.count_sides(|side| format!("\0{:o}", side.mode));
    }
    Some(file)
}

/// Git writes an unusual name as a C string.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', letter, ..] => {
                let mut controls = b"abtnvfr".iter().zip(7..);
                let control = controls.find(|(known, _)| **known == letter);
                (control.map_or(letter, |(_, byte)| byte), 2)
            }
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
