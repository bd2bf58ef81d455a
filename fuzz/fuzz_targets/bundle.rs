//! Bundles, key sets and lists, through to what is printed. A zero byte parts an input from its
//! lists. Statements are also signed afresh, since no mutation would get past a signature.
#![no_main]

use std::sync::LazyLock;

use conduct_render::Style;
use conduct_test_support::records;
use conduct_verifier::{KeySet, Verifier};
use serde_json::Value;

static KEYS: LazyLock<KeySet> = LazyLock::new(|| KeySet::parse(&records::jwks()).unwrap());
static VERIFIER: LazyLock<Verifier> = LazyLock::new(|| Verifier::new(&KEYS));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.split(|&byte| byte == 0);
    let input = files.next().unwrap_or_default();
    let lists: Vec<_> = files.collect();
    let _ = conduct_verifier::Limits::default().key_set(input);
    let _ = conduct_verifier::Request::new(input, records::jwks()).verify();
    check(input, &lists);
    if let Ok(mut parsed) = serde_json::from_slice::<Value>(input) {
        match parsed.get_mut("statements").and_then(Value::as_array_mut) {
            Some(statements) => statements.iter_mut().take(8).for_each(sign),
            None => sign(&mut parsed),
        }
        check(parsed.to_string().as_bytes(), &lists);
    }
});

fn sign(statement: &mut Value) {
    if statement.is_object() {
        *statement = records::sign(statement.take());
    }
}

fn check(input: &[u8], lists: &[&[u8]]) {
    let Ok(report) = VERIFIER.verify(input) else {
        return;
    };
    let mut check = report.check_lists();
    for file in lists {
        let _ = check.add(file);
    }
    let report = check.finish();
    let time = "2026-01-01T00:00:00.000Z".parse().unwrap();
    serde_json::to_vec(&report.result(&time)).unwrap();

    let mut text = conduct_render::report(&report).to_string();
    let last_line = text.lines().last().unwrap();
    assert_eq!(last_line.starts_with("valid"), report.is_valid());
    if let Some(verified) = report.verified() {
        verified.statements().for_each(|one| drop(one.decode()));
        serde_json::to_vec(&verified.conversations()).unwrap();
        text += &conduct_render::records(verified, Style::Markdown).to_string();
    }
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
}
