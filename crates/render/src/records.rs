//! A valid input, for a person: the pull request, its conversations, and whatever else is there.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use conduct_verifier::model::{CardLine, Commit, Count, Digest, PrCost, StatementType};
use conduct_verifier::{KeySet, Verified, VerifiedStatement};

use crate::conversation::{self, costs, counted, member};
use crate::report::{NOT_PROVED, bound_commits, signers};
use crate::{Style, problems, verdict};

const MOST_ITEMS_LISTED: usize = 250;

const HOW_TO_READ: &str = "In a record that conduct made, cost is at list price and can be below \
    the bill, \"stopped\" covers any refusal, a person's too, and \"off\" means that no guardrail \
    decision was reported.";

/// What a valid input says. Only the records that a PR record names are shown as that PR's.
pub fn records(verified: Verified<'_>, style: Style) -> impl Display {
    page(verified, style, true)
}

/// [`records`] without a PR record's commits, for a caller that lists them from the repository.
pub fn conversations(verified: Verified<'_>, style: Style) -> impl Display {
    page(verified, style, false)
}

fn page(verified: Verified<'_>, style: Style, lists_commits: bool) -> impl Display {
    fmt::from_fn(move |f| {
        let report = verified.report();
        writeln!(
            f,
            "Signed by {}: {}",
            signers(report, style),
            verdict(report)
        )?;
        if report.warnings().next().is_some() {
            write!(f, "\n{}", problems(report, &KeySet::default(), style))?;
        }
        Page::of(verified, style, lists_commits).write(f)?;
        writeln!(
            f,
            "\n{HOW_TO_READ}\n\nA signature shows which key signed. {NOT_PROVED}"
        )
    })
}

struct Page<'r> {
    verified: Verified<'r>,
    style: Style,
    lists_commits: bool,
    places: BTreeMap<Digest, Place>,
    shown: BTreeSet<Digest>,
}

/// A conduct record's place in its chain.
#[derive(Clone, Copy, Default)]
struct Place {
    earlier_builds: u64,
    reaches_first_build: bool,
    has_successor: bool,
}

impl<'r> Page<'r> {
    fn of(verified: Verified<'r>, style: Style, lists_commits: bool) -> Self {
        let mut places: BTreeMap<Digest, Place> = BTreeMap::new();
        for build in verified
            .statements()
            .filter(|s| s.typ().is_conduct_record())
        {
            let previous = build.predecessor();
            let place = match previous.and_then(|digest| places.get_mut(&digest)) {
                Some(earlier) => {
                    let place = Place {
                        earlier_builds: earlier.earlier_builds + 1,
                        ..*earlier
                    };
                    earlier.has_successor = true;
                    place
                }
                None => Place {
                    reaches_first_build: previous.is_none(),
                    ..Place::default()
                },
            };
            places.insert(build.digest(), place);
        }
        Self {
            verified,
            style,
            lists_commits,
            places,
            shown: BTreeSet::new(),
        }
    }

    fn write(mut self, f: &mut Formatter<'_>) -> fmt::Result {
        let statements = self.verified.statements();
        let mut heading = "Conversation";
        for pr_record in statements.filter(|s| s.typ() == StatementType::PrRecord) {
            self.pull_request(f, pr_record)?;
            heading = "Not named by the pull request: conversation";
        }
        for statement in self.verified.statements() {
            match self.places.get(&statement.digest()) {
                Some(place) if place.has_successor => {}
                Some(_) => self.conversation(f, heading, statement)?,
                None => self.other(f, statement)?,
            }
        }
        Ok(())
    }

    fn pull_request(
        &mut self,
        f: &mut Formatter<'_>,
        record: VerifiedStatement<'r>,
    ) -> fmt::Result {
        let style = self.style;
        let head = record
            .json()
            .get_str("head_sha")
            .unwrap_or("an unnamed commit");
        style.heading(f, format_args!("Pull request at {}", style.value(head)))?;
        if let Some(cost) = member::<PrCost>(record, "cost") {
            let share = costs(
                cost.model_cost_mmu,
                cost.row_count,
                cost.mu_status,
                cost.mu_charged_mmu,
            );
            style.row(f, "Its share", share)?;
        }
        if self.lists_commits {
            self.commits(f, record)?;
        }

        let verified = self.verified;
        let named = || {
            record
                .conduct_digests()
                .map(|digest| (digest, verified.get(digest)))
        };
        style.row(f, "Records", format_args!("{} named", named().count()))?;
        let missing: Vec<_> = named().filter(|(_, found)| found.is_none()).collect();
        self.items(
            f,
            missing.iter().map(|(digest, _)| {
                format!("{} is not in this file", style.value(&digest.to_string()))
            }),
        )?;
        let mut builds = named().filter_map(|(_, found)| found);
        builds.try_for_each(|build| self.conversation(f, "The pull request's conversation", build))
    }

