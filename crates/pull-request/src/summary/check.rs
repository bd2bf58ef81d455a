//! A check in words and as JSON.

use std::fmt::{self, Display};

use conduct_git::ObjectId;
use conduct_render::{Style, conversations, problems};
use conduct_verifier::Report;
use serde_json::json;

use super::{CommitTally, commit_line, some_of};
use crate::check::{Caution, Finding};
use crate::committed::max_bytes;
use crate::{Check, Flaw, KEY_SET_PATH, RECORDS_DIR};

impl Finding {
    /// Its name in JSON, and a few words for people.
    fn names(&self) -> (&'static str, &'static str) {
        match self {
            Self::Verified => ("verified", "the record verifies"),
            Self::Queued => ("queue_verified", "the merge queue's records verify"),
            Self::NoCommits => ("no_commits", "the pull request has no commits"),
            Self::NoBundle => ("no_bundle", "no record is attached"),
            Self::NoKeySet => ("no_key_set", "no keys are trusted yet"),
            Self::OtherHead => ("other_head", "the record is for another head"),
            Self::Flawed(flaw) => (flaw.cause(), flaw.headline()),
            Self::AgentCommits(_) => ("agent_commit_unbound", "an agent's commit is not bound"),
            Self::MixedCommit(_) => ("mixed_commit", "the bundle's commit changes other files"),
        }
    }
}

impl Flaw {
    /// Its name in JSON.
    pub fn cause(&self) -> &'static str {
        match self {
            Self::Unreadable(_) => "bundle_unreadable",
            Self::TooLarge => "bundle_too_large",
            Self::Invalid(_) => "bundle_invalid",
            Self::NoPrRecord => "no_pr_record",
            Self::MissingRecord(_) => "record_missing",
            Self::ClosedKey(_) => "key_closed",
        }
    }

    fn headline(&self) -> &'static str {
        match self {
            Self::Unreadable(_) => "the bundle cannot be read",
            Self::TooLarge => "the bundle is too large to check",
            Self::Invalid(_) => "the bundle does not verify",
            Self::NoPrRecord => "the bundle has no PR record",
            Self::MissingRecord(_) => "a conduct record is missing",
            Self::ClosedKey(_) => "a closed key signed the bundle",
        }
    }
}

