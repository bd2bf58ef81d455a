//! What a merge commit changes by itself.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::BufRead;

use crate::{Commit, Error, ObjectId, Repository};

impl Repository {
    /// For each of these merges, given parents first, the files in which it differs from what git
    /// makes of its parents with default settings. A clean merge has none, and a resolved conflict
    /// is a change.
    ///
    /// A merge is left out if it cannot be made again: it has over two parents, or this clone lacks
    /// one of its files.
    pub fn own_changes(
        &self,
        merges: &[&Commit],
    ) -> Result<HashMap<ObjectId, BTreeSet<String>>, Error> {
        let merges = merges.iter().filter(|merge| merge.parents.len() == 2);
        // Git forgets the parents of a commit that it has shown, and a later merge needs them.
        let ids: Vec<_> = merges.rev().map(|merge| &merge.id).collect();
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
            "--no-walk=unsorted",
            "--stdin",
            "--remerge-diff",
            // Only a patch names a conflict that was committed as git left it.
            "--unified=0",
            "--no-prefix",
            "--no-renames",
            "--ignore-submodules=none",
            "--format=commit %H",
        ]);
        git.input_lines(ids).stream(|stdout| {
            let mut merges = Vec::new();
            for line in stdout.split(b'\n') {
                let line = line?;
                let line = String::from_utf8_lossy(&line);
                if let Some(id) = line.strip_prefix("commit ").and_then(ObjectId::parse) {
                    merges.push((id, BTreeSet::new()));
                } else if let Some(twice) = line.strip_prefix("diff --git ")
                    && let Some((_, paths)) = merges.last_mut()
                {
                    paths.insert(twice.get(..twice.len() / 2).unwrap_or(twice).to_owned());
                }
            }
            Ok(merges.into_iter().collect())
        })
    }
}
