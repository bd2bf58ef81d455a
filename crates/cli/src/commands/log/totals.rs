//! Calls added up in groups.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::Result;
use conduct_ledger::Total;
use conduct_record_model::Mmu;
use conduct_render::escape;
use serde::Serialize;

use super::{TokenCounts, left_out, price};
use crate::output;

#[derive(Serialize)]
struct TotalJson<'a> {
    /// One member, named after what the groups are.
    #[serde(flatten)]
    group: BTreeMap<&'a str, Option<&'a str>>,
    conversations: u64,
    calls: u64,
    calls_with_unknown_usage: u64,
    calls_without_price: u64,
    tokens: TokenCounts,
    model_cost_mmu: Mmu,
}

pub fn print(by: &str, totals: &[Total], as_json: bool) -> Result<()> {
    let rows = totals.iter().map(|it| TotalJson {
        group: [(by, it.name.as_deref())].into(),
        conversations: it.conversations,
        calls: it.calls,
        calls_with_unknown_usage: it.unknown_usage,
        calls_without_price: it.calls_left_out,
        tokens: it.tokens.into(),
        model_cost_mmu: it.cost.to_mmu(),
    });
    match totals {
        _ if as_json => output::print_json(&rows.collect::<Vec<_>>()),
        [] => Ok(()),
        _ => output::write(|out| table(out, by, totals)),
    }
}

fn table(out: &mut dyn Write, by: &str, totals: &[Total]) -> io::Result<()> {
    let name = |it: &Total| escape::terminal(it.name.as_deref().unwrap_or("(none)")).to_string();
    let width = totals.iter().map(|it| name(it).len()).fold(5, usize::max);
    let mut line = |[name, conversations, calls, tokens, cost]: [&str; 5], end: &str| {
        writeln!(
            out,
            "{name:width$}  {conversations:>13}  {calls:>9}  {tokens:>15}  {cost:>12}{end}"
        )
    };
    line(
        [
            &by.to_uppercase(),
            "CONVERSATIONS",
            "CALLS",
            "TOKENS",
            "LIST PRICE",
        ],
        "",
    )?;

    let mut sum_of = |name: &str, conversations: &str, totals: &[Total]| {
        let sum = |part: fn(&Total) -> u64| totals.iter().map(part).sum::<u64>();
        let (cost, without_price) = (
            totals.iter().map(|it| it.cost).sum(),
            sum(|it| it.calls_left_out),
        );
        let cells = [
            name,
            conversations,
            &sum(|it| it.calls).to_string(),
            &sum(|it| it.tokens.iter().sum()).to_string(),
            &price(cost, without_price, sum(|it| it.unknown_usage)),
        ];
        line(cells, &left_out(without_price))
    };
    for total in totals {
        sum_of(
            &name(total),
            &total.conversations.to_string(),
            std::slice::from_ref(total),
        )?;
    }
    // A conversation may be in several groups, so those do not add up.
    sum_of("total", "", totals)
}
