//! Event files, through the ledger to a record. Whatever is accepted must give a valid one.
#![no_main]

use conduct_events::{ConversationId, Event};
use conduct_ledger::{BuildError, Ledger};
use conduct_signer::{PrivateKey, PublicKey};
use conduct_test_support::Sandbox;
use conduct_verifier::Verifier;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let default = ConversationId::new("default");
    let events = text
        .lines()
        .map(|line| Event::from_json(line, Some(&default)));
    let events: Vec<_> = events.flatten().collect();
    if events.is_empty() {
        return;
    }

    let sandbox = Sandbox::new();
    let mut ledger = Ledger::open(sandbox.path("ledger.db")).unwrap();
    let lineages = ledger.store(&events).unwrap().lineages;
    assert_eq!(ledger.store(&events).unwrap().added, 0);

    let key = PrivateKey::from_seed(&[1; 32]);
    let verifier = Verifier::new(&PublicKey::key_set(&[key.public_key().clone()]));
    for outcome in ledger
        .build_all(&lineages, &key.signer(), Default::default())
        .unwrap()
    {
        match outcome {
            Ok(build) => {
                let report = verifier.verify(build.json().as_bytes()).unwrap();
                assert!(report.is_valid() && report.warnings().next().is_none());
            }
            Err(BuildError::Unpriced { .. }) => {}
            Err(other) => panic!("{other}"),
        }
    }
});
