//! The ledger's file: whose it is, who may read it, and pruning it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use conduct_ledger::{Build, Error, Ledger};
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use serde_json::json;

use crate::{Scratch, call, calls, chain_flags, event, lineage, verified_flags};

/// The ledger and its write-ahead log, if it has one.
fn contents(path: &Path) -> [Option<Vec<u8>>; 2] {
    [path, &path.with_extension("db-wal")].map(|file| fs::read(file).ok())
}

#[test]
fn a_ledger_from_a_newer_release_is_refused_untouched() {
    for was_killed in [false, true] {
        let mut scratch = Scratch::in_file();
        scratch.record(&calls(0..2));
        let path = scratch.path();
        drop(scratch.ledger);
        let newer = Connection::open(&path).unwrap();
        let leave_the_log = DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
        newer.set_db_config(leave_the_log, was_killed).unwrap();
        newer.pragma_update(None, "user_version", 999).unwrap();
        drop(newer);

        let before = contents(&path);
        assert_eq!(before[1].is_some(), was_killed);
        let error = Ledger::open(&path).unwrap_err();
        assert!(matches!(error, Error::Newer { found: 999, .. }));
        assert!(Ledger::open_existing(&path).is_err());
        assert!(contents(&path) == before);
    }
}

#[test]
fn an_open_ledger_stops_writing_once_a_newer_release_has_migrated_it() {
    let mut scratch = Scratch::in_file();
    scratch.store(&calls(0..1));
    let newer = Connection::open(scratch.path()).unwrap();
    newer.pragma_update(None, "user_version", 999).unwrap();
    let stored = scratch.ledger.store(&calls(1..2));
    assert!(matches!(stored, Err(Error::Newer { .. })));
    let built = scratch
        .ledger
        .build(&lineage("c1"), &scratch.signer, scratch.now);
    assert!(matches!(built, Err(Error::Newer { .. })));
}

#[test]
fn another_programs_database_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("other.db");
    let other = Connection::open(&path).unwrap();
    other.execute_batch("CREATE TABLE notes (text)").unwrap();
    drop(other);
    let before = contents(&path);
    assert!(matches!(Ledger::open(&path), Err(Error::NotALedger)));
    assert!(contents(&path) == before);
}

#[test]
#[cfg(unix)]
fn only_its_owner_can_read_it() {
    use std::os::unix::fs::MetadataExt;

    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().join("home");
    let mut ledger = Ledger::open(home.join("ledger.db")).unwrap();
    ledger.store(&calls(0..1)).unwrap();
    for name in ["", "ledger.db", "ledger.db-wal", "ledger.db-shm"] {
        let mode = fs::metadata(home.join(name)).unwrap().mode();
        assert_eq!(mode & 0o077, 0, "{name}");
    }
}

#[test]
fn pruning_keeps_each_head_and_every_checkpoint() {
    let mut scratch = Scratch::new();
    let start = scratch.now;
    let idle = scratch.store(&[call("1", json!({"conversation": "c2"}))]);
    let built = scratch
        .ledger
        .build_all(&idle.lineages, &scratch.signer, start);
    assert!(built.unwrap()[0].is_ok());
    for id in 0..4 {
        scratch.record(&calls(id..id + 1));
        scratch.now += SignedDuration::from_hours(24);
    }
    assert!(chain_flags(&scratch.ledger, "c1").is_empty());

    let pruned = scratch.ledger.prune(start + SignedDuration::from_hours(48));
    assert_eq!(pruned.map(|it| (it.removed, it.kept)).unwrap(), (2, 3));
    assert_eq!(chain_flags(&scratch.ledger, "c1"), ["lineage truncated"]);
    let head = scratch.build();
    assert_eq!(scratch.ledger.prune(Timestamp::MAX).unwrap().kept, 2);
    assert_eq!(scratch.build(), head);
    assert!(chain_flags(&scratch.ledger, "c2").is_empty());

    let next = scratch.record(&calls(4..5));
    assert_eq!(next["previous_digest"], json!(head.digest()));
    assert_eq!(next["checkpoints"].as_array().unwrap().len(), 5);
    let bundle = Build::bundle([&scratch.build()]).unwrap();
    assert_eq!(verified_flags(&bundle), ["lineage truncated"]);
}

