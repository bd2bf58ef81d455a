use conduct_git::WorkTree;
use conduct_test_support::{Repo, Sandbox};

use crate::id;

#[test]
fn a_worktree_has_its_submodules_but_no_other_worktree_and_nothing_installed() {
    let sandbox = Sandbox::new();
    Repo::init(&sandbox, "library").commit("a", "a", "start");
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("target/own", "a", "start");
    repo.git(&["worktree", "add", "-q", "side"]);
    repo.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        "../library",
    ]);
    for path in ["node_modules/a/b", "env/pyvenv.cfg", "built/CACHEDIR.TAG"] {
        repo.write(path, "");
    }
    let top = |folder| WorkTree::containing(&repo.dir().join(folder)).unwrap();
    assert_eq!(top("library").top(), top("target").top());
    assert!(top("side").top().ends_with("repo/side"));

    let listing = top("").list(100);
    let names = listing
        .folders
        .iter()
        .map(|it| it.path.file_name().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    assert_eq!(names, ["library", "repo", "target"]);
    assert!(listing.is_whole && !top("").list(2).is_whole);
}

#[test]
fn a_project_is_listed_though_it_holds_a_python_environment() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    for folder in ["env", "backend"] {
        for path in ["pyvenv.cfg", "CACHEDIR.TAG", ".gitignore", "bin/python"] {
            repo.write(&format!("{folder}/{path}"), "");
        }
    }
    repo.write("backend/requirements.txt", "");

    let listing = WorkTree::containing(repo.dir()).unwrap().list(100);
    let is_listed = |name| listing.folders.iter().any(|it| it.path.ends_with(name));
    assert!(is_listed("backend") && !is_listed("env"));
}

#[test]
fn the_moves_of_head_are_those_that_changed_its_commit() {
    let sandbox = Sandbox::new();
    check_moves(&Repo::init(&sandbox, "repo"));
}

#[test]
#[ignore = "needs git 2.45"]
fn a_reftable_has_the_same_moves() {
    let sandbox = Sandbox::new();
    let plain = Repo::init(&sandbox, "plain");
    plain.git(&["init", "-q", "--ref-format=reftable", "../repo"]);
    check_moves(&Repo::at(&sandbox, "repo"));
}

fn check_moves(repo: &Repo) {
    let [first, second] = ["a", "b"].map(|text| id(&repo.commit("a", text, text)));
    repo.git(&["checkout", "-q", "-b", "same"]);
    repo.git(&["reset", "-q", "--hard", "HEAD~"]);
    let tree = WorkTree::containing(repo.dir()).unwrap();
    let moves = tree
        .head_moves(0)
        .into_iter()
        .map(|it| (it.new, it.is_commit));
    let expected = [(first.clone(), true), (second, true), (first, false)];
    assert_eq!(moves.collect::<Vec<_>>(), expected);
    assert_eq!(tree.head_moves(i64::MAX).len(), 1);
}
