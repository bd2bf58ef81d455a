//! Lost keys, damaged builds, a home that is read-only, and a recording that is suspended.

use std::fs;

use conduct_test_support::{Sandbox, run};

use super::{event_file, json_of, priced, record, with_key};
use crate::{command, conduct};

#[track_caller]
fn records_what_verifies(sandbox: &Sandbox, name: &str) {
    sandbox.write(
        "bundle.json",
        conduct(sandbox, &["record", "--lineage", name])
            .exits(0)
            .stdout,
    );
    conduct(sandbox, &["verify", "bundle.json"]).exits(0);
}

#[test]
fn after_the_keys_are_lost_a_conversation_is_signed_again() {
    let sandbox = with_key();
    record(&sandbox, &[priced("c1", 1, 1)], 0);
    fs::remove_dir_all(sandbox.home("conduct/keys")).unwrap();
    records_what_verifies(&sandbox, "c1");
    assert_eq!(json_of(&sandbox, &["log", "--json"])[0]["builds"], 2);
}

#[test]
fn a_damaged_build_is_named_with_a_way_on_that_works() {
    let sandbox = with_key();
    let build = record(&sandbox, &[priced("c1", 1, 1)], 0);
    let path = sandbox.home("conduct/ledger.db");
    let mut bytes = fs::read(&path).unwrap();
    let cost = br#""model_cost_mmu":"1"#;
    let at = bytes.windows(cost.len()).position(|it| it == cost).unwrap();
    bytes[at + cost.len()] ^= 1;
    fs::write(path, bytes).unwrap();

    for args in [&["record", "--lineage=c1"][..], &["export"]] {
        let failed = conduct(&sandbox, args).exits(2);
        assert!(!failed.stdout.contains("model_cost_mmu"));
        for part in [build.lineage().as_str(), "`conduct prune --damaged`"] {
            assert!(failed.stderr.contains(part), "{}", failed.stderr);
        }
    }
    let pruned = conduct(&sandbox, &["prune", "--damaged"]).exits(0);
    assert_eq!(pruned.stdout, "builds removed: 1, kept: 0\n");
    records_what_verifies(&sandbox, "c1");
}

#[test]
#[cfg(unix)]
fn a_read_only_home_can_be_read() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    for kind in ["closed", "left open", "of 0.1.0"] {
        let sandbox = with_key();
        let (home, path) = (sandbox.home("conduct"), sandbox.home("conduct/ledger.db"));
        if kind == "of 0.1.0" {
            fs::copy(
                conduct_test_support::repository("crates/ledger/tests/fixtures/version-1.db"),
                &path,
            )
            .unwrap();
        } else {
            let mut open = super::open(&sandbox);
            open.store(&[priced("c1", 1, 1)]).unwrap();
            let files = [&path, &path.with_extension("db-wal")]
                .map(|it| (it.clone(), fs::read(it).unwrap()));
            drop(open);
            for (path, bytes) in files.iter().filter(|_| kind == "left open") {
                fs::write(path, bytes).unwrap();
            }
        }
        let set = |path: &std::path::Path, mode| {
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        };
        let files = || fs::read_dir(&home).unwrap().map(|it| it.unwrap().path());
        files()
            .filter(|it| it.is_file())
            .for_each(|it| set(&it, 0o444));
        set(&home, 0o555);
        // Root can write anywhere, so someone else has to try, with a copy of the program.
        let is_root = home.metadata().unwrap().uid() == 0;
        let conduct = |args: &[&str]| {
            let mut command = command(&sandbox);
            if is_root {
                set(sandbox.home("..").as_path(), 0o755);
                let copy = sandbox.path("conduct");
                if !copy.exists() {
                    run(sandbox
                        .command("cp")
                        .args([command.get_program(), copy.as_os_str()]))
                    .exits(0);
                }
                command = sandbox.command(copy);
                command.uid(65_534).gid(65_534);
            }
            run(command.args(args))
        };

        let before = files().count();
        assert!(conduct(&["log"]).exits(0).stdout.contains(" c1"), "{kind}");
        conduct(&["export"]).exits(0);
        conduct(&["audit", "--model", "claude-haiku-4-5"]).exits(1);
        let refused = conduct(&["forget", "c1"]).exits(2);
        assert!(refused.stderr.contains("read-only"), "{}", refused.stderr);
        assert_eq!(files().count(), before);
        set(&home, 0o700);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_recording_that_is_suspended_keeps_nobody_waiting() {
    use std::process::Stdio;
    use std::thread::sleep;
    use std::time::Duration;

    let sandbox = with_key();
    let ledger = super::open(&sandbox);
    let file = event_file(&sandbox, "long", 0..20_000);
    let mut recording = command(&sandbox);
    recording
        .args(["record", "--events", &file])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut recording = recording.spawn().unwrap();
    let id = recording.id();
    let signal = |name| {
        run(sandbox
            .command("sh")
            .args(["-c", &format!("kill -{name} {id}")]))
        .exits(0)
    };
    let state = || fs::read_to_string(format!("/proc/{id}/stat")).unwrap();
    let wait_for = |done: &dyn Fn() -> bool| {
        while !done() {
            assert!(!state().contains(") Z "), "it has ended too soon");
            sleep(Duration::from_millis(2));
        }
    };

    wait_for(&|| !ledger.lineages().unwrap().is_empty());
    signal("TSTP");
    wait_for(&|| state().contains(") T "));
    let location = conduct_ledger::Location::from(sandbox.home("conduct/ledger.db"));
    let hurried =
        conduct_ledger::Ledger::open(location.with_lock_timeout(Duration::from_millis(200)));
    let stored = hurried.unwrap().store(&[priced("c1", 1, 1)]);
    signal("CONT");
    assert!(recording.wait().unwrap().success());
    stored.unwrap();
}
