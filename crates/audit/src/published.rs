//! The conversations that the bundles in `.mnemom/records/` tell of.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use conduct_record_model::Digest;

use crate::Error;
use crate::bundle::Bundle;
use crate::contents;
use crate::files::Version;
use crate::report::{Code, Gap, Moment, Place, PullRequest};

#[derive(Default)]
pub(crate) struct Published {
    pub(crate) lineages: BTreeMap<String, Lineage>,
    /// The bundles whose newest version cannot be read whole.
    pub(crate) faults: Vec<Gap>,
}

/// What all bundles say of one conversation.
#[derive(Default)]
pub(crate) struct Lineage {
    pub(crate) digests: BTreeSet<Digest>,
    pub(crate) pull_requests: BTreeSet<Arc<PullRequest>>,
    pub(crate) bound_commits: BTreeSet<String>,
    /// No checkpoint of it is later than this.
    pub(crate) built_at: Option<Moment>,
    /// How many checkpoints its largest record has.
    pub(crate) checkpoints: u64,
    /// The cited checkpoints that have not turned up yet.
    pub(crate) unseen: HashSet<String>,
}

impl Published {
    /// Every version counts, since the bundle of an open pull request is only on its branch.
    pub(crate) fn read(versions: &[Version]) -> Result<Self, Error> {
        let bundles = contents::map(versions, |_, bytes| Bundle::read(bytes))?;
        let mut published = Self::default();
        let mut faults = BTreeMap::new();
        for (version, bundle) in versions.iter().zip(bundles) {
            let pull_requests: Vec<_> = version.places.iter().map(pull_request).collect();
            for (pull_request, place) in pull_requests.iter().zip(&version.places) {
                faults.insert(pull_request.clone(), bundle.fault.map(|why| (place, why)));
            }
            for record in bundle.records {
                let lineage = published.lineages.entry(record.lineage_key).or_default();
                lineage.digests.insert(record.digest);
                lineage.pull_requests.extend(pull_requests.iter().cloned());
                lineage
                    .bound_commits
                    .extend(bundle.bound_commits.iter().cloned());
                let built_at = record.built_at.unwrap_or(Moment(i64::MAX));
                lineage.built_at = lineage.built_at.max(Some(built_at));
                lineage.checkpoints = lineage.checkpoints.max(record.checkpoints);
                lineage.unseen.extend(record.checkpoint_ids);
            }
        }
        let faults = faults.into_values().flatten().map(|(place, why)| Gap {
            cause: Code::BundleUnreadable.because(format!("cannot read {place}: {why}")),
            checkpoints: 0,
            conversation: None,
            ids: Vec::new(),
        });
        published.faults = faults.collect();
        Ok(published)
    }
}

fn pull_request(place: &Place) -> Arc<PullRequest> {
    let stem = Path::new(&place.path).file_stem().and_then(OsStr::to_str);
    let number = stem.and_then(|stem| stem.parse::<u64>().ok().filter(|n| n.to_string() == stem));
    Arc::new(PullRequest {
        repository: place.repository.clone(),
        number,
        bundle: place.path.clone(),
    })
}
