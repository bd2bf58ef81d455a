//! A ledger's file or write-ahead log that is overwritten in place while it is open.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use conduct_ledger::{Error, Ledger};
use conduct_record_model::Digest;
use conduct_test_support::run;
use rusqlite::Connection;

use crate::{Scratch, calls};

/// In another process, since closing the file in this one would drop SQLite's locks.
fn shell(scratch: &Scratch, script: &str) {
    let mut shell = Command::new("sh");
    run(shell
        .args(["-ec", script])
        .current_dir(scratch.folder.path()))
    .exits(0);
}

/// How many calls a restart after a kill would find.
fn calls_after_a_kill(scratch: &Scratch) -> u64 {
    shell(
        scratch,
        "rm -rf killed; mkdir killed; cp ledger.db ledger.db-wal killed",
    );
    let ledger = Ledger::open(scratch.folder.path().join("killed/ledger.db")).unwrap();
    ledger.lineages().unwrap().iter().map(|it| it.calls).sum()
}

/// Has 2 calls in `backup`, 1,500 in the file and 1,502 with the log. `old` has both at 1,501.
fn in_use() -> Scratch {
    let mut scratch = Scratch::in_file();
    scratch.store(&calls(0..2));
    let backup = scratch.folder.path().join("backup");
    let reader = Connection::open(scratch.path()).unwrap();
    reader.execute("VACUUM INTO ?", [backup.to_str()]).unwrap();
    scratch.store(&calls(2..1500));
    shell(&scratch, "cp ledger.db-wal earlier-log");
    drop((reader, scratch.ledger));

    let mut scratch = Scratch::in_folder(scratch.folder);
    scratch.store(&calls(1500..1501));
    shell(&scratch, "mkdir old; cp ledger.db ledger.db-wal old");
    scratch.store(&calls(1501..1502));
    scratch
}

#[test]
fn nothing_is_acknowledged_that_a_restart_would_not_find() {
    for (script, calls_left) in [
        (": > ledger.db-wal", 1500),
        ("cp old/ledger.db-wal .", 1501),
        ("cp old/* .", 1501),
        ("cp earlier-log ledger.db-wal", 1500),
        (": > ledger.db", 0),
        ("rm ledger.db-wal ledger.db-shm; cp backup ledger.db", 2),
        ("touch -t 202001010000 ledger.db", 1502),
    ] {
        let mut scratch = in_use();
        shell(&scratch, script);
        let stored = scratch.ledger.store(&calls(2000..2001));
        assert!(
            matches!(stored, Err(Error::Replaced)),
            "{script}: {stored:?}"
        );
        scratch.store(&calls(2000..2001));
        assert_eq!(calls_after_a_kill(&scratch), calls_left + 1, "{script}");
    }
}

#[test]
fn a_backup_under_another_files_log_is_refused_untouched_until_the_log_is_gone() {
    let mut scratch = in_use();
    shell(&scratch, "cp backup ledger.db");
    assert!(matches!(scratch.ledger.check(), Err(Error::Replaced)));
    let stored = scratch.ledger.store(&calls(2000..2001));
    assert!(matches!(stored, Err(Error::Overwritten)), "{stored:?}");
    assert!(matches!(
        Ledger::open(scratch.path()),
        Err(Error::Overwritten)
    ));

    shell(&scratch, "rm ledger.db-wal ledger.db-shm");
    scratch.store(&calls(2000..2001));
    assert_eq!(calls_after_a_kill(&scratch), 3);
}

#[test]
fn another_writers_copy_of_the_log_is_told_from_an_overwrite_that_follows_it() {
    let scratch = in_use();
    let [idle, mut busy] = [(); 2].map(|()| Ledger::open(scratch.path()).unwrap());
    let length = || fs::metadata(scratch.path()).unwrap().len();
    let before = length();
    busy.store_with_bookmarks([], &[(Digest::of("source"), vec![1; 20 << 20])])
        .unwrap();
    drop(busy);
    assert!(length() > before);
    scratch.ledger.check().unwrap();

    shell(&scratch, "cp backup ledger.db");
    assert!(matches!(idle.check(), Err(Error::Replaced)));
}
