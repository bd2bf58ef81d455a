//! Which diffs need files that a partial clone lacks.

use std::collections::HashSet;

use crate::diff::Summary;
use crate::{Error, Repository};

const SUBMODULE_MODE: &str = "160000";
const ABSENT_MODE: &str = "000000";

/// The ids of the contents that a diff compares.
#[derive(Default)]
struct Blobs(Vec<String>);

impl Summary for Blobs {
    const FLAGS: &[&str] = &["--raw", "--no-abbrev"];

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
    /// For each request for a diff, whether this clone has every file that it compares.
    pub(crate) fn have_blobs(&self, requests: &[String]) -> Result<Vec<bool>, Error> {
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