    fn commits(&self, f: &mut Formatter<'_>, record: VerifiedStatement<'r>) -> fmt::Result {
        let style = self.style;
        if let Some(bound) = bound_commits(record.json()) {
            style.row(f, "Commits", bound)?;
        }
        let commits: Vec<Commit> = member(record, "commits").unwrap_or_default();
        self.items(
            f,
            commits.iter().map(|commit| {
                let state = if commit.bound { "bound" } else { "not bound" };
                format!("{} {state}", style.value(commit.sha.as_str()))
            }),
        )
    }

    fn conversation(
        &mut self,
        f: &mut Formatter<'_>,
        heading: &str,
        build: VerifiedStatement<'r>,
    ) -> fmt::Result {
        if !self.shown.insert(build.digest()) {
            return Ok(());
        }
        let style = self.style;
        let lineage = build
            .json()
            .get_str("lineage_key")
            .unwrap_or("without a key");
        style.heading(f, format_args!("{heading} {}", style.value(lineage)))?;
        conversation::write(f, build, style)?;
        let place = self
            .places
            .get(&build.digest())
            .copied()
            .unwrap_or_default();
        let earlier = counted(place.earlier_builds, "earlier build");
        let chain = match (place.earlier_builds, place.reaches_first_build) {
            (0, true) => "the first build".into(),
            (0, false) => "earlier builds are not in this file".into(),
            (_, true) => format!("follows {earlier}, back to the first"),
            (_, false) => format!("follows {earlier}; those before are not in this file"),
        };
        style.row(f, "Chain", chain)?;
        self.identity(f, build)
    }

    fn other(&self, f: &mut Formatter<'_>, statement: VerifiedStatement<'r>) -> fmt::Result {
        let style = self.style;
        let (heading, rows): (_, &[_]) = match statement.typ() {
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
            StatementType::TransparencyRoot => (
                "Transparency root",
                &[
                    ("Entries", "tree_size"),
                    ("Root", "root_hash"),
                    ("Published", "published_at"),
                ],
            ),
            _ => return Ok(()),
        };
        style.heading(f, heading)?;
        for (label, name) in rows {
            let count = || member(statement, name).map(|count: Count| count.to_string());
            if let Some(text) = statement
                .json()
                .get_str(name)
                .map(String::from)
                .or_else(count)
            {
                style.row(f, label, style.value(&text))?;
            }
        }
        let lines: Vec<CardLine> = member(statement, "lines").unwrap_or_default();
        self.items(
            f,
            lines.iter().map(|line| {
                let coverage = line
                    .coverage
                    .as_ref()
                    .map(|c| format!(", {} of {} turns judged", c.judged, c.total));
                format!(
                    "{} ({}{})",
                    style.value(line.text.as_str()),
                    line.class,
                    coverage.unwrap_or_default()
                )
            }),
        )?;
        self.identity(f, statement)
    }

    fn identity(&self, f: &mut Formatter<'_>, statement: VerifiedStatement<'r>) -> fmt::Result {
        let style = self.style;
        style.row(f, "Key", style.value(statement.signing_key_id()))?;
        style.row(f, "Digest", style.value(&statement.digest().to_string()))
    }

    fn items(
        &self,
        f: &mut Formatter<'_>,
        items: impl ExactSizeIterator<Item = String>,
    ) -> fmt::Result {
        let more = items.len().saturating_sub(MOST_ITEMS_LISTED);
        let more = (more > 0).then(|| format!("and {more} more"));
        let mut items = items.take(MOST_ITEMS_LISTED).chain(more);
        items.try_for_each(|item| self.style.item(f, item))
    }
}
