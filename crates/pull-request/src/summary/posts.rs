//! Checks and outcomes as Markdown that fits GitHub's limits.

use std::fmt::Write;

use conduct_render::Style;

use super::commit_line;
use crate::check::Finding;
use crate::github::{MAX_SUMMARY_BYTES, Post};
use crate::history::Standing;
use crate::outcome::Outcome;
use crate::{Check, Conclusion};

const MOST_COMMITS_LISTED: usize = 100;
const CUT_SHORT: &str = "\nThe rest does not fit in a check summary. The job's log has it all.\n";
/// Room for the lines above the details, whose every outside value is capped.
const HEAD_BYTES: usize = 4096;

impl Check<'_> {
    /// The record check, under this name.
    pub fn post(&self, name: &str) -> Post {
        let (rider, warnings) = (self.rider(), self.warnings(Style::Markdown));
        let fits = |rider: &&String| HEAD_BYTES + warnings.len() + rider.len() <= MAX_SUMMARY_BYTES;
        let carried = rider.as_ref().filter(fits);
        let place = match (self.bundle, &rider, carried) {
            (None, ..) => String::new(),
            _ if self.is_queued => String::new(),
            (Some(bundle), ..) if bundle.is_committed => {
                let path = Style::Markdown.value(&bundle.name);
                format!("The bundle is committed at {path}.")
            }
            (_, _, Some(_)) => "The bundle is not committed; it is in the check's summary.".into(),
            (_, Some(_), None) => {
                "The bundle is not committed, and is too large for the check's summary.".into()
            }
            (_, None, _) => "The bundle is not committed.".into(),
        };
        let title = self.title();
        let explanation = self.explanation(Style::Markdown);
        let comment = format!("**Conduct record** · {title}\n\n{explanation} {place}\n{warnings}");

        let rider = carried.map_or("", String::as_str);
        let details = self.details(Style::Markdown);
        let body = format!("{comment}\n{details}{}", self.commit_lists());
        Post {
            name: name.to_owned(),
            commit: self.pull_request.range.head.clone(),
            conclusion: self.conclusion(),
            summary: cut(body, MAX_SUMMARY_BYTES - rider.len()) + rider,
            title,
            comment,
        }
    }

    /// A bundle that is in no commit, as a code block. One that does not verify is not passed on.
    fn rider(&self) -> Option<String> {
        let is_sound = self.signed.is_some() || matches!(self.finding, Finding::NoKeySet);
        let bundle = self.bundle.filter(|it| is_sound && !it.is_committed)?;
        let text = String::from_utf8_lossy(&bundle.bytes);
        // Only a fence at least as long as the opening one ends a block.
        let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        Some(format!(
            "\n### Bundle\n\n{fence}json\n{}\n{fence}\n",
            text.trim_end()
        ))
    }

    fn commit_lists(&self) -> String {
        let mut lists = String::new();
        if self.is_queued {
            return lists;
        }
        for (wanted, heading) in [
            (Standing::Unbound, "Unbound commits"),
            (Standing::Merge, "Merge commits"),
            (Standing::Bound, "Bound commits"),
        ] {
            let commits = self.standings().filter(|(_, standing)| *standing == wanted);
            let mut commits = commits.map(|(commit, _)| commit).peekable();
            if commits.peek().is_some() {
                let _ = write!(lists, "\n### {heading}\n\n");
            }
            for commit in commits.by_ref().take(MOST_COMMITS_LISTED) {
                let _ = write!(lists, "{}", commit_line(commit, wanted, Style::Markdown));
            }
            if let more @ 1.. = commits.count() {
                let _ = writeln!(lists, "- and {more} more");
            }
        }
        lists
    }
}

impl Outcome {
    /// The outcome check, under this name. It is neutral whatever the outcome.
    pub fn post(&self, name: &str) -> Post {
        let comment = format!("**Conduct outcome** · {self}\n");
        Post {
            name: name.to_owned(),
            commit: self.merge.clone(),
            conclusion: Conclusion::Neutral,
            title: self.to_string(),
            summary: format!(
                "{comment}\nThis line is about {}. It is read from the base branch's history, \
                 is not signed, and says nothing of whether the change was right.\n",
                self.merge
            ),
            comment,
        }
    }
}

/// Cuts between lines, so that no code span is left open for outside text to escape from.
fn cut(mut markdown: String, max_bytes: usize) -> String {
    if markdown.len() > max_bytes {
        let room = markdown.floor_char_boundary(max_bytes.saturating_sub(CUT_SHORT.len()));
        markdown.truncate(markdown[..room].rfind('\n').map_or(0, |end| end + 1));
        markdown.push_str(CUT_SHORT);
    }
    markdown
}
