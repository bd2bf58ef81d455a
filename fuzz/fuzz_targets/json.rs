//! Canonicalization, against `serde_json` and `serde_jcs`.
#![no_main]

use conduct_canonical_json::{Document, ErrorKind, MAX_DEPTH, canonicalize, utf8};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let ours = utf8(bytes).and_then(canonicalize);
    match (ours, serde_json::from_slice::<Value>(bytes)) {
        (Ok(ours), Ok(theirs)) => {
            assert_eq!(ours, serde_jcs::to_string(&rounded(theirs)).unwrap());
            let again = Document::parse_exact(&ours, MAX_DEPTH).unwrap();
            assert_eq!(again.root().to_string(), ours);
        }
        // serde_json keeps the last of a repeated name, and allows one level fewer.
        (Err(ours), Ok(_)) => assert_eq!(ours.kind, ErrorKind::DuplicateKey),
        (Ok(_), Err(theirs)) => assert!(theirs.to_string().starts_with("recursion limit")),
        (Err(_), Err(_)) => {}
    }
});

/// `serde_json` keeps 64-bit integers whole, where the RFC rounds them.
fn rounded(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(rounded).collect(),
        Value::Object(members) => members.into_iter().map(|(n, v)| (n, rounded(v))).collect(),
        other => other,
    }
}
