//! What `attach` shows before it publishes anything.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use conduct_events::CommitRole;
use conduct_git::Commit;
use conduct_ledger::Claim;
use conduct_record_model::Id;
use conduct_record_model::json::Value;
use conduct_render::{Style, conversations, escape};
use conduct_verifier::Verified;

use super::binding::{Bindings, Obstacle, Tie};
use crate::summary::{CommitTally, commit_line};
use crate::{bundle_number, is_bundle_path};

impl Display for Bindings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut standings = Vec::new();
        for (commit, tie) in self.pull_request.work.iter().zip(&self.ties) {
            let standing = self
                .pull_request
                .standing(commit, self.is_bound(commit, tie));
            standings.push(standing);
            let line = commit_line(commit, standing, Style::Text);
            writeln!(f, "{line}{:23}{}", "", self.reason(commit, tie))?;
        }
        writeln!(f, "{}", CommitTally::from_iter(standings))?;
        let carried = self.carried.iter().map(|it| it.lineage.clone()).collect();
        for (lineages, what) in [
            (&self.added, "Added as you asked"),
            (&self.kept, "Kept, though behind no commit here"),
            (&carried, "Carried forward"),
            (&self.departed, "Dropped with their commits"),
        ] {
            if !lineages.is_empty() {
                writeln!(f, "{what}: {}", list(lineages))?;
            }
        }
        Ok(())
    }
}

impl Bindings<'_> {
    /// Who is behind a commit, or why nobody is.
    fn reason(&self, commit: &Commit, tie: &Tie) -> String {
        let behind = behind(commit, tie.backing.claims());
        let is_carried = self.carrying(&commit.id).next().is_some();
        let paths = self.pull_request.changes(&commit.id);
        let is_clean = paths.is_some_and(BTreeSet::is_empty);
        let only = paths.filter(|it| it.len() == 1).and_then(BTreeSet::first);
        match (tie.obstacle, only.filter(|path| is_bundle_path(path))) {
            _ if tie.is_bound() => behind,
            _ if is_carried => "as it was attached before".into(),
            (Some(Obstacle::Merge), _) if !behind.is_empty() && !is_clean => {
                format!("in part, as a merge: {behind}")
            }
            (Some(Obstacle::Merge), _) if is_clean => "a merge has no diff of its own".into(),
            (Some(Obstacle::Merge), _) => {
                "a merge is never bound, and this has changes of its own".into()
            }
            (Some(Obstacle::Empty), _) => "its diff is empty".into(),
            (Some(Obstacle::Unreadable), _) => {
                "its diff cannot be read: an object is missing from this clone".into()
            }
            (None, _) if !behind.is_empty() => format!("in part: {behind}"),
            (None, Some(path)) => match bundle_number(path) {
                Some(number) => format!(
                    "it holds the bundle of pull request {number}; \
                     if that number was a mistake, drop this commit"
                ),
                None => "it holds a bundle under another name".into(),
            },
            (None, None) => "no log shows an agent making it or editing its lines".into(),
        }
    }
}

/// What each conversation did for a commit.
fn behind(commit: &Commit, claims: &[Claim]) -> String {
    let is_own = |claim: &Claim| claim.origin.as_str() == commit.id.as_str();
    let part = |claim: &Claim| match claim.role {
        _ if !is_own(claim) => "rewritten from the work of",
        CommitRole::Reported | CommitRole::Named | CommitRole::Ran => "made by",
        CommitRole::Wrote => "written by",
    };
    let parts = ["made by", "written by", "rewritten from the work of"];
    let parts = parts.into_iter().filter_map(|words| {
        let claims = claims.iter().filter(|claim| part(claim) == words);
        let lineages: BTreeSet<_> = claims.map(|claim| claim.lineage.clone()).collect();
        (!lineages.is_empty()).then(|| format!("{words} {}", list(&lineages)))
    });
    parts.collect::<Vec<_>>().join("; ")
}

fn list(lineages: &BTreeSet<Id>) -> String {
    lineages
        .iter()
        .map(Id::as_str)
        .collect::<Vec<_>>()
        .join(", ")
}

/// A bundle's records, then every tool name in it, those of calls that passed too.
pub(super) fn contents(verified: Verified<'_>) -> impl Display {
    let acts = verified.statements().filter_map(|statement| {
        let protection = statement.json().get("protection")?;
        let acts = protection.get("acts").or_else(|| protection.get("by"));
        acts.and_then(Value::as_array)
    });
    let tools = acts
        .flatten()
        .filter_map(|act| act.get("tool_name")?.as_str());
    let tools: BTreeSet<_> = tools.collect();
    fmt::from_fn(move |f| {
        let names = tools.iter().map(|tool| escape::terminal(tool).to_string());
        let names = names.reduce(|list, name| list + ", " + &name);
        writeln!(f, "{}", conversations(verified, Style::Text))?;
        let names = names.as_deref().unwrap_or("none");
        writeln!(f, "Tool names in the bundle: {names}")
    })
}
