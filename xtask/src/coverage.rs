//! Whether the cases and the specification account for each other.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use conduct_record_model::codes::{Flag, ListMismatch, Reason, Warning};
use conduct_suite::{Expect, Stored};
use conduct_test_support::repository;
use serde_json::Value;
use walkdir::WalkDir;

use crate::conformance;
use crate::rules::{self, Rules};

/// A rule's id, and the case or test that names it.
pub type Mention = (String, String);

pub fn run() -> Result<bool> {
    let (rules, cases) = (rules::load()?, conformance::cases()?);
    let in_tests = in_tests()?;
    let in_case = |stored: &Stored| {
        let ids = stored.case.rules.iter();
        ids.map(|id| (id.clone(), stored.name.clone()))
            .collect::<Vec<_>>()
    };
    let in_cases: Vec<_> = cases.iter().flat_map(in_case).collect();

    let mut gaps = rule_gaps(&rules, &in_cases, &in_tests);
    for (page, markdown) in rules::pages()? {
        let unknown = unknown_ids(&rules, &markdown);
        gaps.extend(unknown.map(|id| format!("{page} names the unknown rule {id}")));
    }
    gaps.extend(code_gaps(cases.iter().map(|stored| &stored.case.expect)));
    for gap in &gaps {
        println!("{gap}");
    }
    println!(
        "{} rules, {} cases, {} gaps",
        rules.len(),
        cases.len(),
        gaps.len()
    );
    Ok(gaps.is_empty())
}

/// The rules that tests name, each with its test's file.
pub fn in_tests() -> Result<Vec<Mention>> {
    let mut mentions = Vec::new();
    for entry in WalkDir::new(repository("crates")).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|it| it == "rs") {
            let source = fs::read_to_string(&path)?;
            let place = path.strip_prefix(repository(""))?.display().to_string();
            mentions.extend(tested_rules(&source).map(|id| (id.to_owned(), place.clone())));
        }
    }
    Ok(mentions)
}

/// The ids in each `// Rules: A, B` comment that stands directly above a test.
fn tested_rules(source: &str) -> impl Iterator<Item = &str> {
    source.split("// Rules:").skip(1).flat_map(|rest| {
        let (ids, after) = rest.split_once('\n').unwrap_or_default();
        let is_test = after.trim_start().starts_with("#[test]");
        ids.split(',').map(str::trim).filter(move |_| is_test)
    })
}

fn rule_gaps(rules: &Rules, in_cases: &[Mention], in_tests: &[Mention]) -> Vec<String> {
    let unknown = in_cases.iter().chain(in_tests);
    let unknown = unknown.filter(|(id, _)| !rules.contains_key(id));
    let unknown = unknown.map(|(id, place)| format!("{place} names the unknown rule {id}"));

    let unshown = rules.iter().filter_map(|(id, rule)| {
        let (mentions, lack) = if rule.is_end_to_end() {
            (in_tests, format!("no test under `// Rules: {id}`"))
        } else {
            (in_cases, "no case".to_owned())
        };
        let is_shown = mentions.iter().any(|(named, _)| named == id);
        (!is_shown).then(|| format!("{id} in {} has {lack}", rule.page))
    });
    unknown.chain(unshown).collect()
}

/// The words that begin like some rule's id, as `UTF-8` does not, and are none.
fn unknown_ids<'a>(rules: &Rules, markdown: &'a str) -> impl Iterator<Item = &'a str> {
    let family = |id: &str| id.split_once('-').map(|(family, _)| family.to_owned());
    let families: BTreeSet<_> = rules.keys().filter_map(|id| family(id)).collect();
    let words = markdown.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.filter(move |word| {
        let is_in_capitals = *word == word.to_ascii_uppercase();
        let is_id = is_in_capitals && family(word).is_some_and(|it| families.contains(&it));
        is_id && !rules.contains_key(*word)
    })
}

/// Whatever our verifier can report has to be expected by some case.
fn code_gaps<'a>(expectations: impl Iterator<Item = &'a Expect>) -> Vec<String> {
    let mut expected = BTreeSet::new();
    for expect in expectations {
        for reason in expect.reasons.iter().flatten() {
            expected.extend(reason.rsplit(':').next().map(|code| ("reason", code)));
        }
        let other = |name| expect.others.get(name).and_then(Value::as_array);
        for (kind, entries) in [
            ("flag", expect.flags.as_ref()),
            ("warning", other("warnings")),
            ("mismatch", other("lists_checked")),
        ] {
            let codes = entries
                .into_iter()
                .flatten()
                .filter_map(|it| it[kind].as_str());
            expected.extend(codes.map(|code| (kind, code)));
        }
    }
    (Reason::ALL.iter().map(|it| ("reason", it.as_str())))
        .chain(Flag::ALL.iter().map(|it| ("flag", it.as_str())))
        .chain(Warning::ALL.iter().map(|it| ("warning", it.as_str())))
        .chain(ListMismatch::ALL.iter().map(|it| ("mismatch", it.as_str())))
        .filter(|code| !expected.contains(code))
        .map(|(kind, code)| format!("the {kind} `{code}` has no case"))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rule_needs_a_case_or_a_test_as_it_is_marked() {
        let page = "**[A-1]** x\n1. **[A-2]** x\n- **[B-1]** *(end to end)* x\n\
                    **[B-2]** *(end to end)* x\nSee **[C-1]** x";
        let mut rules = Rules::new();
        rules::read_page(&mut rules, "page", page).unwrap();
        assert!(rules::read_page(&mut Rules::new(), "page", "**[A-1]** x\n**[A-1]** y").is_err());

        let prose = "As A-1 and [B-7](b.md) say of A-list UTF-8";
        assert_eq!(unknown_ids(&rules, prose).collect::<Vec<_>>(), ["B-7"]);

        let source = "// Rules: B-1, A-2\n    #[test]\nfn a() {}\n// Rules: B-2\nfn helper() {}";
        let in_tests: Vec<_> = tested_rules(source)
            .map(|id| (id.into(), "test".into()))
            .collect();
        let in_cases = ["A-1", "B-2", "C-1"].map(|id| (id.into(), "case".into()));
        assert_eq!(
            rule_gaps(&rules, &in_cases, &in_tests),
            [
                "case names the unknown rule C-1",
                "A-2 in page has no case",
                "B-2 in page has no test under `// Rules: B-2`",
            ]
        );
    }

    #[test]
    fn a_code_counts_only_for_its_own_kind() {
        let expect = json!({
            "outcome": "invalid",
            "reasons": ["0:digest_mismatch"],
            "flags": [{"flag": "summarized"}],
            "warnings": [{"warning": "unlinked_record"}],
        });
        let gaps = code_gaps([&serde_json::from_value(expect).unwrap()].into_iter());
        let lacks = |code: &str| gaps.contains(&format!("the {code} has no case"));
        for code in [
            "reason `digest_mismatch`",
            "flag `summarized`",
            "warning `unlinked_record`",
        ] {
            assert!(!lacks(code), "{code}");
        }
        for code in [
            "mismatch `digest_mismatch`",
            "flag `card not bound`",
            "reason `chain_broken`",
        ] {
            assert!(lacks(code), "{code}");
        }
    }
}
