//! The audit from end to end.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use conduct_git::Repository;
use conduct_ledger::Ledger;
use conduct_substrate::LockfileHash;

use crate::files::Files;
use crate::judge::Judgement;
use crate::link::link;
use crate::published::Published;
use crate::report::{Code, Conversation, Finding, Gap, Report, Share, Status, Summary};
use crate::resolve::{Resolved, resolve};
use crate::tally::{Counted, Substrate, Tally};
use crate::{Exports, Project, Selection, Watchlist};

/// What to look for, and where.
#[derive(Debug, Default)]
pub struct Audit {
    /// The packages. Without any, the checkpoints that are affected are those that are selected.
    pub watchlist: Option<Watchlist>,
    /// Which checkpoints to look at.
    pub selection: Selection,
    /// Where lockfiles and bundles are.
    pub projects: Vec<Project>,
    /// More lockfiles, under any name.
    pub lockfiles: Vec<PathBuf>,
    /// Checkpoints besides those of the ledger.
    pub exports: Exports,
    /// Whether the report keeps each checkpoint, for [`Report::write_csv`].
    pub keep_checkpoints: bool,
}

/// Why an audit has no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Neither the ledger nor an export has a checkpoint.
    #[error("the ledger is empty, so there is nothing to audit; run `conduct record` first")]
    NoCheckpoints,
    /// The selection leaves out every checkpoint.
    #[error(
        "none of the {checkpoints} checkpoints is selected, so there is nothing to audit{}",
        hints.iter().flat_map(|hint| ["; ", hint.as_str()]).collect::<String>()
    )]
    NothingSelected {
        /// How many there are.
        checkpoints: u64,
        /// The selection's values that no checkpoint has.
        hints: Vec<String>,
    },
    /// A lockfile that was named cannot be opened.
    #[error("cannot read {}", .0.display())]
    Lockfile(PathBuf, #[source] io::Error),
    /// The ledger cannot be read.
    #[error(transparent)]
    Ledger(#[from] conduct_ledger::Error),
    /// A repository cannot be read.
    #[error(transparent)]
    Git(#[from] conduct_git::Error),
}

impl Audit {
    /// Runs it. `progress` is called after each lockfile version, with how many there are.
    pub fn run(
        &self,
        ledger: Option<&Ledger>,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Report, Error> {
        let files = Files::find(&self.projects, &self.lockfiles)?;
        let mut published = Published::read(&files.bundles)?;
        let tally = Tally::new(self, ledger, &mut published)?;
        let recorded: Vec<_> = tally.substrates.iter().map(|s| &s.fingerprint).collect();
        let hints = self.selection.hints(&recorded);
        match (tally.selected, tally.not_selected) {
            (0, 0) => return Err(Error::NoCheckpoints),
            (0, checkpoints) => return Err(Error::NothingSelected { checkpoints, hints }),
            _ => {}
        }

        let in_use = tally.substrates.iter().enumerate();
        let in_use = in_use.filter(|(_, substrate)| !substrate.checkpoints.is_empty());
        let hashes = in_use
            .clone()
            .filter_map(|(_, s)| s.fingerprint.lockfile_hash);
        let hashes: HashSet<_> = hashes.collect();
        let watchlist = self.watchlist.as_ref();
        let tick = || progress(files.lockfiles.len());
        let lockfiles = resolve(&files.lockfiles, &hashes, watchlist, tick)?;

        let conversations = link(&tally.conversations, ledger)?;
        let findings = in_use.map(|(i, s)| (i, self.finding(s, &lockfiles, &conversations)));
        let mut findings: Vec<_> = findings.collect();
        findings.sort_by_key(|(_, finding)| (finding.status, finding.first_seen));
        let positions: HashMap<_, _> = findings.iter().map(|(i, _)| *i).zip(0..).collect();
        let substrates: Vec<_> = findings.into_iter().map(|(_, finding)| finding).collect();
        let mut rows = tally.rows;
        for row in &mut rows {
            row.substrate = positions[&row.substrate];
        }

        let counted = tally.conversations.into_iter().zip(&conversations);
        let gaps = counted.filter_map(|(counted, conversation)| self.gap(counted, conversation));
        let gaps: Vec<_> = gaps
            .chain(published.faults)
            .chain(self.exports.gaps())
            .collect();
        let (status, summary) = summarize(&substrates, &gaps);
        Ok(Report {
            status,
            summary,
            not_selected: tally.not_selected,
            notes: [
                hints,
                self.notes(&lockfiles, lockfiles.len() < hashes.len()),
            ]
            .concat(),
            substrates,
            gaps,
            rows,
            conversations,
        })
    }

    fn finding(
        &self,
        substrate: &Substrate,
        lockfiles: &HashMap<LockfileHash, Resolved>,
        conversations: &[Arc<Conversation>],
    ) -> Finding {
        let fingerprint = &substrate.fingerprint;
        let lockfile = fingerprint
            .lockfile_hash
            .and_then(|hash| lockfiles.get(&hash));
        let judgement = match &self.watchlist {
            Some(list) => Judgement::by_watchlist(fingerprint, lockfile.map(|l| &l.reading), list),
            None => Judgement::by_selection(self.selection.test(fingerprint)),
        };
        let shares = substrate
            .checkpoints
            .iter()
            .map(|(&position, &checkpoints)| Share {
                conversation: conversations[position].clone(),
                checkpoints,
            });
        Finding {
            status: judgement.status,
            fingerprint: fingerprint.clone(),
            sdk_matches: judgement.sdk_matches,
            lockfile_matches: judgement.lockfile_matches,
            causes: judgement.causes,
            lockfile: lockfile.map(|lockfile| lockfile.places.clone()),
            first_seen: substrate.first_seen,
            last_seen: substrate.last_seen,
            checkpoints: substrate.checkpoints.values().sum(),
            conversations: (judgement.status != Status::NoMatch).then(|| shares.collect()),
        }
    }

    /// What bundles say of a conversation beyond the checkpoints that are here.
    fn gap(&self, counted: Counted, conversation: &Arc<Conversation>) -> Option<Gap> {
        let published = counted.published;
        let built_at = published.built_at?;
        let uncounted = published.checkpoints.saturating_sub(counted.checkpoints);
        let checkpoints = uncounted.max(published.unseen.len() as u64);
        let is_here = counted.in_ledger || counted.checkpoints > 0;
        if (is_here && checkpoints == 0) || self.selection.since.is_some_and(|t| built_at < t) {
            return None;
        }
        let mut ids = Vec::from_iter(published.unseen);
        ids.sort_unstable();
        Some(Gap {
            cause: Code::NotInLedger.because(if is_here {
                "a bundle cites checkpoints of this conversation that are not here"
            } else {
                "a bundle holds a conversation that this ledger does not"
            }),
            checkpoints,
            conversation: Some(conversation.clone()),
            ids,
        })
    }

    fn notes(
        &self,
        lockfiles: &HashMap<LockfileHash, Resolved>,
        some_not_found: bool,
    ) -> Vec<String> {
        let places = lockfiles
            .values()
            .flat_map(|lockfile| lockfile.places.iter());
        let used: HashSet<_> = places
            .filter(|p| p.commit.is_none())
            .map(|p| &*p.path)
            .collect();
        let named = self.lockfiles.iter().map(|path| path.to_string_lossy());
        let unused = named.filter(|path| !used.contains(&**path));
        let notes = unused.map(|path| format!("no checkpoint has the hash of {path}"));
        let mut notes: Vec<_> = notes.collect();
        if some_not_found {
            let is_shallow =
                |p: &&Project| p.repository.as_ref().is_some_and(Repository::is_shallow);
            notes.extend(self.projects.iter().filter(is_shallow).map(|project| {
                let dir = project.dir.display();
                format!("{dir} is a shallow clone; `git fetch --unshallow` may find more lockfiles")
            }));
            notes.push("a lockfile was not found; add its repository with --repo, or a copy of it with --lockfile".into());
        }
        notes
    }
}

fn summarize(findings: &[Finding], gaps: &[Gap]) -> (Status, Summary) {
    let findings = findings
        .iter()
        .map(|finding| (finding.status, finding.checkpoints));
    let gaps = gaps.iter().map(|gap| (Status::Unknown, gap.checkpoints));
    let (mut worst, mut summary) = (Status::NoMatch, Summary::default());
    for (status, checkpoints) in findings.chain(gaps) {
        worst = worst.min(status);
        let count = match status {
            Status::Affected => &mut summary.affected,
            Status::Unknown => &mut summary.unknown,
            Status::NoMatch => &mut summary.no_match,
        };
        *count = count.saturating_add(checkpoints);
    }
    (worst, summary)
}
