//! What is shown of one statement, before it is laid out. Its text is escaped already.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::Style;

const MOST_ITEMS_LISTED: usize = 250;

/// A heading and its rows.
#[derive(Clone, Debug, Serialize)]
pub struct Section {
    /// What it shows.
    pub kind: SectionKind,
    /// Its heading.
    pub title: &'static str,
    /// The commit or the conversation's key, which ends the heading.
    pub subject: Option<String>,
    /// Its rows.
    pub rows: Vec<Row>,
}

/// What a [`Section`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SectionKind {
    /// A PR record.
    PullRequest,
    /// A conduct record that a PR record names, or any where there is no PR record.
    Conversation,
    /// A conduct record that the PR record beside it does not name.
    UnnamedConversation,
    /// Any other statement.
    Other,
}

/// One fact.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// What it is about.
    pub label: &'static str,
    /// The fact.
    pub text: String,
    /// The things that it counts.
    pub items: Vec<Item>,
}

/// One of the things under a [`Row`].
#[derive(Clone, Debug, Serialize)]
pub struct Item {
    /// The thing, such as a commit's id.
    pub value: String,
    /// What holds for it, such as `bound`.
    pub note: String,
}

impl Section {
    pub(crate) fn new(kind: SectionKind, title: &'static str, subject: Option<String>) -> Self {
        let rows = Vec::new();
        Self {
            kind,
            title,
            subject,
            rows,
        }
    }

    pub(crate) fn row(&mut self, label: &'static str, text: impl Display) {
        self.row_with_items(label, text, std::iter::empty());
    }

    pub(crate) fn row_with_items(
        &mut self,
        label: &'static str,
        text: impl Display,
        mut all: impl Iterator<Item = (String, String)>,
    ) {
        let item = |(value, note)| Item { value, note };
        let mut items: Vec<_> = all.by_ref().take(MOST_ITEMS_LISTED).map(item).collect();
        let more = all.count();
        items.extend((more > 0).then(|| item((format!("and {more}"), "more".into()))));
        let text = text.to_string();
        self.rows.push(Row { label, text, items });
    }

    pub(crate) fn write(&self, f: &mut Formatter<'_>, style: Style) -> fmt::Result {
        match &self.subject {
            Some(subject) => style.heading(f, format_args!("{} {subject}", self.title))?,
            None => style.heading(f, self.title)?,
        }
        for row in &self.rows {
            style.row(f, row.label, &row.text)?;
            for Item { value, note } in &row.items {
                style.item(f, format_args!("{value} {note}"))?;
            }
        }
        Ok(())
    }
}
