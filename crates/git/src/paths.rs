//! Which files commits change.

use std::collections::BTreeSet;

use crate::diff::DiffSummary;
use crate::{Error, ObjectId, Repository};

impl Repository {
    /// The files that each commit changes, or `None` if its diff cannot be read. A merge changes
    /// those that differ from every parent.
    ///
    /// A name outside printable ASCII is in git's quoted form.
    pub fn changed_paths(
        &self,
        commits: &[ObjectId],
    ) -> Result<Vec<Option<BTreeSet<String>>>, Error> {
        let requests: Vec<_> = commits.iter().map(ToString::to_string).collect();
        self.summarize_diffs(&requests)
    }
}

impl DiffSummary for BTreeSet<String> {
    fn flags() -> Vec<&'static str> {
        vec!["--raw", "-c"]
    }

    fn add(&mut self, line: &[u8]) {
        if let Some((_, path)) = String::from_utf8_lossy(line).split_once('\t') {
            self.insert(path.trim_end_matches('\n').to_owned());
        }
    }
}
