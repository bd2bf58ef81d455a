//! Which diffs need files that a partial clone lacks.

use std::collections::HashSet;
use std::iter;

use crate::diff::DiffSummary;
use crate::{Error, Repository};

const SUBMODULE_MODE: &str = "160000";
const ABSENT_MODE: &str = "000000";

/// The ids of the contents that a diff compares.
#[derive(Default)]
struct Blobs(Vec<String>);

impl DiffSummary for Blobs {
    fn flags() -> Vec<&'static str> {
        vec!["--raw", "--no-abbrev"]
    }

    fn add(&mut self, line: &[u8]) {
        let line = String::from_utf8_lossy(line);
        let words: Vec<_> = line.trim_start_matches(':').split(' ').collect();
        if let [old_mode, new_mode, old, new, ..] = words[..]
            && old != new
        {
            for (mode, id) in [(old_mode, old), (new_mode, new)] {
                if !matches!(mode, SUBMODULE_MODE | ABSENT_MODE) {
                    self.0.push(id.to_owned());
                }
            }
        }
    }
}

impl Repository {
    /// As [`Self::summarize_diffs`], for a summary that reads the contents of files.
    pub(crate) fn summarize_contents<S: DiffSummary>(
        &self,
        requests: &[String],
    ) -> Result<Vec<Option<S>>, Error> {
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        let read = self.summarize_until_unreadable(requests)?;
        let mut summaries: Vec<_> = read.into_iter().map(Some).collect();
        let rest = &requests[summaries.len()..];
        if rest.is_empty() {
            return Ok(summaries);
        }

        // Each unreadable diff ends a process, and in a partial clone most may be unreadable.
        let complete = self.have_blobs(rest)?;
        let readable = iter::zip(rest, &complete).filter(|(_, complete)| **complete);
        let readable: Vec<_> = readable.map(|(request, _)| request.clone()).collect();
        let mut read = self.summarize_diffs(&readable)?.into_iter();
        let next_if = |complete: bool| if complete { read.next()? } else { None };
        summaries.extend(complete.into_iter().map(next_if));
        Ok(summaries)
    }

    /// For each request for a diff, whether this clone has every file that it compares.
    fn have_blobs(&self, requests: &[String]) -> Result<Vec<bool>, Error> {
        let needs = self.summarize_diffs::<Blobs>(requests)?;
        let blank = self.blank_repository()?;
        let git = self.git_in(&blank, "cat-file");
        let git = git.args(["--batch-check=%(objectname)", "--buffer"]);
        let ids = needs.iter().flatten().flat_map(|blobs| &blobs.0);
        let answers = git.input_lines(ids).text()?;
        let missing = answers.lines().filter_map(|it| it.strip_suffix(" missing"));
        let missing: HashSet<_> = missing.collect();
        let has_all = |Blobs(ids)| ids.iter().all(|id| !missing.contains(id.as_str()));
        Ok(needs
            .into_iter()
            .map(|it| it.is_some_and(has_all))
            .collect())
    }
}
