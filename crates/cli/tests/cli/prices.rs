//! `conduct prices`, and the commands that go by what it installs.

use std::fs;

use conduct_test_support::loopback::Provider;
use conduct_test_support::{Sandbox, run};

use crate::{command, conduct, manual};

const CALL: &str = r#"{"type":"call","conversation":"c1","id":"1","at":"2026-03-02T10:00:00Z","provider":"openai","model":"my-model","usage":{"input":1000,"output":100}}"#;

fn manuals_file() -> String {
    manual::blocks("docs/prices.md", "json").concat()
}

#[test]
fn the_page_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("my-prices.json", manuals_file());
    let script = manual::blocks("docs/prices.md", "sh").concat();
    let script = script.replace("conduct prices update\n", "");
    let printed = run(&mut manual::shell(&sandbox, &script)).exits(0).stdout;
    let shown = manual::blocks("docs/prices.md", "text").concat();
    let (rates, _) = shown.split_once("source:").unwrap();
    assert!(printed.contains(rates), "{printed}");
    assert!(printed.contains("source: the built-in table, from genai-prices"));
    assert!(printed.ends_with(", from my-prices.json\n"), "{printed}");
}

#[test]
fn an_update_lets_a_waiting_conversation_be_signed() {
    let sandbox = Sandbox::new();
    sandbox.write("events.jsonl", CALL);
    let record = || conduct(&sandbox, &["record", "--events", "events.jsonl"]);
    assert!(record().exits(2).stderr.contains("my-model"));
    let missing = conduct(&sandbox, &["prices", "show", "my-model"]).exits(1);
    assert!(missing.stderr.contains("conduct prices update"));

    // As Windows saves it.
    sandbox.write(
        "new.json",
        format!("\u{feff}{}", manuals_file().replace('\n', "\r\n")),
    );
    conduct(&sandbox, &["prices", "update", "new.json"]).exits(0);
    assert!(record().exits(0).stdout.contains("model cost 65 mmu"));
}

#[test]
fn the_feed_is_fetched_only_when_asked() {
    let (sandbox, file) = (Sandbox::new(), manuals_file());
    let feed = Provider::start(move |_, responder| responder.whole(200, &[], &file));
    let with_feed = |args: &[&str]| {
        let url = format!("{}/prices?token=SECRET", feed.url());
        run(command(&sandbox).env("CONDUCT_PRICE_FEED", url).args(args))
    };
    with_feed(&["prices", "show", "my-model"]).exits(1);
    assert!(feed.requests().is_empty());
    with_feed(&["prices", "update"]).exits(0);
    let shown = with_feed(&["prices", "show", "my-model"]).exits(0).stdout;
    assert!(
        shown.ends_with("/prices\n") && !shown.contains("SECRET"),
        "{shown}"
    );
}

#[test]
fn a_failed_update_keeps_the_installed_table_and_a_good_one_mends_it() {
    let sandbox = Sandbox::new();
    sandbox.write("good.json", manuals_file());
    sandbox.write("empty.json", "[]");
    sandbox.write("page.json", "<html>");
    let update = |from| conduct(&sandbox, &["prices", "update", from]);
    let show = || conduct(&sandbox, &["prices", "show", "my-model"]);
    update("good.json").exits(0);
    for bad in [
        "empty.json",
        "page.json",
        "absent.json",
        "http://127.0.0.1:1/",
    ] {
        assert!(update(bad).exits(2).stderr.contains(bad), "{bad}");
    }
    show().exits(0);

    fs::write(sandbox.home("conduct/prices.txt"), "torn").unwrap();
    assert!(show().exits(2).stderr.contains("damaged"));
    update("good.json").exits(0);
    show().exits(0);
}
