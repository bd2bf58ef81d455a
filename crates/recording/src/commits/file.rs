//! Which waiting pieces are in a commit's change to one file, and whether they are all of it.

use std::collections::{BTreeMap, HashMap, HashSet};

use conduct_git::Side;

use super::lines::{self, LineCounts, Net};
use super::piece::{Author, Extent, Piece};

/// How many runs of pieces are tried from each end, where not all of them fit.
const RUNS_TRIED: usize = 64;
/// A piece that was probably discarded counts only if this many of its lines are in the commit.
const LINES_AFTER_DOUBT: usize = 2;
/// A piece that is missed by this many commits is forgotten.
const MOST_MISSES: u8 = 8;
/// A line this heavy is known again after a formatter has split it or joined it to another.
const DISTINCT_LINE: usize = 12;
/// The most bytes that are searched for such lines, for one piece.
const MOST_SEARCHED: usize = 1 << 28;

/// One file on both sides of a commit.
pub(super) struct FileChange<'a> {
    pub sides: (Option<&'a Side>, Option<&'a Side>),
    pub contents: (&'a [u8], &'a [u8]),
    /// When it was committed, in Unix seconds.
    pub second: i64,
    pub before: Vec<&'a [u8]>,
    pub after: Vec<&'a [u8]>,
    pub net: Net<'a>,
}

/// What was found of some pieces, by their places.
#[derive(Debug, Default)]
pub(super) struct Finding {
    /// Whether they account for the whole change.
    pub is_whole: bool,
    /// Those that have a line in it, and whether that is more than a blank line or a brace.
    pub credits: BTreeMap<usize, bool>,
    /// Those that the commit has used, with any lines of theirs that it left out.
    used: BTreeMap<usize, Vec<lines::Line>>,
    /// The last that it holds whole. Any after it were made once the file had been staged.
    last_staged: Option<usize>,
}

impl<'a> FileChange<'a> {
    pub(super) fn new(
        sides: (Option<&'a Side>, Option<&'a Side>),
        contents: (&'a [u8], &'a [u8]),
        second: i64,
    ) -> Self {
        let before: Vec<_> = lines::split(contents.0).collect();
        let after: Vec<_> = lines::split(contents.1).collect();
        Self {
            net: Net::between(&before, &after),
            sides,
            contents,
            second,
            before,
            after,
        }
    }

    /// Whether an edit could make this change: it cannot change a mode or make a link.
    pub(super) fn is_editable(&self) -> bool {
        match self.sides {
            (Some(before), Some(after)) => before.mode == after.mode && after.is_regular(),
            (_, after) => after.is_none_or(Side::is_regular),
        }
    }

    /// Looks for `pieces`, which are oldest first.
    pub(super) fn find(&'a self, pieces: &'a [Piece]) -> Finding {
        let is_discarded = |piece: &Piece| {
            piece
                .sites
                .iter()
                .any(|it| it.is_untouched(&self.before, &self.after, self.net.added.len()))
        };
        let discarded: Vec<_> = pieces.iter().map(is_discarded).collect();
        let net = |(piece, &is_discarded): (&'a Piece, &bool)| {
            if is_discarded {
                Net::default()
            } else {
                piece.net(&self.before)
            }
        };
        let nets: Vec<_> = pieces.iter().zip(&discarded).map(net).collect();
        let search = Search {
            file: self,
            pieces,
            nets: &nets,
        };
        let selections = search.selections().take_while(|_| self.is_editable());
        let mut selections = selections.map(|mut places| {
            places.retain(|&place| !discarded[place]);
            places
        });
        let is_an_edit = |&place: &usize| matches!(pieces[place].author, Author::Edit(_));
        let found = match selections.find_map(|places| search.replay(&places)) {
            Some(found) if found.credits.keys().any(is_an_edit) => Some(found),
            // An undone commit is a source even if the next one left none of its lines.
            found => search.same_objects().or(found),
        };
        found.unwrap_or_else(|| search.in_part())
    }
}

struct Search<'a, 'n> {
    file: &'a FileChange<'a>,
    pieces: &'a [Piece],
    nets: &'n [Net<'a>],
}

/// For each line, the pieces that it is owed to.
type Owners<'a> = HashMap<&'a [u8], Vec<usize>>;

impl Search<'_, '_> {
    /// The sets of pieces that a commit may hold. The newest come first: where two wrote the same
    /// line and the commit has it once, the older was discarded.
    fn selections(&self) -> impl Iterator<Item = Vec<usize>> {
        let count = self.pieces.len();
        let since_a_discard = (1..count).rev().take(RUNS_TRIED).map(move |it| it..count);
        let until_staged = (1..count).rev().take(RUNS_TRIED).map(|it| 0..it);
        let all = std::iter::once(0..count);
        let runs = since_a_discard.chain(all).chain(until_staged);
        let runs = runs.map(Vec::from_iter);
        runs.chain(std::iter::once_with(|| self.contained()))
    }

