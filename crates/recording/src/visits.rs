//! From where a log says a conversation was to the checkouts to look at.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use conduct_agent_log::{Reading, WorkKind};
use conduct_events::ConversationId;
use conduct_git::WorkTree;
use foldhash::{HashMap, HashMapExt};

use crate::checkouts::Visit;
use crate::commits::folders_named;

/// Each conversation's visits, in order of first mention.
#[derive(Default)]
pub(crate) struct Visits {
    pub all: Vec<(ConversationId, Vec<Visit>)>,
    places: HashMap<ConversationId, usize>,
    /// The top of the worktree that each folder is in.
    tops: HashMap<OsString, Option<PathBuf>>,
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
        let mut visits: Vec<(&ConversationId, Visit)> = Vec::new();
        for stay in &reading.stays {
            let (folder, first, last) = (stay.folder.clone(), stay.first, stay.last);
            match visits.last_mut() {
                // Moving about in one checkout is one visit.
                Some((whose, latest))
                    if **whose == stay.conversation
                        && self.top(&folder).is_some()
                        && self.top(&folder) == self.top(&latest.folder) =>
                {
                    (latest.first, latest.last) = (latest.first.min(first), latest.last.max(last));
                }
                _ => visits.push((
                    &stay.conversation,
                    Visit {
                        folder,
                        first,
                        last,
                    },
                )),
            }
        }

        // An agent can edit, or run a command, in a checkout that it does not stand in.
        let stood_in: Vec<_> = visits
            .iter()
            .map(|(whose, it)| (*whose, self.top(&it.folder)))
            .collect();
        let mut reached = HashMap::new();
        for work in &reading.work {
            let folder = match &work.kind {
                WorkKind::Edit { path, .. } => path.parent(),
                WorkKind::Command { .. } => work.folder.as_deref(),
            };
            let named: Vec<_> = folders_named(work).collect();
            for folder in folder.into_iter().chain(named.iter().map(PathBuf::as_path)) {
                let key = (&work.conversation, self.top(folder));
                if let Some(folder) = key.1.clone().filter(|_| !stood_in.contains(&key)) {
                    let (first, last) = (work.started, work.ended.unwrap_or(work.started));
                    let visit = reached.entry(key).or_insert(Visit {
                        folder,
                        first,
                        last,
                    });
                    (visit.first, visit.last) = (visit.first.min(first), visit.last.max(last));
                }
            }
        }
        visits.extend(
            reached
                .into_iter()
                .map(|((whose, _), visit)| (whose, visit)),
        );
        for (conversation, visit) in visits {
            self.add(conversation, visit);
        }
    }

    fn top(&mut self, folder: &Path) -> Option<PathBuf> {
        if let Some(top) = self.tops.get(folder.as_os_str()) {
            return top.clone();
        }
        let tree = folder
            .is_absolute()
            .then(|| WorkTree::containing(folder).ok());
        let top = tree
            .flatten()
            .filter(WorkTree::is_in_git)
            .map(|it| it.top().to_owned());
        self.tops.insert(folder.into(), top.clone());
        top
    }
}
