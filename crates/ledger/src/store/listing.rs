//! Listing an agent's checkpoints.

use conduct_events::{Agent, CheckpointId, Conversation, Tokens};
use conduct_substrate::Fingerprint;
use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Connection, Result, Row, params_from_iter};

use super::Ledger;
use super::columns::Columns;
use crate::Error;

/// A stored model call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The id by which records cite it.
    pub id: CheckpointId,
    /// The conversation that it counts in.
    pub conversation: Conversation,
    /// When it was made.
    pub at: Timestamp,
    /// What it ran on.
    pub substrate: Fingerprint,
    /// What it used.
    pub tokens: Tokens,
}

/// Which checkpoints to list.
#[allow(missing_debug_implementations, reason = "it holds a function")]
pub struct CheckpointFilter<'a> {
    /// Those of this agent.
    pub agent: &'a Agent,
    /// Only those of this conversation.
    pub conversation: Option<&'a Conversation>,
    /// Only those whose substrate passes. It is asked once for each distinct substrate.
    pub ran_on: Option<&'a dyn Fn(&Fingerprint) -> bool>,
}

impl Ledger {
    /// Up to `limit` checkpoints, newest first, after skipping `offset`.
    pub fn checkpoints(
        &self,
        filter: &CheckpointFilter,
        limit: u32,
        offset: u32,
    ) -> Result<Vec<Checkpoint>, Error> {
        let (rows, mut values) = filter.to_sql(&self.connection)?;
        values.extend([limit.into(), offset.into()]);
        // The page is chosen first, so that skipped rows are never joined.
        let mut select = self.connection.prepare_cached(&format!(
            "SELECT checkpoints.id, conversation, at, provider, model, sdk, lockfile_hash,
                    refused, input, cache_read, cache_write_5m, cache_write_1h, output
             FROM checkpoints
             JOIN lineages ON lineages.id = lineage JOIN substrates ON substrates.id = substrate
             WHERE seq IN (SELECT seq FROM {rows}
                           ORDER BY at DESC, seq DESC LIMIT ? OFFSET ?)
             ORDER BY at DESC, seq DESC"
        ))?;
        let page = select.query_map(params_from_iter(values), Checkpoint::from_row)?;
        Ok(page.collect::<Result<_>>()?)
    }

    /// How many checkpoints there are to list. Unlike the first page, this visits each of them.
    pub fn count_checkpoints(&self, filter: &CheckpointFilter) -> Result<u64, Error> {
        let (rows, values) = filter.to_sql(&self.connection)?;
        let count = format!("SELECT count(*) FROM {rows}");
        let mut count = self.connection.prepare_cached(&count)?;
        Ok(count.query_one(params_from_iter(values), |row| row.get(0))?)
    }
}

impl CheckpointFilter<'_> {
    /// What follows `FROM`, and its values. The index is named because SQLite, which has no
    /// statistics here, would walk all of the agent's rows to be spared a sort.
    fn to_sql(&self, connection: &Connection) -> Result<(String, Vec<Value>)> {
        let index = match (self.conversation, self.ran_on) {
            (Some(_), _) => "checkpoints_by_agent_and_lineage",
            (None, Some(_)) => "checkpoints_by_agent_and_substrate",
            (None, None) => "checkpoints_by_agent",
        };
        let mut rows = format!("checkpoints INDEXED BY {index} WHERE agent = ?");
        let mut values = vec![self.agent.as_str().to_owned().into()];
        if let Some(conversation) = self.conversation {
            rows += " AND lineage = (SELECT id FROM lineages WHERE key = ?)";
            values.push(conversation.lineage_key().to_string().into());
        }
        if let Some(ran_on) = self.ran_on {
            let ids = substrates_where(connection, ran_on)?;
            rows += " AND substrate IN (SELECT value FROM json_each(?))";
            values.push(serde_json::Value::from(ids).to_string().into());
        }
        Ok((rows, values))
    }
}

fn substrates_where(
    connection: &Connection,
    passes: &dyn Fn(&Fingerprint) -> bool,
) -> Result<Vec<i64>> {
    let select = "SELECT id, provider, model, sdk, lockfile_hash FROM substrates";
    let mut select = connection.prepare_cached(select)?;
    let ids = select.query_map([], |row| {
        passes(&row.fingerprint(1)?).then(|| row.get(0)).transpose()
    })?;
    ids.filter_map(Result::transpose).collect()
}

impl Checkpoint {
    fn from_row(row: &Row<'_>) -> Result<Self> {
        Ok(Self {
            id: CheckpointId::from_bytes(row.get(0)?),
            conversation: Conversation::new(row.get_ref(1)?.as_str()?),
            at: row.time(2)?,
            substrate: row.fingerprint(3)?,
            tokens: row.tokens(7)?,
        })
    }
}