impl Check<'_> {
    /// The result as `conduct pr check --json` prints it.
    pub fn to_json(&self) -> serde_json::Value {
        let pull_request = self.pull_request;
        let tally = self.tally();
        let reasons = self.report.iter().flat_map(Report::reasons);
        let warnings = self.report.iter().flat_map(Report::warnings);
        let commits = self.standings();
        let commits =
            commits.map(|(it, state)| json!({ "sha": it.id.as_str(), "state": state.word() }));
        let signed = self.signed.as_ref().filter(|_| !self.is_queued);
        let key = |kid: &str| json!({ "kid": kid, "name": self.keys.and_then(|it| it.name(kid)) });
        let conversations = signed.iter().flat_map(|signed| &signed.conversations);
        let conversations = conversations
            .map(|(lineage, kid)| json!({ "lineage_key": lineage, "signer": key(kid) }));
        let agent_commits = match &self.finding {
            Finding::AgentCommits(commits) => &commits[..],
            _ => &[],
        };
        json!({
            "conclusion": self.conclusion().as_str(),
            "cause": self.finding.names().0,
            "bound": tally.bound,
            "unbound": tally.unbound,
            "merges": tally.merges,
            "total": tally.total,
            "number": pull_request.number(),
            "base": pull_request.range.base.as_str(),
            "head": pull_request.range.head.as_str(),
            "bundle": self.bundle.map(|bundle| &bundle.name),
            "signed_head": signed.map(|signed| &signed.head),
            "signer": signed.map(|signed| key(&signed.signer)),
            "conversations": conversations.collect::<Vec<_>>(),
            "cautions": self.cautions.iter().map(Caution::to_json).collect::<Vec<_>>(),
            "unbound_agent_commits": agent_commits.iter().map(ObjectId::as_str).collect::<Vec<_>>(),
            "reasons": reasons.map(|it| it.to_string()).collect::<Vec<_>>(),
            "warnings": warnings.map(|it| it.warning).collect::<Vec<_>>(),
            "commits": commits.collect::<Vec<_>>(),
        })
    }

    pub(super) fn tally(&self) -> CommitTally {
        self.standings().map(|(_, standing)| standing).collect()
    }

    /// One line, with no outside text in it.
    pub(super) fn title(&self) -> String {
        let title = format!("{}: {}", self.conclusion().as_str(), self.finding.names().1);
        if self.is_queued {
            return title;
        }
        format!("{title}; {}", self.tally())
    }

    /// What the finding means, and what to do about it.
    pub(super) fn explanation(&self, style: Style) -> String {
        let value = |text: &str| style.value(text).to_string();
        let pull_request = self.pull_request;
        let signed_head = value(self.signed.as_ref().map_or("", |signed| &signed.head));
        let attach = "`conduct pr attach`";
        match &self.finding {
            Finding::Verified => format!(
                "The PR record, for the work up to {signed_head}, was signed by the trusted key {}.",
                self.key(self.signed.as_ref().map_or("", |it| &it.signer), style)
            ),
            Finding::Queued => "Every bundle that this group adds verifies under the base's keys. \
                 Each pull request's own check has its commits."
                .to_owned(),
            Finding::NoBundle if self.is_queued => "This group adds no bundle.".to_owned(),
            Finding::NoBundle => format!(
                "The pull request adds no bundle to {}. \
                 If an agent did some of this work, run {attach} and push.",
                value(RECORDS_DIR)
            ),
            Finding::NoKeySet => format!(
                "The base branch has no {}, so the bundle was not verified. \
                 Publish keys there with `conduct key jwks --merge {KEY_SET_PATH}`.",
                value(KEY_SET_PATH)
            ),
            Finding::OtherHead => format!(
                "The bundle was signed for {signed_head}, and the head {} is not that commit \
                 plus only the bundle and clean merges of the base. \
                 Run {attach} again and push.",
                value(pull_request.range.head.as_str())
            ),
            Finding::NoCommits => "The head has no work that the base lacks. \
                 The base should be the branch that the pull request goes into."
                .to_owned(),
            Finding::Flawed(flaw) => self.explain_flaw(flaw, style),
            Finding::AgentCommits(commits) => format!(
                "A coding agent is named as an author of {}, which no verified record binds. \
                 Run {attach} where the agent ran, and push.{}",
                some_of(commits, style),
                self.keys
                    .map_or(" The base branch needs a key set first.", |_| "")
            ),
            Finding::MixedCommit(commit) => format!(
                "{} changes the bundle along with other files. \
                 Run {attach} again, which commits the bundle alone, and push.",
                value(commit.as_str())
            ),
        }
    }

    fn explain_flaw(&self, flaw: &Flaw, style: Style) -> String {
        let value = |text: &str| style.value(text).to_string();
        let file = value(self.bundle.map_or("", |bundle| &bundle.name));
        let attach = "`conduct pr attach`";
        match flaw {
            Flaw::Unreadable(error) => format!(
                "{file} is no bundle: {}. Make one with {attach}.",
                value(&error.to_string())
            ),
            Flaw::TooLarge => format!("{file} is over the limit of {} bytes.", max_bytes()),
            Flaw::Invalid(_) => format!("Nothing that {file} says can be relied on."),
            Flaw::NoPrRecord => format!(
                "Nothing in {file} is signed for a pull request's head. \
                 Make the bundle with {attach}."
            ),
            Flaw::MissingRecord(digest) => format!(
                "The PR record names {}, which is not in {file}. Run {attach} again and push.",
                value(&digest.to_string())
            ),
            Flaw::ClosedKey(kid) => format!(
                "The key {} is closed, and signed some of {file}. \
                 Delete the bundle, or have someone else run `conduct pr attach --replace`.",
                self.key(kid, style)
            ),
        }
    }

    fn key(&self, kid: &str, style: Style) -> String {
        self.keys
            .map(|keys| style.key(kid, keys))
            .unwrap_or_default()
    }

    /// A paragraph for each caution.
    pub(super) fn warnings(&self, style: Style) -> String {
        let label = match style {
            Style::Text => "Warning:",
            Style::Markdown => "**Warning:**",
        };
        let sentences = self.cautions.iter().map(|caution| caution.sentence(style));
        sentences.fold(String::new(), |all, it| format!("{all}\n{label} {it}\n"))
    }

    /// The conversations if the record can be relied on, else what the verifier found.
    pub(super) fn details(&self, style: Style) -> String {
        let Some(report) = &self.report else {
            return String::new();
        };
        match report
            .verified()
            .filter(|_| self.own_record().is_some() && !self.is_queued)
        {
            Some(verified) => conversations(verified, style).to_string(),
            None => problems(report, style).to_string(),
        }
    }
}

impl Display for Check<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (commit, standing) in self.standings().filter(|_| !self.is_queued) {
            commit_line(commit, standing, Style::Text).fmt(f)?;
        }
        let details = self.details(Style::Text);
        if !details.is_empty() {
            write!(f, "\n{details}")?;
        }
        f.write_str(&self.warnings(Style::Text))?;
        writeln!(f, "\n{}\n{}", self.explanation(Style::Text), self.title())
    }
}
