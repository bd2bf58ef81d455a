//! One conduct record, for a person. Everything comes from its fields, never from its lines.

use conduct_verifier::VerifiedConversation;
use conduct_verifier::model::{Count, Goal, GoalMode, Mmu, MuStatus, People, Verb};

use crate::{Section, Style, amount, dollars};

const MOST_TOOLS_NAMED: usize = 20;
const UNREADABLE: &str = "not in a form that can be shown";

pub(crate) fn add_rows(
    section: &mut Section,
    conversation: VerifiedConversation<'_>,
    style: Style,
) {
    let mut row = |label, text: Option<String>| {
        section.row(label, text.as_deref().unwrap_or(UNREADABLE));
    };
    let built_at = conversation.built_at();
    row("Built", built_at.map(|time| style.value(time).to_string()));
    row("Cost", cost(conversation));
    row("Goal", conversation.goal().map(|found| goal(&found, style)));
    row("People", conversation.people().as_ref().map(people));

    let verbs = [
        ("Stopped", Verb::Stopped),
        ("Nudged", Verb::Nudged),
        ("Flagged", Verb::Flagged),
    ];
    let acted = verbs.map(|(label, verb)| Some((label, tools(conversation, verb, style)?)));
    let all_passed = acted.iter().all(Option::is_none);
    row(
        "Guardrails",
        conversation
            .decisions()
            .map(|count| decisions(count, all_passed)),
    );
    for (label, tools) in acted.into_iter().flatten() {
        row(label, Some(tools));
    }
    row("Chain", Some(chain(conversation)));
}

/// `1 call` or `2 calls`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A call without a price or a token count is cited all the same. It must not pass for a free one.
fn cost(conversation: VerifiedConversation<'_>) -> Option<String> {
    let (cost, left_out) = (conversation.cost()?, conversation.calls_without_cost());
    let model = model_cost(cost.model_cost_mmu, cost.row_count, left_out);
    let priced = model + &charge(cost.mu_status, cost.mu_charged_mmu);
    Some(match left_out {
        0 => priced,
        _ => format!(
            "{priced}; {} left out, with no cost known",
            counted(left_out, "call")
        ),
    })
}

pub(crate) fn model_cost(cost: Mmu, calls: Count, left_out: u64) -> String {
    let (cost, calls) = (amount(cost, left_out), calls.get());
    format!("{cost} for {}", counted(calls, "model call"))
}

pub(crate) fn charge(status: MuStatus, charged: Option<Mmu>) -> String {
    match (status, charged) {
        (MuStatus::Final, Some(charged)) => format!(", plus a charge of {}", dollars(charged)),
        (MuStatus::NotCharged, _) => String::new(),
        _ => ", with a charge still to come".into(),
    }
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

fn decisions(count: u64, all_passed: bool) -> String {
    match count {
        0 => "off".into(),
        _ if all_passed => format!("{}, nothing stopped or flagged", counted(count, "decision")),
        _ => counted(count, "decision"),
    }
}

/// How often `verb` came about and for which tools, unless it never did.
fn tools(conversation: VerifiedConversation<'_>, verb: Verb, style: Style) -> Option<String> {
    let tools = conversation.tools(verb)?;
    let total = tools.iter().map(|tool| tool.count).reduce(|a, b| a + b)?;
    let named = tools.iter().map(|tool| {
        format!(
            "{} ×{}",
            tool.tool_name.unwrap_or("(no tool named)"),
            tool.count
        )
    });
    Some(format!(
        "{total}: {}",
        style.values(MOST_TOOLS_NAMED, named)
    ))
}

fn chain(conversation: VerifiedConversation<'_>) -> String {
    let earlier = counted(conversation.earlier_builds(), "earlier build");
    match (
        conversation.earlier_builds(),
        conversation.reaches_first_build(),
    ) {
        (0, true) => "the first build".into(),
        (0, false) => "earlier builds are not in this file".into(),
        (_, true) => format!("follows {earlier}, back to the first"),
        (_, false) => format!("follows {earlier}; those before are not in this file"),
    }
}
