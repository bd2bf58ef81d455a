//! Choosing calls by what they ran on.

use conduct_events::{Call, ConversationId, Event, EventId, EventKind, Tokens};
use conduct_ledger::Ledger;
use conduct_substrate::{Fingerprint, LockfileHash};
use conduct_test_support::Sandbox;

use super::{BAD, audit, call, lockfile, record, report, with};

#[test]
fn a_selection_narrows_a_package_audit_or_is_the_question() {
    let sandbox = Sandbox::new();
    let bad = lockfile("5.6.1");
    let hash = LockfileHash::of(&bad).to_string();
    sandbox.write("package-lock.json", &bad);
    let openai = with(
        with(call("b", 2, &bad), "provider", "openai"),
        "model",
        "gpt-4o",
    );
    let openai = with(openai, "sdk_version", "openai-node@6.0.0");
    record(&sandbox, &[call("a", 1, &bad), openai, call("c", 3, "")]);

    for (selection, narrowed, alone) in [
        (["--provider", "OpenAI"], [1, 0, 0], [1, 2, 0]),
        (["--model", "claude-sonnet-4-5"], [1, 0, 1], [2, 1, 0]),
        (["--sdk", "openai@6.0.0"], [2, 0, 1], [1, 0, 2]),
        (["--lockfile-hash", &hash], [2, 0, 1], [2, 0, 1]),
        (
            ["--since", "2025-09-02T14:00:00+02:00"],
            [1, 0, 1],
            [2, 0, 0],
        ),
        (["--until", "2025-09-02"], [2, 0, 0], [2, 0, 0]),
    ] {
        report(
            &sandbox,
            &[&selection[..], &["--package", BAD]].concat(),
            narrowed,
        );
        report(&sandbox, &selection, alone);
    }
    report(&sandbox, &["--sdk", "openai-node@6.0.1"], [0, 1, 2]);
}

#[test]
fn an_sdk_is_selected_however_it_is_spelt_and_a_vague_version_is_unknown() {
    let sandbox = Sandbox::new();
    let sdks = [
        "langchain_openai@0.3",
        "openai-python@unknown",
        "ai@5.0.0-canary.4",
    ];
    record(
        &sandbox,
        &sdks.map(|sdk| with(call(sdk, 1, ""), "sdk_version", sdk)),
    );
    report(&sandbox, &["--sdk", "LangChain-OpenAI@0.3.0"], [1, 2, 0]);
    report(&sandbox, &["--sdk", "openai@1.0.0"], [0, 2, 1]);
    report(&sandbox, &["--sdk", "ai@5.0.0-canary.3"], [0, 3, 0]);
}

/// One call, by Claude Code, that asked for one model and was answered by another.
fn one_call() -> Sandbox {
    let sandbox = Sandbox::new();
    let substrate = Fingerprint {
        provider: "anthropic".parse().unwrap(),
        model: "claude-sonnet-4-5-20250929".parse().unwrap(),
        sdk: "@anthropic-ai/claude-code@2.1.358".parse().ok(),
        lockfile_hash: Some(LockfileHash::of("lock")),
    };
    let mut call = Call::new(substrate, Tokens::Unknown);
    call.served_by = "us.anthropic.claude-haiku-4-5-20251001-v1:0".parse().ok();
    let event = Event {
        conversation: ConversationId::new("a"),
        id: EventId::global("1"),
        at: jiff::Timestamp::now(),
        kind: EventKind::Call(call),
    };
    let mut ledger = Ledger::open(sandbox.home("conduct/ledger.db")).unwrap();
    ledger.store(&[event]).unwrap();
    sandbox
}

#[test]
fn another_spelling_of_what_was_recorded_matches() {
    let sandbox = one_call();
    for selection in [
        ["--model", "claude-sonnet-4-5"],
        ["--model", "anthropic/claude-sonnet-4.5"],
        ["--model", "claude-haiku-4-5"],
        ["--model", "claude-haiku-4-5-20251001"],
        ["--sdk", "claude-code@2.1.358"],
        ["--sdk", "Claude_Code"],
    ] {
        report(&sandbox, &selection, [1, 0, 0]);
    }
}

#[test]
fn a_name_that_the_ledger_withholds_matches_as_it_was_typed() {
    let sandbox = Sandbox::new();
    let (model, sdk) = ("/srv/models/llama.gguf", "/opt/client@1.0.0");
    let event = with(with(call("a", 1, ""), "model", model), "sdk_version", sdk);
    record(&sandbox, &[with(event, "provider", "local")]);
    report(&sandbox, &["--model", model], [1, 0, 0]);
    report(&sandbox, &["--sdk", sdk], [1, 0, 0]);
}

#[test]
fn a_near_miss_stops_and_names_the_recorded_value() {
    let sandbox = one_call();
    let hash = LockfileHash::of("lock").to_string();
    let slip = format!("{}{}", u8::from(hash.starts_with('0')), &hash[1..]);
    for (selection, near) in [
        (["--provider", "antropic"], "anthropic"),
        (
            ["--model", "claude-sonet-4-5"],
            "claude-sonnet-4-5-20250929",
        ),
        (["--provider", "claude"], "anthropic"),
        (
            ["--model", "claude-4-5-sonnet"],
            "claude-sonnet-4-5-20250929",
        ),
        (["--model", "sonnet"], "claude-sonnet-4-5-20250929"),
        (
            ["--model", "claude-sonnet-4-5-20250928"],
            "claude-sonnet-4-5-20250929",
        ),
        (
            ["--sdk", "cluade-code@2.1.358"],
            "@anthropic-ai/claude-code@2.1.358",
        ),
        (
            ["--sdk", "claude-code@2.1"],
            "@anthropic-ai/claude-code@2.1.358",
        ),
        (["--lockfile-hash", &slip], &hash),
    ] {
        for args in [
            &selection[..],
            &[&selection[..], &["--package", BAD]].concat(),
        ] {
            let said = audit(&sandbox, args).exits(2).stderr;
            assert!(said.contains(&format!("did you mean {near}?")), "{said}");
        }
    }
}

#[test]
fn a_value_that_is_like_none_is_an_answer_with_a_note() {
    let sandbox = one_call();
    let said = audit(&sandbox, &["--provider", "openai"]).exits(0).stderr;
    assert!(said.contains("no call has the provider openai (recorded: anthropic)"));
    report(&sandbox, &["--sdk", "claude-code@2.1.359"], [0, 1, 0]);
}
