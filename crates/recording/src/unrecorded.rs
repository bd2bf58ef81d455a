//! Calls that are in logs and not yet in the ledger.

use std::collections::{BTreeMap, HashSet};

use conduct_events::EventKind;
use conduct_ledger::Ledger;
use conduct_record_model::Id;
use jiff::Timestamp;
use rayon::prelude::*;

use crate::error::Error;
use crate::find::{self, Found, Homes};
use crate::log::Log;
use crate::logs::Logs;

/// What a recording of some logs would add.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Unrecorded {
    /// For each conversation's key, how many calls, and the time of the last.
    pub calls: BTreeMap<Id, (u64, Timestamp)>,
    /// The files and folders that cannot be read.
    pub unreadable: usize,
}

impl Logs {
    /// The logs of the conversations that `ledger` has read some of, wherever they worked.
    pub fn begun(homes: &Homes, ledger: &Ledger) -> Result<Self, Error> {
        let files = homes.files(&mut Vec::new());
        let mut found = find::conversations_in(files, &mut Vec::new());
        let source = |Found { path, origin, .. }: &Found| {
            let part = origin.shares_file.then(|| origin.conversation.clone());
            Some((
                Log::at(path.clone(), part).ok()?.source?,
                origin.conversation.clone(),
            ))
        };
        let (sources, conversations): (Vec<_>, Vec<_>) =
            found.par_iter().filter_map(source).unzip();
        let read = conversations.into_iter().zip(ledger.bookmarks(&sources)?);
        let begun: HashSet<_> = read
            .filter_map(|(it, bookmark)| bookmark.and(Some(it)))
            .collect();
        found.retain(|it| begun.contains(&it.origin.conversation));
        let mut all = Self::default();
        all.add_found(found);
        Ok(all)
    }

    /// Reads what is new in them, and stores nothing.
    pub fn unrecorded(mut self, ledger: Option<&Ledger>) -> Result<Unrecorded, Error> {
        self.sort();
        if let Some(ledger) = ledger {
            self.recall(ledger)?;
        }
        let failed = self
            .each
            .par_iter_mut()
            .filter_map(|log| log.read_news(false).err());
        let mut unrecorded = Unrecorded {
            unreadable: failed.count() + self.unreadable.len(),
            ..Unrecorded::default()
        };

        let events = self
            .each
            .iter()
            .flat_map(|log| &log.reading)
            .flat_map(|it| &it.events);
        let mut seen = HashSet::new();
        let calls = events.filter(|it| matches!(it.kind, EventKind::Call(_)) && seen.insert(it.id));
        let calls: Vec<_> = calls.collect();
        let ids: Vec<_> = calls.iter().map(|it| it.id).collect();
        let stored = ledger
            .map(|it| it.conversations_of(&ids))
            .transpose()?
            .unwrap_or_default();
        for (place, call) in calls.into_iter().enumerate() {
            if stored.get(place).is_none_or(Option::is_none) {
                let key = call.conversation.lineage_key();
                let (count, last) = unrecorded.calls.entry(key).or_insert((0, call.at));
                (*count, *last) = (*count + 1, call.at.max(*last));
            }
        }
        Ok(unrecorded)
    }
}
