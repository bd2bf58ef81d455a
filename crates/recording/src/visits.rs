//! From where a log says a conversation was to the checkouts to look at.

use std::cell::LazyCell;

use conduct_agent_log::{Reading, Work, WorkKind};
use conduct_events::{ConversationId, EventKind};
use foldhash::{HashMap, HashMapExt, HashSet};

use crate::checkouts::Visit;
use crate::destinations::{self, Destination};
use crate::whereabouts::{Atlas, Whereabouts};

/// Each conversation's visits, in order of first mention.
#[derive(Default)]
pub(crate) struct Visits {
    pub all: Vec<(ConversationId, Vec<Visit>)>,
    places: HashMap<ConversationId, usize>,
    atlas: Atlas,
}

impl Visits {
    pub fn add(&mut self, conversation: &ConversationId, visit: Visit) {
        let place = *self
            .places
            .entry(conversation.clone())
            .or_insert(self.all.len());
        if place == self.all.len() {
            self.all.push((conversation.clone(), Vec::new()));
        }
        self.all[place].1.push(visit);
    }

    pub fn add_reading(&mut self, reading: &Reading) {
        let mut visits = self.stays(reading);
        note_last_tool(reading, &mut visits);
        let reached = self.reached(reading, &visits);
        for (conversation, visit) in visits.into_iter().chain(reached) {
            self.add(conversation, visit);
        }
    }

    fn stays<'a>(&mut self, reading: &'a Reading) -> Vec<(&'a ConversationId, Visit)> {
        let mut visits: Vec<(_, Visit)> = Vec::new();
        for stay in &reading.stays {
            match visits.last_mut() {
                // Moving about in one checkout is one visit.
                Some((whose, latest))
                    if *whose == &stay.conversation
                        && let here @ Whereabouts::Git(_) = self.atlas.find(&stay.folder)
                        && here == self.atlas.find(&latest.folder) =>
                {
                    latest.extend(stay.first, stay.last);
                }
                _ => {
                    let visit = Visit::new(stay.folder.clone(), stay.first, stay.last);
                    visits.push((&stay.conversation, visit));
                }
            }
        }
        visits
    }

    /// An agent can edit, or run a command, in a checkout that it does not stand in.
    fn reached<'a>(
        &mut self,
        reading: &'a Reading,
        stays: &[(&'a ConversationId, Visit)],
    ) -> Vec<(&'a ConversationId, Visit)> {
        let stood_in = stays
            .iter()
            .map(|(whose, it)| (*whose, self.atlas.find(&it.folder), &it.folder));
        let stood_in: Vec<_> = stood_in.collect();
        let removed = LazyCell::new(|| words_of_removals(reading));
        let mut reached = HashMap::new();
        for work in &reading.work {
            let (first, last) = (work.started, work.ended.unwrap_or(work.started));
            for found in self.whereabouts_of(work, |name| removed.contains(name)) {
                let mut own = stood_in.iter().filter(|it| *it.0 == work.conversation);
                let is_observed = own.any(|(_, there, folder)| match &found {
                    // A folder outside git is observed with what is under it, and no more.
                    Whereabouts::Project(top) => top.starts_with(folder),
                    _ => found == *there,
                });
                if let Some(top) = found.top().filter(|_| !is_observed) {
                    let visit = reached.entry((&work.conversation, top.clone()));
                    let new = || Visit::new(top.to_path_buf(), first, last);
                    visit.or_insert_with(new).extend(first, last);
                }
            }
        }
        let visits = reached.into_iter();
        visits.map(|((whose, _), visit)| (whose, visit)).collect()
    }

    fn whereabouts_of(
        &mut self,
        work: &Work,
        was_removed: impl Fn(&str) -> bool,
    ) -> Vec<Whereabouts> {
        let (own, has_failed) = match &work.kind {
            WorkKind::Edit { path, .. } => (path.parent(), false),
            WorkKind::Command { failed, .. } => (work.folder.as_deref(), *failed),
        };
        let own = own.map(|folder| match self.atlas.find(folder) {
            // Folders come and go within a checkout, and an edit in one runs nothing.
            Whereabouts::Gone(top) => match top.parent().map(|it| self.atlas.find(it)) {
                Some(around @ (Whereabouts::Git(_) | Whereabouts::Project(_))) => around,
                _ => Whereabouts::Gone(top),
            },
            found => found,
        });
        let mut all = Vec::from_iter(own);
        for Destination { folder, is_certain } in destinations::all(work) {
            let found = self.atlas.find(&folder);
            if let Whereabouts::Gone(top) = &found {
                // A command may fail just because there never was such a folder.
                let name = top.file_name().unwrap_or_default().to_string_lossy();
                if !is_certain || (has_failed && !name.split(' ').all(&was_removed)) {
                    continue;
                }
            }
            all.push(found);
        }
        all
    }
}

/// The words, and parts of paths, in the commands that may have taken a folder away.
fn words_of_removals(reading: &Reading) -> HashSet<&str> {
    let texts = reading.work.iter().filter_map(|work| match &work.kind {
        WorkKind::Command { text, .. } => Some(text),
        WorkKind::Edit { .. } => None,
    });
    let removers = ["worktree", "rm ", "Remove-Item"];
    let removals = texts.filter(|text| removers.iter().any(|it| text.contains(it)));
    let is_between = |it: char| it.is_whitespace() || "/\\'\";&|()".contains(it);
    removals.flat_map(|text| text.split(is_between)).collect()
}

/// A conversation can end with a command that outlasts its last call.
fn note_last_tool(reading: &Reading, stays: &mut [(&ConversationId, Visit)]) {
    let is_a_command = |work: &&Work| matches!(work.kind, WorkKind::Command { .. });
    let mut events = reading.events.iter();
    let last_call = events.rfind(|it| matches!(it.kind, EventKind::Call(_)));
    let ends = reading
        .work
        .iter()
        .filter(is_a_command)
        .filter_map(|it| it.ended);
    if let Some((_, visit)) = stays.last_mut() {
        visit.tool_ended = ends
            .max()
            .filter(|&end| last_call.is_none_or(|call| call.at < end));
    }
}
