//! The claim table: which lines a record's facts give.
//!
//! ```
//! use conduct_record_model::claims::{self, Acts};
//! # use conduct_record_model::{Cost, Goal, People, Shaped};
//! # use conduct_canonical_json::Document;
//! # fn decode<T: Shaped>(text: &str) -> T { T::decode(Document::parse(text).unwrap().root()).unwrap() }
//! # let cost: Cost = decode(r#"{"as_of":"2026-01-01T00:00:00Z","model_cost_mmu":"1200",
//! #     "mu_charged_mmu":null,"mu_status":"none","row_count":3}"#);
//! # let goal: Goal = decode(r#"{"mode":"off","on_goal":null,"judged":null,"turns":null,
//! #     "contract_sha256":null,"previous_contract_sha256":null,"seal_version":null,"seal_reason":null}"#);
//! # let people: People = decode(r#"{"messages_from_person":1,"compactions":0}"#);
//!
//! let lines = claims::lines(&cost, &goal, Acts::Listed(&[]), &people);
//! assert_eq!(lines[0].text.as_str(), "model cost 1200 mmu");
//! ```

use std::fmt;

use conduct_canonical_json::Object;

use crate::act::ActGroup;
use crate::pattern::{self, Pattern};
use crate::shape::{ensure, required};
pub use crate::wording::templates;
use crate::wording::{self, ACT_TEMPLATES, Topic};
use crate::{Act, Cost, Goal, Mode, MuStatus, People, ShapeError, ToolName};

string_enums! {
    /// What kind of claim a line makes.
    Class {
        Measured = "measured",
        Verdict = "verdict",
        Estimate = "estimate",
        Benchmark = "benchmark",
        Outcome = "outcome",
    }
}

pub(crate) const KEY: Pattern = Pattern {
    description: "a key of the claim table",
    regex: || {
        let topics: Vec<_> = Topic::ALL.iter().map(|topic| topic.as_str()).collect();
        let (topics, index) = (topics.join("|"), (pattern::NUMBER.regex)());
        format!("{topics}|protection.(act|group).({index})").replace('.', r"\.")
    },
    matches: |text| ClaimKey::parse(text).is_some(),
};

pub(crate) const TEXT: Pattern = Pattern {
    description: "a text of the claim table",
    regex: || {
        templates()
            .map(wording::regex)
            .collect::<Vec<_>>()
            .join("|")
    },
    matches: |text| templates().any(|template| wording::fits(text, template)),
};

text_types! {
    /// A key of the claim table.
    LineKey: KEY;
    /// A text of the claim table. No other sentence parses as one.
    LineText: TEXT;
}

object! {
    /// One claim, worded by the claim table.
    Line where is_in_the_table {
        required {
            /// What kind of claim it is.
            class: Class,
            /// What it is about.
            key: LineKey,
            /// The claim.
            text: LineText,
        }
    }
}

fn is_in_the_table(line: Object<'_>) -> Result<(), ShapeError> {
    let key = line.get_str("key").and_then(ClaimKey::parse);
    let class = required(line, "class")?;
    let rule = "a line has its key's class and one of its key's texts";
    ensure(key.map(ClaimKey::class) == Some(class), "class", rule)?;
    let text = line.get_str("text").unwrap_or_default();
    let mut templates = key.into_iter().flat_map(ClaimKey::templates);
    ensure(templates.any(|t| wording::fits(text, t)), "text", rule)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClaimKey {
    Topic(Topic),
    Act(u64),
    Group(u64),
}

impl ClaimKey {
    const ACT: &str = "protection.act.";
    const GROUP: &str = "protection.group.";

    pub fn parse(text: &str) -> Option<Self> {
        let index_after = |prefix| {
            let digits = text.strip_prefix(prefix)?;
            (pattern::NUMBER.matches)(digits).then(|| digits.parse().ok())?
        };
        (index_after(Self::ACT).map(Self::Act))
            .or_else(|| index_after(Self::GROUP).map(Self::Group))
            .or_else(|| text.parse().ok().map(Self::Topic))
    }

    pub fn class(self) -> Class {
        match self {
            Self::Topic(Topic::GoalVerdict) | Self::Act(_) | Self::Group(_) => Class::Verdict,
            Self::Topic(_) => Class::Measured,
        }
    }

    fn templates(self) -> &'static [&'static str] {
        match self {
            Self::Topic(topic) => topic.templates(),
            Self::Act(_) | Self::Group(_) => ACT_TEMPLATES,
        }
    }
}

impl fmt::Display for ClaimKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Topic(topic) => topic.fmt(f),
            Self::Act(index) => write!(f, "{}{index}", Self::ACT),
            Self::Group(index) => write!(f, "{}{index}", Self::GROUP),
        }
    }
}

/// A record's acts, as its version holds them.
#[derive(Clone, Copy, Debug)]
pub enum Acts<'a> {
    /// In a v1.
    Listed(&'a [Act]),
    /// In a v2.
    Grouped(&'a [ActGroup]),
}

/// The lines of a record with these facts, in order.
pub fn lines(cost: &Cost, goal: &Goal, acts: Acts<'_>, people: &People) -> Vec<Line> {
    let amount = match cost.mu_status {
        MuStatus::Final => cost.mu_charged_mmu,
        _ => cost.mu_provisional_mmu.flatten(),
    };
    let node = goal.canon_node_id.as_ref().and_then(Option::as_ref);
    let turns = [goal.on_goal, goal.judged, goal.turns];
    let (key, acts): (fn(u64) -> ClaimKey, Vec<_>) = match acts {
        Acts::Listed(acts) => (
            ClaimKey::Act,
            acts.iter()
                .map(|a| (a.mode, a.verdict, &a.tool_name))
                .collect(),
        ),
        Acts::Grouped(rows) => (
            ClaimKey::Group,
            rows.iter()
                .map(|r| (r.mode, r.verdict, &r.tool_name))
                .collect(),
        ),
    };
    let all_off = acts.iter().all(|(mode, ..)| *mode == Mode::Off);

    let before_acts = [
        (
            Topic::ModelCost,
            Some(wording::model_cost(cost.model_cost_mmu)),
        ),
        (Topic::Mu, wording::mu(cost.mu_status, amount)),
        (Topic::GoalMode, Some(wording::goal_mode(goal.mode))),
        (
            Topic::GoalNode,
            wording::goal_node(goal.canon_node_status, node),
        ),
        (Topic::GoalVerdict, wording::goal_verdict(goal.mode, turns)),
        (Topic::ProtectionMode, wording::protection_mode(all_off)),
    ];
    let about_acts = (0..).zip(acts).map(|(index, (mode, verdict, tool))| {
        let tool = tool.as_ref().map(ToolName::as_str);
        (key(index), wording::act(mode, verdict, tool))
    });
    let after_acts = [
        (
            Topic::Messages,
            Some(wording::messages(people.messages_from_person)),
        ),
        (
            Topic::Compactions,
            Some(wording::compactions(people.compactions)),
        ),
    ];

    let keyed = |(topic, text)| (ClaimKey::Topic(topic), text);
    let line = |(key, text): (ClaimKey, Option<String>)| {
        Some(Line {
            class: key.class(),
            text: LineText(text?.into()),
            key: LineKey(key.to_string().into()),
        })
    };
    let claims = before_acts.map(keyed).into_iter().chain(about_acts);
    claims
        .chain(after_acts.map(keyed))
        .filter_map(line)
        .collect()
}
