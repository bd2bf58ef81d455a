//! The claim table's wording. Every sentence that a record can hold is here.
//!
//! In a template, a word in braces is a hole: `{M}` takes an amount, `{N}` a number, `{node}` a
//! node and `{tool}` a tool's name.

use std::fmt::{Display, Write};

use crate::blocks::NodeStatus;
use crate::pattern::{self, Pattern};
use crate::{GoalMode, Mode, MuStatus, Verb, Verdict};

pub(crate) const AMOUNT: &str = "{M}";
pub(crate) const NUMBER: &str = "{N}";
pub(crate) const NODE: &str = "{node}";
pub(crate) const TOOL: &str = "{tool}";

const MODEL_COST: &str = "model cost {M} mmu";
const MU_FINAL: &str = "µ {M} mmu";
const MU_PENDING: &str = "µ pending";
const MU_PROVISIONAL: &str = "≈ {M} mmu (pending)";
const MU_NONE: &str = "µ not charged";
const MU_NONE_OLDER: &str = "not charged";
const NOT_CHECKED: &str = "not checked";
const GOAL_IMPLICIT: &str = "implicit goal";
const GOAL_SEALED: &str = "sealed contract";
const NODE_PENDING: &str = "Canon node pending";
const NODE_WRITTEN: &str = "Canon node {node}";
const GOAL_VERDICT: &str = "{N} of {N} judged turns on goal, {N} of {N} turns judged";
const PROTECTION_OFF: &str = "off";
pub(crate) const STOPPED_TOOL: &str = "stopped {tool}";
const MESSAGES: &str = "{N} messages from a person";
const MESSAGES_UNCLASSIFIED: &str = "messages from a person: unclassified";
const COMPACTIONS: &str = "{N} compactions";

/// The texts of a line about an act or a group of acts.
pub(crate) const ACT_TEMPLATES: &[&str] = &[
    Verb::Flagged.as_str(),
    Verb::Nudged.as_str(),
    Verb::Stopped.as_str(),
    STOPPED_TOOL,
];

string_enums! {
    /// The key of a line that has no index, in the order of the lines.
    Topic {
        ModelCost = "cost.model",
        Mu = "cost.mu",
        GoalMode = "goal.mode",
        GoalNode = "goal.node",
        GoalVerdict = "goal.verdict",
        ProtectionMode = "protection.mode",
        Messages = "people.messages",
        Compactions = "context.compactions",
    }
}

impl Topic {
    pub(crate) fn templates(self) -> &'static [&'static str] {
        match self {
            Self::ModelCost => &[MODEL_COST],
            Self::Mu => &[MU_FINAL, MU_PENDING, MU_PROVISIONAL, MU_NONE, MU_NONE_OLDER],
            Self::GoalMode => &[NOT_CHECKED, GOAL_IMPLICIT, GOAL_SEALED],
            Self::GoalNode => &[NODE_PENDING, NODE_WRITTEN],
            Self::GoalVerdict => &[GOAL_VERDICT],
            Self::ProtectionMode => &[PROTECTION_OFF, NOT_CHECKED],
            Self::Messages => &[MESSAGES, MESSAGES_UNCLASSIFIED],
            Self::Compactions => &[COMPACTIONS],
        }
    }

    /// How a line on this topic is worded today.
    pub(crate) fn current(self, text: &str) -> &str {
        match (self, text) {
            (Self::Mu, MU_NONE_OLDER) => MU_NONE,
            (Self::ProtectionMode, NOT_CHECKED) => PROTECTION_OFF,
            _ => text,
        }
    }
}

/// Every text of the claim table, older ones too, with a word in braces for each value.
pub fn templates() -> impl Iterator<Item = &'static str> {
    let by_topic = Topic::ALL.iter().flat_map(|topic| topic.templates());
    by_topic.chain(ACT_TEMPLATES).copied()
}

fn hole(word: &str) -> Option<&'static Pattern> {
    match word {
        AMOUNT => Some(&pattern::MMU),
        NUMBER => Some(&pattern::NUMBER),
        NODE => Some(&pattern::NODE),
        TOOL => Some(&pattern::TOOL),
        _ => None,
    }
}