#[test]
fn builds_take_space_in_step_with_the_calls_and_come_back_byte_for_byte() {
    let mut scratch = Scratch::in_file();
    let mut handed_out = Vec::new();
    scratch.store(&calls(0..1980));
    // These go from v1 into v2.
    for id in 1980..2020 {
        let act = event(
            "act",
            &id.to_string(),
            json!({"mode": "observe", "verdict": "warn"}),
        );
        scratch.store(&[call(&id.to_string(), json!({})), act]);
        handed_out.push(scratch.build().json().to_owned());
    }
    let kept = scratch.ledger.builds(&lineage("c1")).unwrap();
    assert!(
        kept.iter()
            .map(conduct_signer::Signed::json)
            .eq(&handed_out)
    );

    let path = scratch.path();
    drop(scratch.ledger);
    let before = fs::metadata(&path).unwrap().len();
    let all: usize = handed_out.iter().map(String::len).sum();
    assert!(before < 1_200_000 && all > 6_000_000, "{before} of {all}");
    Ledger::open(&path).unwrap().prune(Timestamp::MAX).unwrap();
    assert!(fs::metadata(&path).unwrap().len() < before - 300_000);
}

#[test]
#[cfg(unix)]
fn a_restored_backup_is_private_and_shared_between_writers_again() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let mut scratch = Scratch::in_file();
    let record = scratch.record(&calls(0..2));
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("ledger.db");
    let original = Connection::open(scratch.path()).unwrap();
    original.execute("VACUUM INTO ?", [copy.to_str()]).unwrap();
    fs::set_permissions(&copy, fs::Permissions::from_mode(0o644)).unwrap();

    let mut restored = Scratch::in_folder(folder);
    assert_eq!(restored.record(&[]), record);
    for file in [copy.with_extension("db-wal"), copy] {
        assert_eq!(fs::metadata(file).unwrap().mode() & 0o777, 0o600);
    }
}

#[test]
#[cfg(unix)]
fn nothing_is_acknowledged_into_a_file_that_is_gone() {
    for (gone, calls_left) in [
        (&["", "-wal", "-shm"][..], 1),
        (&[""], 1),
        (&["-wal"], 3),
        (&["-wal", "-shm"], 3),
    ] {
        let mut scratch = Scratch::in_file();
        scratch.store(&calls(0..2));
        for suffix in gone {
            fs::remove_file(format!("{}{suffix}", scratch.path().display())).unwrap();
        }
        let stored = scratch.ledger.store(&calls(2..3));
        assert!(matches!(stored, Err(Error::Replaced)), "{gone:?}");
        scratch.store(&calls(2..3));
        scratch.ledger.check().unwrap();
        let seen_by_others = Ledger::open(scratch.path()).unwrap().lineages().unwrap();
        assert_eq!(seen_by_others[0].calls, calls_left, "{gone:?}");
    }
}

#[test]
#[cfg(unix)]
fn a_file_that_replaces_an_open_one_is_not_mixed_with_it() {
    let (mut scratch, mut other) = (Scratch::in_file(), Scratch::in_file());
    scratch.store(&calls(0..300));
    other.store(&calls(0..7));
    let path = other.path();
    drop(other.ledger);
    fs::rename(path, scratch.path()).unwrap();
    assert!(matches!(scratch.ledger.check(), Err(Error::Replaced)));
    assert_eq!(scratch.record(&[])["cost"]["row_count"], 7);
}

#[test]
fn a_writer_waits_only_as_long_as_it_was_told() {
    let scratch = Scratch::in_file();
    let holder = Connection::open(scratch.path()).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let location = scratch
        .location
        .clone()
        .with_lock_timeout(Duration::from_millis(20));
    let mut hurried = Ledger::open(location).unwrap();
    assert!(matches!(hurried.store(&calls(0..1)), Err(Error::Busy)));
    holder.execute_batch("COMMIT").unwrap();
    assert_eq!(hurried.store(&calls(0..1)).unwrap().added, 1);
}

#[test]
fn the_write_ahead_log_starts_over_while_writers_take_turns() {
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("ledger.db");
    let mut writers = [(); 2].map(|()| Ledger::open(&path).unwrap());
    let source = conduct_record_model::Digest::of("source");
    for round in 0..200_u8 {
        let mebibyte = [(source, vec![round; 1 << 20])];
        let writer = &mut writers[usize::from(round % 2)];
        writer.store_with_bookmarks([], &mebibyte).unwrap();
        let log = fs::metadata(path.with_extension("db-wal")).unwrap();
        assert!(log.len() < 128 << 20, "{round}");
    }
    let last = writers[0].bookmarks(&[source]).unwrap();
    assert_eq!(last, [Some(vec![199; 1 << 20])]);
}
