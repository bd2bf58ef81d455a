//! Edits that wait for a commit, in a form that outlasts their log and holds none of their text.
//!
//! A trace has digests of the whole file before and after. They add up line by line, so the one
//! before can be had from the file as it is now, and a commit is matched by following them back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use conduct_agent_log::{Work, WorkKind};
use conduct_events::{EditTrace, Event, EventKind, Transition};
use conduct_git::{LineSum, Repository};
use conduct_ledger::{Found, Ledger, WantedEvidence};
use conduct_record_model::Digest;
use rayon::prelude::*;

use super::contents::LARGEST_FILE;
use super::file::FileChange;
use super::lines;
use super::piece::{Extent, Piece};
use super::places::{Located, Places};

/// A passage is this many lines, which weigh at least this much together.
const PASSAGE_LINES: usize = 2;
const PASSAGE_WEIGHT: usize = 24;
/// How many of an edit's passages are kept.
const PASSAGES: usize = 4;
/// How many edits of a file are taken apart at once.
const EDITS_AT_ONCE: usize = 512;

/// When and where a clone's git folder was made. A move keeps that, and no ledger has it, so a digest
/// that it goes into fits no other clone and helps nobody to guess a name or a line.
#[derive(Default)]
struct CloneKey(String);

impl CloneKey {
    fn of(repository: &Repository) -> Self {
        let folder = repository.common_dir();
        let facts = folder.metadata().ok();
        let birth = facts
            .as_ref()
            .and_then(|it| it.created().ok()?.duration_since(UNIX_EPOCH).ok());
        #[cfg(unix)]
        let place = facts.as_ref().map(std::os::unix::fs::MetadataExt::ino);
        #[cfg(not(unix))]
        let place = None::<u64>;
        Self(match birth {
            Some(birth) => format!("{} {}", birth.as_nanos(), place.unwrap_or_default()),
            None => format!("{} {}", folder.display(), place.unwrap_or_default()),
        })
    }

    /// What stands for a file's name in each digest.
    fn name(&self, name: &str) -> String {
        format!("{} {name}", self.0)
    }
}

fn call(work: &Work) -> Digest {
    Digest::of(work.id.to_bytes())
}

fn sum(name: &str, lines: &[&[u8]]) -> LineSum {
    lines.iter().map(|line| LineSum::of(name, line)).sum()
}

fn state(sum: LineSum) -> Option<Digest> {
    (sum != LineSum::default()).then(|| Digest::of(sum.to_bytes()))
}

fn in_order(name: &str, lines: &[&[u8]]) -> Option<Digest> {
    let digest = || Digest::of([name.as_bytes(), b"\0", &lines.join(&b'\n')].concat());
    (!lines.is_empty()).then(digest)
}

/// Digests of `most` of the passages in some lines, evenly spread.
fn passages(name: &str, added: &[&[u8]], most: usize) -> Vec<Digest> {
    let weighed = added.iter().map(|&line| (line, lines::weight(line)));
    let weighed: Vec<_> = weighed.filter(|(_, weight)| *weight > 0).collect();
    let runs = weighed.windows(PASSAGE_LINES);
    let runs: Vec<_> = runs
        .filter(|run| run.iter().map(|it| it.1).sum::<usize>() >= PASSAGE_WEIGHT)
        .collect();
    let digest = |run: &&[(&[u8], usize)]| {
        let parts = [name.into()]
            .into_iter()
            .chain(run.iter().map(|it| lines::loose(it.0)));
        Digest::of(parts.collect::<Vec<_>>().join(&b'\n'))
    };
    runs.iter()
        .step_by(runs.len().div_ceil(most).max(1))
        .map(digest)
        .collect()
}

/// A trace of each of these edits, which are oldest first, from the files as they are now.
pub(super) fn leave(repository: &Repository, places: &Places, edits: &[&Work]) -> Vec<Event> {
    let (mut by_file, mut located) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
    for &work in edits {
        if let WorkKind::Edit { path, .. } = &work.kind
            && let Some(file) = located
                .entry(path.as_os_str())
                .or_insert_with(|| places.locate(path).map(Arc::new))
        {
            by_file.entry(Arc::clone(file)).or_default().push(work);
        }
    }
    let clone = CloneKey::of(repository);
    let files = by_file.par_iter();
    files
        .flat_map_iter(|(file, edits)| leave_for(&clone, file, edits))
        .collect()
}

