//! Comparing lines of files.

use foldhash::{HashMap, HashMapExt};

/// One line, without its line feed.
pub(super) type Line = Box<[u8]>;

/// Words that close or continue a block, and so say no more than a brace does.
const FILLERS: [&[u8]; 10] = [
    b"end", b"else", b"fi", b"done", b"esac", b"endif", b"try", b"do", b"then", b"finally",
];

/// Each line of a file, with any carriage return.
pub(super) fn split_raw(contents: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut rest = contents;
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        let line = (!rest.is_empty()).then_some(&rest[..end]);
        rest = rest.get(end + 1..).unwrap_or_default();
        line
    })
}

/// Each line of a file, as a log gives it.
pub(super) fn split(contents: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    split_raw(contents).map(plain)
}

pub(super) fn plain(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// How much a line says: its letters and digits. A blank line or a brace weighs nothing.
pub(super) fn weight(line: &[u8]) -> usize {
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() | !byte.is_ascii();
    let count = line.iter().filter(is_letter).count();
    let is_filler =
        |filler: &&[u8]| filler.len() == count && line.iter().filter(is_letter).eq(*filler);
    if FILLERS.iter().any(is_filler) {
        0
    } else {
        count
    }
}

/// A line without what a formatter changes.
pub(super) fn loose(line: &[u8]) -> Vec<u8> {
    let is_layout = |byte: &u8| {
        byte.is_ascii_whitespace()
            | matches!(
                byte,
                b'"' | b'\'' | b'`' | b',' | b';' | b'(' | b')' | b'{' | b'}'
            )
    };
    let mut kept = line.to_vec();
    kept.retain(|byte| !is_layout(byte));
    kept
}

/// Lines, each with how often it occurs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct LineCounts<'a>(HashMap<&'a [u8], usize>);

impl<'a> LineCounts<'a> {
    pub(super) fn add(&mut self, line: &'a [u8]) {
        *self.0.entry(line).or_default() += 1;
    }

    /// Removes one occurrence, if there is one.
    pub(super) fn take(&mut self, line: &[u8]) -> bool {
        let count = self.0.get_mut(line).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    }
}

impl<'a> FromIterator<&'a [u8]> for LineCounts<'a> {
    fn from_iter<I: IntoIterator<Item = &'a [u8]>>(lines: I) -> Self {
        let lines = lines.into_iter();
        let mut tally = Self(HashMap::with_capacity(lines.size_hint().0));
        lines.for_each(|line| tally.add(line));
        tally
    }
}

/// What one text lost and gained in becoming another, each in order. A line that moved is in neither.
#[derive(Clone, Debug, Default)]
pub(super) struct Net<'a> {
    pub removed: Vec<&'a [u8]>,
    pub added: Vec<&'a [u8]>,
}

impl<'a> Net<'a> {
    pub(super) fn between(before: &[&'a [u8]], after: &[&'a [u8]]) -> Self {
        let (before, after) = differing(before, after);
        let mut left: LineCounts = before.iter().copied().collect();
        let added = after
            .iter()
            .copied()
            .filter(|line| !left.take(line))
            .collect();
        let removed = before
            .iter()
            .copied()
            .filter(|line| left.take(line))
            .collect();
        Self { removed, added }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &'a [u8]> {
        self.removed.iter().chain(&self.added).copied()
    }
}

/// Both, less the lines that they start and end with in common.
pub(super) fn differing<'a, T: PartialEq>(one: &'a [T], other: &'a [T]) -> (&'a [T], &'a [T]) {
    let start = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let (one, other) = (&one[start..], &other[start..]);
    let ends = one.iter().rev().zip(other.iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    (&one[..one.len() - end], &other[..other.len() - end])
}

/// `lines`, less one occurrence for each of `others`.
pub(super) fn without<'a>(lines: &[&'a [u8]], others: &[&[u8]]) -> Vec<&'a [u8]> {
    let mut others: LineCounts = others.iter().copied().collect();
    let lines = lines.iter().copied();
    lines.filter(|line| !others.take(line)).collect()
}

pub(super) fn borrowed(lines: &[Line]) -> Vec<&[u8]> {
    lines.iter().map(|line| &**line).collect()
}

pub(super) fn from_log(lines: &str) -> Vec<&[u8]> {
    split(lines.as_bytes()).collect()
}
