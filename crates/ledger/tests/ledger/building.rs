//! What a lineage's records say, and how they follow each other.

use conduct_events::ConversationId;
use conduct_ledger::{BuildError, Error};
use conduct_record_model::Digest;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::storing::one_of_each;
use crate::{Scratch, call, calls, chain_flags, event, key, lineage, statement, verifier};

#[test]
fn each_kind_of_event_reaches_its_place() {
    let record = Scratch::new().record(&one_of_each());
    let cost = json!({
        "model_cost_mmu": "150", "row_count": 1, "mu_status": "final", "mu_charged_mmu": "42",
        "as_of": "2026-04-01T00:00:00.000Z",
    });
    assert_eq!(record["cost"], cost);
    let goal = json!({
        "mode": "sealed", "on_goal": 1, "judged": 1, "turns": 1, "contract_sha256": "c".repeat(64),
        "previous_contract_sha256": null, "seal_version": 1, "seal_reason": "first_seal",
    });
    assert_eq!(record["goal"], goal);
    let act = json!({"mode": "enforce", "verdict": "block", "tool_name": "Bash"});
    assert_eq!(record["protection"]["acts"], json!([act]));
    let people = json!({"compactions": 1, "messages_from_person": 1});
    assert_eq!(record["people"], people);
}

#[test]
fn what_nobody_reported_is_not_claimed() {
    let mut scratch = Scratch::new();
    let record = scratch.record(&calls(0..1));
    assert_eq!(record["cost"]["mu_status"], "none");
    assert_eq!(record["goal"]["mode"], "off");
    assert_eq!(record["people"]["messages_from_person"], Value::Null);

    let record = scratch.record(&[call("0", json!({"reports_messages": true}))]);
    assert_eq!(record["people"]["messages_from_person"], 0);
    let unknown = scratch
        .ledger
        .build(&lineage("c2"), &scratch.signer, scratch.now);
    assert!(matches!(unknown, Ok(Err(BuildError::NotRecorded(_)))));
}

#[test]
fn only_a_call_with_a_commitment_is_cited_as_bound() {
    let binding = json!({"commitment": "c0", "signature": "s0", "key_id": "k0"});
    let bound = json!({"binding": binding, "card_hash": "d".repeat(64)});
    let record = Scratch::new().record(&[call("1", json!({})), call("2", bound)]);
    let parts = |index: usize| {
        let names = [
            "combined_commitment",
            "commitment_signature",
            "commitment_key_id",
            "card_hash",
        ];
        json!(names.map(|name| &record["checkpoints"][index][name]))
    };
    assert_eq!(parts(0), json!([null, null, null, null]));
    assert_eq!(parts(1), json!(["c0", "s0", "k0", "d".repeat(64)]));
}

#[test]
fn a_new_contract_follows_the_last_and_the_same_one_adds_no_build() {
    let seal = |id, contract| {
        event(
            "goal_seal",
            id,
            json!({"contract_sha256": Digest::of(contract)}),
        )
    };
    let mut scratch = Scratch::new();
    let verdict = event("goal_verdict", "v", json!({"on_goal": false}));
    assert_eq!(scratch.record(&[verdict])["goal"]["mode"], "implicit");
    let sealed = scratch.record(&[seal("1", "a")]);
    assert_eq!(scratch.record(&[seal("2", "a")]), sealed);

    let goal = scratch.record(&[seal("3", "b")])["goal"].take();
    assert_eq!(goal["contract_sha256"], json!(Digest::of("b")));
    assert_eq!(goal["previous_contract_sha256"], json!(Digest::of("a")));
    assert_eq!(
        (&goal["seal_version"], &goal["on_goal"]),
        (&json!(2), &json!(0))
    );
}

#[test]
fn the_latest_billing_state_holds_whenever_it_arrives() {
    let charge = json!({"mu_status": "final", "mu_charged_mmu": "7", "at": "2026-03-09T00:00:00Z"});
    let pending = event("billing", "1", json!({"mu_status": "pending"}));
    let record = Scratch::new().record(&[event("billing", "2", charge), pending]);
    assert_eq!(record["cost"]["mu_charged_mmu"], "7");
}

