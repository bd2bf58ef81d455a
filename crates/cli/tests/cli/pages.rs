//! The README and the verifying page do what they say, and no page links to nothing.

use std::fs;

use conduct_test_support::{Sandbox, repository, run};
use walkdir::WalkDir;

use crate::manual;

pub fn with_examples() -> Sandbox {
    let sandbox = Sandbox::new();
    for example in fs::read_dir(repository("examples")).unwrap() {
        let example = example.unwrap();
        let name = format!("examples/{}", example.file_name().display());
        sandbox.write(name, fs::read(example.path()).unwrap());
    }
    sandbox
}

#[test]
fn the_readme_verifies_the_example_and_records_the_example_log() {
    let sandbox = with_examples();
    let script = manual::blocks("README.md", "sh").concat();
    let script = script.replace(
        "cargo run --release --no-default-features -p conduct-cli --",
        "conduct",
    );
    let commands = script.lines().filter(|line| line.starts_with("conduct "));
    let outcomes: Vec<_> = commands
        .map(|line| run(&mut manual::shell(&sandbox, line)).exits(0))
        .collect();
    let [shown, _, recorded] = &outcomes[..] else {
        panic!("the README's commands have changed");
    };
    let quoted = &manual::blocks("README.md", "text")[0];
    assert!(shown.stdout.starts_with(quoted), "{}", shown.stdout);
    assert!(recorded.last_line().starts_with("valid"));
    assert!(!recorded.stdout.contains("warning"), "{}", recorded.stdout);
}

#[test]
fn the_verifying_page_runs() {
    let script = manual::blocks("docs/verifying.md", "sh").concat();
    let printed = run(&mut manual::shell(&with_examples(), &script)).exits(0);
    assert!(printed.stdout.contains("files: 1 valid, 0 invalid"));
    assert!(printed.stdout.contains(r#"{"a":"é","b":1.5}"#));
}

#[test]
fn each_link_between_pages_leads_to_a_file() {
    let folders = ["README.md", "SECURITY.md", "docs", "spec", "conformance"];
    let files = folders.map(|folder| WalkDir::new(repository(folder)).max_depth(2));
    let files = files.into_iter().flatten().map(|f| f.unwrap().into_path());
    let mut links = 0;
    for page in files.filter(|file| file.extension().is_some_and(|it| it == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            if !target.is_empty() && !target.contains("://") {
                let found = page.with_file_name(target).exists();
                assert!(found, "{} links to {target}", page.display());
                links += 1;
            }
        }
    }
    assert!(links > 50);
}
