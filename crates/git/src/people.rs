//! Whom commits and settings name.

use std::collections::HashMap;
use std::path::Path;

use crate::process::Git;
use crate::{Error, ObjectId, Repository};

/// Git's `user.name` as it applies in `dir`, which need not be in a repository.
pub fn user_name(dir: &Path) -> Result<Option<String>, Error> {
    let setting = Git::new(dir, "config").args(["--default=", "user.name"]);
    let name = setting.text()?.trim().to_owned();
    Ok((!name.is_empty()).then_some(name))
}

impl Repository {
    /// Each commit's author, as `Name <address>`. No mailmap applies.
    pub fn authors(&self, commits: &[ObjectId]) -> Result<HashMap<ObjectId, String>, Error> {
        if commits.is_empty() {
            return Ok(HashMap::new());
        }
        let git = self.git("rev-list").args([
            "--no-walk",
            "--no-commit-header",
            "--encoding=UTF-8",
            "--format=%H %an <%ae>",
            "--stdin",
        ]);
        let listed = git.input_lines(commits).text()?;
        let authors = listed.split('\n').map(|line| {
            let (id, author) = line.split_once(' ')?;
            Some((ObjectId::parse(id)?, author.to_owned()))
        });
        authors.collect::<Option<_>>().ok_or(Error::Unexpected {
            command: "rev-list",
        })
    }
}
