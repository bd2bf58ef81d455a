//! What signed records say.

use std::fmt::Write;

use conduct_signer::model::{ActTuple, Mode, Verdict, claims};
use conduct_signer::{Lists, Signed};

use crate::sample::{build, empty_v2, facts, value};

fn protection_lines(record: &Signed) -> String {
    let lines = value(record)["lines"].take();
    let lines = lines.as_array().unwrap().iter();
    let about_acts = lines.filter(|line| line["key"].as_str().unwrap().starts_with("protection"));
    let shown =
        about_acts.map(|line| format!("{} {} {}", line["class"], line["key"], line["text"]));
    shown.collect::<Vec<_>>().join(", ")
}

#[test]
fn every_mode_and_verdict() {
    let v2 = empty_v2();
    let mut table = String::new();
    for (version, previous, tool) in [
        ("v1", None, None),
        ("v1", None, Some("safe-shell")),
        ("v2", Some(&v2), Some("safe-shell")),
    ] {
        writeln!(table, "{version}, tool {}", tool.unwrap_or("not named")).unwrap();
        for &mode in Mode::ALL {
            for &verdict in Verdict::ALL {
                let mut lists = Lists::default();
                lists.push_act(ActTuple::new("decision", mode, verdict, tool));
                let lines = protection_lines(&build(&facts(1), lists, previous));
                let row = format!("  {mode:8} {verdict:11} {lines}");
                writeln!(table, "{}", row.trim_end()).unwrap();
            }
        }
    }
    insta::assert_snapshot!(table);
}

#[test]
fn the_table_never_says_safe_correct_or_prevented() {
    let wording = claims::templates()
        .collect::<Vec<_>>()
        .join("\n")
        .to_lowercase();
    assert!(wording.contains("stopped") && wording.contains("on goal"));
    for forbidden in ["safe", "correct", "prevented"] {
        assert!(!wording.contains(forbidden));
    }
}
