use conduct_substrate::{
    Fingerprint, InvalidName, LockfileHash, Model, ParseIdError, Provider, Sdk,
};
use conduct_test_support::seeded;
use proptest::prelude::*;

/// Text made of the pieces that could be taken for one another.
fn confusing() -> impl Strategy<Value = String> {
    let hash = "ab".repeat(32);
    let pieces = [
        ":",
        "::",
        "@",
        "/",
        " ",
        "é",
        "gpt",
        "1.0",
        "openai-node@5",
        "@anthropic-ai/sdk",
        &hash,
    ];
    let piece = prop::sample::select(pieces.map(String::from).to_vec());
    prop::collection::vec(piece, 0..7).prop_map(|pieces| pieces.concat())
}

fn readings(id: &str) -> Vec<Fingerprint> {
    match id.parse() {
        Ok(only) => vec![only],
        Err(ParseIdError::Ambiguous(readings)) => readings,
        Err(_) => Vec::new(),
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn parsing_never_loses_the_true_reading(model in confusing(), sdk in confusing(), hashed: bool) {
        let fingerprint = Fingerprint {
            provider: "p".parse().unwrap(),
            model: Model::shaped(&format!("m{model}")).unwrap(),
            sdk: Sdk::from_header(&sdk),
            lockfile_hash: hashed.then(|| LockfileHash::of("")),
        };
        prop_assert!(readings(&fingerprint.id()).contains(&fingerprint));
    }

    #[test]
    fn every_reading_prints_as_the_id(rest in confusing()) {
        let id = format!("p:{rest}");
        for reading in readings(&id) {
            prop_assert_eq!(reading.id(), &*id);
        }
    }

    #[test]
    fn an_id_with_a_listed_sdk_has_one_reading(model in confusing(), hashed: bool) {
        let fingerprint = Fingerprint {
            provider: "p".parse().unwrap(),
            model: Model::shaped(&format!("m{model}")).unwrap(),
            sdk: Sdk::from_user_agent("Anthropic/JS 1.25.0"),
            lockfile_hash: hashed.then(|| LockfileHash::of("")),
        };
        prop_assert_eq!(fingerprint.id().parse(), Ok(fingerprint));
    }

    #[test]
    fn shaped_names_pass_the_strict_check(text in confusing()) {
        if let Some(model) = Model::shaped(&text) {
            prop_assert_eq!(model.as_str().parse(), Ok(model));
        }
        if let Some(sdk) = Sdk::from_header(&text) {
            prop_assert_eq!(Sdk::from_header(sdk.as_str()), Some(sdk.clone()));
            prop_assert_eq!(sdk.as_str().parse(), Ok(sdk));
        }
    }
}

#[test]
fn real_model_ids_are_kept_as_they_are() {
    for model in [
        "amazon.nova-lite-v1:0",
        "ft:gpt-4o-mini:org::id",
        "claude-sonnet-4-5@20250929",
        "claude-opus-4-6[1m]",
        "arn:aws:bedrock:us-east-1::foundation-model/anthropic.claude-v2:1",
        "@cf/meta/llama-3.1-8b-instruct",
    ] {
        assert_eq!(model.parse::<Model>().unwrap().as_str(), model);
        assert_eq!(Model::shaped(model).unwrap().as_str(), model);
    }
}

#[test]
fn names_outside_their_shapes_are_refused() {
    assert_eq!("a:b".parse::<Provider>(), Err(InvalidName::Provider));
    assert_eq!(
        "p".repeat(65).parse::<Provider>(),
        Err(InvalidName::Provider)
    );
    assert_eq!("".parse::<Model>(), Err(InvalidName::Model));
    assert_eq!("tell me a story".parse::<Model>(), Err(InvalidName::Model));
    assert_eq!(
        "m:openai-node@5".parse::<Model>(),
        Err(InvalidName::ModelWithSlot)
    );
    assert_eq!("a\u{1b}[2J".parse::<Sdk>(), Err(InvalidName::Sdk));
    assert_eq!(Model::shaped(&"m".repeat(999)).unwrap().as_str().len(), 256);
    assert_eq!(Model::shaped(" \t"), None);
}
