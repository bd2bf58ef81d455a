//! What `attach` shows before it publishes anything.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use conduct_record_model::Id;
use conduct_record_model::json::Value;
use conduct_render::{Style, conversations, escape};
use conduct_verifier::Verified;

use super::{Tally, commit_line};
use crate::Bindings;

impl Display for Bindings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commits = self.pull_request.work.iter().zip(&self.ties);
        let mut standings = Vec::new();
        for (commit, binding) in commits {
            let standing = self.pull_request.standing(commit, binding.is_ok());
            standings.push(standing);
            write!(f, "{}{:23}", commit_line(commit, standing, Style::Text), "")?;
            match binding {
                Ok(tie) => {
                    let lineages = self.lineages(tie).into_iter().map(Id::as_str);
                    let lineages = lineages.collect::<Vec<_>>().join(", ");
                    let key = if tie.by_id { "id" } else { "patch id" };
                    writeln!(f, "by its {key}, to {lineages}")?;
                }
                Err(reason) => writeln!(f, "{reason}")?,
            }
        }
        writeln!(f, "{}", Tally::from_iter(standings))
    }
}

/// A bundle's records, then every tool name in it, those of calls that passed too.
pub(crate) fn contents(verified: Verified<'_>) -> impl Display {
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
