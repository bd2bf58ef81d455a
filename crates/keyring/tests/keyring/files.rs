//! No key is exposed, overwritten or lost.

use std::{fs, thread};

use conduct_keyring::Error;

use crate::{contents, empty, key, open_every_key};

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_anything() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;

    let (_home, keyring) = empty();
    keyring.create().unwrap();
    keyring.rotate().unwrap();
    assert_eq!(mode(keyring.dir()), 0o700);
    let modes: Vec<_> = contents(&keyring).keys().map(|path| mode(path)).collect();
    assert_eq!(modes, [0o600; 4]);
}

#[test]
fn eight_at_once_make_one_first_key_and_lose_no_rotation() {
    let (_home, keyring) = empty();
    let made: usize = thread::scope(|scope| {
        let work = || {
            let is_first = keyring.create().is_ok();
            keyring.rotate().unwrap();
            keyring.signer().unwrap();
            usize::from(is_first)
        };
        let threads = [(); 8].map(|()| scope.spawn(work));
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    });
    assert_eq!(made, 1);
    assert_eq!(open_every_key(&keyring), 9);
}

#[test]
fn a_key_file_that_a_killed_import_left_is_taken_up() {
    let (_home, keyring) = empty();
    keyring.create().unwrap();
    let file = keyring.key_file(key(1).public_key());
    fs::write(file, key(1).to_secret_jwk()).unwrap();
    keyring.import(&key(1)).unwrap();
    assert_eq!(open_every_key(&keyring), 2);
}

#[test]
fn a_key_file_that_holds_another_key_is_neither_used_nor_replaced() {
    let (_home, keyring) = empty();
    let active = keyring.import(&key(1)).unwrap().active;
    fs::write(keyring.key_file(&active), key(2).to_secret_jwk()).unwrap();
    let before = contents(&keyring);

    assert!(matches!(keyring.signer(), Err(Error::WrongKey(_))));
    assert!(matches!(keyring.import(&key(1)), Err(Error::WrongKey(_))));
    assert_eq!(contents(&keyring), before);
}

#[test]
fn an_index_that_is_damaged_or_newer_is_refused_untouched() {
    let (_home, keyring) = empty();
    keyring.create().unwrap();
    keyring.rotate().unwrap();
    let index = keyring.dir().join("keyring.json");
    let good = fs::read_to_string(&index).unwrap();

    for (text, message) in [
        ("", "is damaged"),
        (&good[..good.len() / 2], "is damaged"),
        (&good.replace("active", "paused"), "is damaged"),
        (
            &good
                .replace(r#""retired""#, r#""active""#)
                .replace("since", "until"),
            "is damaged",
        ),
        (r#"{"version":2,"keys":{}}"#, "from a newer release"),
    ] {
        fs::write(&index, text).unwrap();
        let before = contents(&keyring);
        for error in [keyring.create().err(), keyring.rotate().err()] {
            assert!(error.unwrap().to_string().contains(message), "{text}");
        }
        assert_eq!(contents(&keyring), before);
    }
}

#[test]
fn a_private_key_that_a_killed_writer_left_in_a_draft_is_removed_by_the_next_use() {
    let (_home, keyring) = empty();
    keyring.create().unwrap();
    let draft = keyring.dir().join(".tmpAb12Cd");
    fs::write(&draft, key(1).to_secret_jwk()).unwrap();
    keyring.signer().unwrap();
    assert!(!draft.exists());

    // One that is still being written stays.
    let writer = fs::File::open(keyring.dir().join("lock")).unwrap();
    writer.lock().unwrap();
    fs::write(&draft, "").unwrap();
    keyring.signer().unwrap();
    assert!(draft.exists());
    drop(writer);
    keyring.rotate().unwrap();
    assert!(!draft.exists());
}
