//! Whether a parsed record's lines say what its fields do.

use conduct_canonical_json::{Array, Object, Value};

use crate::claims::Key;
use crate::shape::{as_object, optional, required};
use crate::wording::{self, Topic};
use crate::{Mode, MuStatus, NodeId, Problem, ShapeError, StatementType};

/// The text that the fields give a line, `None` if they give no such line, or why they cannot be
/// read.
type Expected = Result<Option<String>, ShapeError>;

/// Fails at a line that is not what the claim table gives for the record's fields, in current or
/// older wording. A missing member or line is no failure.
pub fn check(record: Object<'_>) -> Result<(), ShapeError> {
    let Some(lines) = record.get("lines").and_then(Value::as_array) else {
        return Ok(());
    };
    let fields = Fields::of(record);
    let contradiction = |index| {
        let error = ShapeError::from(Problem::ContradictsFields);
        Err(error.at(index).under("lines"))
    };

    // Fields are read once however many lines speak of them, which keeps this linear.
    let mut by_topic: [Option<Expected>; Topic::ALL.len()] = Default::default();
    let mut about_acts = Vec::new();
    for (index, line) in lines.enumerate() {
        let Some(line) = line.as_object() else {
            return contradiction(index);
        };
        let [Some(key), class, text] = line.pick(["key", "class", "text"]) else {
            continue;
        };
        let class_fits = |key: &Key| class.is_none_or(|c| c.as_str() == Some(key.class().as_str()));
        match key.as_str().and_then(Key::parse).filter(class_fits) {
            Some(Key::Topic(topic)) => {
                let expected = by_topic[topic as usize].get_or_insert_with(|| fields.text(topic));
                if !agrees(text, expected, |text| topic.current(text)) {
                    return contradiction(index);
                }
            }
            Some(Key::Act(act)) if !fields.is_v2 => about_acts.push((act, index, text)),
            Some(Key::Group(act)) if fields.is_v2 => about_acts.push((act, index, text)),
            _ => return contradiction(index),
        }
    }

    about_acts.sort_unstable_by_key(|&(act, index, _)| (act, index));
    let mut acts = fields.acts().map(|acts| (0..).zip(acts));
    for lines in about_acts.chunk_by(|a, b| a.0 == b.0) {
        let expected = match &mut acts {
            Ok(acts) => match acts.find(|(position, _)| *position == lines[0].0) {
                Some((_, act)) => act_text(act),
                None => Ok(None),
            },
            Err(error) => Err(error.clone()),
        };
        if let Some(line) = lines.iter().find(|line| !agrees(line.2, &expected, |t| t)) {
            return contradiction(line.1);
        }
    }
    Ok(())
}

fn agrees(text: Option<Value<'_>>, expected: &Expected, current: impl Fn(&str) -> &str) -> bool {
    match expected {
        Ok(Some(expected)) => text.is_none_or(|text| text.as_str().map(current) == Some(expected)),
        Ok(None) => false,
        Err(error) => error.problem == Problem::Missing,
    }
}

/// The text for an act or a group of acts.
pub(crate) fn act_text(act: Value<'_>) -> Expected {
    let act = as_object(act)?;
    let tool = act.get("tool_name").ok_or(Problem::Missing)?;
    let (mode, verdict) = (required(act, "mode")?, required(act, "verdict")?);
    Ok(wording::act(mode, verdict, tool.as_str()))
}

struct Fields<'d> {
    is_v2: bool,
    cost: Option<Value<'d>>,
    goal: Option<Value<'d>>,
    people: Option<Value<'d>>,
    protection: Option<Value<'d>>,
}

fn block(member: Option<Value<'_>>) -> Result<Object<'_>, Problem> {
    as_object(member.ok_or(Problem::Missing)?)
}

impl<'d> Fields<'d> {
    fn of(record: Object<'d>) -> Self {
        let [typ, cost, goal, people, protection] =
            record.pick(["typ", "cost", "goal", "people", "protection"]);
        Self {
            is_v2: typ.and_then(Value::as_str) == Some(StatementType::ConductRecordV2.as_str()),
            cost,
            goal,
            people,
            protection,
        }
    }

    fn acts(&self) -> Result<Array<'d>, ShapeError> {
        let name = if self.is_v2 { "by" } else { "acts" };
        let acts = block(self.protection)?.get(name).ok_or(Problem::Missing)?;
        Ok(acts.as_array().ok_or(Problem::MustBe("an array"))?)
    }

    fn text(&self, topic: Topic) -> Expected {
        let (cost, goal, people) = (block(self.cost), block(self.goal), block(self.people));
        Ok(match topic {
            Topic::ModelCost => Some(wording::model_cost(required(cost?, "model_cost_mmu")?)),
            Topic::Mu => {
                let status = required(cost?, "mu_status")?;
                let amount = match status {
                    MuStatus::Final => required(cost?, "mu_charged_mmu")?,
                    MuStatus::Pending => optional(cost?, "mu_provisional_mmu")?.flatten(),
                    MuStatus::NotCharged => None,
                };
                wording::mu(status, amount)
            }
            Topic::GoalMode => Some(wording::goal_mode(required(goal?, "mode")?)),
            Topic::GoalNode => {
                let status = optional(goal?, "canon_node_status")?.flatten();
                let id: Option<NodeId> = optional(goal?, "canon_node_id")?.flatten();
                wording::goal_node(status, id.as_ref())
            }
            Topic::GoalVerdict => {
                let count = |name| required(goal?, name);
                let mode = required(goal?, "mode")?;
                wording::goal_verdict(mode, [count("on_goal")?, count("judged")?, count("turns")?])
            }
            Topic::ProtectionMode => {
                let is_on = |mode: Value<'_>| mode.as_str() != Some(Mode::Off.as_str());
                let mut modes = self.acts()?.filter_map(|act| act.get("mode"));
                wording::protection_mode(!modes.any(is_on))
            }
            Topic::Messages => Some(wording::messages(required(
                people?,
                "messages_from_person",
            )?)),
            Topic::Compactions => Some(wording::compactions(required(people?, "compactions")?)),
        })
    }
}