fn leave_for(clone: &CloneKey, file: &Located, edits: &[&Work]) -> Vec<Event> {
    let (name, path) = (&*clone.name(&file.name), file.worktree.join(&file.name));
    let is_readable = |it: fs::Metadata| it.is_file() && it.len() <= LARGEST_FILE;
    let contents = path
        .symlink_metadata()
        .is_ok_and(is_readable)
        .then(|| fs::read(&path).ok());
    let contents = contents.flatten().unwrap_or_default();
    let (mut rewinding, file) = (Rewinding::from(name, &contents), Digest::of(name));
    let mut events = Vec::new();
    for edits in edits.rchunks(EDITS_AT_ONCE) {
        let pieces = edits.par_iter().rev().filter_map(|&work| {
            let mut piece = Piece::of_edit(0, work)?;
            piece.complete(&[], &contents);
            Some((work, piece))
        });
        let pieces: Vec<_> = pieces.collect();
        let transitions = pieces.iter().map(|it| rewinding.take_back(&it.1));
        let traces = pieces.par_iter().zip(transitions.collect::<Vec<_>>());
        events.par_extend(traces.filter_map(|((work, piece), transition)| {
            let net = piece.net(&[]);
            let trace = EditTrace {
                call: call(work),
                file,
                passages: passages(name, &net.added, PASSAGES),
                is_substantial: piece.extent != Extent::Lines
                    || net.lines().any(|it| lines::weight(it) > 0),
                transition,
            };
            (trace.transition.is_some() || !trace.passages.is_empty()).then(|| Event {
                conversation: work.conversation.clone(),
                id: work.id,
                at: work.started,
                kind: EventKind::EditTrace(Box::new(trace)),
            })
        }));
    }
    events
}

/// A file that is taken back through its edits, newest first.
struct Rewinding<'a> {
    name: &'a str,
    /// Its lines in their order, until the first edit is taken back.
    seen: Option<Digest>,
    /// How often it has each line after the next edit, for as long as that can be told.
    counts: Option<HashMap<LineSum, usize>>,
    total: LineSum,
}

impl<'a> Rewinding<'a> {
    fn from(name: &'a str, contents: &[u8]) -> Self {
        let now: Vec<_> = lines::split(contents).collect();
        let (mut counts, mut total) = (HashMap::new(), LineSum::default());
        for line in now.iter().map(|line| LineSum::of(name, line)) {
            *counts.entry(line).or_default() += 1;
            total = total + line;
        }
        Self {
            name,
            seen: in_order(name, &now),
            counts: Some(counts),
            total,
        }
    }

    fn take_back(&mut self, piece: &Piece) -> Option<Transition> {
        let (name, counts) = (self.name, self.counts.take());
        if piece.extent != Extent::Lines {
            let written = piece.net(&[]).added;
            return Some(Transition {
                before: None,
                after: state(sum(name, &written)),
                in_order: in_order(name, &written),
            });
        }
        let (mut counts, net, after) = (counts?, piece.net(&[]), state(self.total));
        for line in net.added.iter().map(|line| LineSum::of(name, line)) {
            *counts.get_mut(&line).filter(|count| **count > 0)? -= 1;
            self.total = self.total - line;
        }
        for line in net.removed.iter().map(|line| LineSum::of(name, line)) {
            *counts.entry(line).or_default() += 1;
            self.total = self.total + line;
        }
        self.counts = Some(counts);
        Some(Transition {
            before: state(self.total),
            after,
            in_order: self.seen.take(),
        })
    }
}

/// The stored traces of edits to some files.
#[derive(Default)]
pub(super) struct Traces {
    pub found: Vec<Found<EditTrace>>,
    clone: CloneKey,
    /// For each file that has a trace with no log, its traces, oldest first.
    by_name: HashMap<String, Vec<usize>>,
    /// The calls whose logs were read.
    logged: HashSet<Digest>,
    /// The call and the file of each edit that a commit has had.
    used: HashSet<(Digest, Digest)>,
    /// When each file was last committed, and from when that is known, in Unix seconds.
    committed: HashMap<String, i64>,
    since: i64,
}

