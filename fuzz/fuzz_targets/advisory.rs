//! What an audit is handed: advisories, alone or zipped, and saved listings of calls.
#![no_main]

use std::io::Cursor;

use conduct_audit::{Advisory, Audit, Certainty, Ecosystem, Watchlist, is_yaml_advisory};

const PROBES: [(&str, &str); 4] = [
    ("chalk", "5.6.1"),
    ("litellm", "1!1.82.7rc1+local"),
    ("a", "0.0.0-0"),
    ("a", "not a version"),
];

fn matches(advisories: Vec<Advisory>) -> Vec<bool> {
    let mut watchlist = Watchlist::default();
    for advisory in advisories {
        watchlist.add_advisory(advisory);
    }
    let probes = Ecosystem::ALL.into_iter();
    let probes = probes.flat_map(|ecosystem| PROBES.map(|probe| (ecosystem, probe)));
    let is_match = |(ecosystem, (name, version))| {
        let hits = watchlist.check(ecosystem, name, Some(version));
        let is_match = hits.iter().any(|it| it.0 == Certainty::Match);
        // Not knowing the version never clears a package that one version of would match.
        assert!(!is_match || !watchlist.check(ecosystem, name, None).is_empty());
        is_match
    };
    probes.map(is_match).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(Advisory::read_zip(Cursor::new(bytes)).map(matches));
    let Ok(text) = str::from_utf8(bytes) else {
        return;
    };
    is_yaml_advisory(text);
    if let Ok(advisories) = Advisory::parse(text) {
        let from_windows = Advisory::parse(&text.replace('\n', "\r\n")).unwrap();
        assert_eq!(matches(advisories), matches(from_windows));
    }

    let mut audit = Audit::default();
    audit.selection.models.push("gpt-5".parse().unwrap());
    audit.keep_checkpoints = true;
    if audit.exports.add(text).is_ok()
        && let Ok(report) = audit.run(None, drop)
    {
        drop(report.to_string());
        report.write_csv(&mut Vec::new()).unwrap();
    }
});
