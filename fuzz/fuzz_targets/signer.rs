//! Text as a private key, as a key set to merge into, and as a statement to sign.
#![no_main]

use std::sync::LazyLock;

use conduct_signer::{PrivateKey, PublicKey, Signed, merge_key_set};
use conduct_verifier::{KeySet, Verifier};

static KEY: LazyLock<PrivateKey> = LazyLock::new(|| PrivateKey::from_seed(&[1; 32]));
static OURS: LazyLock<[PublicKey; 1]> = LazyLock::new(|| [KEY.public_key().clone()]);
static STOLEN: LazyLock<[PublicKey; 1]> = LazyLock::new(|| [PublicKey::from_bytes([0; 32])]);

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(key) = PrivateKey::parse(text) {
        let stored = PrivateKey::parse(&key.to_secret_jwk()).unwrap();
        assert_eq!(stored.public_key(), key.public_key());
    }

    if let Ok(merged) = merge_key_set(text, &*OURS, &*STOLEN) {
        let set = KeySet::parse(&merged.text).unwrap();
        let keys: Vec<_> = set.iter().filter_map(|(_, key)| key).collect();
        let holds = |key: &PublicKey| keys.iter().any(|held| held.as_bytes() == key.as_bytes());
        assert!(holds(&OURS[0]) && !holds(&STOLEN[0]));
        let again = merge_key_set(&merged.text, &*OURS, &*STOLEN).unwrap();
        assert_eq!((again.added, again.dropped), (0, 0));
    }

    if let Ok(signed) = KEY.signer().sign(text) {
        let verifier = Verifier::new(&PublicKey::key_set(&*OURS));
        let report = verifier.verify(signed.json()).unwrap();
        assert!(report.is_valid() && report.warnings().next().is_none());
        assert_eq!(Signed::parse(signed.json()).unwrap(), signed);
    }
});
