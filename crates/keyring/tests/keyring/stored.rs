//! A keyring that release 0.1 wrote. Every later release must open it, so never regenerate it.
//! Its keys were made for this test and sign nothing else.

use std::fs;

use conduct_signer::KeyState;
use conduct_test_support::repository;

use crate::{empty, open_every_key};

#[test]
fn a_version_1_keyring_opens_whole_and_carries_on() {
    let (_home, keyring) = empty();
    fs::create_dir_all(keyring.dir()).unwrap();
    for file in fs::read_dir(repository("crates/keyring/tests/keyring/version-1")).unwrap() {
        let file = file.unwrap();
        fs::copy(file.path(), keyring.dir().join(file.file_name())).unwrap();
    }

    let time = |text: &str| text.parse().unwrap();
    let expected = [
        (
            "655Pa_XsEHxkp2GL0pn-kF8AiM060zc5mWQkFiLWMuQ",
            "2027-01-03T04:28:05.961Z",
            KeyState::Compromised(time("2027-01-03T04:28:05.968Z")),
        ),
        (
            "8GO2mgJug5HcYUsljc0KXiH85pmPMEeSqg8bMKMCFIM",
            "2027-01-03T04:28:05.964Z",
            KeyState::Retired(time("2027-01-03T04:28:05.979Z")),
        ),
        ("team/2027", "2027-01-03T04:28:05.979Z", KeyState::Active),
    ];
    let states = keyring.states().unwrap();
    let entries = states.entries().iter();
    let found = entries.map(|e| (e.key.id().as_str(), e.added_at.as_str(), e.state.clone()));
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert_eq!(open_every_key(&keyring), 3);

    let signer = keyring.signer().unwrap();
    assert_eq!(signer.key_id().as_str(), "team/2027");
    assert!(signer.is_revoked(states.entries()[0].key.id()));
    keyring.rotate().unwrap();
    assert_eq!(open_every_key(&keyring), 4);
}
