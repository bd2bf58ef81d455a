//! Lockfiles, queries and advisories, through the public API.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::fs;

use conduct_test_support::test_data;

mod advisories;
mod archives;
mod audits;
mod lockfiles;
mod queries;
mod requirements;

/// The rows of a table in the test data, without its header.
fn table(path: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(test_data(path)).unwrap();
    let cells = |line: &str| line.split('\t').map(str::to_owned).collect();
    text.lines().skip(1).map(cells).collect()
}

/// Each distinct package as `name@version`, or as `name` when it is not pinned, sorted.
fn listing(lockfile: &conduct_audit::lockfile::Lockfile) -> Vec<String> {
    let packages = lockfile.packages.iter().map(|p| match &p.version {
        Some(version) => format!("{}@{version}", p.name),
        None => p.name.clone(),
    });
    let distinct: std::collections::BTreeSet<_> = packages.collect();
    distinct.into_iter().collect()
}
