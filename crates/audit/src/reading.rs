//! What the watchlist says of one lockfile or SDK.

use std::collections::BTreeSet;
use std::path::{Component, Path};
use std::sync::Arc;

use conduct_events::checkout::{Ecosystem, LockfileFormat};
use conduct_record_model::json;
use conduct_substrate::Sdk;

use crate::lockfile::{self, Include, Lockfile};
use crate::registry::RegistryRules;
use crate::report::{Cause, Code};
use crate::watchlist::{Certainty, Hit, Watchlist};

/// A large lockfile has some hundreds against all of OSV.
const MAX_MATCHES: usize = 5000;
const MAX_DOUBTS: usize = 20;
const MAX_INCLUDES: usize = 100;
/// Of a package with an advisory. A large lockfile takes some thousands against all of OSV.
const MAX_COMPARISONS: usize = 2_000_000;

#[derive(Clone, Default)]
pub(crate) struct Screening {
    /// Unknown for a file of no known name that cannot be read.
    pub(crate) ecosystem: Option<Ecosystem>,
    pub(crate) is_read: bool,
    pub(crate) matches: Arc<[Hit]>,
    pub(crate) doubts: Vec<Cause>,
    /// Those that the other lockfiles of its checkout or commit would settle.
    pub(crate) doubts_alone: Vec<Cause>,
    /// The packages asked about by name that it has, at any version.
    pub(crate) named: Vec<(Ecosystem, String)>,
    includes: Vec<Include>,
}

impl Screening {
    /// `bytes` is `None` for a file that cannot be had.
    pub(crate) fn of_file(path: &str, bytes: Option<&[u8]>, watchlist: &Watchlist) -> Self {
        let format = LockfileFormat::of(path.as_ref());
        let mut reading = Self {
            ecosystem: format.map(LockfileFormat::ecosystem),
            ..Self::default()
        };
        let is_asked = |ecosystem| watchlist.ecosystems().contains(&ecosystem);
        if !reading.ecosystem.is_none_or(is_asked) {
            return reading;
        }
        let unreadable =
            |why| Code::LockfileUnreadable.because(format!("cannot read {path}: {why}"));
        match bytes.map(|bytes| parse(format, bytes)) {
            None => {
                let why = "it is too large, unreadable or missing from this clone";
                reading.doubts.push(unreadable(why.to_owned()));
            }
            Some(Err(error @ lockfile::Error::Empty))
                if format == Some(LockfileFormat::Requirements) =>
            {
                reading.doubts_alone.push(unreadable(error.to_string()));
            }
            Some(Err(error)) => reading.doubts.push(unreadable(error.to_string())),
            Some(Ok(lockfile)) if is_asked(lockfile.ecosystem) => {
                reading = Self::of_lockfile(path, &lockfile, watchlist);
            }
            Some(Ok(lockfile)) => reading.ecosystem = Some(lockfile.ecosystem),
        }
        reading
    }

