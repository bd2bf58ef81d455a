//! The texts that one block or act may give, with a hole wherever a member is absent.

use std::fmt::Display;

use conduct_canonical_json::{Object, Value};

use crate::blocks::NodeStatus;
use crate::text::NodeId;
use crate::wording::{self, AMOUNT, NODE, NUMBER, TOOL};
use crate::{Count, GoalMode, Mmu, Mode, MuStatus, Shaped, ToolName, Verdict};

/// Those of `all` that a member may be.
fn choices<T: Shaped + Copy + PartialEq>(
    member: Option<Value<'_>>,
    all: &'static [T],
) -> impl Iterator<Item = T> + use<T> {
    let found = member.map(|value| T::decode(value).ok());
    (all.iter().copied()).filter(move |one| found.is_none_or(|found| found == Some(*one)))
}

/// What a member puts in its hole: nothing if it is null or misshapen, and the hole if it is absent.
fn filling<T: Shaped + Display>(member: Option<Value<'_>>, hole: &str) -> Option<String> {
    match member {
        Some(value) => T::decode(value).ok().map(|value| value.to_string()),
        None => Some(hole.into()),
    }
}

/// As [`filling`], for a member that gives a text when it is null too. `None` stands for null.
fn fillings_or_null<T: Shaped + Display>(
    member: Option<Value<'_>>,
    hole: &str,
) -> impl Iterator<Item = Option<String>> + use<T> {
    let null = member.is_none_or(Value::is_null).then_some(None);
    null.into_iter().chain(filling::<T>(member, hole).map(Some))
}

pub(super) fn model_cost(cost: Object<'_>) -> Vec<String> {
    let amount = filling::<Mmu>(cost.get("model_cost_mmu"), AMOUNT);
    Vec::from_iter(amount.map(wording::model_cost))
}

pub(super) fn mu(cost: Object<'_>) -> Vec<String> {
    let [status, charged, provisional] =
        cost.pick(["mu_status", "mu_charged_mmu", "mu_provisional_mmu"]);
    // This member is optional, so its absence says that there is no such amount.
    let provisional = provisional.filter(|amount| !amount.is_null());
    let text = |status| {
        let amount = match status {
            MuStatus::Final => filling::<Mmu>(charged, AMOUNT),
            MuStatus::Pending if provisional.is_some() => {
                Some(filling::<Mmu>(provisional, AMOUNT)?)
            }
            _ => None,
        };
        wording::mu(status, amount)
    };
    choices(status, MuStatus::ALL).filter_map(text).collect()
}

pub(super) fn goal_mode(goal: Object<'_>) -> Vec<String> {
    let modes = choices(goal.get("mode"), GoalMode::ALL);
    modes.map(wording::goal_mode).collect()
}

pub(super) fn goal_node(goal: Object<'_>) -> Vec<String> {
    let [status, id] = goal.pick(["canon_node_status", "canon_node_id"]);
    // The pair is optional, so the absence of both says that there is no node.
    let statuses = choices(status, NodeStatus::ALL).filter(|_| status.or(id).is_some());
    let text = |status| wording::goal_node(Some(status), filling::<NodeId>(id, NODE));
    statuses.filter_map(text).collect()
}

pub(super) fn goal_verdict(goal: Object<'_>) -> Vec<String> {
    let [mode, counts @ ..] = goal.pick(["mode", "on_goal", "judged", "turns"]);
    let counts = counts.map(|count| filling::<Count>(count, NUMBER));
    let text = |mode| wording::goal_verdict(mode, counts.each_ref().map(Option::as_ref));
    Vec::from_iter(choices(mode, GoalMode::ALL).find_map(text))
}

pub(super) fn messages(people: Object<'_>) -> Vec<String> {
    let counts = fillings_or_null::<Count>(people.get("messages_from_person"), NUMBER);
    counts.map(wording::messages).collect()
}

pub(super) fn compactions(people: Object<'_>) -> Vec<String> {
    let count = filling::<Count>(people.get("compactions"), NUMBER);
    Vec::from_iter(count.map(wording::compactions))
}

/// The texts for an act or a group of acts. One that has all its members has at most one.
pub(super) fn act_texts(act: Value<'_>) -> Vec<String> {
    let Some(act) = act.as_object() else {
        return Vec::new();
    };
    let [mode, verdict, tool] = act.pick(["mode", "verdict", "tool_name"]);
    let mut texts = Vec::new();
    for tool in fillings_or_null::<ToolName>(tool, TOOL) {
        for mode in choices(mode, Mode::ALL) {
            let text = |verdict| wording::act(mode, verdict, tool.as_deref());
            texts.extend(choices(verdict, Verdict::ALL).filter_map(text));
        }
    }
    texts
}