    /// The pieces whose every line is in the change.
    fn contained(&self) -> Vec<usize> {
        let net = &self.file.net;
        let (mut removed, mut added) = (net.removed.clone(), net.added.clone());
        let mut places = Vec::new();
        for (place, piece) in self.nets.iter().enumerate().rev().take(RUNS_TRIED) {
            let has_all = |of, within| lines::without(of, within).is_empty();
            if has_all(&piece.removed, &removed) && has_all(&piece.added, &added) {
                removed = lines::without(&removed, &piece.removed);
                added = lines::without(&added, &piece.added);
                places.insert(0, place);
            }
        }
        places
    }

    /// Applies these pieces, and gives what they are owed if that makes exactly the change.
    fn replay(&self, places: &[usize]) -> Option<Finding> {
        let (file, &last) = (self.file, places.last()?);
        let wanted = &file.net;
        let most = |count: fn(&Net) -> usize| places.iter().map(|&it| count(&self.nets[it])).sum();
        if wanted.added.len() > most(|net| net.added.len())
            || (self.pieces[last].extent == Extent::Deletion) != file.sides.1.is_none()
        {
            return None;
        }
        let (mut written, mut erased) = (Owners::new(), Owners::new());
        for &place in places {
            if self.pieces[place].extent != Extent::Lines {
                (written, erased) = Default::default();
            }
            for line in &self.nets[place].removed {
                transfer(line, place, &mut written, &mut erased);
            }
            for line in &self.nets[place].added {
                transfer(line, place, &mut erased, &mut written);
            }
        }

        let mut owed = BTreeMap::<usize, Vec<&[u8]>>::new();
        for (lines, owners) in [
            (&wanted.added, &mut written),
            (&wanted.removed, &mut erased),
        ] {
            for &line in lines {
                let owner = owners.get_mut(line)?.pop()?;
                owed.entry(owner).or_default().push(line);
            }
        }
        // A piece may have erased a line that was never committed. One that is back was put back.
        let is_back = |line: &[u8]| lines::weight(line) > 0 && file.after.contains(&line);
        let mut erased = erased.iter().filter(|(_, owners)| !owners.is_empty());
        if written.values().any(|it| !it.is_empty()) || erased.any(|(line, _)| is_back(line)) {
            return None;
        }
        // It only moved lines, or it made or deleted an empty file.
        if owed.is_empty() {
            owed.insert(last, lines::borrowed(&self.pieces[last].added));
        }
        let is_sound = |(&place, lines): (&usize, &Vec<&[u8]>)| {
            let lines: Vec<_> = lines.iter().copied().filter(|it| has_weight(it)).collect();
            let written = lines
                .iter()
                .filter(|it| self.nets[place].added.contains(it));
            let telling = match written.take(LINES_AFTER_DOUBT).count() {
                0 => lines.len(),
                written => written,
            };
            telling >= LINES_AFTER_DOUBT || !self.is_in_doubt(place, &lines, last + 1)
        };
        if !owed.iter().all(is_sound) || !self.keeps_order(places) {
            return None;
        }
        let is_made_or_deleted = file.sides.0.is_none() || file.sides.1.is_none();
        let credits = owed.into_iter().map(|(place, lines)| {
            let is_of_the_file = is_made_or_deleted && self.pieces[place].extent != Extent::Lines;
            (place, is_of_the_file || lines.into_iter().any(has_weight))
        });
        Some(Finding {
            is_whole: true,
            credits: credits.collect(),
            last_staged: Some(last),
            used: places.iter().map(|&place| (place, Vec::new())).collect(),
        })
    }

    /// Whether a piece's lines may have been discarded: a commit has missed it, or one of the pieces
    /// from `later` on took them back before this commit.
    fn is_in_doubt(&self, place: usize, owed: &[&[u8]], later: usize) -> bool {
        let later = self.pieces.iter().zip(self.nets).skip(later);
        let mut earlier = later.filter(|(piece, _)| piece.second < self.file.second);
        self.pieces[place].misses > 0
            || earlier.any(|(piece, net)| {
                piece.extent != Extent::Lines || net.lines().any(|line| owed.contains(&line))
            })
    }

    /// Whether each piece's lines are in its order, and every other line is as it was.
    fn keeps_order(&self, places: &[usize]) -> bool {
        let mut touched = HashSet::<&[u8]>::new();
        for piece in places.iter().rev().map(|&place| &self.pieces[place]) {
            let mut after = self.file.after.iter();
            let mut kept = piece.added.iter().filter(|it| !touched.contains(&it[..]));
            if !kept.all(|line| after.any(|it| *it == &**line)) {
                return false;
            }
            if piece.extent != Extent::Lines {
                return true;
            }
            touched.extend(piece.removed.iter().chain(&piece.added).map(|it| &**it));
        }
        let raw = |contents| lines::split_raw(contents).collect::<Vec<_>>();
        let (before, after) = (raw(self.file.contents.0), raw(self.file.contents.1));
        let (before, after) = lines::differing(&before, &after);
        let is_untouched = |line: &&&[u8]| !touched.contains(lines::plain(line));
        (before.iter().filter(is_untouched)).eq(after.iter().filter(is_untouched))
    }

