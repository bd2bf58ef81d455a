//! What a merge commit changes by itself.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use crate::{Commit, Error, ObjectId, Repository};

impl Repository {
    /// For each of these merges, the files in which it differs from what git makes of its parents
    /// with default settings. A clean merge has none, and a resolved conflict is a change.
    ///
    /// A merge is left out if it cannot be made again: it has over two parents, or this clone lacks
    /// one of its files.
    pub fn own_changes(
        &self,
        merges: &[&Commit],
    ) -> Result<HashMap<ObjectId, BTreeSet<String>>, Error> {
        let merges = merges.iter().filter(|merge| merge.parents.len() == 2);
        let ids: Vec<_> = merges.map(|merge| &merge.id).collect();
        match self.remerge(&ids) {
            Err(Error::Failed { .. }) => {}
            other => return other,
        }
        // One that cannot be read stops git, and must not count against the others.
        let mut changes = HashMap::new();
        for id in ids {
            match self.remerge(&[id]) {
                Err(Error::Failed { .. }) => {}
                other => changes.extend(other?),
            }
        }
        Ok(changes)
    }

    fn remerge(&self, ids: &[&ObjectId]) -> Result<HashMap<ObjectId, BTreeSet<String>>, Error> {
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        // Merging writes objects, and the real repository may be read-only.
        let blank = self.blank_repository()?;
        let objects = blank.path().join("objects");
        fs::create_dir_all(objects.join("info"))?;
        let borrowed = self.common_dir.join("objects").into_os_string();
        fs::write(objects.join("info/alternates"), borrowed.as_encoded_bytes())?;

        let git = self.git_in(&blank, "log");
        let git = git.env("GIT_OBJECT_DIRECTORY", objects).args([
            "--no-walk",
            "--stdin",
            "--remerge-diff",
            "--name-only",
            "--format=%x00%H",
        ]);
        let text = git.input_lines(ids).text()?;
        let entries = text.split('\0').skip(1).map(|entry| {
            let mut lines = entry.lines().filter(|line| !line.is_empty());
            let id = ObjectId::parse(lines.next()?)?;
            Some((id, lines.map(String::from).collect()))
        });
        let changes: Option<_> = entries.collect();
        changes.ok_or(Error::Unexpected { command: "log" })
    }
}
