//! One conduct record, for a person. Everything comes from its fields, never from its lines.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use conduct_verifier::VerifiedStatement;
use conduct_verifier::model::{
    ActGroup, Cost, Count, Goal, GoalMode, Mmu, Mode, MuStatus, People, Protection,
    ProtectionSummary, Shaped, StatementType, Verb,
};

use crate::{Style, dollars};

const MOST_TOOLS_NAMED: usize = 20;
const UNREADABLE: &str = "not in a form that can be shown";

/// A member of a valid statement, which need not fit its type.
pub(crate) fn member<T: Shaped>(statement: VerifiedStatement<'_>, name: &str) -> Option<T> {
    T::decode(statement.json().get(name)?).ok()
}

pub(crate) fn write(
    f: &mut Formatter<'_>,
    record: VerifiedStatement<'_>,
    style: Style,
) -> fmt::Result {
    let mut row =
        |label, text: Option<String>| style.row(f, label, text.as_deref().unwrap_or(UNREADABLE));
    let built_at = record.json().get_str("built_at");
    row("Built", built_at.map(|time| style.value(time).to_string()))?;
    row(
        "Cost",
        member(record, "cost").map(|found| cost(&found, cited(record))),
    )?;
    row(
        "Goal",
        member(record, "goal").map(|found| goal(&found, style)),
    )?;
    row(
        "People",
        member(record, "people").map(|found| people(&found)),
    )?;

    let groups = groups(record);
    row("Guardrails", groups.as_deref().map(decisions))?;
    for (label, verb) in [
        ("Stopped", Verb::Stopped),
        ("Nudged", Verb::Nudged),
        ("Flagged", Verb::Flagged),
    ] {
        if let Some(tools) = tools(groups.as_deref().unwrap_or_default(), verb, style) {
            row(label, Some(tools))?;
        }
    }
    Ok(())
}

/// `1 call` or `2 calls`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn cited(record: VerifiedStatement<'_>) -> Option<u64> {
    let checkpoints = record.json().get("checkpoints")?;
    match checkpoints.as_array() {
        Some(citations) => Some(citations.len() as u64),
        None => Some(Count::decode(checkpoints.get("count")?).ok()?.get()),
    }
}

/// A call of unknown usage is cited and not priced. It must not pass for a free one.
fn cost(cost: &Cost, cited: Option<u64>) -> String {
    let (model, calls) = (cost.model_cost_mmu, cost.row_count);
    let priced = costs(model, calls, cost.mu_status, cost.mu_charged_mmu);
    match cited.and_then(|cited| cited.checked_sub(calls.get())) {
        None | Some(0) => priced,
        Some(more) => format!("{priced}; {more} more cited without a cost"),
    }
}

pub(crate) fn costs(model: Mmu, calls: Count, status: MuStatus, charged: Option<Mmu>) -> String {
    let charge = match (status, charged) {
        (MuStatus::Final, Some(charged)) => format!(", plus a charge of {}", dollars(charged)),
        (MuStatus::NotCharged, _) => String::new(),
        _ => ", with a charge still to come".into(),
    };
    format!(
        "{} for {}{charge}",
        dollars(model),
        counted(calls.get(), "model call")
    )
}

fn goal(goal: &Goal, style: Style) -> String {
    let kind = match (goal.mode, goal.contract_sha256) {
        (GoalMode::Off, _) => return "not checked".into(),
        (GoalMode::Implicit, _) => "implicit".into(),
        (GoalMode::Sealed, None) => "sealed contract".into(),
        (GoalMode::Sealed, Some(hash)) => {
            format!("sealed contract {}", style.value(&hash.to_string()))
        }
    };
    match (goal.on_goal, goal.judged, goal.turns) {
        (Some(on_goal), Some(judged), Some(turns)) => {
            format!("{kind}; {judged} of {turns} turns judged, {on_goal} of them on goal")
        }
        _ => kind,
    }
}

fn people(people: &People) -> String {
    let compactions = counted(people.compactions.get(), "compaction");
    match people.messages_from_person {
        Some(count) => format!(
            "{} from a person, {compactions}",
            counted(count.get(), "message")
        ),
        None => format!("messages not counted, {compactions}"),
    }
}

fn groups(record: VerifiedStatement<'_>) -> Option<Vec<ActGroup>> {
    if record.typ() == StatementType::ConductRecordV2 {
        return member(record, "protection").map(|summary: ProtectionSummary| summary.by);
    }
    let Protection { acts } = member(record, "protection")?;
    let groups = acts.into_iter().map(|act| ActGroup {
        count: 1.into(),
        mode: act.mode,
        tool_name: act.tool_name,
        verdict: act.verdict,
    });
    Some(groups.collect())
}

fn decisions(groups: &[ActGroup]) -> String {
    let made = groups.iter().filter(|group| group.mode != Mode::Off);
    let passed = made
        .clone()
        .all(|group| Verb::of(group.mode, group.verdict).is_none());
    match made.map(|group| group.count.get()).sum() {
        0 => "off".into(),
        count if passed => format!("{}, nothing stopped or flagged", counted(count, "decision")),
        count => counted(count, "decision"),
    }
}

/// How often `verb` came about and for which tools, the most frequent first.
fn tools(groups: &[ActGroup], verb: Verb, style: Style) -> Option<String> {
    let mut counts: BTreeMap<_, u64> = BTreeMap::new();
    for group in groups
        .iter()
        .filter(|group| Verb::of(group.mode, group.verdict) == Some(verb))
    {
        *counts.entry(group.tool_name.as_ref()).or_default() += group.count.get();
    }
    let total = counts.values().copied().reduce(|a, b| a + b)?;
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let named = counts.into_iter().map(|(tool, count)| {
        format!(
            "{} ×{count}",
            tool.map_or("(no tool named)", |tool| tool.as_str())
        )
    });
    Some(format!(
        "{total}: {}",
        style.values(MOST_TOOLS_NAMED, named)
    ))
}
