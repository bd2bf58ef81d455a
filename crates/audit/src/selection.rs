//! Choosing checkpoints by their substrate and time.

use conduct_substrate::{Fingerprint, LockfileHash, Model, Provider, Sdk};

use crate::Ecosystem;
use crate::judge::no_lockfile_hash;
use crate::report::{Cause, Code, Moment};

/// A checkpoint is selected when it has one of the values in each list that is not empty.
#[derive(Debug, Default)]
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
        let (provider, model) = (substrate.provider.as_str(), substrate.model.as_str());
        let answers = [
            any(&self.providers, |p| {
                Ok(p.as_str().eq_ignore_ascii_case(provider))
            }),
            any(&self.models, |m| Ok(m.as_str().eq_ignore_ascii_case(model))),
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
    let is_wanted = |name: &str| name.eq_ignore_ascii_case(wanted.name());
    let has_name = is_wanted(recorded.name())
        || (recorded.package()).is_some_and(|p| is_wanted(p.name) || Some(p) == wanted.package());
    let Some(wanted) = wanted.version().filter(|_| has_name) else {
        return Ok(has_name);
    };
    let no_version = || Code::InexactVersion.because("the SDK was recorded without a version");
    let recorded = recorded.version().ok_or_else(no_version)?;
    // PEP 440 is the most lenient reading: it knows that `v1.2` is `1.2.0`.
    let release = |text| Ecosystem::PyPi.version(text).ok_or(text);
    Ok(release(wanted) == release(recorded))
}
