//! From the folders that a conversation worked in to what is stored of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use conduct_events::checkout::{Checkout, Head, Observation, Occasion};
use conduct_events::{ConversationId, Event, EventId, EventKind, Evidence};
use conduct_git::{HeadMove, ObjectId, Repository, WorkTree};
use conduct_record_model::Digest;
use jiff::Timestamp;

use super::survey::Survey;

/// A stretch of a conversation's work in one folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Visit {
    /// The working folder.
    pub folder: PathBuf,
    /// When the work began. That is before its first call, which may be logged after its tool ran.
    pub first: Timestamp,
    /// The time of its last call.
    pub last: Timestamp,
    /// When its last command ended, if no call came after that.
    pub tool_ended: Option<Timestamp>,
}

impl Visit {
    /// Work in `folder` from `first` until `last`.
    pub fn new(folder: PathBuf, first: Timestamp, last: Timestamp) -> Self {
        Self {
            folder,
            first,
            last,
            tool_ended: None,
        }
    }

    pub(crate) fn extend(&mut self, first: Timestamp, last: Timestamp) {
        (self.first, self.last) = (self.first.min(first), self.last.max(last));
    }
}

/// Looks at checkouts, each once however many conversations were there.
#[derive(Debug)]
pub struct Observer {
    occasion: Occasion,
    seen: HashMap<PathBuf, Seen>,
}

#[derive(Debug)]
struct Seen {
    survey: Survey,
    /// They include all from the second `heads_since` on.
    heads: Vec<Head>,
    heads_since: i64,
}

impl Observer {
    /// An observer for one run of a hook or a command.
    pub fn new(occasion: Occasion) -> Self {
        Self {
            occasion,
            seen: HashMap::new(),
        }
    }

    /// What there is to see of each visit. What cannot be seen is stored as such.
    pub fn observe(&mut self, visits: &[Visit]) -> Vec<Observation> {
        visits.iter().map(|visit| self.look(visit)).collect()
    }

    /// The same, ready to store.
    pub fn events(&mut self, conversation: &ConversationId, visits: &[Visit]) -> Vec<Event> {
        let events = self.observe(visits).into_iter().map(|observation| Event {
            conversation: conversation.clone(),
            id: EventId::within(conversation, &observation.key().to_string()),
            at: observation.last,
            kind: EventKind::Checkout(Box::new(observation)),
        });
        events.collect()
    }

    fn look(&mut self, visit: &Visit) -> Observation {
        // A relative path would be taken from wherever we happen to run.
        let folder = Some(&visit.folder).filter(|folder| folder.is_absolute() && folder.is_dir());
        let tree = folder.and_then(|folder| WorkTree::containing(folder).ok());
        let seen = tree.map(|tree| self.checkout(&tree, visit));
        let (at, checkout) = seen.unzip();
        Observation {
            folder: identify(&visit.folder),
            first: visit.first,
            last: visit.last,
            tool_ended: visit.tool_ended,
            at: at.unwrap_or_else(Timestamp::now),
            occasion: self.occasion,
            checkout,
        }
    }

    fn checkout(&mut self, tree: &WorkTree, visit: &Visit) -> (Timestamp, Checkout) {
        // The agent may have gone on while its log was read.
        let is_stale = |seen: &Seen| seen.survey.at < visit.last && visit.last <= Timestamp::now();
        if self.seen.get(tree.top()).is_some_and(is_stale) {
            self.seen.remove(tree.top());
        }
        let is_first_look = !self.seen.contains_key(tree.top());
        let seen = self.seen.entry(tree.top().into()).or_insert_with(|| Seen {
            survey: Survey::take(tree),
            heads: Vec::new(),
            heads_since: i64::MAX,
        });
        let (at, first) = (seen.survey.at, visit.first.as_second());
        if first < seen.heads_since {
            // A hook needs the end of the reflog. A run over many logs reads it once more, whole.
            seen.heads_since = if is_first_look { first } else { i64::MIN };
            seen.heads = heads(tree, seen.heads_since, at);
        }
        let last = match self.occasion {
            Occasion::TurnStart | Occasion::TurnEnd => Timestamp::MAX,
            Occasion::Other => visit.last,
        };
        let during = seen.heads.iter().filter(|head| {
            head.from <= last && head.until.is_none_or(|until| until.as_second() >= first)
        });
        let checkout = Checkout {
            id: identify(tree.top()),
            added_at: seen.survey.added_at,
            heads: during.cloned().collect(),
            lockfiles: seen.survey.lockfiles.clone(),
            unlocked: seen.survey.unlocked.iter().copied().collect(),
            intact_since: seen.survey.intact_since(visit.first.min(at)),
            is_whole: seen.survey.is_whole,
        };
        (at, checkout)
    }
}

/// What stands for a folder in the ledger.
pub(super) fn identify(folder: &Path) -> Digest {
    Digest::of(folder.as_os_str().as_encoded_bytes())
}

/// The commits that the checkout has been on from the second `since` until `now`.
fn heads(tree: &WorkTree, since: i64, now: Timestamp) -> Vec<Head> {
    let time = |entry: &HeadMove| Timestamp::from_second(entry.at).unwrap_or(now);
    let head = |id: &ObjectId, from, order, next: Option<&HeadMove>| {
        Some(Head {
            commit: id.as_str().parse().ok()?,
            from,
            until: next.map(time),
            order,
            was_replaced: next.is_some_and(|next| !next.is_commit),
        })
    };
    let moves = tree.head_moves(since);
    let Some(oldest) = moves.first() else {
        let repository = tree.is_in_git().then(|| Repository::discover(tree.top()));
        let current = repository.and_then(|it| it.and_then(|it| it.resolve("HEAD")).ok()?);
        return Vec::from_iter(current.and_then(|id| head(&id, now, 0, None)));
    };
    // Older entries expire, but the oldest one left says where it came from.
    let before = oldest.old.as_ref().filter(|_| oldest.at >= since);
    let before = before.and_then(|id| head(id, Timestamp::UNIX_EPOCH, 0, Some(oldest)));
    let later = moves.iter().enumerate();
    let later = later.filter_map(|(i, it)| head(&it.new, time(it), it.offset, moves.get(i + 1)));
    before.into_iter().chain(later).collect()
}
