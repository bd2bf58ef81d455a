//! Substrate ids, and the header values that they are made from.
#![no_main]

use conduct_substrate::{Fingerprint, LockfileHash, Model, ParseIdError, Sdk};

fn readings(id: &str) -> Vec<Fingerprint> {
    match id.parse() {
        Ok(only) => vec![only],
        Err(ParseIdError::Ambiguous(readings)) => readings,
        Err(_) => Vec::new(),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for reading in readings(text) {
        assert_eq!(reading.id(), text);
    }

    // The lines are a model, then the three headers.
    let mut lines = text.split('\n');
    let Some(model) = lines.next().and_then(Model::shaped) else {
        return;
    };
    let fingerprint = Fingerprint {
        provider: "provider".parse().unwrap(),
        model,
        sdk: Sdk::from_request(lines.next(), lines.next()),
        lockfile_hash: lines
            .next()
            .and_then(|hash| hash.parse::<LockfileHash>().ok()),
    };
    let id = fingerprint.id();
    assert!(id.bytes().all(|byte| matches!(byte, b' '..=b'~')));
    assert!(readings(&id).contains(&fingerprint));
});