    /// The undone commits that lead from one side's object to the other's, whatever it holds.
    fn same_objects(&self) -> Option<Finding> {
        let (before, mut wanted) = self.file.sides;
        let mut found = Finding::default();
        for (place, piece) in self.pieces.iter().enumerate().rev() {
            let Some((from, to)) = &piece.sides else {
                continue;
            };
            if to.as_ref() == wanted && piece.misses == 0 {
                found.credits.insert(place, true);
                found.used.insert(place, Vec::new());
                wanted = from.as_ref();
                if wanted == before {
                    found.is_whole = true;
                    return Some(found);
                }
            }
        }
        None
    }

    /// The pieces of which more is in the change than chance would put there.
    fn in_part(&self) -> Finding {
        let loose = |lines: &[&[u8]]| lines.iter().map(|it| lines::loose(it)).collect::<Vec<_>>();
        let (added, removed) = (loose(&self.file.net.added), loose(&self.file.net.removed));
        let mut joined = added.concat();
        let mut added: LineCounts = added.iter().map(Vec::as_slice).collect();
        let mut removed: LineCounts = removed.iter().map(Vec::as_slice).collect();
        let mut found = Finding::default();
        for (place, net) in self.nets.iter().enumerate().rev() {
            // That two people replaced the same line shows nothing, so only what it wrote counts.
            let writes = net.added.iter().any(|line| has_weight(line));
            let (own, unclaimed) = if writes {
                (&net.added, &mut added)
            } else {
                (&net.removed, &mut removed)
            };
            let may_search = writes && own.len() * joined.len() <= MOST_SEARCHED;
            let (matched, left): (Vec<&[u8]>, Vec<&[u8]>) = own.iter().partition(|line| {
                let (loose, weight) = (lines::loose(line), lines::weight(line));
                let is_whole_line = weight > 0 && unclaimed.take(&loose);
                let is_distinct = may_search && weight >= DISTINCT_LINE;
                (is_distinct && strike_out(&mut joined, &loose)) || is_whole_line
            });
            let is_doubted = self.is_in_doubt(place, &matched, place + 1);
            if is_more_than_chance(&matched, own)
                && (matched.len() >= LINES_AFTER_DOUBT || !is_doubted)
            {
                let left = left.into_iter().filter(|_| writes).map(Into::into);
                found.credits.insert(place, true);
                found.used.insert(place, left.collect());
            }
        }
        found
    }
}

fn has_weight(line: &[u8]) -> bool {
    lines::weight(line) > 0
}

/// Three lines, thirty letters, or a quarter of what the piece wrote.
fn is_more_than_chance(matched: &[&[u8]], written: &[&[u8]]) -> bool {
    let weight = |lines: &[&[u8]]| lines.iter().map(|it| lines::weight(it)).sum::<usize>();
    let found = weight(matched);
    found > 0 && (matched.len() >= 3 || found >= 30 || 4 * found >= weight(written))
}

/// Finds `line` in `text`, so that nobody else can.
fn strike_out(text: &mut [u8], line: &[u8]) -> bool {
    let start = memchr::memmem::find(text, line);
    start.is_some_and(|start| {
        text[start..start + line.len()].fill(b' ');
        true
    })
}

/// A line that goes one way cancels one that went the other.
fn transfer<'a>(line: &'a [u8], piece: usize, cancelled: &mut Owners<'a>, owed: &mut Owners<'a>) {
    if cancelled.get_mut(line).and_then(Vec::pop).is_none() {
        owed.entry(line).or_default().push(piece);
    }
}

impl Finding {
    /// Takes what a commit used out of `pieces`, and notes that it missed the rest.
    pub(super) fn settle(mut self, pieces: &mut Vec<Piece>, second: i64) {
        let mut places = 0..;
        pieces.retain_mut(|piece| {
            let place = places.next().unwrap_or_default();
            let Some(left) = self.used.remove(&place) else {
                let could_be_in = self.last_staged.is_none_or(|last| place < last);
                piece.misses += u8::from(could_be_in && piece.second < second);
                return piece.misses < MOST_MISSES;
            };
            (piece.added, piece.removed) = (left, Vec::new());
            (piece.extent, piece.sides) = (Extent::Lines, None);
            piece.sites.clear();
            // What is left of an edit was changed or dropped. A commit may be split by hunks.
            piece.misses += u8::from(matches!(piece.author, Author::Edit(_)));
            piece.added.iter().any(|line| has_weight(line))
        });
    }
}
