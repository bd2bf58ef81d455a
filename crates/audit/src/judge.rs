//! Which group a call is in.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use conduct_substrate::LockfileHash;

use crate::reading::Screening;
use crate::report::{Cause, Code, Finding, Moment, Share, Sighting, Status};
use crate::resolve::Lockfiles;
use crate::selection::{Selection, no_lockfile_hash};
use crate::stack::Stack;
use crate::tally::Substrate;
use crate::verdicts::{Verdict, Verdicts};
use crate::watchlist::{Hit, Watchlist};

/// The lockfiles that match, each with what it matches.
pub(crate) type Matching = BTreeMap<LockfileHash, Arc<[Hit]>>;

pub(crate) fn matching(sightings: &[Sighting]) -> Matching {
    (sightings
        .iter()
        .map(|it| (it.lockfile_hash, it.matches.clone())))
    .collect()
}

pub(crate) struct Judge<'a> {
    pub(crate) watchlist: Option<&'a Watchlist>,
    pub(crate) selection: &'a Selection,
    pub(crate) lockfiles: &'a Lockfiles,
}

/// The selected calls, sorted into findings whose `lockfile_matches` are yet to be listed.
#[derive(Default)]
pub(crate) struct Judged {
    pub(crate) findings: Vec<(Finding, Matching)>,
    /// The finding of each substrate and conversation.
    pub(crate) positions: HashMap<(usize, usize), usize>,
}

struct Judgement {
    status: Status,
    causes: Vec<Cause>,
    matching: Matching,
}

/// What a call's own SDK and hashes say.
#[derive(Default)]
struct Own {
    sdk: Screening,
    matching: Matching,
    doubts: Vec<Cause>,
    /// Those that a sight of the whole checkout would settle.
    doubts_alone: Vec<Cause>,
}

