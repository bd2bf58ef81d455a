//! Counting checkpoints by substrate and conversation.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use conduct_ledger::Ledger;
use conduct_record_model::Digest;
use conduct_substrate::Fingerprint;

use crate::published::{Lineage, Published};
use crate::report::Moment;
use crate::{Audit, Error};

/// The checkpoints of the ledger and the exports.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) substrates: Vec<Substrate>,
    pub(crate) conversations: Vec<Counted>,
    pub(crate) rows: Vec<Row>,
    pub(crate) selected: u64,
    pub(crate) not_selected: u64,
    /// The substrate and conversation that the ledger gives a checkpoint that is also exported.
    in_both: HashMap<String, (usize, usize)>,
}

pub(crate) struct Substrate {
    pub(crate) fingerprint: Fingerprint,
    is_selected: bool,
    pub(crate) first_seen: Moment,
    pub(crate) last_seen: Moment,
    /// Selected checkpoints, by position in [`Tally::conversations`].
    pub(crate) checkpoints: BTreeMap<usize, u64>,
}

/// A conversation, and how much of it is here.
#[derive(Default)]
pub(crate) struct Counted {
    pub(crate) lineage_key: Option<String>,
    pub(crate) session_id: Option<String>,
    pub(crate) in_ledger: bool,
    pub(crate) head: Option<Digest>,
    pub(crate) published: Lineage,
    /// Selected or not.
    pub(crate) checkpoints: u64,
}

impl Counted {
    fn cross_off(&mut self, id: &impl Display) {
        self.checkpoints += 1;
        if !self.published.unseen.is_empty() {
            self.published.unseen.remove(&id.to_string());
        }
    }
}

/// One selected checkpoint.
#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) id: Box<str>,
    pub(crate) time: Moment,
    pub(crate) substrate: usize,
    pub(crate) conversation: usize,
}

impl Tally {
    /// Counts everything, and crosses off each checkpoint that `published` cites.
    pub(crate) fn new(
        audit: &Audit,
        ledger: Option<&Ledger>,
        published: &mut Published,
    ) -> Result<Self, Error> {
        let mut tally = Self::default();
        if let Some(ledger) = ledger {
            tally.add_ledger(audit, ledger, published)?;
        }
        let elsewhere = std::mem::take(&mut published.lineages).into_iter();
        tally
            .conversations
            .extend(elsewhere.map(|(key, published)| Counted {
                lineage_key: Some(key),
                published,
                ..Counted::default()
            }));
        tally.add_exports(audit);
        Ok(tally)
    }

    fn add_ledger(
        &mut self,
        audit: &Audit,
        ledger: &Ledger,
        published: &mut Published,
    ) -> Result<(), Error> {
        let inventory = ledger.inventory()?;
        for fingerprint in &inventory.substrates {
            self.add_substrate(audit, fingerprint);
        }
        self.conversations.extend(inventory.lineages.iter().map(
            |conduct_ledger::InventoryLineage { key, head, .. }| Counted {
                lineage_key: Some(key.to_string()),
                in_ledger: true,
                head: *head,
                published: published.lineages.remove(key.as_str()).unwrap_or_default(),
                ..Counted::default()
            },
        ));
        let exported = &audit.exports.checkpoints;
        inventory.scan(|entry| {
            let (substrate, conversation) = (entry.substrate, entry.lineage);
            if !exported.is_empty()
                && let id = entry.id.to_string()
                && exported.contains_key(&id)
            {
                self.in_both.insert(id, (substrate, conversation));
            }
            self.conversations[conversation].cross_off(&entry.id);
            let time = Moment(entry.at.as_millisecond());
            self.count(audit, &entry.id, time, substrate, conversation);
        })?;
        Ok(())
    }

    /// An exported checkpoint belongs to the conversation whose record cites it. One that the
    /// ledger holds counts again only if they disagree, since either may be right.
    fn add_exports(&mut self, audit: &Audit) {
        let exported = &audit.exports.checkpoints;
        if exported.is_empty() {
            return;
        }
        let mut cited = HashMap::new();
        for (position, conversation) in self.conversations.iter().enumerate() {
            let ids = conversation.published.unseen.iter();
            cited.extend(ids.filter_map(|id| Some((exported.get_key_value(id)?.0, position))));
        }
        let fingerprints = self.substrates.iter().map(|s| s.fingerprint.clone());
        let mut substrates: HashMap<_, _> = fingerprints.zip(0..).collect();
        let mut sessions = HashMap::new();
        for (id, checkpoint) in exported {
            let substrate = *substrates
                .entry(checkpoint.fingerprint.clone())
                .or_insert_with(|| self.add_substrate(audit, &checkpoint.fingerprint));
            if let Some(&(recorded, conversation)) = self.in_both.get(id) {
                if recorded != substrate {
                    self.count(audit, id, checkpoint.time, substrate, conversation);
                }
                continue;
            }
            let conversation = cited.get(id).copied().unwrap_or_else(|| {
                *sessions.entry(&checkpoint.session_id).or_insert_with(|| {
                    self.conversations.push(Counted {
                        session_id: checkpoint.session_id.clone(),
                        ..Counted::default()
                    });
                    self.conversations.len() - 1
                })
            });
            self.conversations[conversation].cross_off(id);
            self.count(audit, id, checkpoint.time, substrate, conversation);
        }
    }

    fn add_substrate(&mut self, audit: &Audit, fingerprint: &Fingerprint) -> usize {
        // Without a watchlist, the selection is the question rather than a filter. A filter keeps
        // what it cannot rule out.
        let is_selected =
            audit.watchlist.is_none() || audit.selection.test(fingerprint) != Ok(false);
        self.substrates.push(Substrate {
            fingerprint: fingerprint.clone(),
            is_selected,
            first_seen: Moment(i64::MAX),
            last_seen: Moment(i64::MIN),
            checkpoints: BTreeMap::new(),
        });
        self.substrates.len() - 1
    }

    fn count(
        &mut self,
        audit: &Audit,
        id: &impl Display,
        time: Moment,
        substrate: usize,
        conversation: usize,
    ) {
        let seen = &mut self.substrates[substrate];
        if !seen.is_selected || !audit.selection.covers(time) {
            self.not_selected += 1;
            return;
        }
        self.selected += 1;
        seen.first_seen = seen.first_seen.min(time);
        seen.last_seen = seen.last_seen.max(time);
        *seen.checkpoints.entry(conversation).or_default() += 1;
        if audit.keep_checkpoints {
            self.rows.push(Row {
                id: id.to_string().into(),
                time,
                substrate,
                conversation,
            });
        }
    }
}
