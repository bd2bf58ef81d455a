//! Warnings that compare a build with the one before it.

use crate::authoring::*;

pub fn add(area: &mut Area) {
    figures(area);
    misshapen(area);
    across_versions(area);
    which_pairs(area);
    superseded(area);
    odd_steps(area);
}

/// A v1 record without lines, so that no figure contradicts one.
pub fn build(calls: usize, acts: usize, cost: &str) -> Value {
    v1().with("lines", json!([]))
        .with("checkpoints", citations(calls))
        .with("protection.acts", vec![act("off", "pass", None); acts])
        .with("cost.model_cost_mmu", cost)
}

fn pair(case: &mut Draft, earlier: &Value, later: &Value, kinds: &[&str]) {
    let later = later.after(earlier);
    let subject = digest(&later);
    let warnings = kinds.iter().map(|kind| (*kind, subject.as_str()));
    case.bundle(&[earlier, &later])
        .valid()
        .warnings(&warnings.chain([TEST_KEY]).collect::<Vec<_>>());
}

fn figures(area: &mut Area) {
    let usual = build(2, 2, "10");
    let priced = |cost| build(2, 2, cost);
    let moved = |name| usual.with("org_id", name);
    let (calls, acts) = ("WARN-FEWER-CALLS", "WARN-FEWER-ACTS");
    let (cost, organization) = ("WARN-LOWER-COST", "WARN-ORGANIZATION");
    let all = &*[calls, acts, cost, organization].join(" ");
    #[rustfmt::skip]
    let cases: [(_, _, _, _, _, &[_]); 17] = [
        ("same", all, "Nothing changed.", &usual, usual.clone(), &[]),
        ("grown", all, "Everything grew.", &usual, build(3, 3, "11"), &[]),
        ("all", all, "Each kind is raised, in order.", &usual, build(1, 1, "9").with("org_id", "other"), &[CALLS, ACTS, COST, MOVED]),
        ("one-call-fewer", calls, "Two v1 records are compared too.", &usual, build(1, 2, "10"), &[CALLS]),
        ("no-calls-left", calls, "An empty list has a length.", &usual, build(0, 2, "10"), &[CALLS]),
        ("other-calls", calls, "Only their number is compared.", &usual, usual.with("checkpoints.0", citation(9)), &[]),
        ("fewer-billed-calls", calls, "`row_count` is not compared.", &usual, usual.with("cost.row_count", 0), &[]),
        ("one-act-fewer", acts, "An act without a verb counts.", &usual, build(2, 1, "10"), &[ACTS]),
        ("no-acts-left", acts, "An empty list has a length.", &usual, build(2, 0, "10"), &[ACTS]),
        ("cost-with-fewer-digits", cost, "Amounts are compared as numbers.", &usual, priced("9"), &[COST]),
        ("cost-with-more-digits", cost, "Amounts are compared as numbers.", &priced("9"), usual.clone(), &[]),
        ("cost-zero", cost, "Zero is an amount.", &usual, priced("0"), &[COST]),
        ("cost-past-a-double", cost, "The two round to one double.", &priced("9999999999999999999"), priced("9999999999999999998"), &[COST]),
        ("cost-past-63-bits", cost, "It overflows a signed 64-bit integer.", &usual, priced("9223372036854775808"), &[]),
        ("organization", organization, "The organization is another.", &usual, moved("another"), &[MOVED]),
        ("organization-in-capitals", organization, "Names are compared exactly.", &usual, moved("org-exAMPLE"), &[MOVED]),
        ("another-key", organization, "The key is not compared.", &usual, usual.with("signing_key_id", KID_2), &[]),
    ];
    for (name, rules, description, earlier, later, kinds) in cases {
        let case = area.case(&format!("step-{name}"), rules, description);
        pair(case, earlier, &later, kinds);
        if later["signing_key_id"] == KID_2 {
            case.keys(&[jwk(1), jwk(2)])
                .warnings(&[TEST_KEY, (TEST_KEY.0, KID_2)]);
        }
    }
}