/// The text before a template's first hole, that hole, and the rest.
fn first_hole(template: &str) -> Option<(&str, &str, &str)> {
    let place_of = |text: &str, wanted| text.bytes().position(|byte| byte == wanted);
    let (before, rest) = template.split_at(place_of(template, b'{')?);
    let (hole, rest) = rest.split_at(place_of(rest, b'}')? + 1);
    Some((before, hole, rest))
}

pub(crate) fn fits(mut text: &str, mut template: &str) -> bool {
    if !template.starts_with('{') && text.bytes().next() != template.bytes().next() {
        return false;
    }
    while let Some((before, wanted, rest)) = first_hole(template) {
        let Some(after) = text.strip_prefix(before) else {
            return false;
        };
        let end = after.bytes().position(|byte| byte == b' ');
        let (word, after) = after.split_at(end.unwrap_or(after.len()));
        if !hole(wanted).is_some_and(|pattern| (pattern.matches)(word)) {
            return false;
        }
        (text, template) = (after, rest);
    }
    text == template
}

pub(crate) fn regex(template: &str) -> String {
    let word = |word: &str| match hole(word) {
        Some(pattern) => format!("({})", (pattern.regex)()),
        None => word.replace('(', r"\(").replace(')', r"\)"),
    };
    template.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn fill(mut template: &str, values: &[&dyn Display]) -> String {
    let mut text = String::with_capacity(2 * template.len());
    for value in values {
        if let Some((before, _, rest)) = first_hole(template) {
            // Writing to a string cannot fail.
            let _ = write!(text, "{before}{value}");
            template = rest;
        }
    }
    text + template
}

pub(crate) fn model_cost(amount: impl Display) -> String {
    fill(MODEL_COST, &[&amount])
}

/// `amount` is the charge when billing is final, and the provisional amount while it is pending.
pub(crate) fn mu(status: MuStatus, amount: Option<impl Display>) -> Option<String> {
    Some(match (status, amount) {
        (MuStatus::Final, charged) => fill(MU_FINAL, &[&charged?]),
        (MuStatus::Pending, Some(provisional)) => fill(MU_PROVISIONAL, &[&provisional]),
        (MuStatus::Pending, None) => MU_PENDING.into(),
        (MuStatus::NotCharged, _) => MU_NONE.into(),
    })
}

pub(crate) fn goal_mode(mode: GoalMode) -> String {
    String::from(match mode {
        GoalMode::Off => NOT_CHECKED,
        GoalMode::Implicit => GOAL_IMPLICIT,
        GoalMode::Sealed => GOAL_SEALED,
    })
}

pub(crate) fn goal_node(status: Option<NodeStatus>, id: Option<impl Display>) -> Option<String> {
    Some(match status? {
        NodeStatus::Pending => NODE_PENDING.into(),
        NodeStatus::Written => fill(NODE_WRITTEN, &[&id?]),
    })
}

pub(crate) fn goal_verdict(mode: GoalMode, counts: [Option<impl Display>; 3]) -> Option<String> {
    let [on_goal, judged, turns] = counts;
    let judged = judged?;
    let values: [&dyn Display; 4] = [&on_goal?, &judged, &judged, &turns?];
    (mode != GoalMode::Off).then(|| fill(GOAL_VERDICT, &values))
}

pub(crate) fn protection_mode(all_off: bool) -> Option<String> {
    all_off.then(|| PROTECTION_OFF.into())
}

pub(crate) fn act(mode: Mode, verdict: Verdict, tool: Option<&str>) -> Option<String> {
    Some(match (Verb::of(mode, verdict)?, tool) {
        (Verb::Stopped, Some(tool)) => fill(STOPPED_TOOL, &[&tool]),
        (verb, _) => verb.as_str().into(),
    })
}

pub(crate) fn messages(count: Option<impl Display>) -> String {
    count.map_or_else(|| MESSAGES_UNCLASSIFIED.into(), |n| fill(MESSAGES, &[&n]))
}

pub(crate) fn compactions(count: impl Display) -> String {
    fill(COMPACTIONS, &[&count])
}
