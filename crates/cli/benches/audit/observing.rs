//! What a hook spends on looking at its checkout, for three sizes of checkout.
//!
//! Each has ten files to a folder and a lockfile of 1,000 packages. The median of 21 is given.

use conduct_recording::checkouts::{Observer, Occasion, Visit};
use conduct_test_support::bench::{Table, Target, median, time_once};
use conduct_test_support::{Repo, Sandbox};
use jiff::Timestamp;

use crate::lockfiles;

pub fn measure(table: &mut Table) {
    for files in [1000, 10_000, 100_000] {
        let sandbox = Sandbox::new();
        let repo = Repo::init(&sandbox, "repo");
        repo.commit(
            "package-lock.json",
            lockfiles::versions().next().unwrap(),
            "lock",
        );
        for file in 0..files {
            repo.write(&format!("src/{}/{}/{file}.ts", file / 300, file / 10), "");
        }
        let observe = || {
            let now = Timestamp::now();
            let visit = Visit::new(repo.dir().into(), now, now);
            let seen = Observer::new(Occasion::TurnStart)
                .observe(&[visit])
                .remove(0);
            assert!(
                seen.checkout
                    .is_some_and(|it| it.is_whole && it.lockfiles.len() == 1)
            );
        };
        let time = median((0..21).map(|_| time_once(observe)).collect());
        let work = format!("Observe a checkout of {files} files");
        table.row(&work, "", time.as_secs_f64() * 1000.0, " ms", Target::None);
    }
}
