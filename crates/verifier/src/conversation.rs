//! The conversations of a valid input, read the same way from a v1 and a v2.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use conduct_record_model::json::{Object, Value};
use conduct_record_model::read::unix_millis;
use conduct_record_model::{Cost, Count, Digest, Goal, Mode, People, StatementType, Verb};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::members::{self, member};
use crate::{Verified, VerifiedStatement};

/// A conversation, as one of its builds tells it. A build tells everything from the start.
///
/// Valid does not mean well formed, so a method gives `None` for a member that is missing or has
/// another shape. Strings are the signer's own: escape them before showing them.
#[derive(Clone, Copy, Debug)]
pub struct VerifiedConversation<'r> {
    build: VerifiedStatement<'r>,
    earlier_builds: u64,
    reaches_first_build: bool,
    is_continued: bool,
    in_pull_request: bool,
}

/// How often guardrails did one thing about one tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ToolCount<'r> {
    /// The tool, unless the record names none.
    pub tool_name: Option<&'r str>,
    /// How often.
    pub count: u64,
}

impl<'r> Verified<'r> {
    /// Each conversation once, as its newest build tells it, so that a sum counts nothing twice.
    ///
    /// If a conversation has builds that no chain joins, the one with the latest `built_at` is its
    /// newest, and of equals the last in the input.
    pub fn conversations(self) -> Vec<VerifiedConversation<'r>> {
        let mut newest: Vec<(Option<i64>, VerifiedConversation<'r>)> = Vec::new();
        let mut places = BTreeMap::new();
        for end in self.builds().into_iter().filter(|end| !end.is_continued) {
            let time = end.built_at().and_then(unix_millis);
            let place = end
                .lineage_key()
                .map(|key| *places.entry(key).or_insert(newest.len()));
            match place.and_then(|place| newest.get_mut(place)) {
                Some(other) if other.0 > time => {}
                Some(other) => *other = (time, end),
                None => newest.push((time, end)),
            }
        }
        newest.into_iter().map(|(_, end)| end).collect()
    }

    /// The conversations as every build tells them, in the input's order. Their costs overlap.
    pub fn builds(self) -> Vec<VerifiedConversation<'r>> {
        let mut builds: Vec<VerifiedConversation<'r>> = Vec::new();
        let mut places: BTreeMap<Digest, usize> = BTreeMap::new();
        for build in self.statements().filter(|s| s.typ().is_conduct_record()) {
            let previous = build.predecessor();
            let earlier = previous
                .and_then(|digest| places.get(&digest))
                .map(|&place| {
                    builds[place].is_continued = true;
                    builds[place]
                });
            places.insert(build.digest(), builds.len());
            builds.push(VerifiedConversation {
                build,
                earlier_builds: earlier.map_or(0, |earlier| earlier.earlier_builds + 1),
                reaches_first_build: earlier.map_or(previous.is_none(), |e| e.reaches_first_build),
                is_continued: false,
                in_pull_request: false,
            });
        }

        let pr_records = self
            .statements()
            .filter(|s| s.typ() == StatementType::PrRecord);
        let named = pr_records.flat_map(VerifiedStatement::conduct_digests);
        let named: BTreeSet<_> = named.filter_map(|digest| places.get(&digest)).collect();
        let keys: BTreeSet<_> = named
            .iter()
            .filter_map(|&&at| builds[at].lineage_key())
            .collect();
        for (place, build) in builds.iter_mut().enumerate() {
            build.in_pull_request =
                named.contains(&place) || build.lineage_key().is_some_and(|key| keys.contains(key));
        }
        builds
    }
}

