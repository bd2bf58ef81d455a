//! A valid input, for a person: the pull request, its conversations, and whatever else is there.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use conduct_verifier::model::hosted::CardLine;
use conduct_verifier::model::{Commit, Count, Digest, MuStatus, PrCost, Shaped, StatementType};
use conduct_verifier::{Verified, VerifiedConversation, VerifiedStatement};

use crate::conversation::{self, charge, counted, model_cost};
use crate::report::{bound_commits, signers};
use crate::{Section, SectionKind, Style, problems, verdict};

const HOW_TO_READ: &str = "In a record that conduct made, cost is at list price and can be below \
    the bill, \"stopped\" covers any refusal, a person's too, and \"off\" means that no guardrail \
    decision was reported.";

const NOT_PROVED: &str = "A signature shows which key signed. It does not prove that the signer's \
    figures are right, that the agent behaved well, that the record is complete, or who holds the \
    key.";

/// What a valid input says. Only the records that a PR record names are shown as that PR's.
pub fn records(verified: Verified<'_>, style: Style) -> impl Display {
    Overview::new(verified, style).page()
}

/// [`records`] without a PR record's commits, for a caller that lists them from the repository.
pub fn conversations(verified: Verified<'_>, style: Style) -> impl Display {
    let mut overview = Overview::new(verified, style);
    overview.lists_commits = false;
    overview.page()
}

/// The parts of [`records`], for a caller that lays them out itself.
#[derive(Debug)]
pub struct Overview<'r> {
    verified: Verified<'r>,
    style: Style,
    lists_commits: bool,
    /// For each build, with how many of its calls have no cost.
    builds: BTreeMap<Digest, (VerifiedConversation<'r>, u64)>,
}

impl<'r> Overview<'r> {
    /// The input's text is escaped for `style`.
    pub fn new(verified: Verified<'r>, style: Style) -> Self {
        let mut builds = BTreeMap::new();
        for one in verified.builds() {
            builds.insert(one.build().digest(), (one, one.calls_without_cost()));
        }
        Self {
            verified,
            style,
            lists_commits: true,
            builds,
        }
    }

    /// "key A" or "keys A, B".
    pub fn signers(&self) -> String {
        signers(self.verified.report(), self.style)
    }

    /// Each PR record and the builds that it names, then the end of every other chain and every
    /// other statement.
    pub fn sections(&self) -> impl Iterator<Item = Section> {
        let is_pr_record = |one: &VerifiedStatement<'_>| one.typ() == StatementType::PrRecord;
        let pr_records = move || self.verified.statements().filter(is_pr_record);
        let named = pr_records().flat_map(|record| {
            let builds = record
                .conduct_digests()
                .filter_map(|link| self.verified.get(link));
            std::iter::once(record).chain(builds)
        });
        let named = named.map(|one| {
            (
                one,
                SectionKind::Conversation,
                "The pull request's conversation",
            )
        });

        let (kind, title) = match pr_records().next() {
            Some(_) => (
                SectionKind::UnnamedConversation,
                "Not named by the pull request: conversation",
            ),
            None => (SectionKind::Conversation, "Conversation"),
        };
        let is_continued = |digest| {
            self.builds
                .get(&digest)
                .is_some_and(|found| found.0.is_continued())
        };
        let others = self
            .verified
            .statements()
            .filter(move |one| !is_continued(one.digest()));

        let mut shown = BTreeSet::new();
        let all = named.chain(others.map(move |one| (one, kind, title)));
        all.filter(move |(one, ..)| shown.insert(one.digest()))
            .map(
                move |(one, kind, title)| match self.builds.get(&one.digest()) {
                    Some(&(build, _)) => self.conversation(kind, title, build),
                    None if is_pr_record(&one) => self.pull_request(one),
                    None => self.other(one),
                },
            )
    }

