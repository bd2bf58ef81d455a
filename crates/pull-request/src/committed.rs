//! Reading bundles and the key set out of git.

use conduct_git::{ObjectId, Repository};
use conduct_record_model::json::{self, Document, Value};
use conduct_record_model::{Id, KeySet, Shaped};
use conduct_verifier::{Limits, Report, Verifier};

use crate::{Flaw, HistoryError, KEY_SET_PATH, PullRequest};

/// A bundle that has not been verified.
#[derive(Clone, Debug)]
pub struct BundleFile {
    pub(crate) bytes: Vec<u8>,
    /// What to call its file.
    pub(crate) name: String,
    pub(crate) is_committed: bool,
    /// Whether it was left unread for its size.
    is_too_large: bool,
}

pub(crate) fn max_bytes() -> u64 {
    Limits::default().max_bytes as u64
}

impl BundleFile {
    /// A bundle that is not in the repository.
    pub fn uncommitted(name: String, text: String) -> Self {
        Self {
            bytes: text.into_bytes(),
            name,
            is_committed: false,
            is_too_large: false,
        }
    }

    /// The bundle in a file that git holds, or that it left unread.
    pub(crate) fn committed(path: &str, file: Option<Vec<u8>>) -> Self {
        Self {
            is_too_large: file.is_none(),
            bytes: file.map(as_utf8).unwrap_or_default(),
            name: path.to_owned(),
            is_committed: true,
        }
    }

    /// The bundle that `commit` has at `path`.
    pub(crate) fn at(
        repository: &Repository,
        commit: &ObjectId,
        path: &str,
    ) -> Result<Option<Self>, conduct_git::Error> {
        match repository.read_file(commit, path, max_bytes()) {
            Err(conduct_git::Error::FileTooLarge { .. }) => Ok(Some(Self::committed(path, None))),
            file => Ok(file?.map(|file| Self::committed(path, Some(file)))),
        }
    }

    pub(crate) fn verify(&self, verifier: &Verifier) -> Result<Report<'_>, Flaw> {
        if self.is_too_large {
            return Err(Flaw::TooLarge);
        }
        verifier.verify(&self.bytes).map_err(Flaw::Unreadable)
    }

    /// The lineage key and the signing key's id of each conduct record in it, unverified.
    #[cfg_attr(not(feature = "attach"), expect(dead_code))]
    pub(crate) fn claimed_lineages(&self) -> Vec<(Id, Id)> {
        self.claims(|statement| {
            let id = |member| Id::decode(statement.get(member)?).ok();
            id("lineage_key").zip(id("signing_key_id"))
        })
    }

    /// The ids of the commits that it claims that its pull request has, unverified.
    pub(crate) fn claimed_commits(&self) -> Vec<String> {
        let mut lists = self.claims(|statement| {
            let commits = statement.get("commits")?.as_array()?;
            let ids = commits.filter_map(|commit| commit.get("sha")?.as_str());
            Some(ids.map(String::from).collect())
        });
        lists.pop().unwrap_or_default()
    }

    fn claims<T>(&self, read: impl Fn(Value<'_>) -> Option<T>) -> Vec<T> {
        let text = String::from_utf8_lossy(&self.bytes);
        let Ok(document) = Document::parse(&text) else {
            return Vec::new();
        };
        let statements = document.root().get("statements").and_then(Value::as_array);
        statements.into_iter().flatten().filter_map(read).collect()
    }
}

impl PullRequest<'_> {
    /// Its bundle as the head has it, if there is one.
    pub fn committed_bundle(&self) -> Result<Option<BundleFile>, HistoryError> {
        let (head, path) = (&self.range.head, self.bundle_path());
        Ok(BundleFile::at(self.repository, head, path)?)
    }

    /// Every bundle that it adds. A merge queue's group has one for each pull request in it.
    pub fn added_bundles(&self) -> Result<Vec<BundleFile>, HistoryError> {
        let paths = self.range.added_bundles.iter();
        let bundles = paths.map(|path| BundleFile::at(self.repository, &self.range.head, path));
        let bundles: Result<_, _> = bundles.filter_map(Result::transpose).collect();
        Ok(bundles?)
    }

    /// The key set on the base branch, if there is one. The pull request's own counts for nothing.
    pub fn trusted_keys(&self) -> Result<Option<KeySet>, HistoryError> {
        keys_at(self.repository, &self.range.base)
    }
}

/// The key set that `commit` has, if there is one.
pub(crate) fn keys_at(
    repository: &Repository,
    commit: &ObjectId,
) -> Result<Option<KeySet>, HistoryError> {
    let file = repository.read_file(commit, KEY_SET_PATH, max_bytes())?;
    file.map(key_set).transpose().map_err(HistoryError::KeySet)
}

pub(crate) fn key_set(file: Vec<u8>) -> Result<KeySet, conduct_verifier::Error> {
    Limits::default().key_set(as_utf8(file))
}

/// A file that is not text is left as it is, for its parser to refuse.
fn as_utf8(bytes: Vec<u8>) -> Vec<u8> {
    match json::decode(&bytes) {
        Ok(text) if text.as_bytes() != bytes => text.into_owned().into_bytes(),
        _ => bytes,
    }
}
