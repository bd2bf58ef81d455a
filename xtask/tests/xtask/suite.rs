//! What the suite's page promises of the cases as a whole.

use std::collections::BTreeMap;
use std::fs;

use base64ct::{Base64UrlUnpadded, Encoding};
use conduct_suite::{Outcome, Profile, Request, Stored};
use conduct_test_support::repository;

use crate::{cases, read_json};

#[test]
fn there_are_400_cases_or_more_and_most_are_negative() {
    let cases = cases();
    let is_negative = |it: &&Stored| it.case.expect.outcome != Outcome::Valid;
    assert!(cases.len() >= 400);
    assert!(2 * cases.iter().filter(is_negative).count() > cases.len());
}

#[test]
fn no_two_cases_ask_and_expect_the_same() {
    let mut seen = BTreeMap::new();
    for Stored { name, folder, case } in cases() {
        let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
        let inputs = entries.filter(|entry| entry.file_name() != "case.json");
        let inputs = inputs.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap()));
        let terms = serde_json::to_string(&(case.request, case.described, case.expect)).unwrap();
        let twin = seen.insert((terms, inputs.collect::<BTreeMap<_, _>>()), name.clone());
        assert_eq!(twin, None, "{name}");
    }
}

#[test]
fn core_cases_ask_for_nothing_that_is_ours_alone() {
    let our_reasons = [
        "duplicate_key",
        "number_not_exact",
        "no_statements",
        "duplicate_statement",
    ];
    for Stored { name, case, .. } in cases() {
        let (expect, mut others) = (&case.expect, case.expect.others.keys());
        let mut reasons = expect.reasons.iter().flatten();
        let is_ours = expect.outcome == Outcome::Error
            || reasons.any(|reason| our_reasons.iter().any(|ours| reason.ends_with(ours)))
            || others.any(|member| member == "warnings")
            || matches!(case.request, Request::Verify { limits, .. } if limits.is_some());
        assert!(!(is_ours && case.profile == Profile::Core), "{name}");
    }
}

#[test]
fn each_result_is_expected_whole() {
    for Stored { name, case, .. } in cases() {
        if !matches!(case.request, Request::Verify { .. }) || case.expect.outcome == Outcome::Error
        {
            continue;
        }
        let expect = serde_json::to_value(&case.expect).unwrap();
        for member in [
            "valid",
            "reasons",
            "flags",
            "warnings",
            "statements",
            "lists_checked",
            "verified_at",
        ] {
            let places = [&expect, &expect["lengths"], &expect["times"]];
            let is_expected = places.iter().any(|place| place.get(member).is_some())
                || case.expect_strict.contains_key(member)
                || case.expect.absent.iter().any(|absent| absent == member);
            assert!(is_expected, "{name} leaves out {member}");
        }
    }
}

/// Any other malformed signature has the same reason, and would pass for one of these.
#[test]
fn a_spare_bit_is_the_only_fault_of_its_case() {
    for (name, spare) in [("lowest", 0b0001_0000), ("highest", 0b1000_0000)] {
        let path = format!("conformance/cases/signatures/{name}-spare-bit/input.json");
        let statement = read_json(repository(&path));
        // Two more characters bring the spare bits into a byte.
        let longer = format!("{}AA", statement["signature"].as_str().unwrap());
        let bytes = Base64UrlUnpadded::decode_vec(&longer).unwrap();
        assert_eq!(bytes[64..], [spare, 0]);
    }
}

#[test]
fn the_generator_depends_on_no_crate_of_ours() {
    let manifest = fs::read_to_string(repository("xtask/suite/Cargo.toml")).unwrap();
    let (_, dependencies) = manifest.split_once("[dependencies]").unwrap();
    assert!(!dependencies.contains("conduct-"));
}
