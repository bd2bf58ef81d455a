//! The part of a conversation's cost that belongs to a pull request.
//!
//! A commit is charged the calls since its conversation's previous commit, whichever repository
//! that went to. So no call is charged to two commits.

use conduct_events::Amount;
use conduct_ledger::BilledCall;
use conduct_record_model::parts::{LineageCost, Span};
use conduct_record_model::{Cost, Count, Id, Mmu, MuStatus, PrCost, ShapeError};
use jiff::Timestamp;

/// From just after the first time, or from the start, up to and including the second.
type Stretch = (Option<Timestamp>, Timestamp);

/// The commits of one conversation.
#[derive(Default)]
pub(super) struct Timeline {
    /// When its work for each ended, and whether it is in the pull request in some form.
    pub(super) commits: Vec<(Timestamp, bool)>,
    /// How many of the pull request's bound commits it is behind.
    pub(super) bound: usize,
}

impl Timeline {
    /// Gives the pull request the calls that come after every commit.
    pub(super) fn take_the_rest(&mut self, calls: &[BilledCall]) {
        let last = calls.last().map(|call| call.at);
        let last = last.filter(|last| self.commits.iter().all(|(at, _)| at < last));
        self.commits.extend(last.map(|at| (at, true)));
    }
}

/// One conversation's share, given its calls, earliest first, and what all of it cost.
pub(super) fn of(
    lineage: &Id,
    timeline: Timeline,
    calls: &[BilledCall],
    whole: &Cost,
) -> Result<LineageCost, ShapeError> {
    let stretches = stretches(timeline.commits);
    let up_to = |end| calls.partition_point(|call| call.at <= end);
    let within = |&(after, end): &Stretch| &calls[after.map_or(0, up_to)..up_to(end)];
    let calls = stretches
        .iter()
        .flat_map(within)
        .filter_map(|call| call.cost);
    let cost = calls.clone().sum::<Amount>().to_mmu();
    let charge = |whole_charge| in_proportion(whole_charge, cost, whole.model_cost_mmu);
    Ok(LineageCost {
        commits: Count::try_from(timeline.bound as u64)?,
        lineage_key: lineage.clone(),
        model_cost_mmu: cost,
        mu_charged_mmu: whole.mu_charged_mmu.map(charge),
        mu_status: whole.mu_status,
        row_count: Count::try_from(calls.count() as u64)?,
        spans: stretches.iter().map(span).collect::<Result<_, _>>()?,
    })
}

/// The shares added up.
pub(super) fn total(lineages: Vec<LineageCost>) -> Result<PrCost, ShapeError> {
    let sum =
        |part: fn(&LineageCost) -> u64| lineages.iter().map(part).fold(0, u64::saturating_add);
    let is_any = |status: &MuStatus| lineages.iter().any(|it| it.mu_status == *status);
    let mu_status = [MuStatus::Pending, MuStatus::Final]
        .into_iter()
        .find(is_any);
    let charged = Mmu::try_from(sum(|it| it.mu_charged_mmu.unwrap_or_default().get()))?;
    Ok(PrCost {
        model_cost_mmu: sum(|it| it.model_cost_mmu.get()).try_into()?,
        mu_charged_mmu: (mu_status == Some(MuStatus::Final)).then_some(charged),
        mu_status: mu_status.unwrap_or(MuStatus::NotCharged),
        row_count: sum(|it| it.row_count.get()).try_into()?,
        lineages,
    })
}

/// One stretch for each unbroken run of the pull request's commits.
fn stretches(mut timeline: Vec<(Timestamp, bool)>) -> Vec<Stretch> {
    timeline.sort_by_key(|&(at, _)| at);
    let mut stretches = Vec::new();
    let mut after = None;
    for run in timeline.chunk_by(|a, b| a.1 == b.1) {
        let (end, is_ours) = run[run.len() - 1];
        if is_ours {
            stretches.push((after, end));
        }
        after = Some(end);
    }
    stretches
}

fn span(&(after, up_to): &Stretch) -> Result<Span, ShapeError> {
    let time = |at: Timestamp| format!("{at:.6}").parse();
    Ok(Span {
        after: after.map(time).transpose()?,
        up_to: time(up_to)?,
    })
}

/// `amount` × `part` / `whole`, rounded down, and at most `amount`.
fn in_proportion(amount: Mmu, part: Mmu, whole: Mmu) -> Mmu {
    let product = u128::from(amount.get()) * u128::from(part.min(whole).get());
    let share = product.checked_div(whole.get().into()).unwrap_or_default();
    let share = u64::try_from(share).ok().and_then(|it| it.try_into().ok());
    share.unwrap_or(amount)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_merge_and_a_tie_goes_to_the_commit_given_first() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let timeline = [(2, true), (1, true), (5, false), (5, true), (9, false)];
        let found = stretches(timeline.map(|(second, ours)| (at(second), ours)).into());
        assert_eq!(found, [(None, at(2)), (Some(at(5)), at(5))]);
    }

    #[test]
    fn a_charge_is_shared_by_cost() {
        let [charge, part, whole] = [100, 1, 3].map(Mmu::from);
        assert_eq!(in_proportion(charge, part, whole), Mmu::from(33));
        assert_eq!(in_proportion(charge, part, Mmu::ZERO), Mmu::ZERO);
    }
}
