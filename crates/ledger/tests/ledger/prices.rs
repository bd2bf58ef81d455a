//! What calls cost. The expected amounts come from the providers' rates per million tokens.

use conduct_events::{Event, Prices};
use conduct_ledger::BuildError;
use serde_json::{Value, json};

use crate::{Scratch, altered, call, calls, event, lineage, statement};

fn cost(events: &[Event]) -> Value {
    Scratch::new().record(events)["cost"]["model_cost_mmu"].take()
}

fn price_file(provider: &str, model: &str, prices: &Value) -> Prices {
    let model = json!({"id": model, "match": {"equals": model}, "prices": prices});
    let provider =
        json!({"id": provider, "name": provider, "api_pattern": "localhost", "models": [model]});
    Prices::with_file(&json!([provider]).to_string()).unwrap()
}

fn home_made() -> Event {
    call("mine", json!({"provider": "local", "model": "home-made"}))
}

/// The message, if `c1` is not signed for want of a price.
fn unpriced(scratch: &mut Scratch) -> Option<String> {
    match scratch
        .ledger
        .build(&lineage("c1"), &scratch.signer, scratch.now)
    {
        Ok(Err(error @ BuildError::Unpriced { .. })) => Some(error.to_string()),
        _ => None,
    }
}

#[test]
fn a_tier_is_that_of_one_call_and_not_of_the_sum() {
    let of = |id, input: u32| {
        call(
            id,
            json!({"model": "claude-sonnet-4-5", "usage": {"input": input, "output": 0}}),
        )
    };
    assert_eq!(cost(&[of("1", 150_000), of("2", 150_000)]), "90000");
    assert_eq!(cost(&[of("1", 300_000)]), "180000");
}

#[test]
fn in_a_long_batch_each_call_has_its_own_price() {
    let events = (0..100_u64).flat_map(|n| {
        let (id, usage) = (n.to_string(), json!({"input": 10 * n, "output": 0}));
        let at = jiff::Timestamp::from_second(1_780_000_000 + n.cast_signed()).unwrap();
        let call = call(&id, json!({"usage": usage, "at": at.to_string()}));
        [event("compaction", &id, json!({})), call]
    });
    let mut scratch = Scratch::new();
    scratch.record(&events.collect::<Vec<_>>());
    let billed = scratch.ledger.billed_calls(&lineage("c1")).unwrap();
    assert!(
        billed
            .iter()
            .map(|it| it.cost.unwrap().to_mmu().get())
            .eq(0..100)
    );
}

#[test]
fn the_sum_is_rounded_once() {
    // Each costs 0.4 mmu.
    let small = |id: u32| call(&id.to_string(), json!({"usage": {"input": 4, "output": 0}}));
    assert_eq!(cost(&(0..9).map(small).collect::<Vec<_>>()), "4");
}

#[test]
fn the_model_that_answered_sets_the_price_if_it_has_one() {
    for (served_by, mmu) in [("claude-haiku-4-5", "150"), ("no-such-model", "750")] {
        let asked = call("1", json!({"model": "claude-opus-4-5"}));
        let answered = altered(asked, |call| call.served_by = served_by.parse().ok());
        let started = call("1", json!({"model": "claude-opus-4-5", "usage": null}));
        assert_eq!(cost(std::slice::from_ref(&answered)), mmu);
        assert_eq!(cost(&[started, answered]), mmu);
    }
}

#[test]
fn refused_calls_and_unknown_usage_are_cited_but_not_billed() {
    let refused = json!({"usage": null, "refused": true, "model": "no-such-model"});
    let unknown = json!({"usage": null, "model": "no-such-model"});
    let events = [call("1", json!({})), call("2", refused), call("3", unknown)];
    let record = Scratch::new().record(&events);
    assert_eq!(record["checkpoints"].as_array().unwrap().len(), 3);
    assert_eq!(record["cost"]["row_count"], 1);
    assert_eq!(record["cost"]["model_cost_mmu"], "150");
}

