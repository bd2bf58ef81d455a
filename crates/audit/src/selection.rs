//! Choosing checkpoints by their substrate and time.

use std::collections::BTreeSet;
use std::fmt::Display;

use conduct_substrate::{Fingerprint, LockfileHash, Model, Provider, Sdk};

use crate::Ecosystem;
use crate::judge::no_lockfile_hash;
use crate::report::{Cause, Code, Moment};

/// A checkpoint is selected when it has one of the values in each list that is not empty.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// In any letter case.
    pub providers: Vec<Provider>,
    /// In any letter case.
    pub models: Vec<Model>,
    /// By recorded name or package name. Without a version, any version.
    pub sdks: Vec<Sdk>,
    /// Exactly.
    pub lockfile_hashes: Vec<LockfileHash>,
    /// Checkpoints before this are left out.
    pub since: Option<Moment>,
    /// Checkpoints after this are left out.
    pub until: Option<Moment>,
}

impl Selection {
    pub(crate) fn covers(&self, time: Moment) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time <= until)
    }

    /// Whether the substrate is selected, or why that cannot be told.
    pub(crate) fn test(&self, substrate: &Fingerprint) -> Result<bool, Cause> {
        let answers = [
            any(&self.providers, |wanted| Ok(is_provider(wanted, substrate))),
            any(&self.models, |wanted| Ok(is_model(wanted, substrate))),
            any(&self.sdks, |wanted| is_sdk(wanted, substrate.sdk.as_ref())),
            any(&self.lockfile_hashes, |&wanted| {
                Ok(substrate.lockfile_hash.ok_or_else(no_lockfile_hash)? == wanted)
            }),
        ];
        if answers.contains(&Ok(false)) {
            return Ok(false);
        }
        answers.into_iter().find(Result::is_err).unwrap_or(Ok(true))
    }

    /// A sentence for each value that no substrate has, since it may be misspelt.
    pub(crate) fn hints(&self, all: &[&Fingerprint]) -> Vec<String> {
        let has_sdk = |sdk: &Sdk, s: &Fingerprint| is_sdk(sdk, s.sdk.as_ref()) == Ok(true);
        let has_hash = |hash: &LockfileHash, s: &Fingerprint| s.lockfile_hash == Some(*hash);
        [
            unmatched("provider", &self.providers, all, is_provider, |s| {
                Some(s.provider.to_string())
            }),
            unmatched("model", &self.models, all, is_model, |s| {
                Some(s.model.to_string())
            }),
            unmatched("SDK", &self.sdks, all, has_sdk, |s| {
                Some(s.sdk.as_ref()?.to_string())
            }),
            unmatched("lockfile hash", &self.lockfile_hashes, all, has_hash, |s| {
                Some(format!("{:.12}", s.lockfile_hash?.to_string()))
            }),
        ]
        .concat()
    }
}

fn any<T>(wanted: &[T], test: impl Fn(&T) -> Result<bool, Cause>) -> Result<bool, Cause> {
    let answers: Vec<_> = wanted.iter().map(test).collect();
    if answers.is_empty() || answers.contains(&Ok(true)) {
        return Ok(true);
    }
    answers
        .into_iter()
        .find(Result::is_err)
        .unwrap_or(Ok(false))
}

fn is_sdk(wanted: &Sdk, recorded: Option<&Sdk>) -> Result<bool, Cause> {
    let recorded = recorded.ok_or_else(|| Code::NoSdk.because("no SDK was recorded"))?;
    // An SDK does not say which registry it is from, and PyPI's rules are the most lenient.
    let wanted_name = Ecosystem::PyPi.normalize(wanted.name());
    let is_wanted = |name: &str| Ecosystem::PyPi.normalize(name) == wanted_name;
    let has_name = is_wanted(recorded.name())
        || (recorded.package()).is_some_and(|p| is_wanted(p.name) || Some(p) == wanted.package());
    let Some(wanted) = wanted.version().filter(|_| has_name) else {
        return Ok(has_name);
    };
    let recorded = recorded.version().unwrap_or_default();
    let answers = Ecosystem::ALL.into_iter().filter_map(|ecosystem| {
        let recorded = ecosystem.version(recorded)?;
        Some(ecosystem.version(wanted) == Some(recorded))
    });
    let inexact = || Code::InexactVersion.because("the SDK was recorded without an exact version");
    let same_text = (wanted == recorded).then_some(true);
    answers.chain(same_text).max().ok_or_else(inexact)
}

/// A sentence for each of the `wanted` values that no substrate `has`, with those that they `show`.
fn unmatched<T: Display>(
    part: &str,
    wanted: &[T],
    substrates: &[&Fingerprint],
    has: impl Fn(&T, &Fingerprint) -> bool,
    show: impl Fn(&Fingerprint) -> Option<String>,
) -> Vec<String> {
    const SHOWN: usize = 20;
    let absent = wanted
        .iter()
        .filter(|value| !substrates.iter().any(|s| has(value, s)));
    let sentences = absent.map(|value| {
        let recorded: BTreeSet<_> = substrates.iter().filter_map(|s| show(s)).collect();
        let mut shown: Vec<_> = recorded.iter().take(SHOWN).map(String::as_str).collect();
        shown.extend((recorded.len() > SHOWN).then_some("…"));
        shown.extend(recorded.is_empty().then_some("none"));
        format!(
            "no checkpoint has the {part} {value} (recorded: {})",
            shown.join(", ")
        )
    });
    sentences.collect()
}

fn is_provider(wanted: &Provider, substrate: &Fingerprint) -> bool {
    wanted
        .as_str()
        .eq_ignore_ascii_case(substrate.provider.as_str())
}

fn is_model(wanted: &Model, substrate: &Fingerprint) -> bool {
    wanted
        .as_str()
        .eq_ignore_ascii_case(substrate.model.as_str())
}
