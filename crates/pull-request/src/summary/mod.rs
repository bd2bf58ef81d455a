//! Results in words: for a terminal, for GitHub, and as JSON.

mod cautions;
mod check;
mod posts;

use std::fmt::{self, Display};

use conduct_git::Commit;
use conduct_render::{Style, counted};

use crate::history::Standing;

/// How many commits there are of each standing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CommitTally {
    bound: usize,
    unbound: usize,
    merges: usize,
    total: usize,
}

impl FromIterator<Standing> for CommitTally {
    fn from_iter<I: IntoIterator<Item = Standing>>(standings: I) -> Self {
        let mut tally = Self::default();
        for standing in standings {
            tally.total += 1;
            match standing {
                Standing::Bound => tally.bound += 1,
                Standing::Unbound => tally.unbound += 1,
                Standing::Merge => tally.merges += 1,
            }
        }
        tally
    }
}

impl Display for CommitTally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = counted(self.total as u64, "commit");
        write!(f, "{} of {total} bound", self.bound)?;
        if self.unbound > 0 {
            write!(f, ", {} unbound", self.unbound)?;
        }
        if self.merges > 0 {
            write!(f, ", {}", counted(self.merges as u64, "merge commit"))?;
        }
        Ok(())
    }
}

impl Standing {
    fn word(self) -> &'static str {
        match self {
            Self::Bound => "bound",
            Self::Unbound => "unbound",
            Self::Merge => "merge",
        }
    }
}

/// One line of a list of commits.
pub(crate) fn commit_line(commit: &Commit, standing: Standing, style: Style) -> impl Display {
    let (id, subject) = (commit.id.short(), style.value(commit.subject()));
    fmt::from_fn(move |f| match style {
        Style::Text => writeln!(f, "{id}  {:<7}  {subject}", standing.word()),
        Style::Markdown => writeln!(f, "- {id} {subject}"),
    })
}

/// The first few of some paths or ids, and how many more there are.
fn some_of(items: &[impl Display], style: Style) -> String {
    style.values(3, items.iter())
}
