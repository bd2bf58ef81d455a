//! Removing old builds and damaged builds.

use conduct_record_model::Id;
use conduct_signer::PublicKey;
use jiff::Timestamp;

use crate::chain::{self, OwnKeys};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::rows::build::Packer;
use crate::rows::conversation::ConversationRow;
use crate::session::Session;
use crate::store::tables::{BUILDS, CONVERSATIONS};
use crate::store::{Access, Select, Taken};

/// How many conversations are pruned in one transaction.
const GROUP: usize = 256;

/// What pruning came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pruned {
    /// Builds that were removed.
    pub removed: usize,
    /// Builds that are left.
    pub kept: usize,
}

impl Ledger {
    /// Removes the builds made before `cutoff`, except each conversation's newest. Events stay.
    pub fn prune(&mut self, cutoff: Timestamp) -> Result<Pruned> {
        let mut pruned = Pruned::default();
        let conversations = self.with_builds(&mut pruned)?;
        for group in conversations.chunks(GROUP) {
            pruned.removed += self.write(Access::Durable, |session| {
                let (mut rows, old) = (session.rows(), older(session, group, cutoff)?);
                session.load_numbers(&mut rows, old.iter().map(|it| it.0))?;
                for &(conversation, _) in &old {
                    rows.edit(conversation, |it| it.builds = it.builds.saturating_sub(1));
                }
                session.delete(&BUILDS, "number", old.iter().map(|it| it.1))?;
                session.save(&mut rows).map(|()| old.len())
            })?;
        }
        pruned.kept = pruned.kept.saturating_sub(pruned.removed);
        Ok(pruned)
    }

    /// How many builds [`prune`](Self::prune) would remove.
    pub fn count_prunable(&self, cutoff: Timestamp) -> Result<usize> {
        let conversations = self.with_builds(&mut Pruned::default())?;
        self.read(|session| Ok(older(session, &conversations, cutoff)?.len()))
    }

    /// Removes the builds that are not what was signed, and gives the keys of their conversations.
    /// Those that one of `keys` signed must also verify. A chain whose newest build is removed goes
    /// on from that build's digest.
    pub fn prune_damaged(&mut self, keys: &[PublicKey]) -> Result<(Pruned, Vec<Id>)> {
        let (keys, mut pruned, mut mended) = (OwnKeys::new(keys), Pruned::default(), Vec::new());
        for number in self.with_builds(&mut pruned)? {
            if self
                .read(|session| mend(session, number, &keys, false))?
                .is_some()
            {
                let done = self.write(Access::Durable, |session| {
                    mend(session, number, &keys, true)
                })?;
                pruned.removed += done.as_ref().map_or(0, |it| it.1);
                mended.extend(done.map(|it| it.0));
            }
        }
        pruned.kept = pruned.kept.saturating_sub(pruned.removed);
        Ok((pruned, mended))
    }

    /// The conversations that have builds, which are counted as kept.
    fn with_builds(&self, pruned: &mut Pruned) -> Result<Vec<i64>> {
        let all = self.read(|it| it.all(&Select::from(&CONVERSATIONS), ConversationRow::read))?;
        let builds: u64 = all.iter().map(|it| it.1.builds).sum();
        pruned.kept = builds.try_into().unwrap_or(usize::MAX);
        Ok(all
            .iter()
            .filter(|it| it.1.head.is_some())
            .map(|it| it.0)
            .collect())
    }
}

/// The conversation and number of each build to prune. Whatever comes before one goes with it, so
/// what is left of a chain has no gap.
fn older(
    session: &mut Session<'_>,
    conversations: &[i64],
    cutoff: Timestamp,
) -> Result<Vec<(i64, i64)>> {
    let select = Select::from(&BUILDS).columns("conversation, number, built_at");
    let select = select.by("conversation", conversations.iter().copied());
    let read = |row: &dyn crate::store::Row| Ok((row.int(0)?, row.int(1)?, row.int(2)?));
    let mut builds = session.all(&select, read)?;
    builds.sort_unstable();
    let old = builds.chunk_by(|a, b| a.0 == b.0).flat_map(|chain| {
        let earlier = &chain[..chain.len() - 1];
        let last = earlier
            .iter()
            .rposition(|it| it.2 < cutoff.as_microsecond());
        earlier[..last.map_or(0, |it| it + 1)]
            .iter()
            .map(|it| (it.0, it.1))
    });
    Ok(old.collect())
}

/// If a conversation's builds are damaged, gives its key and how many of them are.
fn mend(
    session: &mut Session<'_>,
    number: i64,
    keys: &OwnKeys<'_>,
    may_write: bool,
) -> Result<Option<(Id, usize)>> {
    let (mut rows, mut sound, mut numbers, mut damaged) =
        (session.rows(), Packer::default(), Vec::new(), Vec::new());
    chain::walk(session, number, |number, build, statement| {
        if keys.open(build, statement).is_some() {
            sound.push(build.digest, build.built_at, statement);
            numbers.push(number);
        } else {
            damaged.push(number);
        }
        Ok(())
    })?;
    session.load_numbers(&mut rows, [number])?;
    let Some(conversation) = rows.conversations.get_mut(number) else {
        return Ok(None);
    };
    let before = conversation.head.clone();
    if let Some(head) = &mut conversation.head {
        head.number = head.number.filter(|it| numbers.first() == Some(it));
        // The conversation's own copy of the digest may be what is damaged.
        if let (Some(_), Some(newest)) = (head.number, sound.builds.first()) {
            head.digest = newest.digest;
        }
    }
    if damaged.is_empty() && conversation.head == before {
        return Ok(None);
    }
    conversation.builds = numbers.len() as u64;
    let outcome = Some((conversation.key.clone(), damaged.len()));
    if may_write {
        let mut values = Vec::new();
        for (build, &row) in sound.builds.iter().zip(&numbers) {
            build.write(row, number, &mut values);
        }
        session.delete(&BUILDS, "number", damaged)?;
        session.insert(&BUILDS, Taken::Replace, &values)?;
        session.save(&mut rows)?;
    }
    Ok(outcome)
}
