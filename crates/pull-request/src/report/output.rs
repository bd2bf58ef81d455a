//! A report as a table, as JSON and as CSV.

use std::fmt::{self, Display};
use std::io;

use conduct_record_model::Mmu;
use conduct_render::{amount, counted, escape};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{By, Group, MergeReport, Sums};

/// The members of a row, after those that say what it is about.
const FIGURES: [&str; 11] = [
    "pull_requests",
    "conversations",
    "calls",
    "cost_mmu",
    "cost_usd",
    "refusals",
    "commits",
    "bound_commits",
    "bound_share",
    "whole_cost_mmu",
    "calls_without_cost",
];

impl By {
    /// Its name in JSON, and the members that say what a row is about.
    fn names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Month => ("month", &["month"]),
            Self::Signer => ("signer", &["signer", "keys"]),
            Self::PullRequest => ("pr", &["repository", "pr", "merged_at"]),
        }
    }
}

impl Sums<'_> {
    fn bound_share(&self) -> Option<f64> {
        let per_10_000 = (u128::from(self.bound_commits) * 10_000).checked_div(self.commits.into());
        Some(f64::from(u32::try_from(per_10_000?).ok()?) / 10_000.0)
    }

    /// In the order of [`FIGURES`]. Amounts are strings, as they are in a record.
    fn figures(&self) -> [Value; 11] {
        let (counted, mmu) = (self.counted, self.counted.share.mmu);
        let usd = format!("{}.{:05}", mmu / Mmu::PER_DOLLAR, mmu % Mmu::PER_DOLLAR);
        [
            self.pulls.len().into(),
            self.conversations.len().into(),
            counted.share.calls.into(),
            mmu.to_string().into(),
            usd.into(),
            counted.refusals.into(),
            self.commits.into(),
            self.bound_commits.into(),
            self.bound_share().into(),
            counted.whole.mmu.to_string().into(),
            counted.calls_without_cost.into(),
        ]
    }

    fn cells(&self, label: String) -> [String; 8] {
        let counted = self.counted;
        let money = |mmu: u64| match Mmu::try_from(mmu) {
            Ok(mmu) => amount(mmu, counted.calls_without_cost).to_string(),
            Err(_) => format!("{mmu} mmu"),
        };
        // Rounded down, so that 100% means all.
        let percent = self
            .bound_commits
            .saturating_mul(100)
            .checked_div(self.commits);
        let bound = percent.map(|it| format!("{} of {} ({it}%)", self.bound_commits, self.commits));
        [
            label,
            self.pulls.len().to_string(),
            self.conversations.len().to_string(),
            counted.share.calls.to_string(),
            money(counted.share.mmu),
            money(counted.whole.mmu),
            counted.refusals.to_string(),
            bound.unwrap_or_else(|| "-".into()),
        ]
    }
}

impl MergeReport<'_> {
    /// A line for each bundle that is left out of the sums. It is not escaped.
    pub fn failures(&self) -> impl ExactSizeIterator<Item = String> {
        self.failures.iter().map(|(source, bundle, why)| {
            let repository = self.repository_prefix(&source.name, ": ");
            format!("{repository}{}: {}", bundle.path, why.message)
        })
    }

    /// The report as `conduct report --json` prints it.
    pub fn to_json(&self) -> Value {
        let (by, about) = self.by.names();
        let rows = self.rows.iter().map(|(group, sums)| {
            let names = about.iter().copied().chain(FIGURES);
            names.zip(self.values(group, sums)).collect::<Value>()
        });
        let sources = self.sources.iter();
        let sources = sources.map(|it| json!({ "repository": it.name, "branch": it.branch }));
        let failed = self.failures.iter().map(|(source, bundle, why)| {
            json!({
                "repository": source.name,
                "pr": bundle.number,
                "bundle": bundle.path,
                "cause": why.cause,
                "message": why.message,
            })
        });
        json!({
            "by": by,
            "repositories": sources.collect::<Value>(),
            "rows": rows.collect::<Value>(),
            "total": FIGURES.into_iter().zip(self.total.figures()).collect::<Value>(),
            "failed": failed.collect::<Value>(),
        })
    }

    /// Writes the rows, with neither the total nor the failures, so that a column can be summed.
    pub fn write_csv(&self, mut out: impl io::Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(self.by.names().1.iter().chain(&FIGURES))?;
        for (group, sums) in &self.rows {
            let cells = self.values(group, sums).map(|value| text(&value));
            csv.write_record(cells.map(|cell| escape::spreadsheet(&cell)))?;
        }
        out.write_all(&csv.into_inner().map_err(csv::IntoInnerError::into_error)?)
    }

    fn values(&self, group: &Group<'_>, sums: &Sums<'_>) -> impl Iterator<Item = Value> + use<> {
        let about = match group {
            Group::Month(month) => vec![json!(month)],
            Group::Signer { text, .. } => vec![json!(text), sums.keys.iter().copied().collect()],
            Group::Pull(pull) => vec![
                json!(self.sources[pull.source].name),
                pull.id.map_or_else(Value::from, Value::from),
                json!(sums.last_merge),
            ],
        };
        about.into_iter().chain(sums.figures())
    }

    fn label(&self, group: &Group<'_>) -> String {
        let label = match group {
            Group::Month(month) => month.clone(),
            Group::Signer { text, .. } => (*text).to_owned(),
            Group::Pull(pull) => {
                let id = pull.id.map_or_else(String::from, |it| format!("#{it}"));
                self.repository_prefix(&self.sources[pull.source].name, " ") + &id
            }
        };
        escape::terminal(&label).to_string()
    }

    fn repository_prefix(&self, name: &str, separator: &str) -> String {
        match self.sources {
            [_] => String::new(),
            _ => format!("{name}{separator}"),
        }
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

impl Display for MergeReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = match self.by {
            By::Month => "Month",
            By::Signer => "Signer, as the key set says",
            By::PullRequest => "Pull request",
        };
        let headings = [
            first,
            "PRs",
            "Conversations",
            "Calls",
            "Cost",
            "Whole cost",
            "Refusals",
            "Commits bound",
        ];
        let rows = self.rows.iter();
        let mut lines = vec![headings.map(String::from)];
        lines.extend(rows.map(|(group, sums)| sums.cells(self.label(group))));
        lines.push(self.total.cells("Total".into()));
        let widest = |column: usize| lines.iter().map(|line| line[column].width()).max();
        let widths: [_; 8] = std::array::from_fn(|column| widest(column).unwrap_or_default());
        for [label, figures @ ..] in &lines {
            write!(f, "{label}{:1$}", "", widths[0] - label.width())?;
            for (figure, width) in figures.iter().zip(&widths[1..]) {
                write!(f, "  {figure:>width$}")?;
            }
            writeln!(f)?;
        }

        if !self.failures.is_empty() {
            let bundles = counted(self.failures.len() as u64, "bundle");
            writeln!(f, "\nLeft out of the sums, {bundles} that failed:")?;
        }
        (self.failures()).try_for_each(|line| writeln!(f, "  {}", escape::message(&line)))
    }
}
