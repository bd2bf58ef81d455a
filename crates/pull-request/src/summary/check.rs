//! A check in words and as JSON.

use std::fmt::{self, Display};

use conduct_render::{Style, conversations, problems};
use conduct_verifier::{Limits, Report};
use serde_json::json;

use super::{Tally, commit_line};
use crate::check::Finding;
use crate::{Check, KEY_SET_PATH, bundle_path};

impl Finding {
    /// Its name in JSON, and a few words for people.
    fn names(&self) -> (&'static str, &'static str) {
        match self {
            Self::Verified => ("verified", "the record verifies"),
            Self::NoCommits => ("no_commits", "the pull request has no commits"),
            Self::NoBundle => ("no_bundle", "no record is attached"),
            Self::NoKeySet => ("no_key_set", "no keys are trusted yet"),
            Self::OtherHead => ("other_head", "the record is for another head"),
            Self::Unreadable(_) => ("bundle_unreadable", "the bundle cannot be read"),
            Self::TooLarge => ("bundle_too_large", "the bundle is too large to check"),
            Self::Invalid => ("bundle_invalid", "the bundle does not verify"),
            Self::NoPrRecord => ("no_pr_record", "the bundle has no PR record"),
            Self::MissingRecord(_) => ("record_missing", "a conduct record is missing"),
            Self::MixedCommit(_) => ("mixed_commit", "the bundle's commit changes other files"),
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
        json!({
            "conclusion": self.conclusion().as_str(),
            "cause": self.finding.names().0,
            "bound": tally.bound,
            "unbound": tally.unbound,
            "merges": tally.merges,
            "total": tally.total,
            "number": pull_request.number,
            "base": pull_request.base.as_str(),
            "head": pull_request.head.as_str(),
            "signed_head": self.signed.as_ref().map(|signed| &signed.head),
            "reasons": reasons.map(|it| it.to_string()).collect::<Vec<_>>(),
            "warnings": warnings.map(|it| it.warning).collect::<Vec<_>>(),
            "commits": commits.collect::<Vec<_>>(),
        })
    }

    pub(super) fn tally(&self) -> Tally {
        self.standings().map(|(_, standing)| standing).collect()
    }

    /// One line, with no outside text in it.
    pub(super) fn title(&self) -> String {
        let conclusion = self.conclusion().as_str();
        format!("{conclusion}: {}; {}", self.finding.names().1, self.tally())
    }

    /// What the finding means, and what to do about it.
    pub(super) fn explanation(&self, style: Style) -> String {
        let value = |text: &str| style.value(text).to_string();
        let pull_request = self.pull_request;
        let signed_head = value(self.signed.as_ref().map_or("", |signed| &signed.head));
        let file = value(self.bundle.map_or("", |bundle| &bundle.name));
        let attach = "`conduct pr attach`";
        match &self.finding {
            Finding::Verified => format!("A trusted key signed for the work up to {signed_head}."),
            Finding::NoBundle => format!(
                "The head has no {}. If an agent did some of this work, run {attach} and push.",
                value(&bundle_path(pull_request.number))
            ),
            Finding::NoKeySet => format!(
                "The base branch has no {}, so the bundle was not verified. \
                 Publish keys there with `conduct key jwks --merge {KEY_SET_PATH}`.",
                value(KEY_SET_PATH)
            ),
            Finding::OtherHead => format!(
                "The bundle was signed for {signed_head}, and the head {} is not that commit \
                 plus the bundle alone. Run {attach} again and push.",
                value(pull_request.head.as_str())
            ),
            Finding::NoCommits => "The head has no work that the base lacks. \
                 The base should be the branch that the pull request goes into."
                .to_owned(),
            Finding::Unreadable(error) => format!(
                "{file} is no bundle: {}. Make one with {attach}.",
                value(&error.to_string())
            ),
            Finding::TooLarge => format!(
                "{file} is over the limit of {} bytes.",
                Limits::default().max_bytes
            ),
            Finding::Invalid => "Nothing that the bundle says can be relied on.".to_owned(),
            Finding::NoPrRecord => format!(
                "Nothing in it is signed for a pull request's head. Make the bundle with {attach}."
            ),
            Finding::MissingRecord(digest) => format!(
                "The PR record names {}, which is not in the bundle. Run {attach} again and push.",
                value(&digest.to_string())
            ),
            Finding::MixedCommit(commit) => format!(
                "{} changes the bundle along with other files. \
                 Run {attach} again, which commits the bundle alone, and push.",
                value(commit.as_str())
            ),
        }
    }

    /// The conversations if the record can be relied on, else what the verifier found.
    pub(super) fn details(&self, style: Style) -> String {
        let Some(report) = &self.report else {
            return String::new();
        };
        match report.verified().filter(|_| self.tally().bound > 0) {
            Some(verified) => conversations(verified, style).to_string(),
            None => problems(report, style).to_string(),
        }
    }
}

impl Display for Check<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (commit, standing) in self.standings() {
            commit_line(commit, standing, Style::Text).fmt(f)?;
        }
        let details = self.details(Style::Text);
        if !details.is_empty() {
            write!(f, "\n{details}")?;
        }
        writeln!(f, "\n{}\n{}", self.explanation(Style::Text), self.title())
    }
}
