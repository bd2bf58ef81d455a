//! Branches, told apart from other refs that can take their names.

use std::collections::BTreeMap;

use crate::{Error, Repository};

impl Repository {
    /// The ref that git takes for the name in `revision`, if that only looks like the branch that
    /// was meant.
    ///
    /// When `origin/main` was never fetched, git makes do with a tag or a local branch of that
    /// name, and fetching from a fork brings in whatever its owner chose to call them.
    pub fn stand_in(&self, revision: &str) -> Result<Option<String>, Error> {
        let name = ref_name(revision);
        let [tag, local] = ["tags", "heads"].map(|kind| format!("refs/{kind}/{name}"));
        let remote = format!("refs/remotes/{name}");
        let at_origin = format!("refs/remotes/origin/{name}");
        let refs = self.refs(&[name, &tag, &local, &remote, &at_origin])?;
        if refs.contains_key(name) || refs.contains_key(&remote) {
            return Ok(None);
        }
        let is_tag = !refs.contains_key(&local);
        if is_tag && !refs.contains_key(&tag) {
            return Ok(None);
        }
        let remotes = self.git("remote").text()?;
        let mut prefixes = remotes.lines().chain(["origin", "upstream", "refs"]);
        let names_remote = prefixes.any(|prefix| name.starts_with(&format!("{prefix}/")));
        let names_branch = refs.contains_key(&at_origin) || matches!(name, "main" | "master");
        let is_stand_in = names_remote || (is_tag && names_branch);
        Ok(is_stand_in.then_some(if is_tag { tag } else { local }))
    }

    /// The full name of each ref at or under these names, with the ref that it points to, if any.
    pub fn refs(&self, names: &[&str]) -> Result<BTreeMap<String, Option<String>>, Error> {
        let git = self.git("for-each-ref");
        let git = git.args(["--format=%(refname) %(symref)", "--"]);
        let listed = git.args(names).text()?;
        let refs = listed.lines().filter_map(|line| {
            let (name, target) = line.split_once(' ')?;
            Some((name.into(), (!target.is_empty()).then(|| target.into())))
        });
        Ok(refs.collect())
    }

    /// What the branch that is checked out is called: here, then on the remote that it follows.
    /// There is no name on a detached head.
    pub fn branch_names(&self) -> Result<Vec<String>, Error> {
        let format = "--format=%(HEAD)%(refname) %(upstream:remoteref)";
        let git = self.git("for-each-ref").args([format, "refs/heads"]);
        let listed = git.text()?;
        let current = listed.lines().find_map(|line| line.strip_prefix('*'));
        let names = current.unwrap_or_default().split(' ');
        let names = names.filter_map(|name| name.strip_prefix("refs/heads/"));
        Ok(names.map(String::from).collect())
    }
}

/// The name that a revision such as `main~2` or `main@{1}` starts from.
pub(crate) fn ref_name(revision: &str) -> &str {
    let name = revision.split(['~', '^']).next().unwrap_or_default();
    name.split("@{").next().unwrap_or_default()
}
