//! Whether a parsed record's lines say what its fields do.
//!
//! The fields give each key its possible texts, as templates. A member that is there fills its hole
//! and rules out the rows of the claim table that want another value; an absent one does neither.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt::Display;

use conduct_canonical_json::{Array, Object, Value};

use crate::claims::Key;
use crate::wording::{self, AMOUNT, NODE, NUMBER, STOPPED_TOOL, TOOL, Topic};
use crate::{
    Count, GoalMode, Mmu, Mode, MuStatus, NodeId, NodeStatus, Problem, ShapeError, Shaped,
    StatementType, ToolName, Verdict,
};

/// Fails at a line that the claim table, in current or older wording, cannot give for the record's
/// fields, whatever the missing members of either might have been. A missing line is no failure.
pub fn check(record: Object<'_>) -> Result<(), ShapeError> {
    let Some(lines) = record.get("lines").and_then(Value::as_array) else {
        return Ok(());
    };
    let fields = Fields::of(record);
    let contradiction = |index| {
        let error = ShapeError::from(Problem::ContradictsFields);
        Err(error.at(index).under("lines"))
    };

    let mut about_acts = Vec::new();
    for (index, line) in lines.enumerate() {
        let Some(line) = line.as_object() else {
            return contradiction(index);
        };
        let [key, class, text] = line.pick(["key", "class", "text"]);
        let class_fits = |key: &Key| class.is_none_or(|c| c.as_str() == Some(key.class().as_str()));
        let agrees = match key.map(|key| key.as_str().and_then(Key::parse).filter(class_fits)) {
            None => fields.some_key_gives(text, class_fits),
            Some(Some(Key::Topic(topic))) => fields.topic_gives(topic, text),
            Some(Some(key @ (Key::Act(act) | Key::Group(act)))) if key == fields.act_key(act) => {
                about_acts.push((act, index, text));
                true
            }
            Some(_) => false,
        };
        if !agrees {
            return contradiction(index);
        }
    }

    // Fields are read once however many lines speak of them, which keeps this linear.
    about_acts.sort_unstable_by_key(|&(act, index, _)| (act, index));
    let mut acts = (0..).zip(fields.acts.clone().flatten().into_iter().flatten());
    for lines in about_acts.chunk_by(|a, b| a.0 == b.0) {
        let texts = match acts.find(|(position, _)| *position == lines[0].0) {
            Some((_, act)) => act_texts(act),
            None => fields.unlisted_act_texts().collect(),
        };
        let mut lines = lines.iter();
        if let Some(line) = lines.find(|line| !is_among(line.2, &texts, |text| text)) {
            return contradiction(line.1);
        }
    }
    Ok(())
}

fn is_among(text: Option<Value<'_>>, texts: &[String], current: impl Fn(&str) -> &str) -> bool {
    let fits = |template: &String| {
        let fits = |text| wording::fits(current(text), template);
        text.is_none_or(|text| text.as_str().is_some_and(fits))
    };
    texts.iter().any(fits)
}

struct Fields<'d> {
    is_v2: bool,
    cost: Option<Value<'d>>,
    goal: Option<Value<'d>>,
    people: Option<Value<'d>>,
    /// `None` if the list is absent, and `Some(None)` if it is misshapen.
    #[allow(clippy::option_option)]
    acts: Option<Option<Array<'d>>>,
    by_topic: [OnceCell<Vec<String>>; Topic::ALL.len()],
    of_any_act: OnceCell<BTreeSet<String>>,
}

impl<'d> Fields<'d> {
    fn of(record: Object<'d>) -> Self {
        let [typ, cost, goal, people, protection] =
            record.pick(["typ", "cost", "goal", "people", "protection"]);
        let is_v2 = typ.and_then(Value::as_str) == Some(StatementType::ConductRecordV2.as_str());
        let list = if is_v2 { "by" } else { "acts" };
        Self {
            is_v2,
            cost,
            goal,
            people,
            acts: protection.and_then(|protection| match protection.as_object() {
                Some(protection) => protection.get(list).map(Value::as_array),
                None => Some(None),
            }),
            by_topic: Default::default(),
            of_any_act: OnceCell::new(),
        }
    }

    fn act_key(&self, index: u64) -> Key {
        if self.is_v2 {
            Key::Group(index)
        } else {
            Key::Act(index)
        }
    }

    fn topic_gives(&self, topic: Topic, text: Option<Value<'_>>) -> bool {
        let texts = self.by_topic[topic as usize].get_or_init(|| self.topic_texts(topic));
        is_among(text, texts, |text| topic.current(text))
    }

