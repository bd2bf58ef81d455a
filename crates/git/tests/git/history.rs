use std::collections::BTreeSet;

use conduct_git::Tips;
use conduct_test_support::{Repo, Sandbox};

use crate::{id, open};

/// `path=contents` for every version of every file named `lock`, sorted.
fn versions(repo: &Repo) -> Vec<String> {
    let history = open(repo).file_history(Tips::All(&[]), |path| path.ends_with("lock"));
    let changes = history.unwrap().into_iter().flat_map(|it| it.changes);
    let shown = changes.filter_map(|change| {
        let contents = repo.git(&["cat-file", "blob", change.blob?.as_str()]);
        Some(format!("{}={contents}", change.path))
    });
    shown.collect::<BTreeSet<_>>().into_iter().collect()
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
fn each_commit_has_its_changes_and_one_that_no_ref_reaches_can_be_named() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("lock", "a", "add");
    repo.git(&["commit", "-q", "--allow-empty", "-m", "empty"]);
    repo.commit("other", "b", "other");
    let empty_tree = repo.git(&["hash-object", "-t", "tree", "--stdin"]);
    let loose = id(&repo.git(&["commit-tree", "-p", "HEAD", "-m", "remove", &empty_tree]));

    let tips = [loose, id(&"1".repeat(40))];
    let history = open(&repo).file_history(Tips::All(&tips), |path| path == "lock");
    let summary = history.unwrap().into_iter().map(|it| {
        let has_lock = it.changes.first().map(|change| change.blob.is_some());
        (it.parents, has_lock, it.changes_others)
    });
    let expected = [
        (vec![], Some(true), false),
        (vec![0], None, false),
        (vec![1], None, true),
        (vec![2], Some(false), true),
    ];
    assert_eq!(summary.collect::<Vec<_>>(), expected);
}