/// Each pair would raise the warning, but for one member.
fn misshapen(area: &mut Area) {
    let (full, none) = (build(2, 2, "10"), build(0, 0, "0").with("org_id", "other"));
    #[rustfmt::skip]
    let members = [
        ("WARN-FEWER-CALLS", CALLS, "checkpoints", [json!({"count": 9}), json!({"count": 0})]),
        ("WARN-FEWER-ACTS", ACTS, "protection.acts", [json!("abc"), json!("")]),
        ("WARN-LOWER-COST", COST, "cost.model_cost_mmu", [json!(10), json!("09")]),
        ("WARN-ORGANIZATION", MOVED, "org_id", [json!(1), json!(null)]),
    ];
    for (rule, kind, path, [bad_earlier, bad_later]) in members {
        #[rustfmt::skip]
        let cases = [
            ("earlier-lacks", full.without(path), none.clone(), None),
            ("later-lacks", full.clone(), none.without(path), None),
            ("earlier-misshapes", full.with(path, bad_earlier), none.clone(), Some(0)),
            ("later-misshapes", full.clone(), none.with(path, bad_later), Some(1)),
        ];
        for (name, earlier, later, with_content) in cases {
            let later = later.after(&earlier);
            let digests = [digest(&earlier), digest(&later)];
            let others = [CALLS, ACTS, COST, MOVED].into_iter();
            let others = others.filter(|other| *other != kind);
            let warnings = (with_content.into_iter())
                .map(|index: usize| (CONTENT, &*digests[index]))
                .chain(others.map(|other| (other, &*digests[1])));
            let description = "What is absent or misshapen is not compared, and the rest is.";
            area.case(&format!("step-{name}-{path}"), rule, description)
                .bundle(&[&earlier, &later])
                .valid()
                .warnings(&warnings.chain([TEST_KEY]).collect::<Vec<_>>());
        }
    }
}

fn across_versions(area: &mut Area) {
    let summary = |calls, tail, acts| {
        let rows = [row("off", "pass", None, acts)];
        v2().citing(&citations(calls), tail).grouped(&rows)
    };
    let (earlier, later) = (summary(2, 2, 1 << 40), summary(3, 1, (1 << 40) - 1));
    let rules = "WARN-FEWER-CALLS WARN-FEWER-ACTS";
    let description = "A v2 record is measured by its totals, not by its tail or its rows.";
    let case = area.case("step-v2-totals", rules, description);
    pair(case, &earlier, &later, &[ACTS]);
    case.summarized(&earlier, 0)
        .summarized(&later.after(&earlier), 2);

    let earlier = build(2, 3, "12501");
    let later = summary(2, 2, 2).with("org_id", "other");
    let rules = "WARN-FEWER-ACTS WARN-LOWER-COST WARN-ORGANIZATION";
    let case = area.case("step-v1-to-v2", rules, "The versions are compared.");
    pair(case, &earlier, &later, &[ACTS, COST, MOVED]);
    case.summarized(&later.after(&earlier), 0);
}

fn which_pairs(area: &mut Area) {
    let first = build(3, 1, "1");
    let second = build(1, 1, "1").after(&first);
    let third = build(2, 1, "1").after(&second);
    let fourth = build(0, 1, "1").after(&third);
    let other = build(0, 1, "1").with("lineage_key", OTHER_LINEAGE);
    let fork = build(0, 1, "1").after(&first);
    let (second_root, after_it) = (build(2, 1, "1"), build(0, 1, "1").after(&build(2, 1, "1")));
    let outcome = first.with("typ", "AAP-Outcome/v1");
    let next_outcome = second.with("typ", "AAP-Outcome/v1").after(&outcome);
    #[rustfmt::skip]
    let cases: [(_, _, &[_], &[_], &[_]); 8] = [
        ("neighbours-only", "A build is compared with the one before it alone.", &[&first, &other, &second, &third, &fourth], &[], &[&second, &fourth]),
        ("earlier-forged", "Both have to be sound.", &[&forged(&first), &second], &["0:signature_invalid"], &[]),
        ("later-forged", "Both have to be sound.", &[&first, &forged(&second)], &["1:signature_invalid"], &[]),
        ("reversed", "A broken link is not compared.", &[&second, &first], &["0:chain_broken"], &[]),
        ("fork", "Only the first successor is compared.", &[&first, &second, &fork], &["2:chain_broken"], &[&second]),
        ("after-a-broken-build", "The earlier build may itself be broken.", &[&first, &second_root, &after_it], &["1:chain_broken"], &[&after_it]),
        ("other-lineage", "Two lineages are not compared.", &[&first, &other], &[], &[]),
        ("other-type", "Only conduct records are compared.", &[&outcome, &next_outcome], &[], &[]),
    ];
    for (name, description, statements, reasons, shrunk) in cases {
        let digests: Vec<_> = shrunk.iter().copied().map(digest).collect();
        let warnings = digests.iter().map(|digest| (CALLS, digest.as_str()));
        area.case(&format!("step-{name}"), "WARN-STEP", description)
            .bundle(statements)
            .reasons(reasons)
            .warnings(&warnings.chain([TEST_KEY]).collect::<Vec<_>>());
    }
}