// Rules: SUBSTRATE-UNSIGNED
#[test]
fn no_name_or_fingerprint_reaches_a_record() {
    let hash = "ab".repeat(32);
    let telling = json!({
        "conversation": "ada@example.com", "response_id": "msg_ada", "agent": "ada's agent",
        "sdk_version": "ada-sdk@1.0", "lockfile_hash": hash,
    });
    let act = json!({
        "conversation": "ada@example.com", "mode": "enforce", "verdict": "block",
        "tool_name": "cat /home/ada/notes",
    });
    let mut scratch = Scratch::new();
    let events = [call("ada's call", telling), event("act", "ada's act", act)];
    let keys = scratch.store(&events).lineages;
    let build = scratch.ledger.build(&keys[0], &scratch.signer, scratch.now);
    let record = statement(&build.unwrap().unwrap());

    let hashed = Digest::of("ada@example.com").to_string();
    assert_eq!(record["lineage_key"], format!("cid:{}", &hashed[..16]));
    for text in [
        "ada@",
        "_ada",
        "ada'",
        "ada-sdk",
        "/ada/",
        "anthropic",
        "haiku",
        &hash,
    ] {
        assert!(!record.to_string().contains(text), "{text}");
    }
    let kept = format!("anthropic:claude-haiku-4-5:ada-sdk@1.0:{hash}");
    assert!(
        scratch.ledger.lineages().unwrap()[0]
            .substrates
            .contains(&kept)
    );
}

#[test]
fn the_org_id_is_random_made_once_and_can_be_set() {
    let mut scratch = Scratch::new();
    let made = scratch.ledger.org_id().unwrap();
    assert_ne!(made, Scratch::new().ledger.org_id().unwrap());
    assert_eq!(scratch.record(&calls(0..1))["org_id"], made.as_str());

    let mut scratch = Scratch::at(scratch.location, scratch.folder);
    assert_eq!(scratch.ledger.org_id().unwrap(), made);
    scratch.ledger.set_org_id(&"acme".parse().unwrap()).unwrap();
    assert_eq!(scratch.record(&[])["org_id"], "acme");

    // It is this client's alone, whoever signs.
    let mut other = scratch.client("bo");
    assert_eq!(other.record(&calls(1..2))["org_id"], "acme");
    let own = other
        .store(&[call("1", json!({"conversation": "c2"}))])
        .lineages;
    let built = other.ledger.build(&own[0], &other.signer, other.now);
    assert_eq!(statement(&built.unwrap().unwrap())["org_id"], made.as_str());
}

#[test]
fn late_calls_extend_the_lists_from_v1_into_v2() {
    let late = |id| call(id, json!({"at": "2026-01-01T00:00:00Z"}));
    let act = |id| event("act", id, json!({"mode": "observe", "verdict": "warn"}));
    let mut scratch = Scratch::new();
    scratch.record(&calls(0..1999));
    let v1 = scratch.record(&[late("a"), act("a")]);
    let v2 = scratch.record(&[late("b")]);
    assert_eq!(
        [&v1["typ"], &v2["typ"]],
        ["AAP-ConductRecord/v1", "AAP-ConductRecord/v2"]
    );

    // A second report changes no citation, even one that brings a commitment.
    let binding = json!({"commitment": "c0", "signature": "s0"});
    let again = json!({"binding": binding, "usage": {"input": 5000, "output": 100}});
    let older = scratch.build();
    scratch.record(&[call("0", again), late("c"), act("c")]);
    assert_eq!(chain_flags(&scratch.ledger, "c1"), ["summarized"; 2]);

    for build in [older, scratch.build()] {
        let mut check = verifier().verify(build.json()).unwrap().check_lists();
        let mut pages = 0;
        let listed = scratch.ledger.list_pages(build.digest(), 100_000, |page| {
            assert!(page.len() <= 100_000);
            pages += 1;
            check.add(&page).unwrap();
            Ok::<_, Error>(())
        });
        listed.unwrap();
        let report = check.finish();
        assert!(pages > 1 && report.is_valid());
        assert_eq!(
            report.lists_checked().unwrap().filter(|it| it.ok).count(),
            2
        );
    }
}

