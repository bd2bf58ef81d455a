//! Arbitrary lineages, across the switch to v2 and key rotations.

use conduct_signer::model::{ActTuple, Count, GoalMode, Mode, MuStatus, StatementType, Verdict};
use conduct_signer::{Facts, Lists, Previous, Signed, bundle};
use conduct_test_support::seeded;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::{collection, option};

use crate::sample::{citation, commit, facts, key, minute, verified};

/// What happens between two builds.
#[derive(Clone, Debug)]
struct Step {
    facts: Facts,
    citations: usize,
    acts: Vec<ActTuple>,
    rotates: bool,
    resumes: bool,
}

prop_compose! {
    fn any_facts()(
        status in select(MuStatus::ALL),
        mode in select(GoalMode::ALL),
        mut numbers in any::<[u32; 3]>(),
        messages in option::of(0..9_u32),
    ) -> Facts {
        let mut facts = facts(0);
        facts.cost.model_cost_mmu = numbers[0].into();
        facts.cost.mu_status = status;
        facts.cost.mu_charged_mmu = (status == MuStatus::Final).then(|| numbers[1].into());
        facts.people.messages_from_person = messages.map(Count::from);

        let goal = &mut facts.goal;
        numbers.sort_unstable();
        goal.mode = mode;
        [goal.on_goal, goal.judged, goal.turns] =
            numbers.map(|number| (mode != GoalMode::Off).then(|| number.into()));
        goal.contract_sha256.take_if(|_| mode != GoalMode::Sealed);
        facts
    }
}

prop_compose! {
    fn any_act()(
        id in any::<u64>(),
        mode in select(Mode::ALL),
        verdict in select(Verdict::ALL),
        tool in option::of("[A-F ]{0,2}"),
    ) -> ActTuple {
        ActTuple::new(&id.to_string(), mode, verdict, tool.as_deref())
    }
}

prop_compose! {
    fn any_step()(
        facts in any_facts(),
        citations in prop_oneof![0..40_usize, 990..1_010_usize, 1_990..2_010_usize],
        acts in collection::vec(any_act(), 0..40),
        rotates in any::<bool>(),
        resumes in any::<bool>(),
    ) -> Step {
        Step { facts, citations, acts, rotates, resumes }
    }
}

/// The builds, and the seed of the last key.
fn builds(steps: Vec<Step>) -> (Vec<Signed>, u8) {
    let (mut builds, mut lists, mut seed) = (Vec::new(), Lists::default(), 1);
    let mut spent = 0;
    for (at, mut step) in (0..).zip(steps) {
        // A cost that falls would raise a warning.
        spent += step.facts.cost.model_cost_mmu.get();
        step.facts.cost.model_cost_mmu = spent.try_into().unwrap();
        if let Some(resumed) = builds
            .last()
            .filter(|_| step.resumes)
            .and_then(Lists::resume)
        {
            lists = resumed;
        }
        let held = usize::try_from(lists.citation_count()).unwrap();
        lists.extend((held..held + step.citations).map(citation));
        lists.extend(step.acts);
        seed += u8::from(step.rotates);
        (step.facts.built_at, step.facts.lists_as_of) = (minute(2 * at + 1), minute(2 * at));

        let (signer, previous) = (key(seed).signer(), Previous::from(builds.last()));
        let built = signer
            .conduct_record(&step.facts, lists.clone(), previous)
            .unwrap();
        let is_v2 = |build: &Signed| build.typ() == StatementType::ConductRecordV2;
        assert!(
            built
                .iter()
                .all(|build| is_v2(build) == (lists.citation_count() > 2_000))
        );
        builds.extend(built);
    }
    (builds, seed)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_lineage_verifies_with_no_warning(steps in collection::vec(any_step(), 1..7)) {
        let (builds, seed) = builds(steps);
        let pr = key(seed).signer().pr_record(&builds, vec![commit('a', true)], None).unwrap();
        let bundle = bundle(builds.iter().chain([&pr])).unwrap();
        let report = verified(&bundle, &(1..=seed).collect::<Vec<_>>(), &[]);

        let flags = report["flags"].to_string();
        for unexpected in ["since previous build", "lineage truncated", "not in bundle"] {
            prop_assert!(!flags.contains(unexpected), "{unexpected}");
        }
    }
}
