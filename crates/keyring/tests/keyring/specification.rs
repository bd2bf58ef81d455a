//! The specification's rules for a producer's keys, as a verifier meets them.

use conduct_keyring::Keyring;
use conduct_signer::{PublicKey, Signed};
use conduct_test_support::records;
use conduct_verifier::{KeySet, Verifier};

use crate::{empty, key};

fn sign(keyring: &Keyring) -> Signed {
    let mut record = records::conduct_record(1, 1, None);
    record.as_object_mut().unwrap().remove("signature");
    keyring.signer().unwrap().sign(&record.to_string()).unwrap()
}

/// The reasons against a record under the set that the keyring publishes.
fn reasons(keyring: &Keyring, record: &Signed) -> String {
    let keys = KeySet::parse(&PublicKey::jwks(&keyring.published(None).unwrap())).unwrap();
    let report = Verifier::new(&keys).verify(record.json()).unwrap();
    report.reasons().map(|reason| reason.to_string()).collect()
}

// Rules: KEY-STATES, KEY-ID-REUSE
#[test]
fn a_record_outlives_rotation_but_not_revocation() {
    let (_home, keyring) = empty();
    keyring.import(&key(1)).unwrap();
    let old = sign(&keyring);
    keyring.rotate().unwrap();
    let new = sign(&keyring);
    assert_ne!(new.key_id(), old.key_id());
    assert_eq!(reasons(&keyring, &old), "");

    keyring.revoke(old.key_id()).unwrap();
    let another_under_its_id = key(2).with_id(old.key_id().clone());
    assert!(keyring.import(&another_under_its_id).is_err());
    assert_eq!(reasons(&keyring, &old), "0:key_not_found");
    assert_eq!(reasons(&keyring, &new), "");
}
