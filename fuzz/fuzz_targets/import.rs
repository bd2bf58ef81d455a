//! Exports. The input is the lines of one conversation, and gets the checksum that they need.
//! Whatever is imported must import again as nothing new, and sign only valid records.
#![no_main]

use conduct_ledger::Ledger;
use conduct_signer::{PrivateKey, PublicKey};
use conduct_test_support::Sandbox;
use conduct_verifier::Verifier;
use sha2::{Digest, Sha256};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let lines: String = text.lines().map(str::trim_ascii).collect();
    let end = serde_json::json!({
        "end_of_conversation": { "sha256": const_hex::encode(Sha256::digest(lines)) }
    });
    let export = format!(
        "{{\"conduct_export\":{{\"version\":1}}}}\n{text}\n{end}\n\
         {{\"end_of_export\":{{\"conversations\":1}}}}\n"
    );

    let sandbox = Sandbox::new();
    let mut ledger = Ledger::open(sandbox.path("ledger.db")).unwrap();
    let Ok(imported) = ledger.import(&mut export.as_bytes()) else {
        return;
    };
    let again = ledger.import(&mut export.as_bytes()).unwrap();
    assert_eq!((again.events.added, again.builds), (0, 0));

    let key = PrivateKey::from_seed(&[1; 32]);
    let verifier = Verifier::new(&PublicKey::key_set(&[key.public_key().clone()]));
    let lineages = imported.events.lineages;
    let builds = ledger.build_all(&lineages, &key.signer(), Default::default());
    for build in builds.unwrap().into_iter().flatten() {
        // An imported build that is still current has its own signer's key.
        if !text.contains(build.json()) {
            assert!(verifier.verify(build.json().as_bytes()).unwrap().is_valid());
        }
    }
});
