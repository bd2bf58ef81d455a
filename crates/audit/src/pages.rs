//! Noticing the pages that an export lacks.
//!
//! A page gives its agent's total, but not which server it is from. Two gateways can have an agent
//! of one name, and a total can grow between two pages of one export.

use std::collections::{BTreeMap, HashMap, HashSet};

/// Calls are known by their position among all that were exported.
#[derive(Debug, Default)]
pub(crate) struct Pages {
    /// By agent and total.
    listings: BTreeMap<(Option<String>, u64), Listing>,
    /// The totals of pages that hold nothing, and so name no agent.
    empty: HashSet<u64>,
}

#[derive(Debug, Default)]
struct Listing {
    calls: HashSet<usize>,
    /// Each offset, with a call that a page had there.
    slots: HashSet<(u64, usize)>,
}

/// Of an agent's calls, how many were exported, and how many there are at least.
pub(crate) struct Shortfall<'a> {
    pub(crate) agent: Option<&'a str>,
    pub(crate) held: u64,
    pub(crate) total: u64,
}

impl Pages {
    pub(crate) fn add(
        &mut self,
        agent: Option<String>,
        total: u64,
        offset: Option<u64>,
        call: usize,
    ) {
        let listing = self.listings.entry((agent, total)).or_default();
        listing.calls.insert(call);
        listing.slots.extend(offset.map(|offset| (offset, call)));
    }

    pub(crate) fn add_empty(&mut self, total: u64) {
        self.empty.insert(total);
    }

    pub(crate) fn shortfalls(&self) -> Vec<Shortfall<'_>> {
        // Listings that share a call are of one server, which had grown.
        let mut servers = Vec::<Shortfall>::new();
        let mut homes = HashMap::<usize, usize>::new();
        for ((agent, total), listing) in &self.listings {
            let shared = listing
                .calls
                .iter()
                .filter_map(|call| homes.get(call))
                .max();
            let server = shared.copied().unwrap_or_else(|| {
                let agent = agent.as_deref();
                servers.push(Shortfall {
                    agent,
                    held: 0,
                    total: 0,
                });
                servers.len() - 1
            });
            for &call in &listing.calls {
                servers[server].held += u64::from(homes.insert(call, server) != Some(server));
            }
            let total = total.saturating_mul(listing.servers(*total));
            servers[server].total = servers[server].total.max(total);
        }
        let totals: HashSet<_> = self.listings.keys().map(|(_, total)| total).collect();
        let unmatched = self
            .empty
            .iter()
            .filter(|total| !totals.contains(total))
            .max();
        servers.extend(unmatched.map(|&total| Shortfall {
            agent: None,
            held: 0,
            total,
        }));
        servers.retain(|server| server.held < server.total);
        servers
    }
}

impl Listing {
    /// How many servers with this total it takes to give these pages.
    fn servers(&self, total: u64) -> u64 {
        let mut at_offset = HashMap::<_, u64>::new();
        for (offset, _) in &self.slots {
            *at_offset.entry(offset).or_default() += 1;
        }
        let by_count = (self.calls.len() as u64).div_ceil(total.max(1));
        at_offset.into_values().fold(by_count, Ord::max)
    }
}
