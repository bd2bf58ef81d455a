//! A key's life: active, retired, compromised.

use conduct_keyring::Error;
use conduct_signer::{ActivateError, KeyState};

use crate::{contents, empty, key};

#[test]
fn without_a_key_nothing_signs_and_reading_makes_no_folder() {
    let (_home, keyring) = empty();
    assert!(matches!(keyring.signer(), Err(Error::NoKey(_))));
    assert_eq!(keyring.published(None).unwrap(), []);
    assert!(!keyring.dir().exists());
    assert!(matches!(keyring.rotate(), Err(Error::NoKey(_))));
}

#[test]
fn a_second_first_key_is_refused() {
    let (_home, keyring) = empty();
    let first = keyring.create().unwrap();
    assert!(matches!(keyring.create(), Err(Error::HasKey(id)) if id == *first.id()));
}

#[test]
fn a_retired_key_is_published_unless_a_cut_off_is_past_it() {
    let (_home, keyring) = empty();
    let first = keyring.create().unwrap();
    let change = keyring.rotate().unwrap();
    assert_eq!(change.replaced.as_ref(), Some(&first));
    assert_eq!(keyring.signer().unwrap().key_id(), change.active.id());

    let states = keyring.states().unwrap();
    let KeyState::Retired(retired_at) = &states.entries()[0].state else {
        panic!("the first key is not retired");
    };
    let both = [first, change.active];
    assert_eq!(keyring.published(None).unwrap(), both);
    assert_eq!(keyring.published(Some(retired_at)).unwrap(), both);
    let later = "9999-01-01T00:00:00.000Z".parse().unwrap();
    assert_eq!(keyring.published(Some(&later)).unwrap(), both[1..]);
}

#[test]
fn revoking_the_active_key_makes_a_new_one() {
    let (_home, keyring) = empty();
    let first = keyring.create().unwrap();
    let second = keyring.revoke(first.id()).unwrap().unwrap();
    assert_eq!(keyring.signer().unwrap().key_id(), second.id());
    assert_eq!(keyring.published(None).unwrap(), [second]);

    let before = contents(&keyring);
    assert_eq!(keyring.revoke(first.id()).unwrap(), None);
    assert_eq!(contents(&keyring), before);
}

#[test]
fn a_compromised_key_never_comes_back_under_any_id() {
    let (_home, keyring) = empty();
    keyring.import(&key(1)).unwrap();
    keyring.revoke(key(1).public_key().id()).unwrap();
    let is_refused = |error| matches!(error, Error::Refused(ActivateError::Compromised(_)));

    for stolen in [key(1), key(1).with_id("fresh".parse().unwrap())] {
        assert!(is_refused(keyring.import(&stolen).unwrap_err()));
        let supplied = keyring.clone().with_supplied_key(stolen);
        assert!(is_refused(supplied.signer().unwrap_err()));
        let published = supplied.published(None).unwrap();
        assert_eq!(published, keyring.published(None).unwrap());
    }
}

#[test]
fn one_id_names_one_key() {
    let (_home, keyring) = empty();
    let named = |seed, id: &str| key(seed).with_id(id.parse().unwrap());
    keyring.import(&named(1, "team")).unwrap();
    let before = contents(&keyring);

    let error = keyring.import(&named(2, "team")).unwrap_err();
    assert!(matches!(error, Error::Refused(ActivateError::IdTaken(_))));
    let error = keyring.import(&named(1, "other")).unwrap_err();
    assert!(matches!(error, Error::Refused(ActivateError::HeldAs(_))));
    assert_eq!(keyring.import(&named(1, "team")).unwrap().replaced, None);
    assert_eq!(contents(&keyring), before);
}

#[test]
fn importing_a_retired_key_makes_it_active_again() {
    let (_home, keyring) = empty();
    let first = keyring.import(&key(1)).unwrap().active;
    let second = keyring.rotate().unwrap().active;
    assert_eq!(keyring.import(&key(1)).unwrap().replaced, Some(second));
    assert_eq!(keyring.signer().unwrap().key_id(), first.id());
    assert_eq!(keyring.states().unwrap().entries().len(), 2);
}

#[test]
fn a_supplied_key_signs_and_is_published_but_never_written() {
    let (_home, keyring) = empty();
    let stored = keyring.create().unwrap();
    let before = contents(&keyring);

    let keyring = keyring.with_supplied_key(key(1));
    let supplied = key(1).public_key().clone();
    assert_eq!(keyring.signer().unwrap().key_id(), supplied.id());
    assert_eq!(keyring.published(None).unwrap(), [stored, supplied]);
    assert_eq!(contents(&keyring), before);
}
