//! What `conduct verify` prints. Scripts read its last line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use conduct_verifier::model::codes::Flag;
use conduct_verifier::model::json::{Object, Value};
use conduct_verifier::model::summary::{CheckpointSummary, ProtectionSummary};
use conduct_verifier::model::{Count, Digest, Shaped, StatementType};
use conduct_verifier::{Entry, KeySet, Report};

use crate::style::first_of;
use crate::{Style, escape, problems};

/// A line for each statement, each reason and warning explained, and the [`verdict`].
pub fn report(report: &Report<'_>) -> impl Display {
    fmt::from_fn(move |f| {
        let lists = ListsShown::of(report);
        for entry in report.statements() {
            statement_line(f, entry, report.keys(), &lists)?;
        }
        problems(report, Style::Text).fmt(f)?;
        writeln!(f, "{}", verdict(report))
    })
}

/// `valid`, `valid, with flags: …` or `invalid: …`. It holds no text from the input.
///
/// ```
/// use conduct_verifier::{KeySet, Verifier};
///
/// let report = Verifier::new(&KeySet::default()).verify("{}")?;
/// assert_eq!(conduct_render::verdict(&report).to_string(), "invalid: 0:unknown_typ");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verdict(report: &Report<'_>) -> impl Display {
    fmt::from_fn(move |f| {
        if !report.is_valid() {
            f.write_str("invalid: ")?;
            return join(f, report.reasons());
        }
        let mut tally: Vec<(Flag, u128)> = Vec::new();
        for raised in report.flags() {
            let count = raised.count.unwrap_or(1).into();
            match tally.iter_mut().find(|(flag, _)| *flag == raised.flag) {
                Some((_, sum)) => *sum += count,
                None => tally.push((raised.flag, count)),
            }
        }
        f.write_str(if tally.is_empty() {
            "valid"
        } else {
            "valid, with flags: "
        })?;
        let counted = |(flag, sum): (Flag, u128)| match sum {
            0 | 1 => flag.to_string(),
            _ => format!("{flag} (x{sum})"),
        };
        join(f, tally.into_iter().map(counted))
    })
}

fn join(f: &mut Formatter<'_>, items: impl Iterator<Item = impl Display>) -> fmt::Result {
    for (position, item) in items.enumerate() {
        write!(f, "{}{item}", if position == 0 { "" } else { ", " })?;
    }
    Ok(())
}

/// "key A" or "keys A, B".
pub(crate) fn signers(report: &Report<'_>, style: Style) -> String {
    let kids = report.statements().filter_map(Entry::signing_key_id);
    let kids: BTreeSet<_> = kids.collect();
    let noun = if kids.len() == 1 { "key" } else { "keys" };
    let named = first_of(8, kids.into_iter(), |kid| style.key(kid, report.keys()));
    format!("{noun} {named}")
}

fn statement_line(
    f: &mut Formatter<'_>,
    entry: Entry<'_>,
    keys: &KeySet,
    lists: &ListsShown<'_>,
) -> fmt::Result {
    let typ = escape::terminal(entry.typ().unwrap_or("(no typ)"));
    let kid = match entry.signing_key_id() {
        // A forged statement must not borrow the name of the key that it claims.
        Some(kid) if entry.is_valid() => Style::Text.key(kid, keys),
        kid => escape::terminal(kid.unwrap_or("(no key id)")).to_string(),
    };
    write!(f, "[{}] {typ}  {kid}  ", entry.index())?;
    let Some((typ, statement)) = entry.if_valid() else {
        join(f, entry.reasons().iter())?;
        return writeln!(f);
    };
    let detail = match typ {
        StatementType::PrRecord => bound_commits(statement),
        StatementType::ConductRecordV2 => summaries(statement, lists.state(entry.digest())),
        _ => None,
    };
    writeln!(
        f,
        "ok{}",
        detail.map(|text| format!("  ({text})")).unwrap_or_default()
    )
}

pub(crate) fn bound_commits(pr_record: Object<'_>) -> Option<String> {
    let commits = pr_record.get("commits")?;
    let (bound, total) = if let Some(commits) = commits.as_array() {
        let is_bound =
            |commit: &Value<'_>| commit.get("bound").and_then(Value::as_bool) == Some(true);
        (
            commits.clone().filter(is_bound).count() as u64,
            commits.len() as u64,
        )
    } else {
        let count = |name| Count::decode(commits.get(name)?).ok();
        (count("bound")?.get(), count("total")?.get())
    };
    Some(format!("{bound} of {total} commits from recorded sessions"))
}

fn summaries(record: Object<'_>, lists: &str) -> Option<String> {
    let checkpoints = CheckpointSummary::decode(record.get("checkpoints")?).ok()?;
    let acts = ProtectionSummary::decode(record.get("protection")?).ok()?;
    Some(format!(
        "{} checkpoints ({} in bundle), {} acts in {} groups, lists: {lists}",
        checkpoints.count,
        checkpoints.tail.len(),
        acts.acts_total,
        acts.by.len(),
    ))
}

/// For each digest that pages name: how many of its two lists match, and whether anything does not.
struct ListsShown<'r>(BTreeMap<&'r str, (u8, bool)>);

impl<'r> ListsShown<'r> {
    fn of(report: &'r Report<'_>) -> Self {
        let mut shown = Self(BTreeMap::new());
        for part in report.lists_checked().into_iter().flatten() {
            let (matching, differs) = shown.0.entry(&part.statement_digest).or_default();
            *matching += u8::from(part.ok);
            *differs |= part.mismatch.is_some();
        }
        shown
    }

    fn state(&self, digest: Option<Digest>) -> &'static str {
        match digest.and_then(|digest| self.0.get(digest.to_string().as_str())) {
            None => "not supplied",
            Some((_, true)) => "mismatch",
            Some((2, _)) => "match",
            Some(_) => "one matches, one not supplied",
        }
    }
}
