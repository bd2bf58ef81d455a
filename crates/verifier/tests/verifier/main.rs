//! The verifier on real data and generated input. Its rules, one by one, are the conformance cases'.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod conversations;
mod properties;
mod published;
mod request;
mod verified;

use conduct_test_support::records;
use conduct_verifier::{KeySet, Report, Verifier};

fn verifier() -> Verifier {
    Verifier::new(&KeySet::parse(&records::jwks()).unwrap())
}

fn reasons(report: &Report<'_>) -> Vec<String> {
    report.reasons().map(|reason| reason.to_string()).collect()
}
