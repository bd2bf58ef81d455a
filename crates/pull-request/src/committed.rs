//! Reading the bundle and the key set out of git.

use conduct_git::{ObjectId, Repository};
use conduct_record_model::json::{Document, Value};
use conduct_record_model::{Id, KeySet, Shaped};
use conduct_verifier::Limits;

use crate::{HistoryError, KEY_SET_PATH, PullRequest, bundle_path};

/// The bundle to check.
#[derive(Clone, Debug)]
pub struct Bundle {
    pub(crate) bytes: Vec<u8>,
    /// What to call its file.
    pub(crate) name: String,
    pub(crate) is_committed: bool,
    /// Whether it was left unread for its size.
    pub(crate) is_too_large: bool,
}

impl Bundle {
    /// A bundle that is not in the repository.
    pub fn uncommitted(name: String, text: String) -> Self {
        Self {
            bytes: text.into_bytes(),
            name,
            is_committed: false,
            is_too_large: false,
        }
    }

    /// Pull request `number`'s bundle as `commit` has it.
    pub(crate) fn at(
        repository: &Repository,
        commit: &ObjectId,
        number: u64,
    ) -> Result<Option<Self>, conduct_git::Error> {
        let name = bundle_path(number);
        let (bytes, is_too_large) = match read(repository, commit, &name) {
            Err(conduct_git::Error::FileTooLarge { .. }) => (Some(Vec::new()), true),
            bytes => (bytes?, false),
        };
        Ok(bytes.map(|bytes| Self {
            bytes,
            name,
            is_committed: true,
            is_too_large,
        }))
    }

    /// The lineage key and the signing key's id of each conduct record in it, unverified.
    pub(crate) fn claimed_lineages(&self) -> Vec<(Id, Id)> {
        self.claims(|statement| {
            let id = |member| Id::decode(statement.get(member)?).ok();
            id("lineage_key").zip(id("signing_key_id"))
        })
    }

    /// How many commits it claims that its pull request has, unverified.
    pub(crate) fn claimed_commit_count(&self) -> usize {
        let mut counts = self.claims(|it| Some(it.get("commits")?.as_array()?.count()));
        counts.pop().unwrap_or_default()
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
    /// The bundle at the head, if there is one.
    pub fn committed_bundle(&self) -> Result<Option<Bundle>, HistoryError> {
        Ok(Bundle::at(self.repository, &self.head, self.number)?)
    }

    /// The key set on the base branch, if there is one. The pull request's own counts for nothing.
    pub fn trusted_keys(&self) -> Result<Option<KeySet>, HistoryError> {
        let file = read(self.repository, &self.base, KEY_SET_PATH)?;
        let keys = file.map(|bytes| Limits::default().key_set(bytes));
        keys.transpose().map_err(HistoryError::KeySet)
    }
}

/// A file as UTF-8. One that is not text is left as it is, for its parser to refuse.
fn read(
    repository: &Repository,
    commit: &ObjectId,
    path: &str,
) -> Result<Option<Vec<u8>>, conduct_git::Error> {
    let file = repository.read_file(commit, path, Limits::default().max_bytes as u64)?;
    Ok(file.map(|bytes| match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => text.into_owned().into_bytes(),
        (_, _, true) => bytes,
    }))
}
