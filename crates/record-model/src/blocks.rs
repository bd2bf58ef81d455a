//! The blocks that both versions of a conduct record share: cost, goal and people.

use conduct_canonical_json::Object;

use crate::shape::ensure;
use crate::text::NodeId;
use crate::time::LooseTime;
use crate::{Count, Digest, Mmu, ShapeError, Shaped};

string_enums! {
    /// Where billing stands.
    MuStatus {
        Pending = "pending",
        Final = "final",
        NotCharged = "none",
    }

    /// Whether the agent's turns were held to a goal.
    GoalMode {
        Off = "off",
        Implicit = "implicit",
        Sealed = "sealed",
    }

    /// Why a contract was sealed.
    SealReason {
        FirstSeal = "first_seal",
        ResealAfterExpiry = "reseal_after_expiry",
        OwnerUpdate = "owner_update",
    }

    /// Whether a contract has its node in Mnemom's Canon yet.
    NodeStatus {
        Written = "written",
        Pending = "pending",
    }
}

object! {
    /// What the conversation cost, in mmu. 100,000 mmu are one US dollar.
    Cost where cost_is_consistent {
        required {
            /// When these figures were taken.
            as_of: LooseTime,
            /// The cost of the model calls.
            model_cost_mmu: Mmu,
            /// The charge on top of that, once it is final.
            mu_charged_mmu: Option<Mmu>,
            /// Where billing stands.
            mu_status: MuStatus,
            /// The number of billed calls.
            row_count: Count,
        }
        optional {
            /// In older records: the rate of the charge, in hundredths of a percent.
            mu_rate_bps: Count,
            /// In older records: the cost at that rate, rounded down, while billing is pending.
            mu_provisional_mmu: Option<Mmu>,
        }
    }
}

impl Cost {
    /// The cost of `calls` model calls, with no charge on top of it.
    pub fn uncharged(model_cost: Mmu, calls: Count, as_of: impl Into<LooseTime>) -> Self {
        Self {
            as_of: as_of.into(),
            model_cost_mmu: model_cost,
            mu_charged_mmu: None,
            mu_status: MuStatus::NotCharged,
            row_count: calls,
            mu_rate_bps: None,
            mu_provisional_mmu: None,
        }
    }

    /// The provisional amount for a cost at a rate, unless it is too large to write.
    pub fn provisional(model_cost: Mmu, rate_bps: Count) -> Option<Mmu> {
        let amount = u128::from(model_cost.get()) * u128::from(rate_bps.get()) / 10_000;
        Mmu::try_from(u64::try_from(amount).ok()?).ok()
    }
}

pub(crate) fn charged_when_final(cost: Object<'_>) -> Result<(), ShapeError> {
    let is_final = cost.get_str("mu_status") == Some(MuStatus::Final.as_str());
    ensure(
        cost.get_str("mu_charged_mmu").is_some() == is_final,
        "mu_charged_mmu",
        "there is a charge exactly when billing is final",
    )
}

fn cost_is_consistent(cost: Object<'_>) -> Result<(), ShapeError> {
    charged_when_final(cost)?;
    let cost = Cost::decode(cost.as_value())?;
    let rate = cost.mu_rate_bps;
    let due = rate.and_then(|rate| Cost::provisional(cost.model_cost_mmu, rate));
    let given = cost.mu_provisional_mmu.flatten();
    ensure(
        given.is_none() || (cost.mu_status == MuStatus::Pending && given == due),
        "mu_provisional_mmu",
        "a provisional amount is the cost at the rate, and only while billing is pending",
    )
}

object! {
    /// The goal and how turns were judged. The three counts are null exactly when the mode is off.
    Goal where goal_is_consistent {
        required {
            /// The hash of the sealed contract.
            contract_sha256: Option<Digest>,
            /// How many turns were judged.
            judged: Option<Count>,
            /// Whether there was a goal, and of what kind.
            mode: GoalMode,
            /// How many judged turns were on goal.
            on_goal: Option<Count>,
            /// The hash of the contract that this one replaced.
            previous_contract_sha256: Option<Digest>,
            /// Why the contract was sealed.
            seal_reason: Option<SealReason>,
            /// Which seal this is.
            seal_version: Option<Count>,
            /// How many turns there were.
            turns: Option<Count>,
        }
        optional {
            /// How often the agent was nudged back to its goal.
            nudges: Count,
            /// Whether the contract has its Canon node yet.
            canon_node_status: NodeStatus,
            /// That node; null while it is pending.
            canon_node_id: Option<NodeId>,
        }
    }
}

impl Goal {
    /// No turn was held to a goal.
    pub fn off() -> Self {
        Self {
            contract_sha256: None,
            judged: None,
            mode: GoalMode::Off,
            on_goal: None,
            previous_contract_sha256: None,
            seal_reason: None,
            seal_version: None,
            turns: None,
            nudges: None,
            canon_node_status: None,
            canon_node_id: None,
        }
    }

    /// A goal without a contract: `on_goal` of the `judged` turns kept to it, of `turns` in all.
    pub fn implicit(on_goal: Count, judged: Count, turns: Count) -> Self {
        Self {
            mode: GoalMode::Implicit,
            on_goal: Some(on_goal),
            judged: Some(judged),
            turns: Some(turns),
            ..Self::off()
        }
    }
}

fn goal_is_consistent(goal: Object<'_>) -> Result<(), ShapeError> {
    let goal = Goal::decode(goal.as_value())?;
    let is_off = goal.mode == GoalMode::Off;
    let counts = [goal.on_goal, goal.judged, goal.turns];
    ensure(
        counts.iter().all(|count| count.is_none() == is_off),
        "mode",
        "the turn counts are null exactly when the goal is off",
    )?;
    ensure(
        goal.on_goal <= goal.judged,
        "on_goal",
        "no more turns are on goal than were judged",
    )?;
    ensure(
        goal.judged <= goal.turns,
        "judged",
        "no more turns are judged than there were",
    )?;
    ensure(
        goal.contract_sha256.is_none() || goal.mode == GoalMode::Sealed,
        "contract_sha256",
        "only a sealed goal has a contract hash",
    )?;
    let has_node = goal.canon_node_id.map(|id| id.is_some());
    let is_written = |status| status == NodeStatus::Written;
    ensure(
        has_node == goal.canon_node_status.map(is_written),
        "canon_node_id",
        "a Canon node's id goes with its status, and is null exactly while that is pending",
    )
}

object! {
    /// How much a person took part.
    People {
        required {
            /// How often the agent's context was compacted.
            compactions: Count,
            /// Messages that a person sent; null if they could not be told from the others.
            messages_from_person: Option<Count>,
        }
    }
}
