//! Turning a conversation's events into its next signed record.
//!
//! Records are drafted from a snapshot, with no lock held. One is kept only if its chain has not
//! moved meanwhile; otherwise it is drafted again under the write lock.

mod build;
mod clock;
mod draft;
mod facts;
mod pricing;

use conduct_record_model::Id;
use conduct_signer::Signer;
use jiff::Timestamp;

pub use self::build::Build;
use self::build::Outcome;
pub use self::clock::ClockWarning;
use self::draft::{Draft, Drafter, Update};
use crate::chain::Additions;
use crate::error::{BuildError, Result};
use crate::ledger::Ledger;
use crate::rows::conversation::ConversationRow;
use crate::session::Session;
use crate::store::Access;

/// How many conversations are drafted from one snapshot.
const GROUP: usize = 2048;
/// A transaction that writes this much is about as long as a step of storing.
const TRANSACTION_BYTES: usize = 4 << 20;

impl Ledger {
    /// The newest build of a conversation. It is signed now if there are new events, or if the key
    /// of the one before is not among those that `signer` publishes.
    pub fn build(&mut self, lineage: &Id, signer: &Signer, now: Timestamp) -> Result<Outcome> {
        let outcome = self
            .build_all(std::slice::from_ref(lineage), signer, now)?
            .pop();
        Ok(outcome.unwrap_or_else(|| Err(BuildError::NotRecorded(lineage.clone()))))
    }

    /// [`build`](Self::build) for each conversation, on every core.
    pub fn build_all(
        &mut self,
        lineages: &[Id],
        signer: &Signer,
        now: Timestamp,
    ) -> Result<Vec<Outcome>> {
        let (drafter, mut outcomes) = (Drafter::new(signer, now), Vec::new());
        for keys in lineages.chunks(GROUP) {
            self.price_the_rest(keys)?;
            let mut drafts = self.read(|session| drafter.draft(session, keys))?;
            let (mut start, mut bytes) = (0, 0);
            for end in 1..=drafts.len() {
                bytes += drafts[end - 1].update.as_ref().map_or(0, Update::size);
                if bytes >= TRANSACTION_BYTES || end == drafts.len() {
                    self.keep_all(&drafter, &keys[start..end], &mut drafts[start..end])?;
                    (start, bytes) = (end, 0);
                }
            }
            outcomes.extend(drafts.into_iter().map(|draft| draft.outcome));
        }
        Ok(outcomes)
    }

    /// Stores what the drafts change, and replaces any that is out of date.
    fn keep_all(&self, drafter: &Drafter<'_>, keys: &[Id], drafts: &mut [Draft]) -> Result<()> {
        if drafts.iter().all(|draft| draft.update.is_none()) {
            return Ok(());
        }
        let replacements = self.write(Access::Durable, |session| {
            let mut replacements = Vec::new();
            for index in keep(session, drafts)? {
                let again = drafter.draft(session, &keys[index..=index])?;
                keep(session, &again)?;
                replacements.extend(again.into_iter().map(|draft| (index, draft)));
            }
            Ok(replacements)
        })?;
        for (index, draft) in replacements {
            drafts[index] = draft;
        }
        Ok(())
    }
}

/// Stores the drafts that still follow their chains, and gives the positions of the others.
fn keep(session: &mut Session<'_>, drafts: &[Draft]) -> Result<Vec<usize>> {
    let updates = drafts.iter().enumerate();
    let updates = updates.filter_map(|(index, draft)| Some((index, draft.update.as_ref()?)));
    let (mut rows, mut builds, mut outdated) = (session.rows(), Additions::default(), Vec::new());
    session.load_numbers(&mut rows, updates.clone().map(|it| it.1.number))?;
    for (index, update) in updates {
        let seen = &update.seen;
        let is_as_seen = |now: &ConversationRow| {
            now.is_held() && now.head == seen.head && now.departures == seen.departures
        };
        if !rows
            .conversations
            .get(update.number)
            .is_some_and(is_as_seen)
        {
            outdated.push(index);
            continue;
        }
        if let Some(next) = &update.next {
            let build = std::slice::from_ref(&next.build);
            builds.extend(
                &mut rows,
                update.number,
                build,
                next.shortened.as_ref(),
                next.head.clone(),
            );
        }
        rows.edit(update.number, |it| {
            it.built_revision = seen.revision;
            it.signing_keys
                .extend(update.next.as_ref().map(|it| it.key_id.clone()));
        });
    }
    builds.save(session)?;
    session.save(&mut rows)?;
    Ok(outdated)
}
