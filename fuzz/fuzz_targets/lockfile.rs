//! The lockfile readers. The first byte chooses the format.
#![no_main]

use conduct_audit::lockfile::{Lockfile, LockfileFormat};
use conduct_audit::{Certainty, Watchlist};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, Ok(text))) = data
        .split_first()
        .map(|(first, rest)| (first, str::from_utf8(rest)))
    else {
        return;
    };
    let format = LockfileFormat::ALL[usize::from(choice) % LockfileFormat::ALL.len()];
    let Ok(lockfile) = Lockfile::parse(format, text) else {
        return;
    };

    // Whatever it names, a query for that finds.
    let ecosystem = lockfile.ecosystem;
    for package in &lockfile.packages {
        let (name, version) = (&package.name, package.version.as_deref());
        let query = format!("{ecosystem}:{name}@{}", version.unwrap_or("1.0.0"));
        if let Ok(query) = query.parse()
            && !name.contains(char::is_whitespace)
            && !name.is_empty()
        {
            let mut watchlist = Watchlist::default();
            watchlist.add_package(query);
            let hits = watchlist.check(ecosystem, name, version);
            assert_eq!(hits.len(), 1);
            assert_eq!(hits[0].0 == Certainty::Match, version.is_some());
        }
    }
});
