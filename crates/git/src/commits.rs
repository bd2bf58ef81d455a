//! Naming and listing commits.

use crate::branches::ref_name;
use crate::{Error, ObjectId, Repository};

/// What [`Commit::parse`] reads.
pub(crate) const FORMAT: &str = "%H %P%n%T%n%ae%n%at%n%ce%n%ct%n%B";

/// A commit, without its diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    /// Its id.
    pub id: ObjectId,
    /// None for a root, or where a shallow clone ends.
    pub parents: Vec<ObjectId>,
    /// Its files.
    pub tree: ObjectId,
    /// Its author's address.
    pub author_email: String,
    /// When it was first written, in Unix seconds.
    pub authored_at: i64,
    /// Its committer's address.
    pub committer_email: String,
    /// When it was committed, in Unix seconds.
    pub committed_at: i64,
    /// Its whole message.
    pub message: String,
}

impl Commit {
    /// Whether it has more than one parent.
    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }

    /// The first line of its message.
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub(crate) fn parse(entry: &str) -> Option<Self> {
        let mut fields = entry.splitn(7, '\n');
        let mut ids = fields.next()?.split_whitespace().map(ObjectId::parse);
        Some(Self {
            id: ids.next()??,
            parents: ids.collect::<Option<_>>()?,
            tree: ObjectId::parse(fields.next()?)?,
            author_email: fields.next()?.to_owned(),
            // Git prints nothing for a date that it cannot read.
            authored_at: fields.next()?.parse().unwrap_or_default(),
            committer_email: fields.next()?.to_owned(),
            committed_at: fields.next()?.parse().unwrap_or_default(),
            message: fields.next()?.trim_end().to_owned(),
        })
    }
}

impl Repository {
    /// The commit that a revision such as `origin/main` or `HEAD~2` names, if there is one.
    pub fn resolve(&self, revision: &str) -> Result<Option<ObjectId>, Error> {
        self.require_unambiguous(revision)?;
        let commit = format!("{revision}^{{commit}}");
        let args = ["--verify", "--quiet", "--end-of-options", &commit];
        match self.git("rev-parse").args(args).text() {
            Ok(id) => Ok(ObjectId::parse(&id)),
            Err(Error::Failed { .. }) => Ok(None),
            Err(other) => Err(other),
        }
    }

    /// Git prefers a tag to a branch, and fetching from a fork brings in the fork's tags.
    fn require_unambiguous(&self, revision: &str) -> Result<(), Error> {
        let name = ref_name(revision);
        // These mean one thing whatever refs there are.
        if name == "HEAD" || name.starts_with("refs/") || ObjectId::parse(name).is_some() {
            return Ok(());
        }
        let places = ["refs", "refs/tags", "refs/heads", "refs/remotes"];
        let candidates = places.map(|place| format!("{place}/{name}"));
        let git = self.git("for-each-ref").args(["--format=%(refname)"]);
        let listed = git.args(&candidates).text()?;
        let is_listed = |candidate: &String| listed.lines().any(|line| line == candidate);
        let refs: Vec<_> = candidates.into_iter().filter(is_listed).collect();
        if refs.len() > 1 {
            return Err(Error::Ambiguous { refs });
        }
        Ok(())
    }

    /// For each abbreviated or full id, the one commit whose id starts with it, if there is one.
    pub fn expand_ids(&self, ids: &[impl AsRef<str>]) -> Result<Vec<Option<ObjectId>>, Error> {
        let ids = ids.iter().map(|id| id.as_ref().to_ascii_lowercase());
        let ids: Vec<_> = ids.collect();
        let questions = ids.iter().map(|id| {
            let is_hex = id.len() >= 4 && id.bytes().all(|b| b.is_ascii_hexdigit());
            // Git answers "missing" to an empty line, which keeps the answers in step.
            if is_hex {
                format!("{id}^{{commit}}")
            } else {
                String::new()
            }
        });
        let git = self.git("cat-file");
        let git = git.args(["--batch-check=%(objectname)", "--buffer"]);
        let answers = git.input_lines(questions).text()?;
        let found: Vec<_> = (answers.lines().zip(&ids))
            // A branch or tag can be named like an id, and git prefers it.
            .map(|(answer, id)| ObjectId::parse(answer).filter(|_| answer.starts_with(id)))
            .collect();
        if found.len() == ids.len() {
            Ok(found)
        } else {
            Err(Error::Unexpected {
                command: "cat-file",
            })
        }
    }

    /// These commits, in this order, each once.
    pub fn commits(&self, ids: &[ObjectId]) -> Result<Vec<Commit>, Error> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.list(&["--no-walk=unsorted"], ids.iter().map(ToString::to_string))
    }

    /// The commits that `head` has and `base` lacks, parents first.
    pub fn range(&self, base: &ObjectId, head: &ObjectId) -> Result<Vec<Commit>, Error> {
        let revisions = [head.to_string(), format!("^{base}")];
        self.list(&["--topo-order", "--reverse"], revisions)
    }

    /// `tip`, its first parent, that one's first parent and so on, up to `limit` commits.
    pub fn first_parents(&self, tip: &ObjectId, limit: usize) -> Result<Vec<Commit>, Error> {
        let options = ["--first-parent", &format!("--max-count={limit}")];
        self.list(&options, [tip.to_string()])
    }

    /// The commits of `HEAD` that were committed at or after a Unix time, parents first.
    pub fn commits_since(&self, time: i64) -> Result<Vec<Commit>, Error> {
        let Some(head) = self.resolve("HEAD")? else {
            return Ok(Vec::new());
        };
        let since = format!("--max-age={}", time.max(0));
        self.list(&["--topo-order", "--reverse", &since], [head.to_string()])
    }

    fn list(
        &self,
        options: &[&str],
        revisions: impl IntoIterator<Item = String>,
    ) -> Result<Vec<Commit>, Error> {
        let git = self.git("rev-list").args(options).args([
            "--no-commit-header",
            "--encoding=UTF-8",
            &format!("--format=%x00{FORMAT}"),
            "--stdin",
        ]);
        let entries = git.input_lines(revisions).bytes()?;
        let entries = String::from_utf8_lossy(&entries);
        let commits = entries.split('\0').skip(1).map(Commit::parse);
        commits.collect::<Option<_>>().ok_or(Error::Unexpected {
            command: "rev-list",
        })
    }
}
