use std::collections::HashSet;
use std::fs;

use conduct_git::Patch::{self, Empty, Id, Unreadable};
use conduct_test_support::{Repo, Sandbox};

use crate::{id, open};

fn patch(repo: &Repo, commit: &str) -> Patch {
    open(repo).patches(&[id(commit)]).unwrap().remove(0)
}

#[test]
fn the_computation_is_fixed() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("a", "one\n", "Add");
    let commit = repo.commit("a", "one\ntwo\n", "Extend");
    // printf 'diff --git a/a b/a\n--- a/a\n+++ b/a\n@@\n one\n+two\n' | sha256sum
    let expected = "595543dae309eb0d1ac538392458db8162c2f35967a21e5acf4259a7c6ebd2bb";
    assert_eq!(patch(&repo, &commit).id().unwrap().as_str(), expected);
}

#[test]
fn a_patch_survives_moving_down_its_file() {
    for format in ["sha1", "sha256"] {
        let sandbox = Sandbox::new();
        let repo = Repo::init_with_format(&sandbox, "repo", format);
        let mut patches = ["", "fn above()\n\n"].into_iter().map(|above| {
            repo.commit("a", format!("{above}1\n2\n3\n"), "Before");
            let commit = repo.commit("a", format!("{above}1\n2\n3\n4\n"), "After");
            patch(&repo, &commit).id().cloned().unwrap()
        });
        assert_eq!(patches.next(), patches.next());
    }
}

#[test]
fn every_byte_counts() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let base = repo.commit("a", "if x:\n", "Add");
    let long_text = "text\n".repeat(2000);
    let variants = [
        "if x:\n  y\n".to_owned(),
        "if x:\ny\n".to_owned(),
        "if x:\ny \n".to_owned(),
        "if x:\ny\r\n".to_owned(),
        "if x:\ny".to_owned(),
        "\0one".to_owned(),
        "\0two".to_owned(),
        format!("{long_text}\0one\n"),
        format!("{long_text}\0two\n"),
    ];
    let ids = variants.iter().map(|contents| {
        repo.git(&["reset", "-q", "--hard", &base]);
        let commit = repo.commit("a", contents, "Change");
        patch(&repo, &commit).id().cloned().unwrap()
    });
    assert_eq!(ids.collect::<HashSet<_>>().len(), variants.len());
}

#[test]
fn the_file_after_a_binary_one_counts() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("b", "same\n", "Add");
    let base = repo.commit("c", "same\n", "Add");
    let [b, c] = ["b", "c"].map(|made_executable| {
        repo.git(&["reset", "-q", "--hard", &base]);
        repo.git(&["update-index", "--chmod=+x", made_executable]);
        patch(&repo, &repo.commit("a", "\0", "Change"))
    });
    assert_ne!(b, c);
}

#[test]
fn repository_settings_change_nothing() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("é", "1\n\n3\n", "Add");
    let commit = repo.commit("é", "1\n\n3\n4\n", "Extend");
    let before = patch(&repo, &commit);
    repo.git(&["config", "diff.suppressBlankEmpty", "true"]);
    repo.git(&["config", "core.quotePath", "false"]);
    repo.write(".git/info/attributes", "* -diff\n");
    assert_eq!(patch(&repo, &commit), before);
}

#[test]
fn empty_merge_and_unreadable_commits_have_no_id() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let root = repo.commit("a", "a\n", "Add");
    let damaged = repo.commit("b", "b\n", "Add");
    repo.git(&["commit", "-q", "--allow-empty", "-m", "Nothing"]);
    let empty = repo.head();
    repo.git(&["checkout", "-q", "-b", "side", &root]);
    let side = repo.commit("c", "c\n", "Add");
    repo.git(&["merge", "-q", "--no-edit", "main"]);
    let blob = repo.git(&["rev-parse", "HEAD:b"]);
    let object = format!(".git/objects/{}/{}", &blob[..2], &blob[2..]);
    fs::remove_file(repo.dir().join(object)).unwrap();

    let commits = [&root, &damaged, &empty, &repo.head(), &side].map(|commit| id(commit));
    let patches = open(&repo).patches(&commits).unwrap();
    assert!(matches!(
        patches[..],
        [Id(_), Unreadable, Empty, Empty, Id(_)]
    ));
}

#[test]
fn the_end_of_a_shallow_clone_is_unreadable_not_a_root() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("a", "a\n", "Add");
    let head = repo.commit("b", "b\n", "Add");
    repo.git(&["clone", "-q", "--no-local", "--depth=1", ".", "../shallow"]);
    let shallow = Repo::at(&sandbox, "shallow");
    assert!(open(&shallow).is_shallow());
    assert_eq!(patch(&shallow, &head), Unreadable);
}

#[test]
fn a_revert_is_the_patch_from_a_commit_back_to_its_parent() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let [parent, commit] = ["1\n", "2\n"].map(|text| id(&repo.commit("a", text, "Set")));
    repo.git(&["revert", "--no-edit", "HEAD"]);
    let backwards = open(&repo).patches_between(&[(&commit, &parent)]).unwrap();
    assert_eq!(backwards, [patch(&repo, &repo.head())]);
}