#[test]
fn a_clock_that_was_set_back_does_not_break_a_chain() {
    let mut scratch = Scratch::new();
    let first = scratch.record(&calls(0..1));
    scratch.now -= SignedDuration::from_hours(1);
    let second = scratch.record(&calls(1..2));
    assert_eq!(second["built_at"], first["built_at"]);
    // Nor does one that is set back to before the conversation.
    scratch.now -= SignedDuration::from_hours(24 * 365);
    assert_eq!(scratch.record(&calls(2..3))["built_at"], first["built_at"]);
    assert!(scratch.build().clock_warning().is_some());
    assert!(chain_flags(&scratch.ledger, "c1").is_empty());
}

#[test]
fn a_build_that_is_dated_far_ahead_is_followed_by_one_with_the_true_time() {
    let mut scratch = Scratch::new();
    let true_time = scratch.now;
    scratch.now += SignedDuration::from_hours(24 * 365);
    scratch.store(&calls(0..1));
    scratch
        .ledger
        .seal(&ConversationId::new("c1"), Digest::of("old"), scratch.now)
        .unwrap();
    let ahead = scratch.build();

    scratch.now = true_time;
    scratch
        .ledger
        .seal(&ConversationId::new("c1"), Digest::of("new"), scratch.now)
        .unwrap();
    let build = scratch.build();
    assert!(
        build
            .clock_warning()
            .unwrap()
            .to_string()
            .contains("2027-04-01")
    );
    let record = statement(&build);
    assert_eq!(record["built_at"], "2026-04-01T00:00:00.000Z");
    assert_eq!(record["previous_digest"], json!(ahead.digest()));
    assert_eq!(record["goal"]["contract_sha256"], json!(Digest::of("new")));
    assert_eq!(scratch.build().clock_warning(), None);
    assert!(chain_flags(&scratch.ledger, "c1").is_empty());
}

#[test]
fn a_build_whose_key_was_lost_is_followed_by_one_that_verifies() {
    let mut scratch = Scratch::new();
    scratch.store(&calls(0..1));
    let first = scratch.build();
    scratch.signer = key(2).signer();
    let second = statement(&scratch.build());
    assert_eq!(second["signing_key_id"], key(2).public_key().id().as_str());
    assert_eq!(second["previous_digest"], json!(first.digest()));
    assert!(!scratch.build().is_new());
    scratch.ledger.prune(jiff::Timestamp::MAX).unwrap();
    assert_eq!(scratch.ledger.lineages().unwrap()[0].signing_keys.len(), 2);
}

#[test]
fn a_revoked_key_calls_for_a_new_build_and_a_retired_one_does_not() {
    let mut scratch = Scratch::new();
    scratch.store(&calls(0..1));
    let first = scratch.build();
    scratch.signer = key(2)
        .signer()
        .with_published([key(1).public_key().clone()]);
    assert_eq!(scratch.build().digest(), first.digest());

    let stolen = key(1).public_key().id().clone();
    scratch.signer = key(2).signer().with_revoked([stolen]);
    let second = statement(&scratch.build());
    assert_eq!(second["signing_key_id"], key(2).public_key().id().as_str());
    assert_eq!(second["previous_digest"], json!(first.digest()));
    assert!(!scratch.build().is_new());
}

#[test]
fn a_commit_is_billed_only_for_calls_that_a_build_cites() {
    let mut scratch = Scratch::new();
    scratch.record(&[call("1", json!({})), call("2", json!({"usage": null}))]);
    scratch.store(&calls(3..5));
    let billed = scratch.ledger.billed_calls(&lineage("c1")).unwrap();
    let costs: Vec<_> = billed
        .iter()
        .map(|it| it.cost.unwrap().to_mmu().get())
        .collect();
    assert_eq!(costs, [150]);
}
