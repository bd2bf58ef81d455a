use conduct_record_model::KeySet;
use conduct_record_model::keys::KeySetError;
use conduct_test_support::records;
use serde_json::{Value, json};

fn ours() -> Value {
    serde_json::from_str::<Value>(&records::jwks()).unwrap()["keys"][0].take()
}

fn usable(keys: &Value) -> Result<Vec<bool>, KeySetError> {
    let set = KeySet::parse(&json!({ "keys": keys }).to_string())?;
    Ok(set.iter().map(|(_, key)| key.is_some()).collect())
}

#[test]
fn other_kinds_of_key_may_sit_beside_ours() {
    let rsa = json!({"kty": "RSA", "kid": "a", "n": "AQAB", "e": "AQAB"});
    assert_eq!(
        usable(&json!([rsa, null, {}, ours()])),
        Ok(vec![false, true])
    );
}

#[test]
fn the_first_entry_with_a_kid_decides() {
    let (mut padded, mut no_alg) = (ours(), ours());
    padded["x"] = format!("{}=", padded["x"].as_str().unwrap()).into();
    no_alg["alg"].take();
    assert_eq!(usable(&json!([padded, no_alg])), Ok(vec![true]));
    assert_eq!(usable(&json!([no_alg, padded])), Ok(vec![false]));
}

#[test]
fn what_is_no_key_set_is_an_error() {
    let mut other = ours();
    other["x"] = "A".repeat(43).into();
    let conflict = KeySetError::ConflictingKeys(records::KID.into());
    assert_eq!(usable(&json!([ours(), other])), Err(conflict));
    assert_eq!(usable(&ours()), Err(KeySetError::NoKeysArray));
    assert!(matches!(
        KeySet::parse(r#"{"keys":[],"keys":[]}"#),
        Err(KeySetError::Json(_))
    ));
}