impl Judge<'_> {
    pub(crate) fn sort(&self, substrates: &[Substrate], verdicts: &Verdicts) -> Judged {
        let (mut judged, mut known) = (Judged::default(), HashMap::new());
        let mut shares = Vec::<BTreeMap<usize, u64>>::new();
        for (substrate, Substrate { stack, parts, .. }) in substrates.iter().enumerate() {
            let own = self.watchlist.map(|watchlist| self.own(stack, watchlist));
            for (&conversation, part) in parts {
                let judgement = match &own {
                    Some(own) => own.judge(stack, &verdicts.conversations[conversation]),
                    None => Judgement::by_selection(self.selection.test(stack)),
                };
                let lockfiles: Vec<_> = judgement.matching.keys().copied().collect();
                let reasons = (judgement.status, judgement.causes.clone(), lockfiles);
                let key = (
                    &stack.fingerprint,
                    &stack.other_sdks,
                    &stack.other_hashes,
                    reasons,
                );
                let position = *known.entry(key).or_insert_with(|| {
                    let sdk_matches = own.as_ref().map(|own| own.sdk.matches.to_vec());
                    judged
                        .findings
                        .push(self.finding(stack, sdk_matches, judgement));
                    shares.push(BTreeMap::new());
                    shares.len() - 1
                });
                let (finding, _) = &mut judged.findings[position];
                finding.first_seen = finding.first_seen.min(part.first);
                finding.last_seen = finding.last_seen.max(part.last);
                finding.checkpoints += part.calls;
                *shares[position].entry(conversation).or_default() += part.calls;
                judged.positions.insert((substrate, conversation), position);
            }
        }
        for ((finding, _), shares) in judged.findings.iter_mut().zip(shares) {
            let shares = shares.into_iter().map(|(position, checkpoints)| Share {
                conversation: verdicts.shown[position].clone(),
                checkpoints,
            });
            finding.conversations = (finding.status != Status::NoMatch).then(|| shares.collect());
        }
        judged
    }

    fn own(&self, stack: &Stack, watchlist: &Watchlist) -> Own {
        let mut own = Own {
            sdk: Screening::of_sdks(stack.sdks(), watchlist),
            ..Own::default()
        };
        let mut unanswered = watchlist.ecosystems().clone();
        for hash in stack.hashes() {
            let Some(reading) = self.lockfiles.by_hash.get(&hash).map(|it| &it.reading) else {
                own.doubts
                    .push(Code::LockfileNotFound.because("no lockfile with this hash was found"));
                unanswered.clear();
                continue;
            };
            own.doubts.extend_from_slice(&reading.doubts);
            own.doubts_alone.extend_from_slice(&reading.doubts_alone);
            unanswered.retain(|&it| reading.ecosystem.is_some_and(|own| own != it));
            if !reading.matches.is_empty() {
                own.matching.insert(hash, reading.matches.clone());
            }
        }
        own.doubts_alone
            .extend(unanswered.into_iter().map(|ecosystem| {
                Code::OtherEcosystem.because(format!(
                    "no {ecosystem} lockfile was recorded, only one of another ecosystem"
                ))
            }));
        own.doubts.extend_from_slice(&own.sdk.doubts);
        if watchlist.ecosystems().is_empty() {
            own.doubts.push(
                Code::OtherEcosystem
                    .because("no advisory names a package of npm, PyPI or crates.io"),
            );
        }
        own
    }

    fn finding(
        &self,
        stack: &Stack,
        sdk_matches: Option<Vec<Hit>>,
        judgement: Judgement,
    ) -> (Finding, Matching) {
        let resolved = stack
            .hashes()
            .filter_map(|hash| self.lockfiles.by_hash.get(&hash));
        let places: Vec<_> = resolved.flat_map(|it| it.places.iter().cloned()).collect();
        let finding = Finding {
            status: judgement.status,
            fingerprint: stack.fingerprint.clone(),
            other_lockfile_hashes: stack.other_hashes.clone(),
            sdk_matches: sdk_matches.unwrap_or_default(),
            lockfile_matches: Arc::default(),
            causes: judgement.causes,
            lockfile: Some(places).filter(|places| !places.is_empty()),
            first_seen: Moment(i64::MAX),
            last_seen: Moment(i64::MIN),
            checkpoints: 0,
            conversations: None,
        };
        (finding, judgement.matching)
    }
}

impl Own {
    fn judge(&self, stack: &Stack, verdict: &Verdict) -> Judgement {
        let mut matching = matching(&verdict.evidence.sightings);
        matching.extend(self.matching.clone());
        let is_affected = !matching.is_empty() || !self.sdk.matches.is_empty();
        let mut causes: BTreeSet<_> = self.doubts.iter().cloned().collect();
        causes.extend(verdict.evidence.causes.iter().cloned());
        let has_hash = stack.hashes().next().is_some();
        if !verdict.was_seen && has_hash {
            causes.extend(self.doubts_alone.iter().cloned());
        } else if !verdict.was_seen && matching.is_empty() {
            causes.insert(verdict.history_cause().unwrap_or_else(no_lockfile_hash));
            causes.extend(verdict.gone_cause());
        } else if !is_affected && !causes.is_empty() {
            causes.extend(
                verdict
                    .history_cause()
                    .filter(|it| it.cause == Code::BaseMatches),
            );
        }
        let status = match (is_affected, causes.is_empty()) {
            (true, _) => Status::Affected,
            (false, false) => Status::Unknown,
            (false, true) => Status::NoMatch,
        };
        Judgement {
            status,
            causes: causes.into_iter().collect(),
            matching,
        }
    }
}

impl Judgement {
    /// By whether it is the substrate that was asked about.
    fn by_selection(selected: Result<bool, Cause>) -> Self {
        let status = match selected {
            Ok(true) => Status::Affected,
            Ok(false) => Status::NoMatch,
            Err(_) => Status::Unknown,
        };
        Self {
            status,
            causes: Vec::from_iter(selected.err()),
            matching: Matching::new(),
        }
    }
}