    /// What a reader should keep in mind.
    pub fn notes(&self) -> impl Iterator<Item = &'static str> + use<> {
        // Mnemom's service bills a charge on top of the model calls, and conduct bills none.
        let may_be_ours = |(build, _): &(VerifiedConversation<'_>, _)| {
            build
                .cost()
                .is_some_and(|cost| cost.mu_status == MuStatus::NotCharged)
        };
        let how_to_read = self.builds.values().any(may_be_ours).then_some(HOW_TO_READ);
        how_to_read.into_iter().chain([NOT_PROVED])
    }

    fn page(self) -> impl Display {
        fmt::from_fn(move |f| {
            let report = self.verified.report();
            writeln!(f, "Signed by {}: {}", self.signers(), verdict(report))?;
            if report.warnings().next().is_some() {
                write!(f, "\n{}", problems(report, self.style))?;
            }
            self.sections()
                .try_for_each(|section| section.write(f, self.style))?;
            self.notes().try_for_each(|note| writeln!(f, "\n{note}"))
        })
    }

    fn value(&self, text: impl Display) -> String {
        self.style.value(&text.to_string()).to_string()
    }

    fn pull_request(&self, record: VerifiedStatement<'r>) -> Section {
        let head = record.json().get_str("head_sha");
        let head = self.value(head.unwrap_or("an unnamed commit"));
        let mut section = Section::new(SectionKind::PullRequest, "Pull request at", Some(head));
        if let Some(cost) = member(record, "cost") {
            section.row("Its share", self.share(record, &cost));
        }
        if let Some(bound) = bound_commits(record.json()).filter(|_| self.lists_commits) {
            let commits: Vec<Commit> = member(record, "commits").unwrap_or_default();
            let commits = commits.iter().map(|commit| {
                let state = if commit.bound { "bound" } else { "not bound" };
                (self.value(&commit.sha), state.into())
            });
            section.row_with_items("Commits", bound, commits);
        }

        let missing = record
            .conduct_digests()
            .filter(|link| !self.builds.contains_key(link));
        let missing = missing.map(|link| (self.value(link), "is not in this file".into()));
        let named = record.conduct_digests().count();
        section.row_with_items("Records", format_args!("{named} named"), missing);
        section
    }

    /// A record does not say when its calls without a cost were made, so any may be in the share.
    fn share(&self, record: VerifiedStatement<'r>, cost: &PrCost) -> String {
        let named: BTreeSet<_> = record.conduct_digests().collect();
        let named = named.iter().filter_map(|link| self.builds.get(link));
        let left_out = named.fold(0, |sum, (_, calls)| calls.saturating_add(sum));
        let model = model_cost(cost.model_cost_mmu, cost.row_count, left_out);
        let priced = model + &charge(cost.mu_status, cost.mu_charged_mmu);
        match left_out {
            0 => priced,
            _ => format!(
                "{priced}; up to {} left out, with no cost known",
                counted(left_out, "call")
            ),
        }
    }

    fn conversation(
        &self,
        kind: SectionKind,
        title: &'static str,
        build: VerifiedConversation<'r>,
    ) -> Section {
        let key = self.value(build.lineage_key().unwrap_or("without a key"));
        let mut section = Section::new(kind, title, Some(key));
        conversation::add_rows(&mut section, build, self.style);
        self.with_identity(section, build.build())
    }

    fn other(&self, statement: VerifiedStatement<'r>) -> Section {
        let (title, rows): (_, &[_]) = match statement.typ() {
            StatementType::Outcome => (
                "Outcome",
                &[
                    ("PR record", "pr_record_digest"),
                    ("Merge", "merge_sha"),
                    ("Outcome", "outcome"),
                    ("Days", "window_days"),
                ],
            ),
            StatementType::ShareCard => ("Share card", &[("About", "source_digest")]),
            _ => (
                "Transparency root",
                &[
                    ("Entries", "tree_size"),
                    ("Root", "root_hash"),
                    ("Published", "published_at"),
                ],
            ),
        };
        let mut section = Section::new(SectionKind::Other, title, None);
        for (label, name) in rows {
            let count = || member(statement, name).map(|count: Count| self.value(count));
            let text = statement.json().get_str(name).map(|text| self.value(text));
            if let Some(text) = text.or_else(count) {
                section.row(label, text);
            }
        }
        if let Some(lines) = member::<Vec<CardLine>>(statement, "lines") {
            let items = lines.iter().map(|line| {
                let coverage = line.coverage.as_ref();
                let coverage =
                    coverage.map(|c| format!(", {} of {} turns judged", c.judged, c.total));
                (
                    self.value(&line.text),
                    format!("({}{})", line.class, coverage.unwrap_or_default()),
                )
            });
            section.row_with_items("Says", counted(lines.len() as u64, "line"), items);
        }
        self.with_identity(section, statement)
    }

    fn with_identity(&self, mut section: Section, statement: VerifiedStatement<'r>) -> Section {
        let keys = self.verified.report().keys();
        section.row("Key", self.style.key(statement.signing_key_id(), keys));
        section.row("Digest", self.value(statement.digest()));
        section
    }
}

/// A member of a valid statement, which need not fit its type.
fn member<T: Shaped>(statement: VerifiedStatement<'_>, name: &str) -> Option<T> {
    T::decode(statement.json().get(name)?).ok()
}
