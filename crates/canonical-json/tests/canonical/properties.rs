use conduct_canonical_json::{Document, MAX_DEPTH, Value, canonicalize, to_string};
use conduct_test_support::seeded;
use proptest::prelude::*;

use crate::generated::{Json, json, padded_number, spell};

fn read_back(value: Value<'_>) -> Json {
    let members = |object: conduct_canonical_json::Object<'_>| {
        object
            .members()
            .map(|(name, value)| (name.into(), read_back(value)))
            .collect()
    };
    (value.as_bool().map(Json::Bool))
        .or_else(|| value.as_f64().map(Json::Number))
        .or_else(|| value.as_str().map(|text| Json::Text(text.into())))
        .or_else(|| Some(Json::Array(value.as_array()?.map(read_back).collect())))
        .or_else(|| value.as_object().map(members).map(Json::Object))
        .unwrap_or(Json::Null)
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn canonicalizing_is_idempotent_and_round_trips(value in json(), seed: u64) {
        let canonical = canonicalize(&spell(&value, seed)).unwrap();
        prop_assert_eq!(&canonicalize(&canonical).unwrap(), &canonical);
        let document = Document::parse_exact(&canonical, MAX_DEPTH).unwrap();
        prop_assert_eq!(read_back(document.root()), value);
    }

    #[test]
    fn spelling_does_not_change_the_bytes(value in json(), seeds: [u64; 2]) {
        let [one, other] = seeds.map(|seed| canonicalize(&spell(&value, seed)).unwrap());
        prop_assert_eq!(one, other);
    }

    #[test]
    fn text_and_values_agree(value in json(), seed: u64) {
        let from_text = canonicalize(&spell(&value, seed)).unwrap();
        prop_assert_eq!(&to_string(&value).unwrap(), &from_text);
        prop_assert_eq!(&to_string(&serde_json::to_value(&value).unwrap()).unwrap(), &from_text);
        prop_assert_eq!(&serde_jcs::to_string(&value).unwrap(), &from_text);
    }

    #[test]
    fn leaving_a_member_out_is_like_removing_it(value in json(), seed: u64) {
        let Json::Object(members) = &value else { return Ok(()) };
        let text = spell(&value, seed);
        let document = Document::parse(&text).unwrap();
        for name in members.keys() {
            let (mut without, mut written) = (members.clone(), String::new());
            without.remove(name);
            document.root().as_object().unwrap().write_canonical_without(name, &mut written);
            prop_assert_eq!(written, to_string(&without).unwrap());
        }
    }

    #[test]
    fn damaged_text_is_json_for_us_exactly_when_it_is_for_serde_json(
        value in json(), seed: u64, place: prop::sample::Index, with in "[\\[\\]{},:\"\\\\0-9eE.+ -]?",
    ) {
        let mut characters: Vec<_> = spell(&value, seed).chars().collect();
        let at = place.index(characters.len());
        characters.splice(at..=at, with.chars());
        let text = String::from_iter(characters);
        let theirs = serde_json::from_str::<serde_json::Value>(&text);
        let overflows = theirs.as_ref().is_err_and(|e| e.to_string().contains("out of range"));
        if !overflows {
            prop_assert_eq!(Document::parse_unchecked(&text, MAX_DEPTH).is_ok(), theirs.is_ok());
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn zeros_that_the_exponent_cancels_change_nothing((number, text) in padded_number()) {
        let document = Document::parse_exact(&text, MAX_DEPTH).unwrap();
        prop_assert_eq!(document.root().as_f64(), Some(number));
        prop_assert_eq!(document.root().to_string(), to_string(&number).unwrap());
    }

    #[test]
    fn a_tenfold_exponent_is_never_taken_for_the_same_number((number, text) in padded_number()) {
        prop_assume!(number != 0.0 && !text.ends_with('0'));
        let text = text + "0";
        let read = Document::parse_exact(&text, MAX_DEPTH).map(|it| it.root().as_f64());
        prop_assert_ne!(read.ok(), Some(Some(number)));
    }
}
