use conduct_git::{Change, LineSum};
use conduct_test_support::{Repo, Sandbox};

use crate::{id, open};

fn net(change: &Change) -> LineSum {
    change.files.iter().map(|it| it.added - it.removed).sum()
}

#[test]
fn changes_add_up_and_have_the_patch_id() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let base = id(&repo.commit("a", "one\n-- two\n", "Base"));
    let mut commits = vec![
        repo.commit("a", "one\n++ three", "No last line feed"),
        repo.commit("a", "one\n++ three\nfour\n", "Text"),
        repo.commit("b", b"\0one", "Binary"),
        repo.commit("b", b"\0two", "Binary again"),
        repo.commit("empty", "", "Empty"),
    ];
    repo.git(&["update-index", "--chmod=+x", "a"]);
    repo.git(&["commit", "-qm", "Mode"]);
    commits.push(repo.head());
    let commits: Vec<_> = commits.iter().map(|it| id(it)).collect();

    let git = open(&repo);
    let mut requests: Vec<_> = commits.iter().map(|it| (it, None)).collect();
    requests.push((commits.last().unwrap(), Some(&base)));
    let mut changes: Vec<_> = git
        .changes(&requests)
        .unwrap()
        .into_iter()
        .flatten()
        .collect();
    let whole = changes.pop().unwrap();
    assert_eq!(changes.iter().map(net).sum::<LineSum>(), net(&whole));
    for (change, patch) in changes.iter().zip(git.patches(&commits).unwrap()) {
        assert_eq!(change.patch.as_ref(), patch.id());
        assert_ne!(net(change), LineSum::default());
    }
    assert_eq!(changes[0].files[0].worded_lines, 2);
}

#[cfg(unix)]
#[test]
fn odd_names_and_a_change_of_type_keep_each_diff_with_its_file() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("a", "one\n", "Base");
    std::fs::remove_file(repo.dir().join("a")).unwrap();
    std::os::unix::fs::symlink("target", repo.dir().join("a")).unwrap();
    repo.git(&["add", "a"]);
    let name = "é \"quoted\"\t\\\n";
    repo.write(name, "x\ny\nz\n");
    repo.git(&["add", "-A"]);
    let commit = id(&repo.commit("b", "b\n", "Change"));

    let change = open(&repo).changes(&[(&commit, None)]).unwrap().remove(0);
    let files = change.unwrap().files;
    let found: Vec<_> = files
        .iter()
        .map(|it| (&*it.path, it.worded_lines))
        .collect();
    assert_eq!(found, [("a", 2), ("b", 1), (name, 3)]);
    assert!(!files[0].after.as_ref().unwrap().is_regular());
}
