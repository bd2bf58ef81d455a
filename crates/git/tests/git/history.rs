use conduct_test_support::{Repo, Sandbox};

use crate::{id, open};

/// `path=contents` for every version of every file named `lock`, sorted.
fn versions(repo: &Repo) -> Vec<String> {
    let found = open(repo).file_versions(|path| path.ends_with("lock"));
    let shown = found.unwrap().into_iter().map(|version| {
        let contents = repo.git(&["cat-file", "blob", version.blob.as_str()]);
        format!("{}={contents}", version.path)
    });
    let mut shown: Vec<_> = shown.collect();
    shown.sort();
    shown
}

#[test]
fn a_repository_without_commits_has_no_versions() {
    assert!(versions(&Repo::init(&Sandbox::new(), "repo")).is_empty());
}

#[test]
fn branches_merges_stashes_and_amended_commits_are_searched() {
    for format in ["sha1", "sha256"] {
        let sandbox = Sandbox::new();
        let repo = Repo::init_with_format(&sandbox, "repo", format);
        repo.commit("lock", "root", "root");
        repo.commit("other", "ignored", "other");
        repo.git(&["checkout", "-q", "-b", "side"]);
        repo.commit("lock", "side", "side");
        repo.git(&["checkout", "-q", "main"]);
        repo.commit("é \"x\"/lock", "nested", "nested");
        repo.git(&["merge", "-q", "--no-commit", "side"]);
        repo.commit("lock", "merged", "merge");
        repo.commit("lock", "undone", "undone");
        repo.git(&["reset", "-q", "--hard", "HEAD~"]);
        repo.write("lock", "stashed");
        repo.git(&["stash", "-q"]);
        repo.git(&["rm", "-q", "lock"]);
        repo.git(&["commit", "-q", "-m", "delete"]);

        let expected = [
            "lock=merged",
            "lock=root",
            "lock=side",
            "lock=stashed",
            "lock=undone",
            "é \"x\"/lock=nested",
        ];
        assert_eq!(versions(&repo), expected);
    }
}

#[test]
fn a_version_that_returns_is_listed_once_with_its_first_commit() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let commits = ["a", "b", "a"].map(|contents| id(&repo.commit("lock", contents, contents)));
    let found = open(&repo).file_versions(|_| true).unwrap();
    let found: Vec<_> = found.into_iter().map(|version| version.commit).collect();
    assert_eq!(found, commits[..2]);
}
