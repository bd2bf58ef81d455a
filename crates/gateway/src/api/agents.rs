//! Listing the agents that have made calls.

use conduct_events::AgentName;
use conduct_ledger::{CheckpointFilter, Error, Ledger};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::query::{Page, Query};
use super::{Listing, time};
use crate::failure::Failure;

/// The cursor is the last name, in hex so that it needs no escaping.
#[derive(Debug)]
pub struct Agents(Page<AgentName>);

impl Agents {
    pub fn new(mut query: Query) -> Result<Self, Failure> {
        let name = |hex: &str| {
            String::from_utf8(const_hex::decode(hex).ok()?)
                .ok()?
                .parse()
                .ok()
        };
        let page = query.page(name)?;
        query.finish().map(|()| Self(page))
    }

    /// Whether `agent`, whose latest call was at `last`, made one in the time that is asked for.
    fn was_active(
        &self,
        ledger: &Ledger,
        agent: &AgentName,
        last: Timestamp,
    ) -> Result<bool, Error> {
        let Page { since, until, .. } = self.0;
        if until.is_none_or(|until| last < until) {
            return Ok(since.is_none_or(|since| since <= last));
        }
        let filter = CheckpointFilter {
            agent: Some(agent),
            since,
            until,
            ..CheckpointFilter::default()
        };
        Ok(!ledger.checkpoints(&filter, 1, 0)?.is_empty())
    }
}

impl Listing for Agents {
    fn page(&self, ledger: &Ledger) -> Result<Value, Error> {
        let (mut agents, mut after, wanted) = (Vec::new(), self.0.after.clone(), self.0.to_fetch());
        while agents.len() < wanted as usize {
            let fetched = ledger.agents(after.as_ref(), wanted)?;
            let is_last = fetched.len() < wanted as usize;
            after = fetched.last().map(|(agent, _)| agent.clone());
            for (agent, last) in fetched {
                if self.was_active(ledger, &agent, last)? {
                    agents.push((agent, last));
                }
            }
            if is_last {
                break;
            }
        }
        let next_cursor = self
            .0
            .cut(&mut agents, |it| const_hex::encode(it.0.as_str()));
        let entry = |(agent, last): (AgentName, _)| json!({"agent_id": agent.as_str(), "last_call_at": time(last)});
        Ok(json!({
            "agents": agents.into_iter().map(entry).collect::<Value>(),
            "limit": self.0.limit,
            "next_cursor": next_cursor,
        }))
    }
}
