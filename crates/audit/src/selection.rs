//! Choosing calls by their substrate and time.

use std::collections::BTreeSet;
use std::fmt::Display;

use conduct_events::checkout::Ecosystem;
use conduct_ledger::{stored_model, stored_sdk};
use conduct_substrate::{LockfileHash, Model, Provider, Sdk};

use crate::error::Error;
use crate::registry::RegistryRules;
use crate::report::{Cause, Code, Moment};
use crate::spelling::{self, nearness};
use crate::stack::Stack;

/// A call is selected when it has one of the values in each list that is not empty.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// In any letter case.
    pub providers: Vec<Provider>,
    /// The one asked for or the one that answered, with or without a date or a host's prefix.
    pub models: Vec<Model>,
    /// By recorded name or package name, with or without its scope. Without a version, any version.
    pub sdks: Vec<Sdk>,
    /// Exactly.
    pub lockfile_hashes: Vec<LockfileHash>,
    /// Calls before this are left out.
    pub since: Option<Moment>,
    /// Calls after this are left out.
    pub until: Option<Moment>,
}

impl Selection {
    pub(crate) fn covers(&self, time: Moment) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time <= until)
    }

    /// Whether the stack is selected, or why that cannot be told.
    pub(crate) fn test(&self, stack: &Stack) -> Result<bool, Cause> {
        let answers = [
            any(&self.providers, |wanted| Ok(is_provider(wanted, stack))),
            any(&self.models, |wanted| Ok(is_model(wanted, stack))),
            any(&self.sdks, |wanted| is_sdk(wanted, stack)),
            any(&self.lockfile_hashes, |wanted| {
                stack.hashes().next().ok_or_else(no_lockfile_hash)?;
                Ok(has_hash(wanted, stack))
            }),
        ];
        if answers.contains(&Ok(false)) {
            return Ok(false);
        }
        answers.into_iter().find(Result::is_err).unwrap_or(Ok(true))
    }

    /// A sentence for each value that no stack has. It is an error if one has nearly that value,
    /// since the answer would be to a question that nobody meant.
    pub(crate) fn hints(&self, stacks: &[&Stack]) -> Result<Vec<String>, Error> {
        let by_text = |typed: &dyn Display, recorded: &dyn Display| {
            nearness(&typed.to_string(), &recorded.to_string())
        };
        let mut hints = Vec::new();
        for wanted in absent(&self.providers, stacks, is_provider) {
            let recorded = stacks.iter().map(|it| &it.fingerprint.provider);
            // People call a provider by its models' name.
            let name = wanted.as_str().to_ascii_lowercase();
            let serves_it = |provider: &Provider| {
                let own = stacks
                    .iter()
                    .filter(|it| it.fingerprint.provider == *provider);
                let mut models = own.flat_map(|it| it.models());
                models.any(|it| spelling::model(it.as_str()).0.split('-').next() == Some(&name))
            };
            hints.push(hint("provider", wanted, recorded, |it| {
                by_text(wanted, it).or_else(|| serves_it(it).then_some(usize::MAX))
            })?);
        }
        for wanted in absent(&self.models, stacks, is_model) {
            let base = |model: &Model| spelling::model(model.as_str()).0;
            let recorded = stacks.iter().flat_map(|it| it.models());
            hints.push(hint("model", wanted, recorded, |it| {
                nearness(&base(wanted), &base(it))
            })?);
        }
        for wanted in absent(&self.sdks, stacks, |sdk, it| is_sdk(sdk, it) == Ok(true)) {
            let recorded = stacks.iter().flat_map(|it| it.sdks());
            let is_known = recorded.clone().any(|it| has_name(it, wanted));
            hints.push(hint("SDK", wanted, recorded, |it| {
                // Another release is an answer. A part of a version, such as 2.1, is not.
                if !is_known {
                    return names(it)
                        .filter_map(|name| nearness(wanted.name(), name))
                        .min();
                }
                let rest = it
                    .version()?
                    .strip_prefix(wanted.version()?.trim_end_matches(['.', 'x', '*']))?;
                (has_name(it, wanted) && rest.starts_with('.')).then_some(0)
            })?);
        }
        for wanted in absent(&self.lockfile_hashes, stacks, has_hash) {
            let recorded = stacks.iter().flat_map(|it| it.hashes());
            hints.push(hint("lockfile hash", wanted, recorded, |it| {
                by_text(wanted, it)
            })?);
        }
        Ok(hints)
    }
}