    /// The same for copies at these paths. What a file includes depends on where it is.
    pub(crate) fn at<'a>(self: &Arc<Self>, mut paths: impl Iterator<Item = &'a str>) -> Arc<Self> {
        let unread = paths.find_map(|path| {
            let mut includes = self.includes.iter();
            let include = includes.find(|it| !is_lockfile_too(path, it))?;
            Some(opaque(path, include.line))
        });
        let Some(doubt) = unread else {
            return Arc::clone(self);
        };
        let mut reading = Self::clone(self);
        reading.doubts.push(doubt);
        reading.into()
    }

    pub(crate) fn of_sdks<'a>(
        sdks: impl IntoIterator<Item = &'a Sdk>,
        watchlist: &Watchlist,
    ) -> Self {
        let packages = sdks.into_iter().flat_map(|sdk| {
            // An SDK that the client declared does not say which registry it is from.
            let (registry, name) = match sdk.package() {
                Some(package) => (Ecosystem::named(package.registry.as_str()), package.name),
                None => (None, sdk.name()),
            };
            let ecosystems = Ecosystem::ALL.into_iter();
            let ecosystems =
                ecosystems.filter(move |&ecosystem| registry.is_none_or(|r| r == ecosystem));
            ecosystems.map(move |ecosystem| (ecosystem, name, sdk.version()))
        });
        Self::of_packages("the SDK", packages, watchlist)
    }

    fn of_lockfile(path: &str, lockfile: &Lockfile, watchlist: &Watchlist) -> Self {
        let ecosystem = lockfile.ecosystem;
        let packages = lockfile.packages.iter();
        let packages = packages.map(|it| (ecosystem, it.name.as_str(), it.version.as_deref()));
        let mut reading = Self::of_packages(path, packages, watchlist);
        reading.ecosystem = Some(ecosystem);
        let includes = &lockfile.includes;
        let past_the_limit = includes.get(MAX_INCLUDES).map(|it| it.line);
        let lines = lockfile.opaque_line.into_iter().chain(past_the_limit);
        reading.doubts.extend(lines.map(|line| opaque(path, line)));
        let first = includes.first().map(|it| opaque(path, it.line));
        reading.doubts_alone.extend(first);
        reading.includes = includes.iter().take(MAX_INCLUDES).cloned().collect();
        reading
    }

    fn of_packages<'a>(
        subject: &str,
        packages: impl Iterator<Item = (Ecosystem, &'a str, Option<&'a str>)>,
        watchlist: &Watchlist,
    ) -> Self {
        let (mut matches, mut doubts, mut named) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut comparisons = 0;
        for (ecosystem, name, version) in packages {
            let rules = watchlist.rule_count(ecosystem, name);
            if rules == 0 {
                continue;
            }
            comparisons += rules;
            if comparisons > MAX_COMPARISONS || matches.len() > MAX_MATCHES {
                doubts.insert(Code::LockfileUnreadable.because(format!(
                    "{subject} is past the limit of {MAX_MATCHES} matches \
                     or {MAX_COMPARISONS} comparisons, so the rest of it was not read"
                )));
                break;
            }
            let key = (ecosystem, ecosystem.normalize(name).into_owned());
            named.extend(watchlist.named().get(&key));
            for (certainty, hit) in watchlist.check(ecosystem, name, version) {
                if certainty == Certainty::Match {
                    matches.insert(hit);
                } else if doubts.len() < MAX_DOUBTS {
                    doubts.insert(doubt(subject, certainty, &hit));
                }
            }
        }
        Self {
            is_read: true,
            matches: matches.into_iter().collect(),
            doubts: doubts.into_iter().collect(),
            named: named.into_iter().cloned().collect(),
            ..Self::default()
        }
    }
}

fn opaque(path: &str, line: usize) -> Cause {
    let message = format!("line {line} of {path} does not name what it installs");
    Code::LockfileUnreadable.because(message)
}

fn doubt(subject: &str, certainty: Certainty, hit: &Hit) -> Cause {
    if certainty == Certainty::InexactVersion {
        return Code::InexactVersion
            .because(format!("{subject} names {hit} without an exact version"));
    }
    let id = hit.advisory.as_deref().unwrap_or_default();
    Code::InexactAdvisory.because(format!(
        "{id} gives no versions that {hit} can be compared with"
    ))
}

fn parse(format: Option<LockfileFormat>, bytes: &[u8]) -> Result<Lockfile, lockfile::Error> {
    let text = json::decode(bytes).map_err(|_| lockfile::Error::NotText)?;
    match format {
        Some(format) => Lockfile::parse(format, &text),
        None => Lockfile::parse_any(&text),
    }
}

/// Whether the included file is in the same checkout, under a name that has it read as well.
fn is_lockfile_too(path: &str, include: &Include) -> bool {
    let mut target = Path::new(path).to_path_buf();
    let is_inside = target.pop()
        && Path::new(&include.path)
            .components()
            .all(|part| match part {
                Component::Normal(name) => {
                    target.push(name);
                    true
                }
                Component::CurDir => true,
                Component::ParentDir => target.pop(),
                Component::RootDir | Component::Prefix(_) => false,
            });
    is_inside && LockfileFormat::of(&target) == Some(LockfileFormat::Requirements)
}