/// What traces show of a committed file.
#[derive(Default)]
pub(super) struct Traced {
    pub is_whole: bool,
    /// Each with whether it is more than a blank line or a brace.
    pub credits: Vec<(usize, bool)>,
}

impl Traces {
    pub(super) fn load(
        ledger: &Ledger,
        repository: &Repository,
        names: &HashSet<&str>,
        work: &[&Work],
        since: i64,
    ) -> Result<Self, conduct_ledger::Error> {
        let clone = CloneKey::of(repository);
        let files = names
            .iter()
            .map(|&name| (Digest::of(clone.name(name)), name));
        let files: HashMap<_, _> = files.collect();
        let wanted: Vec<_> = files.keys().copied().collect();
        let mut found = ledger.evidence::<EditTrace>(WantedEvidence::Matching(&wanted))?;
        if found.is_empty() {
            return Ok(Self::default());
        }
        found.sort_by_key(|it| it.at);
        let logged: HashSet<_> = work.iter().map(|it| call(it)).collect();
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (place, trace) in found.iter().enumerate() {
            if let Some(&name) = files.get(&trace.evidence.file) {
                by_name.entry(name.to_owned()).or_default().push(place);
            }
        }
        let has_no_log = |&it: &usize| !logged.contains(&found[it].evidence.call);
        by_name.retain(|_, places| places.iter().any(has_no_log));
        Ok(Self {
            found,
            clone,
            by_name,
            logged,
            since,
            ..Self::default()
        })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// Notes that a file was committed, and gives the traces that are in it, unless it `is_explained`.
    pub(super) fn commit(&mut self, name: &str, file: &FileChange, is_explained: bool) -> Traced {
        let Some(places) = self.by_name.get(name) else {
            return Traced::default();
        };
        let last = self.committed.insert(name.to_owned(), file.second);
        let name = &self.clone.name(name);
        let trace = |place: usize| &self.found[place].evidence;
        let edit = |place: usize| (trace(place).call, trace(place).file);
        let second = |place: usize| self.found[place].at.as_second();
        let open = places.iter().copied();
        let open = open.filter(|&it| second(it) <= file.second && !self.used.contains(&edit(it)));
        let open: Vec<_> = open.collect();
        if open.is_empty() {
            return Traced::default();
        }

        let (mut found, is_whole) = self.follow_back(name, file, &open);
        if !is_whole {
            let added: HashSet<_> = passages(name, &file.net.added, usize::MAX)
                .into_iter()
                .collect();
            let has_a_passage =
                |&it: &usize| trace(it).passages.iter().any(|it| added.contains(it));
            found.extend(open.into_iter().filter(has_a_passage));
            // One that an earlier commit passed over may have been discarded.
            found.retain(|&it| second(it) >= last.unwrap_or(self.since));
        }
        let has_no_log = |&it: &usize| !self.logged.contains(&trace(it).call);
        let mut traced = Traced::default();
        if !is_explained && found.iter().any(has_no_log) {
            traced.is_whole = is_whole && file.is_editable();
            traced.credits = found
                .iter()
                .map(|&it| (it, trace(it).is_substantial))
                .collect();
        }
        let edits: Vec<_> = found.into_iter().map(edit).collect();
        self.used.extend(edits);
        traced
    }

    /// The traces that lead to a file's new lines, and whether they start from its old ones.
    fn follow_back(&self, name: &str, file: &FileChange, open: &[usize]) -> (Vec<usize>, bool) {
        let mut wanted = state(sum(name, &file.after));
        let start = state(sum(name, &file.before));
        let mut order = Some(in_order(name, &file.after));
        let mut chain = Vec::new();
        for &place in open.iter().rev() {
            let transition = self.found[place].evidence.transition.as_ref();
            let Some(step) = transition.filter(|it| it.after == wanted) else {
                continue;
            };
            // The same lines in another order may be someone else's change to another place.
            if step.in_order.is_some() && order.is_some_and(|it| it != step.in_order) {
                continue;
            }
            order = None;
            chain.push(place);
            wanted = step.before;
            if wanted.is_none() || wanted == start {
                return (chain, true);
            }
        }
        (chain, false)
    }
}