pub(crate) fn no_lockfile_hash() -> Cause {
    Code::NoLockfileHash.because("no lockfile hash was recorded")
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

fn absent<'a, T>(
    wanted: &'a [T],
    stacks: &[&Stack],
    has: impl Fn(&T, &Stack) -> bool,
) -> impl Iterator<Item = &'a T> {
    (wanted.iter()).filter(move |value| !stacks.iter().any(|stack| has(value, stack)))
}

fn hint<T: Display>(
    part: &str,
    wanted: &impl Display,
    recorded: impl Iterator<Item = T>,
    nearness: impl Fn(&T) -> Option<usize>,
) -> Result<String, Error> {
    const SHOWN: usize = 20;
    let recorded: BTreeSet<_> = recorded.map(|it| (it.to_string(), nearness(&it))).collect();
    let mut shown: Vec<_> = recorded
        .iter()
        .take(SHOWN)
        .map(|it| it.0.as_str())
        .collect();
    shown.extend((recorded.len() > SHOWN).then_some("…"));
    shown.extend(recorded.is_empty().then_some("none"));
    let hint = format!(
        "no call has the {part} {wanted} (recorded: {})",
        shown.join(", ")
    );
    let near = recorded
        .into_iter()
        .filter_map(|(text, distance)| Some((distance?, text)));
    match near.min() {
        Some((_, near)) => Err(Error::NearMiss { hint, near }),
        None => Ok(hint),
    }
}

fn is_provider(wanted: &Provider, stack: &Stack) -> bool {
    (wanted.as_str()).eq_ignore_ascii_case(stack.fingerprint.provider.as_str())
}

/// A call that names no date may have been on any.
fn is_model(wanted: &Model, stack: &Stack) -> bool {
    let (base, date) = spelling::model(wanted.as_str());
    let models = stack.models().map(|model| spelling::model(model.as_str()));
    let dates: Vec<_> = models.filter(|it| it.0 == base).map(|it| it.1).collect();
    let has_date = date.is_none() || dates.contains(&date) || dates.iter().all(Option::is_none);
    let stored = stored_model(wanted);
    (!dates.is_empty() && has_date) || stack.models().any(|model| *model == stored)
}

fn has_hash(wanted: &LockfileHash, stack: &Stack) -> bool {
    stack.hashes().any(|hash| hash == *wanted)
}

fn is_sdk(wanted: &Sdk, stack: &Stack) -> Result<bool, Cause> {
    let recorded: Vec<_> = stack.sdks().collect();
    if recorded.is_empty() {
        return Err(Code::NoSdk.because("no SDK was recorded"));
    }
    any(&recorded, |recorded| is_release(wanted, recorded))
}

fn is_release(wanted: &Sdk, recorded: &Sdk) -> Result<bool, Cause> {
    let has_name = has_name(recorded, wanted);
    let Some(wanted) = wanted.version().filter(|_| has_name) else {
        return Ok(has_name);
    };
    let recorded = recorded.version().unwrap_or_default();
    let answers = Ecosystem::ALL.into_iter().filter_map(|ecosystem| {
        let recorded = ecosystem.version(recorded)?;
        Some(ecosystem.version(wanted).map(|wanted| wanted == recorded))
    });
    let inexact = || {
        Code::InexactVersion
            .because("the SDK was recorded, or is asked about, without an exact version")
    };
    let same_text = (wanted == recorded).then_some(true);
    answers.flatten().chain(same_text).max().ok_or_else(inexact)
}

fn has_name(recorded: &Sdk, wanted: &Sdk) -> bool {
    // An SDK does not say which registry it is from, and PyPI's rules are the most lenient.
    let wanted_name = Ecosystem::PyPi.normalize(wanted.name());
    names(recorded).any(|name| Ecosystem::PyPi.normalize(name) == wanted_name)
        || recorded.name() == stored_sdk(wanted).name()
        || recorded
            .package()
            .is_some_and(|it| Some(it) == wanted.package())
}

/// Its recorded name and its package's, each also without a scope.
fn names(sdk: &Sdk) -> impl Iterator<Item = &str> {
    let whole = [sdk.name()]
        .into_iter()
        .chain(sdk.package().map(|it| it.name));
    whole
        .flat_map(|name| [Some(name), name.split_once('/').map(|it| it.1)])
        .flatten()
}
