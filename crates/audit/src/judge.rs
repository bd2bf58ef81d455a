//! Which group a substrate is in.

use std::sync::Arc;

use conduct_substrate::{Fingerprint, Sdk};

use crate::lockfile::{self, Lockfile};
use crate::report::{Cause, Code, Status};
use crate::{Certainty, Ecosystem, Hit, Watchlist};

/// What the watchlist says of a lockfile or an SDK.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    pub(crate) is_read: bool,
    pub(crate) matches: Arc<[Hit]>,
    pub(crate) doubts: Vec<Cause>,
}

impl Reading {
    pub(crate) fn new(parsed: Result<Lockfile, lockfile::Error>, watchlist: &Watchlist) -> Self {
        let lockfile = match parsed {
            Ok(lockfile) => lockfile,
            Err(error) => {
                let message = format!("the lockfile cannot be read: {error}");
                return Self::doubt(Code::LockfileUnreadable.because(message));
            }
        };
        let ecosystem = lockfile.ecosystem;
        if !watchlist.asks_about(ecosystem) {
            let message = format!("the lockfile is for {ecosystem}, which was not asked about");
            return Self::doubt(Code::OtherEcosystem.because(message));
        }
        let packages = lockfile.packages.iter();
        let hits = packages.flat_map(|p| watchlist.check(ecosystem, &p.name, p.version.as_deref()));
        let mut reading = Self::of_hits("the lockfile", hits);
        reading.doubts.extend(lockfile.opaque_line.map(|line| {
            let message = format!("line {line} of the lockfile installs what it does not name");
            Code::LockfileUnreadable.because(message)
        }));
        reading
    }

    fn of_sdk(sdk: &Sdk, watchlist: &Watchlist) -> Self {
        // An SDK that the client declared does not say which registry it is from.
        let (registry, name) = match sdk.package() {
            Some(package) => (Ecosystem::named(package.registry.as_str()), package.name),
            None => (None, sdk.name()),
        };
        let ecosystems = Ecosystem::ALL.into_iter();
        let ecosystems = ecosystems.filter(|&ecosystem| registry.is_none_or(|r| r == ecosystem));
        let hits = ecosystems.flat_map(|ecosystem| watchlist.check(ecosystem, name, sdk.version()));
        Self::of_hits("the SDK", hits)
    }

    fn of_hits(subject: &str, hits: impl Iterator<Item = (Certainty, Hit)>) -> Self {
        let (mut matches, mut doubts) = (Vec::new(), Vec::new());
        for (certainty, hit) in hits {
            match certainty {
                Certainty::Match => matches.push(hit),
                Certainty::InexactVersion => {
                    let message = format!("{subject} names {hit} without an exact version");
                    doubts.push(Code::InexactVersion.because(message));
                }
                Certainty::InexactAdvisory => {
                    let id = hit.advisory.as_deref().unwrap_or_default();
                    let message = format!("{id} gives no versions that {hit} can be compared with");
                    doubts.push(Code::InexactAdvisory.because(message));
                }
            }
        }
        matches.sort_unstable();
        matches.dedup();
        doubts.sort_unstable();
        doubts.dedup();
        Self {
            is_read: true,
            matches: matches.into(),
            doubts,
        }
    }

    fn doubt(cause: Cause) -> Self {
        Self {
            doubts: vec![cause],
            ..Self::default()
        }
    }
}

/// A substrate's group, and the reasons.
pub(crate) struct Judgement {
    pub(crate) status: Status,
    pub(crate) sdk_matches: Vec<Hit>,
    pub(crate) lockfile_matches: Arc<[Hit]>,
    pub(crate) causes: Vec<Cause>,
}

impl Judgement {
    /// By its packages. `lockfile` is the file with its hash, if one was found.
    pub(crate) fn by_watchlist(
        fingerprint: &Fingerprint,
        lockfile: Option<&Reading>,
        watchlist: &Watchlist,
    ) -> Self {
        let sdk = fingerprint.sdk.as_ref();
        let sdk = sdk
            .map(|sdk| Reading::of_sdk(sdk, watchlist))
            .unwrap_or_default();
        let lockfile = lockfile.cloned().unwrap_or_else(|| {
            Reading::doubt(match fingerprint.lockfile_hash {
                Some(_) => Code::LockfileNotFound.because("no lockfile with this hash was found"),
                None => no_lockfile_hash(),
            })
        });
        let causes = [lockfile.doubts, sdk.doubts].concat();
        let status = if !sdk.matches.is_empty() || !lockfile.matches.is_empty() {
            Status::Affected
        } else if causes.is_empty() {
            Status::NoMatch
        } else {
            Status::Unknown
        };
        Self {
            status,
            sdk_matches: sdk.matches.to_vec(),
            lockfile_matches: lockfile.matches,
            causes,
        }
    }

    /// By whether it is the substrate that was asked about.
    pub(crate) fn by_selection(selected: Result<bool, Cause>) -> Self {
        let status = match selected {
            Ok(true) => Status::Affected,
            Ok(false) => Status::NoMatch,
            Err(_) => Status::Unknown,
        };
        Self {
            status,
            sdk_matches: Vec::new(),
            lockfile_matches: Arc::default(),
            causes: Vec::from_iter(selected.err()),
        }
    }
}

pub(crate) fn no_lockfile_hash() -> Cause {
    Code::NoLockfileHash.because("no lockfile hash was recorded")
}
