//! The ledger's file: whose it is, who may read it, and pruning it.

use std::fs;
use std::path::Path;

use conduct_ledger::{Build, Error, Ledger};
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use serde_json::json;

use crate::{Scratch, call, calls, chain_flags, lineage, verified_flags};

/// The ledger and its write-ahead log, if it has one.
fn contents(path: &Path) -> [Option<Vec<u8>>; 2] {
    [path, &path.with_extension("db-wal")].map(|file| fs::read(file).ok())
}

#[test]
fn a_ledger_from_a_newer_release_is_refused_untouched() {
    for was_killed in [false, true] {
        let mut scratch = Scratch::new();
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
    let mut scratch = Scratch::new();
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
fn pruning_gives_the_space_back() {
    let mut scratch = Scratch::new();
    scratch.store(&calls(0..300));
    for id in 300..320 {
        scratch.store(&calls(id..id + 1));
        scratch.build();
    }
    let path = scratch.path();
    drop(scratch.ledger);
    let before = fs::metadata(&path).unwrap().len();
    Ledger::open(&path).unwrap().prune(Timestamp::MAX).unwrap();
    assert!(fs::metadata(&path).unwrap().len() < before / 3);
}