    fn some_key_gives(&self, text: Option<Value<'_>>, class_fits: impl Fn(&Key) -> bool) -> bool {
        let gives = |&topic| class_fits(&Key::Topic(topic)) && self.topic_gives(topic, text);
        Topic::ALL.iter().any(gives) || (class_fits(&self.act_key(0)) && self.some_act_gives(text))
    }

    fn some_act_gives(&self, text: Option<Value<'_>>) -> bool {
        let texts = self.of_any_act.get_or_init(|| {
            let acts = self.acts.clone().flatten().into_iter().flatten();
            let mut texts: BTreeSet<_> = self.unlisted_act_texts().collect();
            // Unlike `collect`, this never holds the repeats.
            texts.extend(acts.flat_map(act_texts));
            texts
        });
        // Of these templates, only one has a hole.
        let fits = |text| {
            let fits = |template| texts.contains(template) && wording::fits(text, template);
            fits(text) || fits(STOPPED_TOOL)
        };
        text.map_or(!texts.is_empty(), |text| text.as_str().is_some_and(fits))
    }

    /// The texts for an act that the record does not list: any, if the whole list is absent.
    fn unlisted_act_texts(&self) -> impl Iterator<Item = String> {
        let templates = wording::ACT_TEMPLATES.iter();
        (templates.filter(|_| self.acts.is_none())).map(ToString::to_string)
    }

    fn topic_texts(&self, topic: Topic) -> Vec<String> {
        let (block, texts): (_, fn(Object<'_>) -> Vec<String>) = match topic {
            Topic::ModelCost => (self.cost, model_cost_texts),
            Topic::Mu => (self.cost, mu_texts),
            Topic::GoalMode => (self.goal, goal_mode_texts),
            Topic::GoalNode => (self.goal, goal_node_texts),
            Topic::GoalVerdict => (self.goal, goal_verdict_texts),
            Topic::Messages => (self.people, messages_texts),
            Topic::Compactions => (self.people, compactions_texts),
            Topic::ProtectionMode => {
                let is_on = |mode: Value<'_>| mode.as_str() != Some(Mode::Off.as_str());
                let all_off = |acts: Array<'_>| !acts.filter_map(|act| act.get("mode")).any(is_on);
                let all_off = (self.acts.clone()).is_none_or(|acts| acts.is_some_and(all_off));
                return Vec::from_iter(wording::protection_mode(all_off));
            }
        };
        match block {
            Some(block) => block.as_object().map(texts).unwrap_or_default(),
            None => topic.templates().iter().map(ToString::to_string).collect(),
        }
    }
}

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

fn model_cost_texts(cost: Object<'_>) -> Vec<String> {
    let amount = filling::<Mmu>(cost.get("model_cost_mmu"), AMOUNT);
    Vec::from_iter(amount.map(wording::model_cost))
}

fn mu_texts(cost: Object<'_>) -> Vec<String> {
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

fn goal_mode_texts(goal: Object<'_>) -> Vec<String> {
    let modes = choices(goal.get("mode"), GoalMode::ALL);
    modes.map(wording::goal_mode).collect()
}

fn goal_node_texts(goal: Object<'_>) -> Vec<String> {
    let [status, id] = goal.pick(["canon_node_status", "canon_node_id"]);
    // The pair is optional, so the absence of both says that there is no node.
    let statuses = choices(status, NodeStatus::ALL).filter(|_| status.or(id).is_some());
    let text = |status| wording::goal_node(Some(status), filling::<NodeId>(id, NODE));
    statuses.filter_map(text).collect()
}

fn goal_verdict_texts(goal: Object<'_>) -> Vec<String> {
    let [mode, counts @ ..] = goal.pick(["mode", "on_goal", "judged", "turns"]);
    let counts = counts.map(|count| filling::<Count>(count, NUMBER));
    let text = |mode| wording::goal_verdict(mode, counts.each_ref().map(Option::as_ref));
    Vec::from_iter(choices(mode, GoalMode::ALL).find_map(text))
}

fn messages_texts(people: Object<'_>) -> Vec<String> {
    let counts = fillings_or_null::<Count>(people.get("messages_from_person"), NUMBER);
    counts.map(wording::messages).collect()
}

fn compactions_texts(people: Object<'_>) -> Vec<String> {
    let count = filling::<Count>(people.get("compactions"), NUMBER);
    Vec::from_iter(count.map(wording::compactions))
}

/// The texts for an act or a group of acts. One that has all its members has at most one.
pub(crate) fn act_texts(act: Value<'_>) -> Vec<String> {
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
