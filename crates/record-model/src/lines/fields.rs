//! A record's fields, asked whether they give a line's text. Each block is read at most once.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use conduct_canonical_json::{Array, Object, Value};

use super::texts::{self, act_texts};
use crate::claims::ClaimKey;
use crate::wording::{self, STOPPED_TOOL, Topic};
use crate::{Mode, StatementType};

pub(super) fn is_among(
    text: Option<Value<'_>>,
    texts: &[String],
    current: impl Fn(&str) -> &str,
) -> bool {
    let fits = |template: &String| {
        let fits = |text| wording::fits(current(text), template);
        text.is_none_or(|text| text.as_str().is_some_and(fits))
    };
    texts.iter().any(fits)
}

pub(super) struct Fields<'d> {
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
    pub fn of(record: Object<'d>) -> Self {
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

    pub fn listed_acts(&self) -> impl Iterator<Item = Value<'d>> + use<'d> {
        self.acts.clone().flatten().into_iter().flatten()
    }

    pub fn act_key(&self, index: u64) -> ClaimKey {
        if self.is_v2 {
            ClaimKey::Group(index)
        } else {
            ClaimKey::Act(index)
        }
    }

    pub fn topic_gives(&self, topic: Topic, text: Option<Value<'_>>) -> bool {
        let texts = self.by_topic[topic as usize].get_or_init(|| self.topic_texts(topic));
        is_among(text, texts, |text| topic.current(text))
    }

    pub fn some_key_gives(
        &self,
        text: Option<Value<'_>>,
        class_fits: impl Fn(&ClaimKey) -> bool,
    ) -> bool {
        let gives = |&topic| class_fits(&ClaimKey::Topic(topic)) && self.topic_gives(topic, text);
        Topic::ALL.iter().any(gives) || (class_fits(&self.act_key(0)) && self.some_act_gives(text))
    }

    fn some_act_gives(&self, text: Option<Value<'_>>) -> bool {
        let texts = self.of_any_act.get_or_init(|| {
            let mut texts: BTreeSet<_> = self.unlisted_act_texts().collect();
            // Unlike `collect`, this never holds the repeats.
            texts.extend(self.listed_acts().flat_map(act_texts));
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
    pub fn unlisted_act_texts(&self) -> impl Iterator<Item = String> {
        let templates = wording::ACT_TEMPLATES.iter();
        (templates.filter(|_| self.acts.is_none())).map(ToString::to_string)
    }

    fn topic_texts(&self, topic: Topic) -> Vec<String> {
        let (block, texts_of): (_, fn(Object<'_>) -> Vec<String>) = match topic {
            Topic::ModelCost => (self.cost, texts::model_cost),
            Topic::Mu => (self.cost, texts::mu),
            Topic::GoalMode => (self.goal, texts::goal_mode),
            Topic::GoalNode => (self.goal, texts::goal_node),
            Topic::GoalVerdict => (self.goal, texts::goal_verdict),
            Topic::Messages => (self.people, texts::messages),
            Topic::Compactions => (self.people, texts::compactions),
            Topic::ProtectionMode => {
                let is_on = |mode: Value<'_>| mode.as_str() != Some(Mode::Off.as_str());
                let all_off = |acts: Array<'_>| !acts.filter_map(|act| act.get("mode")).any(is_on);
                let all_off = (self.acts.clone()).is_none_or(|acts| acts.is_some_and(all_off));
                return Vec::from_iter(wording::protection_mode(all_off));
            }
        };
        match block {
            Some(block) => block.as_object().map(texts_of).unwrap_or_default(),
            None => topic.templates().iter().map(ToString::to_string).collect(),
        }
    }
}
