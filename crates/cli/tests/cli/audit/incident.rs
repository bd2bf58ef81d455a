//! The incident page, run as it is written.

use conduct_test_support::{Repo, Sandbox, run};

use crate::manual;

const PAGE: &str = "docs/incident.md";

/// The words of `text`, without the times, digests and commit ids that differ between runs.
fn stable_words(text: &str) -> Vec<&str> {
    let is_id = |word: &str| {
        word.parse::<jiff::Timestamp>().is_ok()
            || (word.len() >= 12 && word.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    let words = text.split([' ', ',', '\n']).filter(|word| !word.is_empty());
    words
        .map(|word| if is_id(word) { "…" } else { word })
        .collect()
}

#[test]
fn the_page_prints_what_it_shows() {
    let sandbox = Sandbox::new();
    // For the author's name, which this puts in the sandbox's git settings.
    Repo::init(&sandbox, "unused");
    let script = manual::blocks(PAGE, "sh").concat();
    let printed = run(&mut manual::shell(&sandbox, &script)).exits(0).stdout;
    let shown = manual::blocks(PAGE, "text").concat();
    assert_eq!(stable_words(&printed), stable_words(&shown), "{printed}");
    assert!(printed.contains("\npull requests to review: #12, #13\n"));
}
