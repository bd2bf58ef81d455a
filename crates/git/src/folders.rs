//! What a folder holds, at one commit or along many.

use std::collections::BTreeMap;

use crate::{Error, ObjectId, Repository};

const UNEXPECTED: Error = Error::Unexpected {
    command: "cat-file",
};
/// A folder of a million files is smaller.
const MAX_TREE_BYTES: u64 = 256 << 20;

/// A file that a commit put in a folder, or gave new contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arrival {
    /// The commit's place among those that were given.
    pub position: usize,
    /// The file's name in the folder.
    pub name: String,
    /// Its contents.
    pub blob: ObjectId,
}

impl Repository {
    /// The files at or under these paths in `commit`, with their contents' ids.
    pub fn files_under(
        &self,
        commit: &ObjectId,
        paths: &[&str],
    ) -> Result<BTreeMap<String, ObjectId>, Error> {
        let git = self
            .git("ls-tree")
            .args(["-r", "-z", commit.as_str(), "--"]);
        let listed = git.args(paths).text()?;
        let files = listed.split('\0').filter_map(|entry| {
            let (facts, path) = entry.split_once('\t')?;
            let (_mode, id) = facts.split_once(" blob ")?;
            Some((path.to_owned(), ObjectId::parse(id)?))
        });
        Ok(files.collect())
    }

    /// The id of the file that each commit has at `path`.
    pub fn file_at_each(
        &self,
        commits: &[ObjectId],
        path: &str,
    ) -> Result<Vec<Option<ObjectId>>, Error> {
        self.object_at_each(commits, path, "blob ")
    }

    /// The files directly in `folder` that each commit has and the one before it lacks, or has with
    /// other contents.
    ///
    /// Comparing the stored trees here takes a third of the time that `git log --raw` does.
    pub fn arrivals(&self, commits: &[ObjectId], folder: &str) -> Result<Vec<Arrival>, Error> {
        let trees = self.object_at_each(commits, folder, "tree ")?;
        let mut trees: Vec<_> = (trees.into_iter().enumerate())
            .filter_map(|(position, tree)| Some((position, tree?)))
            .collect();
        trees.dedup_by(|later, earlier| later.1 == earlier.1);
        let (positions, trees): (Vec<_>, Vec<_>) = trees.into_iter().unzip();
        let id_bytes = trees.first().map_or(0, |id| id.as_str().len() / 2);

        let (mut arrivals, mut before, mut is_whole) = (Vec::new(), Vec::new(), true);
        self.read_blobs(&trees, MAX_TREE_BYTES, |index, tree| {
            is_whole &= tree.is_some();
            let tree = tree.unwrap_or_default();
            let files = new_entries(&before, &tree, id_bytes).into_iter();
            arrivals.extend(files.filter(TreeEntry::is_file).filter_map(|file| {
                Some(Arrival {
                    position: positions[index],
                    name: String::from_utf8_lossy(file.name).into_owned(),
                    blob: ObjectId::parse(&const_hex::encode(file.id))?,
                })
            }));
            before = tree;
        })?;
        is_whole.then_some(arrivals).ok_or(UNEXPECTED)
    }

    fn object_at_each(
        &self,
        commits: &[ObjectId],
        path: &str,
        kind: &str,
    ) -> Result<Vec<Option<ObjectId>>, Error> {
        let git = self.git("cat-file");
        let git = git.args(["--batch-check=%(objecttype) %(objectname)", "--buffer"]);
        let questions = commits.iter().map(|commit| format!("{commit}:{path}"));
        let answers = git.input_lines(questions).text()?;
        let ids = answers.lines();
        let ids: Vec<_> = (ids.map(|answer| ObjectId::parse(answer.strip_prefix(kind)?))).collect();
        (ids.len() == commits.len())
            .then_some(ids)
            .ok_or(UNEXPECTED)
    }
}

/// One entry of a tree, which is stored as its mode, a space, its name, a NUL and its id.
#[derive(PartialEq, Eq)]
struct TreeEntry<'a> {
    mode: &'a [u8],
    name: &'a [u8],
    id: &'a [u8],
}

impl<'a> TreeEntry<'a> {
    /// The first entry of `tree`, and the rest.
    fn split(tree: &'a [u8], id_bytes: usize) -> Option<(Self, &'a [u8])> {
        let (label, rest) = tree.split_at(tree.iter().position(|&byte| byte == 0)?);
        let (mode, name) = label.split_at(label.iter().position(|&byte| byte == b' ')?);
        let (id, rest) = rest[1..].split_at_checked(id_bytes)?;
        let name = &name[1..];
        Some((Self { mode, name, id }, rest))
    }

    fn is_file(&self) -> bool {
        self.mode.starts_with(b"100")
    }

    /// Git sorts a folder as if its name ended in a slash.
    fn sort_key(&self) -> impl Iterator<Item = &u8> {
        let slash = (self.mode == b"40000").then_some(&b'/');
        self.name.iter().chain(slash)
    }
}

/// The entries of `new` that `old` lacks.
fn new_entries<'a>(mut old: &[u8], mut new: &'a [u8], id_bytes: usize) -> Vec<TreeEntry<'a>> {
    let mut found = Vec::new();
    while let Some((entry, new_rest)) = TreeEntry::split(new, id_bytes) {
        if let Some(old_rest) = old.strip_prefix(&new[..new.len() - new_rest.len()]) {
            (old, new) = (old_rest, new_rest);
            continue;
        }
        let earlier = TreeEntry::split(old, id_bytes);
        if let Some((_, old_rest)) = earlier.filter(|(it, _)| it.sort_key().lt(entry.sort_key())) {
            old = old_rest;
        } else {
            found.push(entry);
            new = new_rest;
        }
        if old == new {
            break;
        }
    }
    found
}
