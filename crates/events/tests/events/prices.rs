//! What calls cost. The expected amounts come from the providers' rates per million tokens.

use conduct_events::usage::{Details, Part, Term};
use conduct_events::{Prices, Unpriced, Usage};
use conduct_substrate::Fingerprint;

pub const TODAY: &str = "2027-01-04T12:00:00Z";

/// The price in millionths of a dollar of a call to `provider:model`.
pub fn priced(prices: &Prices, name: &str, at: &str, usage: &Usage) -> Result<u64, Unpriced> {
    let (provider, model) = name.split_once(':').unwrap();
    let ran_on = Fingerprint::new(provider.parse().unwrap(), model.parse().unwrap());
    let nanos = prices.of(&ran_on, None, at.parse().unwrap(), usage);
    nanos.map(|nanos| nanos / 1000)
}

fn micros(name: &str, usage: &Usage) -> u64 {
    priced(&Prices::default(), name, TODAY, usage).unwrap()
}

pub fn plain() -> Usage {
    Usage::from_counts([10_000, 0, 0, 0, 1000])
}

fn at_tier(tier: &str) -> Usage {
    plain().with(|it| it.service_tier = Term::new(tier))
}

#[test]
fn each_count_has_its_own_rate() {
    for (model, rates) in [
        ("anthropic:claude-haiku-4-5", [1000, 100, 1250, 2000, 5000]),
        // The table has no rate for OpenAI's twelve-hour writes.
        ("openai:gpt-6.2-sol", [2000, 100, 2500, 4000, 10_000]),
    ] {
        for (kind, rate) in rates.into_iter().enumerate() {
            let mut counts = [0; 5];
            counts[kind] = 1000;
            assert_eq!(
                micros(model, &Usage::from_counts(counts)),
                rate,
                "{model} {kind}"
            );
        }
    }
}

#[test]
fn a_call_has_the_price_of_its_date_and_hour() {
    let million = Usage::from_counts([1_000_000, 0, 0, 0, 0]);
    let on = |model, at| priced(&Prices::default(), model, at, &million).unwrap();
    assert_eq!(on("openai:o3", "2025-06-09T23:59:59Z"), 10_000_000);
    assert_eq!(on("openai:o3", "2025-06-10T00:00:00Z"), 2_000_000);
    assert_eq!(
        on("deepseek:deepseek-chat", "2025-03-01T16:29:00Z"),
        270_000
    );
    assert_eq!(
        on("deepseek:deepseek-chat", "2025-03-01T16:30:00Z"),
        135_000
    );
}

#[test]
fn cached_input_counts_towards_a_long_prompt() {
    let with_cached = |cached| Usage::from_counts([100_000, cached, 0, 0, 0]);
    let model = "anthropic:claude-sonnet-4-5";
    assert_eq!(micros(model, &with_cached(100_000)), 330_000);
    assert_eq!(micros(model, &with_cached(110_000)), 666_000);
}

#[test]
fn the_way_that_a_call_was_served_sets_its_price() {
    for (tier, price) in [
        ("default", 30_000),
        ("flex", 15_000),
        ("batch", 15_000),
        ("priority", 60_000),
        ("fast", 60_000),
        ("unheard-of", 30_000),
    ] {
        assert_eq!(micros("openai:gpt-6-sol", &at_tier(tier)), price, "{tier}");
    }
    let opus =
        |change: fn(&mut Details)| micros("anthropic:claude-opus-5-6", &plain().with(change));
    assert_eq!(opus(|_| ()), 60_000);
    assert_eq!(opus(|it| it.speed = Term::new("fast")), 120_000);
    assert_eq!(opus(|it| it.region = Term::new("us")), 66_000);
    assert_eq!(opus(|it| it.web_searches = 3), 90_000);
    // At Anthropic this tier is capacity that is paid for ahead.
    assert_eq!(opus(|it| it.service_tier = Term::new("priority")), 60_000);
    let everything = |it: &mut Details| {
        (it.speed, it.region, it.web_searches) = (Term::new("fast"), Term::new("us"), 1);
    };
    assert_eq!(opus(everything), 142_000);
    let fast = plain().with(|it| it.speed = Term::new("fast"));
    assert_eq!(micros("anthropic:claude-opus-4-7", &fast), 6 * 75_000);
    assert_eq!(micros("anthropic:claude-sonnet-5-6", &fast), 30_000);
}

