//! Running one test where it can reach only itself.

use std::process::Command;
use std::{env, thread};

use crate::run;

const INSIDE: &str = "CONDUCT_TEST_OFFLINE";

/// Runs `test` in a network namespace that has loopback alone.
///
/// A thread cannot move there without `unsafe`, so the calling test is started again under
/// `unshare`. Whatever it does outside `test` therefore happens twice.
#[track_caller]
pub fn offline(test: impl FnOnce()) {
    if is_offline() {
        return test();
    }
    let thread = thread::current();
    let name = thread.name().expect("a test's own thread");
    let outcome = run(Command::new("unshare")
        .args(["--map-root-user", "--net", "sh", "-c"])
        .arg(r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$0" "$@""#)
        .arg(env::current_exe().expect("the test program"))
        .args(["--exact", name, "--include-ignored", "--nocapture"])
        .env(INSIDE, "1"))
    .exits(0);
    assert!(outcome.stdout.contains(" 1 passed;"), "{name} did not run");
}

pub(super) fn is_offline() -> bool {
    env::var_os(INSIDE).is_some()
}