fn superseded(area: &mut Area) {
    let (a, b) = (&v1(), &v1().after(&v1()));
    let c = &v1().after(b);
    let unchained = |record: Value| record.without("prev_digest").without("previous_digest");
    let naming_root = root().with("conduct_digests", [digest(a)]);
    let intruder = b.with("typ", "AAP-Outcome/v1");
    #[rustfmt::skip]
    let cases: [(_, _, &[_], &[_], &[_]); 9] = [
        ("superseded", "The PR record names the older build.", &[a, b, &pr(&[a])], &[], &[a]),
        ("superseded-in-the-middle", "The subject is the build that is named.", &[a, b, c, &pr(&[b])], &[], &[b]),
        ("superseded-beside-the-newest", "Naming the newest too is no excuse.", &[a, b, &pr(&[a, b])], &[], &[a]),
        ("superseded-in-order", "Builds come as they are named, each once.", &[a, b, c, &pr(&[b, a, b])], &[], &[b, a]),
        ("superseded-in-a-second-pr-record", "Any PR record may name it.", &[a, b, &pr(&[b]), &unchained(pr(&[a]))], &[], &[a]),
        ("superseded-by-a-forgery", "Only a sound build supersedes.", &[a, &forged(b), &pr(&[a])], &["1:signature_invalid"], &[]),
        ("superseded-by-a-broken-link", "Only a successor supersedes.", &[a, &intruder, &pr(&[a])], &["1:chain_broken"], &[]),
        ("superseded-in-a-forgery", "Only a sound PR record counts.", &[a, b, &forged(&pr(&[a]))], &["2:signature_invalid"], &[]),
        ("superseded-in-another-type", "Only a PR record counts.", &[a, b, &naming_root], &[], &[]),
    ];
    for (name, description, statements, reasons, named) in cases {
        let digests: Vec<_> = named.iter().copied().map(digest).collect();
        let warnings = digests.iter().map(|digest| (SUPERSEDED, digest.as_str()));
        area.case(name, "WARN-SUPERSEDED", description)
            .bundle(statements)
            .reasons(reasons)
            .warnings(&warnings.chain([TEST_KEY]).collect::<Vec<_>>());
    }
    let description = "The older build is not in the bundle, so the link is missing.";
    area.case("superseded-and-absent", "WARN-SUPERSEDED", description)
        .bundle(&[b, &pr(&[a, b])])
        .valid()
        .flag("lineage truncated", &digest(a))
        .flag("linked statement not in bundle", &digest(a))
        .warnings(&[TEST_KEY]);
}

fn odd_steps(area: &mut Area) {
    let first = build(1, 1, "1").without("previous_digest");
    let second = first.with("org_id", "").with("prev_digest", digest(&first));
    let third = first.after(&second);
    let [second_digest, third_digest] = [&second, &third].map(digest);
    let description = "The first build takes no part, the second is linked by `prev_digest`, and \
                       the third goes back to the first one's organization.";
    area.case(
        "step-there-and-back",
        "WARN-STEP WARN-ORGANIZATION",
        description,
    )
    .bundle(&[&first, &second, &third])
    .valid()
    .warnings(&[
        (CONTENT, &second_digest),
        (MOVED, &second_digest),
        (MOVED, &third_digest),
        TEST_KEY,
    ]);

    let strays = json!([7, null]);
    let first = build(0, 0, "1")
        .with("checkpoints", &strays)
        .with("protection.acts", &strays);
    let second = build(1, 1, "1").after(&first);
    let shrunk = &*digest(&second);
    let description = "An entry of a list counts, whatever it is.";
    area.case(
        "step-from-strays",
        "WARN-FEWER-CALLS WARN-FEWER-ACTS",
        description,
    )
    .bundle(&[&first, &second])
    .valid()
    .warnings(&[
        (CONTENT, &digest(&first)),
        (CALLS, shrunk),
        (ACTS, shrunk),
        TEST_KEY,
    ]);

    let second = v2().after(&v2());
    let description = "The builds may be v2 records, and may come after the PR record.";
    area.case("superseded-from-before", "WARN-SUPERSEDED", description)
        .bundle(&[&pr(&[&v2()]), &v2(), &second])
        .valid()
        .summarized(&v2(), 1)
        .summarized(&second, 1)
        .warnings(&[(SUPERSEDED, &digest(&v2())), TEST_KEY]);
}
