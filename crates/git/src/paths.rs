//! Which files commits change.

use std::collections::BTreeSet;

use crate::diff::Summary;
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

    /// Those of `paths`, from the top of the worktree, that git is told to ignore.
    pub fn ignored<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Result<BTreeSet<String>, Error> {
        let input: String = paths.into_iter().flat_map(|it| ["./", it, "\0"]).collect();
        let git = self.git("check-ignore");
        let git = git.args(["--no-index", "-z", "--stdin"]).input(input);
        let listed = match git.text() {
            // It exits 1, in silence, when there are none.
            Err(Error::Failed { message, .. }) if message.is_empty() => String::new(),
            listed => listed?,
        };
        let paths = listed.split('\0').filter_map(|it| it.strip_prefix("./"));
        Ok(paths.map(str::to_owned).collect())
    }
}

impl Summary for BTreeSet<String> {
    const FLAGS: &[&str] = &["--raw", "-c"];

    fn add(&mut self, line: &[u8]) {
        if let Some((_, path)) = String::from_utf8_lossy(line).split_once('\t') {
            self.insert(path.trim_end_matches('\n').to_owned());
        }
    }
}
