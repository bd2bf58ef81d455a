//! Reading private keys, and merging key sets.

use conduct_signer::{MergeError, ParseKeyError, PrivateKey, PublicKey, merge_key_set};
use serde_json::{Value, json};

/// The example key of RFC 8037, appendix A.
const D: &str = "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A";
const X: &str = "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo";
const THUMBPRINT: &str = "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k";
const PKCS8: &str = "MC4CAQAwBQYDK2VwBCIEIJ1hsZ3v/VpguoRK9JLsLMREScVpezJpGXA7rAMcrn9g";

pub fn rfc_8037_key() -> PrivateKey {
    PrivateKey::parse(&jwk("x", X)).unwrap()
}

fn jwk(name: &str, value: impl Into<Value>) -> String {
    let mut jwk = json!({ "kty": "OKP", "crv": "Ed25519", "d": D, "x": X });
    jwk[name] = value.into();
    format!("{jwk:#}")
}

fn pem(label: &str, body: &str) -> String {
    format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n")
}

#[test]
fn every_form_of_a_key_has_the_thumbprint_of_the_rfc() {
    let pem = pem("PRIVATE KEY", PKCS8);
    for text in [
        jwk("x", X),
        jwk("x", Value::Null),
        jwk("x", format!("{X}=")),
        jwk("d", format!("{D}=")),
        pem.replace('\n', "\r\n"),
        pem.replace('\n', "\n    "),
        pem.replace('\n', " "),
        pem.replace('\n', "\\n"),
        format!("Bag Attributes\n\n{pem}ED25519 Private-Key:\n"),
        rfc_8037_key().to_secret_jwk().to_string(),
        pem,
    ] {
        let key = PrivateKey::parse(&text).unwrap();
        assert_eq!(key.public_key().id().as_str(), THUMBPRINT, "{text}");
    }
}

#[test]
fn a_jwk_keeps_its_id() {
    let key = PrivateKey::parse(&jwk("kid", "team/2027")).unwrap();
    assert_eq!(key.signer().key_id().as_str(), "team/2027");
}

#[test]
fn each_wrong_file_has_its_own_cause() {
    use ParseKeyError as E;
    let good = pem("PRIVATE KEY", PKCS8);
    let x25519 = good.replace("K2Vw", "K2Vu");
    for (text, cause) in [
        (" \n".to_owned(), E::Empty),
        ("key.pem".to_owned(), E::UnknownFormat),
        (pem("ENCRYPTED PRIVATE KEY", PKCS8), E::Encrypted),
        (pem("OPENSSH PRIVATE KEY", PKCS8), E::OpenSsh),
        (pem("PUBLIC KEY", PKCS8), E::Public),
        (pem("PRIVATE KEY", &PKCS8[..40]), E::MalformedPem),
        (good[..70].to_owned(), E::MalformedPem),
        (good.repeat(2), E::Several),
        (x25519, E::NotEd25519),
        (jwk("keys", json!([])), E::Several),
        (jwk("crv", "X25519"), E::NotEd25519),
        (jwk("d", Value::Null), E::Public),
        (jwk("d", &D[..40]), E::MalformedSecret),
        (jwk("x", D), E::HalvesDiffer),
        (jwk("kid", "my key"), E::MalformedKeyId),
    ] {
        assert_eq!(PrivateKey::parse(&text).unwrap_err(), cause, "{text}");
    }
}

#[test]
fn debug_shows_no_secret() {
    let key = rfc_8037_key();
    let shown = format!("{key:?} {:?}", key.signer());
    assert!(shown.contains(THUMBPRINT));
    for spelling in [D, "9d61b19d", "157, 97, 177, 157"] {
        assert!(!shown.contains(spelling), "{shown}");
    }
}

fn public(seed: u8, id: &str) -> PublicKey {
    let key = PrivateKey::from_seed(&[seed; 32]).with_id(id.parse().unwrap());
    key.public_key().clone()
}

fn entry(key: PublicKey) -> Value {
    let mut set: Value = serde_json::from_str(&PublicKey::jwks(&[key])).unwrap();
    set["keys"][0].take()
}

#[test]
fn merging_adds_ours_drops_stolen_ones_under_any_id_and_keeps_the_rest() {
    let rsa = json!({ "kty": "RSA", "kid": "old", "n": "AQAB", "e": "AQAB" });
    let mut theirs = entry(public(1, "theirs"));
    theirs["team"] = "payments".into();
    let stolen = entry(public(2, "renamed"));
    let before = json!({ "note": "ours", "keys": [rsa, stolen, theirs] });

    let (ours, revoked) = ([public(3, "new")], [public(2, "stolen")]);
    let merged = merge_key_set(&before.to_string(), &ours, &revoked).unwrap();
    assert_eq!((merged.added, merged.dropped), (1, 1));
    let mut expected = json!({ "note": "ours", "keys": [rsa, theirs, entry(public(3, "new"))] });
    expected.sort_all_objects();
    assert_eq!(merged.text, format!("{expected:#}\n"));

    let again = merge_key_set(&merged.text, &ours, &revoked).unwrap();
    assert_eq!((again.added, again.dropped), (0, 0));
}

#[test]
fn merging_mends_an_entry_of_ours_that_no_verifier_could_use() {
    let ours = [public(1, "ours")];
    let mut without_alg = entry(public(1, "ours"));
    without_alg.as_object_mut().unwrap().remove("alg");
    let before = json!({ "keys": [without_alg] }).to_string();
    let merged = merge_key_set(&before, &ours, &[]).unwrap();
    assert_eq!(merged.text, PublicKey::jwks(&ours));
}

#[test]
fn merging_never_takes_over_an_id() {
    let before = PublicKey::jwks(&[public(1, "ci")]);
    let error = merge_key_set(&before, &[public(2, "ci")], &[]).unwrap_err();
    assert!(matches!(error, MergeError::IdTaken(_)));
}
