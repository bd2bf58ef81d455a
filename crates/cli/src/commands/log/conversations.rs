//! The list of conversations.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Result;
use conduct_events::Amount;
use conduct_ledger::Lineage;
use conduct_record_model::{Digest, Id, Mmu};
use conduct_render::escape;
use serde::Serialize;

use super::{TokenCounts, left_out, price};
use crate::output;

#[derive(Serialize)]
struct ConversationJson<'a> {
    lineage_key: &'a Id,
    conversation: &'a str,
    owner: Option<&'a str>,
    imported_from: Option<&'a str>,
    first_at: String,
    last_at: String,
    calls: u64,
    calls_with_unknown_usage: u64,
    calls_without_price: u64,
    tokens: TokenCounts,
    model_cost_mmu: Option<Mmu>,
    substrates: &'a BTreeSet<String>,
    agents: &'a BTreeSet<String>,
    acts: u64,
    commits: u64,
    builds: u64,
    digest: Option<Digest>,
    current: bool,
}

impl<'a> ConversationJson<'a> {
    fn new(lineage: &'a Lineage) -> Self {
        Self {
            lineage_key: &lineage.key,
            conversation: lineage.conversation.as_str(),
            owner: lineage.owner.as_deref(),
            imported_from: lineage.origin.as_deref(),
            first_at: format!("{:.3}", lineage.first_at),
            last_at: format!("{:.3}", lineage.last_at),
            calls: lineage.calls,
            calls_with_unknown_usage: lineage.unknown_usage,
            calls_without_price: lineage.calls_left_out,
            tokens: lineage.tokens.into(),
            model_cost_mmu: lineage.cost.map(Amount::to_mmu),
            substrates: &lineage.substrates,
            agents: &lineage.agents,
            acts: lineage.acts,
            commits: lineage.commits,
            builds: lineage.builds,
            digest: lineage.head,
            current: lineage.is_current,
        }
    }
}

pub fn print(lineages: &[Lineage], as_json: bool) -> Result<()> {
    match lineages {
        _ if as_json => output::print_json(
            &lineages
                .iter()
                .map(ConversationJson::new)
                .collect::<Vec<_>>(),
        ),
        [] => Ok(()),
        _ => output::write(|out| table(out, lineages)),
    }
}

fn table(out: &mut dyn Write, lineages: &[Lineage]) -> io::Result<()> {
    let has_owners = lineages.iter().any(|it| it.owner.is_some());
    let mut line = |[key, last, calls, cost, commits, build, id, owner]: [&str; 8], end: &str| {
        write!(
            out,
            "{key:20}  {last:20}  {calls:>7}  {cost:>10}  {commits:>7}  {build:21}  "
        )?;
        if has_owners {
            writeln!(out, "{id:36}  {owner}{end}")
        } else {
            writeln!(out, "{id}{end}")
        }
    };
    let names = [
        "LINEAGE",
        "LAST EVENT",
        "CALLS",
        "LIST PRICE",
        "COMMITS",
        "NEWEST BUILD",
        "CONVERSATION",
        "OWNER",
    ];
    line(names, "")?;
    for it in lineages {
        let cost = it
            .cost
            .map(|cost| price(cost, it.calls_left_out, it.unknown_usage));
        let build = match it.head {
            Some(digest) if it.is_current => format!("{digest:.12}"),
            Some(digest) => format!("{digest:.12} (behind)"),
            None => "not signed".into(),
        };
        let cells = [
            it.key.as_str(),
            &format!("{:.0}", it.last_at),
            &it.calls.to_string(),
            cost.as_deref().unwrap_or("no price"),
            &it.commits.to_string(),
            &build,
            &escape::terminal(it.conversation.as_str()).to_string(),
            &escape::terminal(it.owner.as_deref().unwrap_or("you")).to_string(),
        ];
        line(cells, &left_out(it.cost.map_or(0, |_| it.calls_left_out)))?;
    }
    Ok(())
}
