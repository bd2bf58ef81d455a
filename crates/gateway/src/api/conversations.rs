//! Listing conversations.

use conduct_events::AgentName;
use conduct_ledger::{Cursor, Error, Ledger, Lineage, LineageFilter};
use serde_json::{Value, json};

use super::query::{Page, Query};
use super::{Listing, mmu, time};
use crate::failure::Failure;
use crate::monitor::TOKEN_KINDS;

#[derive(Debug)]
pub struct Conversations {
    page: Page<Cursor>,
    agent: Option<AgentName>,
}

impl Conversations {
    pub fn new(mut query: Query) -> Result<Self, Failure> {
        let page = query.page(|text| text.parse().ok())?;
        let agent = query.parsed("agent_id", "an agent's name")?;
        query.finish().map(|()| Self { page, agent })
    }
}

impl Listing for Conversations {
    fn page(&self, ledger: &Ledger) -> Result<Value, Error> {
        let filter = LineageFilter {
            agent: self.agent.as_ref(),
            since: self.page.since,
            until: self.page.until,
            after: self.page.after,
        };
        let mut found = ledger.lineages_page(&filter, self.page.to_fetch())?;
        let next_cursor = self.page.cut(&mut found, |it| it.cursor.to_string());
        Ok(json!({
            "conversations": found.iter().map(entry).collect::<Value>(),
            "limit": self.page.limit,
            "next_cursor": next_cursor,
        }))
    }
}

fn entry(it: &Lineage) -> Value {
    json!({
        "session_id": it.conversation.as_str(),
        "lineage_key": it.key,
        "agent_ids": it.agents,
        "first_at": time(it.first_at),
        "last_at": time(it.last_at),
        "calls": it.calls,
        "acts": it.acts,
        "usage": TOKEN_KINDS.into_iter().zip(it.tokens).collect::<Value>(),
        "cost_mmu": mmu(it.cost),
        "calls_without_cost": it.unknown_usage + it.calls_left_out,
    })
}
