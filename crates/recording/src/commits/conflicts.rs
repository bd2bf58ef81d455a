//! Whose edits resolved a conflict.

use std::collections::BTreeSet;

use conduct_git::{ChangedFile, Repository};

use super::changes::Changes;
use super::contents::{self, Sides};
use super::history::Step;
use super::lines::{self, Line, Net};
use super::piece::{Author, Extent, Piece};
use super::writers::{Account, Edit, Writer};

/// The edits, made while git waited, that turned the diff of `source` into that of `step`.
///
/// A file counts as whole if its diff is as it was, or if those edits hold every line that is new to it.
pub(super) fn account(
    repository: &Repository,
    step: &Step,
    (own, source): (&Changes, &Changes),
    edits: &[Edit],
) -> Result<Account, conduct_git::Error> {
    let mut account = Account::default();
    let while_it_waited = |edit: &&Edit| {
        let is_here = step
            .worktree
            .as_ref()
            .is_none_or(|it| *it == edit.file.worktree);
        is_here && (step.since..=step.second).contains(&edit.piece.second)
    };
    let edits: Vec<_> = edits.iter().filter(while_it_waited).collect();
    for file in &own.own {
        let former = source.file(&file.path);
        if former.is_some_and(|it| (it.removed, it.added) == (file.removed, file.added)) {
            account.whole_files += 1;
            continue;
        }
        let edits = edits.iter().filter(|edit| edit.file.name == file.path);
        let pieces: Vec<_> = edits.map(|edit| &edit.piece).collect();
        if pieces.is_empty() {
            continue;
        }
        let (removed, added) = new_lines(repository, file, former)?;
        let wrote = |piece: &Piece, line: &Line| piece.added.contains(line);
        let erased = |piece: &Piece, line: &Line| {
            piece.extent != Extent::Lines || piece.removed.contains(line)
        };
        let is_whole = added
            .iter()
            .all(|line| pieces.iter().any(|it| wrote(it, line)))
            && removed
                .iter()
                .all(|line| pieces.iter().any(|it| erased(it, line)));
        account.whole_files += usize::from(is_whole);
        for piece in pieces {
            let has_a_line = |line: &Line| lines::weight(line) > 0 && wrote(piece, line);
            if let Author::Edit(work) = piece.author
                && (is_whole || added.iter().any(has_a_line))
            {
                account.writers.insert(Writer::Edit(work), true);
            }
        }
    }
    Ok(account)
}

/// The lines that `file` removes and adds, and that `former` did not.
fn new_lines(
    repository: &Repository,
    file: &ChangedFile,
    former: Option<&ChangedFile>,
) -> Result<(BTreeSet<Line>, BTreeSet<Line>), conduct_git::Error> {
    let files = [file].into_iter().chain(former);
    let sides: Vec<Sides> = files
        .map(|it| [it.before.as_ref(), it.after.as_ref()])
        .collect();
    let (mut removed, mut added) = (Vec::<Line>::new(), Vec::<Line>::new());
    contents::read(repository, &sides, |place, before, after| {
        let [before, after] = [before, after].map(|it| lines::split(it).collect::<Vec<_>>());
        let net = Net::between(&before, &after);
        for (kept, lines) in [(&mut removed, net.removed), (&mut added, net.added)] {
            let left = match place {
                0 => lines,
                _ => lines::without(&lines::borrowed(kept), &lines),
            };
            *kept = left.into_iter().map(Line::from).collect();
        }
    })?;
    Ok((removed.into_iter().collect(), added.into_iter().collect()))
}
