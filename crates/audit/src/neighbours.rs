//! What other conversations saw in a checkout while one was at work there.

use std::collections::{BTreeMap, HashMap};

use conduct_events::checkout::SeenLockfile;
use conduct_record_model::Digest;
use jiff::Timestamp;

use crate::evidence::{EvidenceSources, WeighedEvidence};
use crate::recorded::LedgerFacts;
use crate::spans::{Spans, Timeline};

/// Two people may have checkouts at one path.
type CheckoutKey<'a> = (Option<&'a str>, Digest);

/// Each checkout's lockfiles that match or are in doubt, with when they were last seen.
pub(crate) struct Neighbours<'a>(HashMap<CheckoutKey<'a>, Timeline<(&'a SeenLockfile, Timestamp)>>);

impl<'a> Neighbours<'a> {
    pub(crate) fn new(
        recorded: impl Iterator<Item = &'a LedgerFacts>,
        sources: &EvidenceSources,
    ) -> Self {
        let mut found = HashMap::<_, BTreeMap<_, (&SeenLockfile, Timestamp)>>::new();
        for facts in recorded {
            for observation in &facts.observations {
                let Some(checkout) = &observation.checkout else {
                    continue;
                };
                for seen in checkout.lockfiles.iter().filter(|it| !sources.is_clean(it)) {
                    let lockfiles = found
                        .entry((facts.owner.as_deref(), checkout.id))
                        .or_default();
                    let entry = lockfiles.entry((seen.since, seen.hash));
                    let (_, until) = entry.or_insert((seen, observation.at));
                    *until = observation.at.max(*until);
                }
            }
        }
        let timelines = found.into_iter().map(|(checkout, lockfiles)| {
            let held = lockfiles.into_values().map(|(seen, until)| {
                let span = seen.since.as_microsecond()..=until.as_microsecond();
                (span, (seen, until))
            });
            (checkout, held.collect())
        });
        Self(timelines.collect())
    }

    /// Adds the lockfiles that a checkout had at some time `during` work in it.
    pub(crate) fn weigh(
        &self,
        checkout: CheckoutKey<'a>,
        during: &Spans,
        sources: &EvidenceSources,
        to: &mut WeighedEvidence,
    ) {
        let timeline = self.0.get(&checkout).into_iter();
        for &(seen, until) in timeline.flat_map(|it| it.during(during)) {
            sources.weigh_seen(seen, until, to);
        }
    }
}