impl<'r> VerifiedConversation<'r> {
    /// The signed record.
    pub fn build(self) -> VerifiedStatement<'r> {
        self.build
    }

    /// The opaque key that all its builds share.
    pub fn lineage_key(self) -> Option<&'r str> {
        self.json().get_str("lineage_key")
    }

    /// Whose conversation the signer says it was.
    pub fn org_id(self) -> Option<&'r str> {
        self.json().get_str("org_id")
    }

    /// When the build was made.
    pub fn built_at(self) -> Option<&'r str> {
        self.json().get_str("built_at")
    }

    /// How many builds before this one the input has in its chain.
    pub fn earlier_builds(self) -> u64 {
        self.earlier_builds
    }

    /// Whether that chain goes back to the conversation's first build.
    pub fn reaches_first_build(self) -> bool {
        self.reaches_first_build
    }

    /// Whether a later build in the input follows this one.
    pub fn is_continued(self) -> bool {
        self.is_continued
    }

    /// Whether a PR record in the input names this build, or another of the same conversation.
    pub fn in_pull_request(self) -> bool {
        self.in_pull_request
    }

    /// What it cost. That is a lower bound if there are [`calls_without_cost`](Self::calls_without_cost).
    pub fn cost(self) -> Option<Cost> {
        member(self.json(), "cost")
    }

    /// How many model calls it cites.
    pub fn calls(self) -> Option<u64> {
        members::calls(self.json(), self.is_v2())
    }

    /// How many of those calls the cost leaves out, for lack of a price or of a token count.
    pub fn calls_without_cost(self) -> u64 {
        let counts = self.calls().zip(self.cost());
        counts.map_or(0, |(calls, cost)| {
            calls.saturating_sub(cost.row_count.get())
        })
    }

    /// The goal, and how turns were judged.
    pub fn goal(self) -> Option<Goal> {
        member(self.json(), "goal")
    }

    /// How much a person took part.
    pub fn people(self) -> Option<People> {
        member(self.json(), "people")
    }

    /// How many decisions guardrails made while they were not off.
    pub fn decisions(self) -> Option<u64> {
        let mut total = 0;
        self.each_act(|mode, _, acts| total += u64::from(mode != Mode::Off) * acts.count)?;
        Some(total)
    }

    /// The tools whose use was stopped, the most frequent first.
    pub fn stopped(self) -> Option<Vec<ToolCount<'r>>> {
        self.tools(Verb::Stopped)
    }

    /// The tools that a decision came to `verb` for, the most frequent first.
    pub fn tools(self, verb: Verb) -> Option<Vec<ToolCount<'r>>> {
        let mut counts = BTreeMap::new();
        self.each_act(|_, found, acts| {
            if found == Some(verb) {
                *counts.entry(acts.tool_name).or_default() += acts.count;
            }
        })?;
        let tool = |(tool_name, count)| ToolCount { tool_name, count };
        let mut tools: Vec<_> = counts.into_iter().map(tool).collect();
        tools.sort_by_key(|tool| Reverse(tool.count));
        Some(tools)
    }

    /// A tool's name is taken as it is, so that an odd one cannot hide a refusal. No sum overflows,
    /// since a valid v2 has at most 64 rows.
    fn each_act(self, mut visit: impl FnMut(Mode, Option<Verb>, ToolCount<'r>)) -> Option<()> {
        let is_v2 = self.is_v2();
        let list = self
            .json()
            .get("protection")?
            .get(if is_v2 { "by" } else { "acts" })?;
        for act in list.as_array()?.map(Value::as_object) {
            let act = act?;
            let mode = member(act, "mode")?;
            let count = if is_v2 {
                member::<Count>(act, "count")?.get()
            } else {
                1
            };
            let tool_name = act.get_str("tool_name");
            visit(
                mode,
                Verb::of(mode, member(act, "verdict")?),
                ToolCount { tool_name, count },
            );
        }
        Some(())
    }

    fn is_v2(self) -> bool {
        self.build.typ() == StatementType::ConductRecordV2
    }

    fn json(self) -> Object<'r> {
        self.build.json()
    }
}

/// An object with a member for each method, and null for `None`.
impl Serialize for VerifiedConversation<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut out = out.serialize_struct("Conversation", 17)?;
        out.serialize_field("lineage_key", &self.lineage_key())?;
        out.serialize_field("org_id", &self.org_id())?;
        out.serialize_field("digest", &self.build.digest())?;
        out.serialize_field("typ", &self.build.typ())?;
        out.serialize_field("signing_key_id", self.build.signing_key_id())?;
        out.serialize_field("built_at", &self.built_at())?;
        out.serialize_field("earlier_builds", &self.earlier_builds)?;
        out.serialize_field("reaches_first_build", &self.reaches_first_build)?;
        out.serialize_field("in_pull_request", &self.in_pull_request)?;
        out.serialize_field("calls", &self.calls())?;
        out.serialize_field("calls_without_cost", &self.calls_without_cost())?;
        out.serialize_field("cost", &self.cost())?;
        out.serialize_field("goal", &self.goal())?;
        out.serialize_field("people", &self.people())?;
        out.serialize_field("stopped", &self.stopped())?;
        out.serialize_field("nudged", &self.tools(Verb::Nudged))?;
        out.serialize_field("flagged", &self.tools(Verb::Flagged))?;
        out.end()
    }
}
