//! Where in a file a small edit was made.

use super::lines::{self, Line};

/// An edit that writes, or only removes, more lines than this is known by its lines wherever they are.
const MOST_LINES: usize = 2;

/// One run of changed lines, between the nearest lines on each side that say something.
#[derive(Clone, Debug)]
pub(super) struct Site {
    before: Vec<Line>,
    after: Vec<Line>,
}

impl Site {
    /// The sites of a unified diff, if it is small.
    pub(super) fn of_small_edit(diff: &str) -> Vec<Self> {
        let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
        let marked = hunks.map(|line| line.as_bytes().split_first().unwrap_or((&b' ', &[])));
        let marked: Vec<_> = marked
            .filter(|it| *it.0 != b'\\')
            .map(|it| (*it.0, it.1))
            .collect();
        let count = |mark| {
            let lines = marked.iter().filter(|it| it.0 == mark);
            let lines = lines.filter(|it| lines::weight(it.1) > 0);
            lines.take(MOST_LINES + 1).count()
        };
        if count(b'+') > MOST_LINES || (count(b'+') == 0 && count(b'-') > MOST_LINES) {
            return Vec::new();
        }
        let is_change = |line: &(u8, &[u8])| matches!(line.0, b'+' | b'-');
        let (mut sites, mut start) = (Vec::new(), 0);
        for run in marked.chunk_by(|a, b| is_change(a) == is_change(b)) {
            let end = start + run.len();
            if is_change(&run[0]) {
                let (above, below) = (
                    reach(marked[..start].iter().rev()),
                    reach(marked[end..].iter()),
                );
                let without = |mark| {
                    let lines = marked[start - above..end + below].iter();
                    lines
                        .filter(|it| it.0 != mark)
                        .map(|it| it.1.into())
                        .collect()
                };
                sites.push(Self {
                    before: without(b'+'),
                    after: without(b'-'),
                });
            }
            start = end;
        }
        sites
    }

    /// Whether a commit leaves this place as it was before the edit, which was therefore discarded.
    /// It adds `gained` lines to the file.
    pub(super) fn is_untouched(&self, before: &[&[u8]], after: &[&[u8]], gained: usize) -> bool {
        let count = |run: &[Line], file: &[&[u8]]| {
            let run = lines::borrowed(run);
            file.windows(run.len().max(1))
                .filter(|it| **it == run)
                .count()
        };
        let was = count(&self.before, before);
        let edited = count(&self.after, after);
        // At a file's edge, one form of the place is part of the other.
        let is_one_sided = count(&self.after, &lines::borrowed(&self.before)) > 0;
        // Then other lines may have come between an addition and its one neighbour.
        if count(&self.before, &lines::borrowed(&self.after)) > 0
            && (gained > self.after.len() - self.before.len()
                || self.after.iter().any(|it| !after.contains(&&**it)))
        {
            return false;
        }
        was > 0 && count(&self.before, after) >= was && (edited == 0 || is_one_sided)
    }
}

/// How many of the unchanged lines beside a run it takes to come to one that says something.
fn reach<'a>(beside: impl Iterator<Item = &'a (u8, &'a [u8])>) -> usize {
    let mut count = 0;
    for (_, line) in beside.take_while(|line| line.0 == b' ') {
        count += 1;
        if lines::weight(line) > 0 {
            break;
        }
    }
    count
}
