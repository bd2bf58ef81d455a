//! The examples in the pages are those of real cases.

use std::fs;

use conduct_record_model::{Digest, json};
use conduct_suite::{SPECIFICATION, SUITE};
use conduct_test_support::repository;
use serde_json::Value;

use crate::{cases, read_json};

/// The contents of a page's code blocks in one language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    let in_language = fenced.filter_map(|block| block.strip_prefix(language));
    in_language.map(str::trim).collect()
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn the_worked_example_is_its_case() {
    let page = fs::read_to_string(repository("spec/example.md")).unwrap();
    let (values, texts) = (blocks(&page, "json"), blocks(&page, "text"));
    let cases = cases();
    let case = cases
        .iter()
        .find(|it| it.name == "statements/worked-example")
        .unwrap();

    let mut statement = read_json(case.folder.join("input.json"));
    let signature = statement
        .as_object_mut()
        .unwrap()
        .remove("signature")
        .unwrap();
    assert_eq!(parse(values[0]), statement);
    assert_eq!(json::canonicalize(values[0]).unwrap(), texts[0]);
    assert!(page.contains(&format!("{} bytes", texts[0].len())));
    assert!(page.contains(&Digest::of(texts[0]).to_string()));
    assert!(page.contains(signature.as_str().unwrap()));

    let answer = case.ask(conduct_adapter::answer).unwrap();
    for (member, shown) in parse(values[1]).as_object().unwrap() {
        assert_eq!(shown, &answer[member], "{member}");
    }

    let (seed, citation) = texts[1].split_once('\n').unwrap();
    let seed: Digest = seed.parse().unwrap();
    assert_eq!(seed, Digest::of("AAP-ConductRecord/v2/checkpoints"));
    assert_eq!(parse(citation), statement["checkpoints"][0]);
    let fold = Digest::of([seed.as_bytes(), citation.as_bytes()].concat());
    assert!(page.contains(&fold.to_string()));
}

/// Whether the values are equal, but for strings that the page cuts short with `…`.
fn abbreviates(shown: &Value, whole: &Value) -> bool {
    match (shown, whole) {
        (Value::String(shown), Value::String(whole)) => match shown.strip_suffix('…') {
            Some(start) => whole.starts_with(start),
            None => shown == whole,
        },
        (Value::Array(shown), Value::Array(whole)) => {
            shown.len() == whole.len() && shown.iter().zip(whole).all(|(a, b)| abbreviates(a, b))
        }
        (Value::Object(shown), _) => shown.iter().all(|(name, it)| abbreviates(it, &whole[name])),
        _ => shown == whole,
    }
}

#[test]
fn the_worked_chain_is_its_case() {
    let page = fs::read_to_string(repository("spec/example.md")).unwrap();
    let mut cases = cases().into_iter();
    let case = cases.find(|it| it.name == "extension/worked-example");
    let case = case.unwrap();
    let answer = case.ask(conduct_adapter::answer).unwrap();
    assert!(abbreviates(&parse(blocks(&page, "json")[2]), &answer));

    let shows = |text: &str| page.contains(&format!("`{}…`", &text[..8]));
    for entry in answer["statements"].as_array().unwrap() {
        assert!(shows(entry["digest"].as_str().unwrap()));
    }
    let summary = &read_json(case.folder.join("input.json"))["statements"][1]["checkpoints"];
    let before_tail = summary["tail_from_digest"].as_str().unwrap();
    let state: Digest = before_tail.parse().unwrap();
    let citation = json::canonicalize(&summary["tail"][0].to_string()).unwrap();
    let fold = Digest::of([state.as_bytes(), citation.as_bytes()].concat());
    assert!(shows(before_tail) && shows(&fold.to_string()));
}

#[test]
fn the_pages_name_the_version() {
    let read = |page| fs::read_to_string(repository(page)).unwrap();
    let title = format!("# Conduct records: specification {SPECIFICATION}\n");
    assert!(read("spec/README.md").starts_with(&title));
    assert!(read("spec/versions.md").contains(&format!("version **{SPECIFICATION}**")));
    assert!(SUITE.starts_with(&format!("{SPECIFICATION}.")));
}

#[test]
fn the_readme_shows_a_real_case() {
    let page = fs::read_to_string(repository("conformance/README.md")).unwrap();
    let case = read_json(repository(
        "conformance/cases/statements/v1-tampered/case.json",
    ));
    assert_eq!(parse(blocks(&page, "json")[0]), case);
}
