//! The `verify` operation.

use std::time::UNIX_EPOCH;

use anyhow::Result;
use conduct_suite::Outcome;
use conduct_verifier::model::Time;
use conduct_verifier::{Error, Expected, Limits, Report, Verifier};
use serde_json::{Value, json};

pub struct Files {
    pub input: Vec<u8>,
    pub keys: Vec<u8>,
    pub lists: Vec<Vec<u8>>,
}

pub fn answer(files: &Files, expected: &Expected<'_>, set: conduct_suite::Limits) -> Result<Value> {
    let default = Limits::default();
    let limits = Limits {
        max_bytes: set.max_bytes.unwrap_or(default.max_bytes),
        max_depth: set.max_depth.unwrap_or(default.max_depth),
        max_statements: set.max_statements.unwrap_or(default.max_statements),
    };
    let report = match check(files, expected, limits) {
        Ok(report) => report,
        Err(error) => return Ok(crate::failed(Outcome::Error, error)),
    };
    let now = Time::from_unix_millis(UNIX_EPOCH.elapsed()?.as_millis().try_into()?)?;
    let mut answer = serde_json::to_value(report.result(&now))?;
    // The outcome is what a caller would act on: whether it is handed the statements.
    answer["outcome"] = match report.verified() {
        Some(_) => json!(Outcome::Valid),
        None => json!(Outcome::Invalid),
    };
    Ok(answer)
}

fn check<'t>(
    files: &'t Files,
    expected: &Expected<'_>,
    limits: Limits,
) -> Result<Report<'t>, Error> {
    let verifier = Verifier::new(&limits.key_set(&files.keys)?).with_limits(limits);
    let mut lists = verifier
        .verify_expecting(&files.input, expected)?
        .check_lists();
    for file in &files.lists {
        lists.add(file)?;
    }
    Ok(lists.finish())
}