#[test]
fn a_tier_counts_before_the_table_first_checked_it() {
    let before = |usage| {
        priced(
            &Prices::default(),
            "openai:gpt-5.5",
            "2026-06-01T00:00:00Z",
            usage,
        )
    };
    let (flex, priority) = (at_tier("flex"), at_tier("priority"));
    assert_eq!(before(&flex), Ok(40_000));
    assert_eq!(before(&priority), Ok(micros("openai:gpt-5.5", &priority)));
    assert!(micros("openai:gpt-5.5", &priority) >= 160_000);
}

#[test]
fn audio_and_images_have_their_own_rates() {
    let spoken = plain().with(|it| (it.input_audio, it.output_audio) = (1000, 500));
    assert_eq!(
        micros("openai:gpt-audio", &spoken),
        22_500 + 32_000 + 5000 + 32_000
    );
    let drawn = plain().with(|it| (it.input_image, it.output_image) = (258, 900));
    assert_eq!(
        micros("gemini:gemini-2.5-flash-image", &drawn),
        3000 + 250 + 27_000
    );
    let overstated = plain().with(|it| it.output_image = u32::MAX);
    assert_eq!(
        micros("gemini:gemini-2.5-flash-image", &overstated),
        3000 + 30_000
    );
}

#[test]
fn each_part_is_priced_as_a_request_of_its_own() {
    let part = |model: Option<&str>, input| Part {
        model: model.map(|it| it.parse().unwrap()),
        usage: Usage::from_counts([input, 0, 0, 0, 0]),
    };
    let model = "anthropic:claude-sonnet-4-5";
    let compacted = plain().plus(part(None, 195_000)).unwrap();
    assert_eq!(micros(model, &compacted), 45_000 + 585_000);
    let advised = plain().plus(part(Some("claude-opus-4-7"), 1000)).unwrap();
    assert_eq!(micros(model, &advised), 45_000 + 5000);
    let unheard_of = plain().plus(part(Some("claude-next"), 1)).unwrap();
    let unpriced = priced(&Prices::default(), model, TODAY, &unheard_of).unwrap_err();
    assert_eq!(unpriced.model.as_str(), "claude-next");
}

#[test]
fn a_dressed_up_name_has_its_makers_price() {
    for (name, bare) in [
        (
            "anthropic:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "anthropic:claude-sonnet-4-5",
        ),
        (
            "anthropic:global.anthropic.claude-opus-5-v1",
            "anthropic:claude-opus-5",
        ),
        (
            "anthropic:us-gov.anthropic.claude-opus-5-6",
            "anthropic:claude-opus-5-6",
        ),
        (
            "anthropic:arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-fable-5",
            "anthropic:claude-fable-5",
        ),
        (
            "anthropic:anthropic/claude-4.6-opus-20260205",
            "anthropic:claude-opus-4-6",
        ),
        (
            "openai:Anthropic/Claude-Fable-5.1",
            "anthropic:claude-fable-5-1",
        ),
        (
            "anthropic:claude-opus-5-5@20261001",
            "anthropic:claude-opus-5-5",
        ),
        ("anthropic:claude-opus-5-6[1m]", "anthropic:claude-opus-5-6"),
        ("my-proxy:claude-haiku-4-5", "anthropic:claude-haiku-4-5"),
        ("openai:openai/gpt-5.5", "openai:gpt-5.5"),
        (
            "anthropic:team/azure/gpt-6.2-sol-20261117",
            "openai:gpt-6.2-sol",
        ),
        ("openai:models/gemini-2.5-flash", "gemini:gemini-2.5-flash"),
        ("anthropic:z-ai/glm-5.1", "zai:glm-5.1"),
        ("anthropic:glm-5.1", "zhipuai:glm-5.1"),
        (
            "anthropic:us.amazon.nova-lite-v1:0",
            "aws:amazon.nova-lite-v1:0",
        ),
    ] {
        assert_eq!(micros(name, &plain()), micros(bare, &plain()), "{name}");
    }
}

#[test]
fn a_model_without_a_price_is_never_free() {
    for (name, is_expected) in [
        ("openai:codex-auto-review", true),
        ("openai:openai/gpt-5.3-codex-spark", true),
        ("anthropic:claude-opus-9", false),
        ("openai:maker/unheard.of-v1:0", false),
        // It is listed, without prices.
        ("google:gemma-3", false),
        // It has no price for output.
        ("openai:text-embedding-3-small", false),
    ] {
        let unpriced = priced(&Prices::default(), name, TODAY, &plain()).unwrap_err();
        assert_eq!(unpriced.is_expected(), is_expected, "{name}");
    }
    let embedded = Usage::from_counts([1_000_000, 0, 0, 0, 0]);
    assert_eq!(micros("openai:text-embedding-3-small", &embedded), 20_000);
}
