//! A change to one file that waits to be committed.

use conduct_agent_log::{Work, WorkKind};
use conduct_git::{ObjectId, Side};

use super::lines::{self, Line, Net};
use super::site::Site;

/// How many of the places where a fragment occurs are tried.
const PLACES_TRIED: usize = 16;

/// Where a piece came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Author {
    /// The edit at this place in the work.
    Edit(usize),
    /// A commit that was undone by a reset, which may have left its changes in the worktree.
    Commit(ObjectId),
}

#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub author: Author,
    /// When it came into the worktree, in Unix seconds.
    pub second: i64,
    /// The lines that it replaced, and what it put there. Both may hold lines that it left alone.
    pub removed: Vec<Line>,
    pub added: Vec<Line>,
    pub extent: Extent,
    /// The file before and after, where git knows them.
    pub sides: Option<(Option<Side>, Option<Side>)>,
    /// The text that it replaced and its replacement, while they are not known to be whole lines.
    pub fragment: Option<Fragment>,
    /// Where it changed the file, if it is so small that its lines alone could be anyone's.
    pub sites: Vec<Site>,
    /// How many commits have changed the file without it. After one, it was probably discarded.
    pub misses: u8,
}

#[derive(Clone, Debug)]
pub(super) struct Fragment {
    old: Vec<u8>,
    new: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    Lines,
    /// It wrote the file anew, over whatever was there.
    File,
    Deletion,
}

impl Piece {
    pub(super) fn new(author: Author, second: i64, removed: &[&[u8]], added: &[&[u8]]) -> Self {
        let (removed, added) = lines::differing(removed, added);
        let owned = |lines: &[&[u8]]| lines.iter().map(|&line| line.into()).collect();
        Self {
            author,
            second,
            removed: owned(removed),
            added: owned(added),
            extent: Extent::Lines,
            sides: None,
            fragment: None,
            sites: Vec::new(),
            misses: 0,
        }
    }

    /// The edit at this place in the work, if it is one.
    pub(super) fn of_edit(place: usize, work: &Work) -> Option<Self> {
        let WorkKind::Edit {
            removed,
            added,
            diff,
            whole,
            fragment,
            deleted,
            ..
        } = &work.kind
        else {
            return None;
        };
        let (removed, added) = (lines::from_log(removed), lines::from_log(added));
        let (extent, removed) = match (deleted, whole) {
            (true, _) => (Extent::Deletion, Vec::new()),
            // Where the log has what was overwritten, the lines that stayed are not the agent's.
            (_, true) if removed.is_empty() => (Extent::File, removed),
            _ => (Extent::Lines, removed),
        };
        Some(Self {
            extent,
            sites: Site::of_small_edit(diff),
            fragment: fragment.then(|| Fragment {
                old: removed.join(&b'\n'),
                new: added.join(&b'\n'),
            }),
            ..Self::new(
                Author::Edit(place),
                work.started.as_second(),
                &removed,
                &added,
            )
        })
    }

    /// Extends a fragment to whole lines, from a file that has its text before or after.
    pub(super) fn complete(&mut self, before: &[u8], after: &[u8]) {
        let Some(Fragment { old, new }) = &self.fragment else {
            return;
        };
        let around = surroundings(before, old).chain(surroundings(after, new));
        let widened = around.map(|(start, end)| [old, new].map(|it| [start, it, end].concat()));
        let widened: Vec<_> = widened.collect();
        let is_in = |file: &[u8], text: &[u8]| surroundings(file, text).any(|it| it == (&[], &[]));
        let fits = widened
            .iter()
            .find(|[old, new]| is_in(before, old) && is_in(after, new));
        if let Some([old, new]) = fits.or(widened.first()) {
            let [old, new] = [old, new].map(|text| lines::split(text).collect::<Vec<_>>());
            let whole_lines = Self::new(self.author.clone(), self.second, &old, &new);
            *self = Self {
                misses: self.misses,
                sites: std::mem::take(&mut self.sites),
                ..whole_lines
            };
        }
    }

    /// What it does to a file whose committed lines are `before`.
    pub(super) fn net<'a>(&'a self, before: &[&'a [u8]]) -> Net<'a> {
        let added = lines::borrowed(&self.added);
        match self.extent {
            Extent::Lines => Net::between(&lines::borrowed(&self.removed), &added),
            Extent::File | Extent::Deletion => Net::between(before, &added),
        }
    }
}

/// For each place where `text` is in `file`, the rest of its first line and of its last.
fn surroundings<'a>(file: &'a [u8], text: &'a [u8]) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
    // Preparing a search takes longer than most searches.
    let could_be_there = (1..=file.len()).contains(&text.len());
    let places = could_be_there.then(|| memchr::memmem::find_iter(file, text));
    let places = places.into_iter().flatten();
    places.take(PLACES_TRIED).map(|at| {
        let start = file[..at].rsplit(|&byte| byte == b'\n').next();
        let end = lines::split(&file[at + text.len()..]).next();
        (start.unwrap_or_default(), end.unwrap_or_default())
    })
}