#[test]
fn a_model_without_a_price_holds_up_its_own_conversation_until_it_has_one() {
    let mut scratch = Scratch::new();
    let other = call("1", json!({"conversation": "c2"}));
    let keys = scratch.store(&[home_made(), other]).lineages;
    let built = scratch
        .ledger
        .build_all(&keys, &scratch.signer, scratch.now);
    let [Err(error), Ok(other)] = &built.unwrap()[..] else {
        panic!("exactly the second is signed");
    };
    let message = error.to_string();
    assert!(message.contains("local:home-made"));
    assert_eq!(statement(other)["cost"]["model_cost_mmu"], "150");

    let prices = json!({"input_mtok": 10, "output_mtok": 20});
    scratch
        .ledger
        .set_prices(price_file("local", "home-made", &prices));
    assert_eq!(
        scratch.record(&calls(0..1))["cost"]["model_cost_mmu"],
        "1350"
    );
}

#[test]
fn an_earlier_build_is_not_handed_out_for_calls_that_it_lacks() {
    let mut scratch = Scratch::new();
    scratch.record(&calls(0..1));
    scratch.store(&[home_made()]);
    assert!(unpriced(&mut scratch).is_some() && unpriced(&mut scratch).is_some());
}

#[test]
fn zero_is_a_price_only_where_the_user_wrote_it() {
    // The built-in table lists this model without prices.
    let mut scratch = Scratch::new();
    scratch.store(&[call("1", json!({"provider": "google", "model": "gemma-3"}))]);
    assert!(unpriced(&mut scratch).unwrap().contains("google:gemma-3"));
    for lacking in [json!({}), json!({"input_mtok": 1})] {
        scratch
            .ledger
            .set_prices(price_file("google", "gemma-3", &lacking));
        assert!(unpriced(&mut scratch).is_some(), "{lacking}");
    }
    let free = json!({"input_mtok": 0, "output_mtok": 0});
    scratch
        .ledger
        .set_prices(price_file("google", "gemma-3", &free));
    assert_eq!(scratch.record(&[])["cost"]["model_cost_mmu"], "0");
}

#[test]
fn other_prices_change_no_stored_call() {
    let mut scratch = Scratch::new();
    let before = scratch.record(&calls(0..1));
    let dear = json!({"input_mtok": 100, "output_mtok": 0});
    scratch
        .ledger
        .set_prices(price_file("anthropic", "claude-haiku-4-5", &dear));
    assert_eq!(scratch.record(&calls(0..1)), before);
    assert_eq!(
        scratch.record(&calls(0..2))["cost"]["model_cost_mmu"],
        "10150"
    );
}

#[test]
fn calls_without_a_price_are_left_out_only_when_asked_and_only_until_they_have_one() {
    let mut scratch = Scratch::new();
    scratch.store(&[call("1", json!({})), home_made()]);
    scratch.ledger.set_without_price(true);
    let build = scratch.build();
    let record = statement(&build);
    assert_eq!(record["checkpoints"].as_array().unwrap().len(), 2);
    assert_eq!(
        (&record["cost"]["row_count"], build.calls_left_out()),
        (&json!(1), 1)
    );

    scratch.ledger.set_without_price(false);
    scratch.store(&[call(
        "again",
        json!({"provider": "local", "model": "home-made"}),
    )]);
    assert_eq!(scratch.build().calls_left_out(), 2);
    let listed = scratch.ledger.lineages().unwrap().remove(0);
    assert_eq!(
        (listed.cost.unwrap().to_mmu().get(), listed.calls_left_out),
        (150, 2)
    );

    let prices = json!({"input_mtok": 10, "output_mtok": 20});
    scratch
        .ledger
        .set_prices(price_file("local", "home-made", &prices));
    assert_eq!(scratch.record(&[])["cost"]["model_cost_mmu"], "2550");
    scratch.store(&[call(
        "other",
        json!({"provider": "local", "model": "another"}),
    )]);
    assert!(unpriced(&mut scratch).unwrap().contains("local:another"));
}

#[test]
fn a_model_that_an_agent_picks_and_nobody_prices_is_left_out_unasked() {
    let mut scratch = Scratch::new();
    scratch.store(&[call(
        "1",
        json!({"provider": "openai", "model": "codex-auto-review"}),
    )]);
    assert_eq!(scratch.build().calls_left_out(), 1);
}
