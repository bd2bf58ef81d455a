//! What a merge changes by itself, and what arrives in a folder.

use std::collections::BTreeSet;

use conduct_git::Repository;
use conduct_test_support::{Repo, Sandbox, run};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// What the merge of `main` changes by itself, after `topic` has changed a line of the file `a b`.
fn own_changes(on_main: &[&str], in_merge: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("other", "text", "Start");
    repo.commit("a b", LINES, "Add");
    repo.git(&["checkout", "-q", "-b", "topic"]);
    repo.commit("a b", LINES.replace('1', "one"), "Change");
    repo.git(&["checkout", "-q", "main"]);
    repo.git(on_main);
    repo.git(&["commit", "-q", "-m", "Move on"]);
    repo.git(&["checkout", "-q", "topic"]);
    run(repo.command("git").args(["merge", "--no-commit", "main"]));
    repo.git(in_merge);
    repo.git(&["commit", "-q", "--no-edit"]);

    let repository = Repository::discover(repo.dir()).unwrap();
    let head = repository.resolve("HEAD").unwrap().unwrap();
    let merge = repository.first_parents(&head, 1).unwrap().remove(0);
    let mut changes = repository.own_changes(&[&merge]).unwrap();
    changes.remove(&head).unwrap().into_iter().collect()
}

#[test]
fn a_merge_that_follows_a_rename_is_clean() {
    assert!(own_changes(&["mv", "a b", "c"], &["add", "."]).is_empty());
}

#[test]
fn a_rename_in_a_merge_changes_both_names() {
    let changes = own_changes(&["mv", "a b", "c"], &["mv", "other", "new name"]);
    assert_eq!(changes, ["new name", "other"]);
}

#[test]
fn a_conflict_that_is_left_as_it_was_is_a_change() {
    assert_eq!(own_changes(&["rm", "a b"], &["add", "."]), ["a b"]);
}

#[test]
fn arrivals_agree_with_gits_own_diff() {
    for format in ["sha1", "sha256"] {
        let sandbox = Sandbox::new();
        let repo = Repo::init_with_format(&sandbox, "repo", format);
        let repository = Repository::discover(repo.dir()).unwrap();
        repo.commit("d/stays", "", "Start");
        // A folder sorts as if its name ended in a slash, which is between `.` and `0`.
        let names = ["a", "a.json", "b/x", "b.json", "b0", "c", "10", "9"];
        let (mut commits, mut expected) = (Vec::new(), BTreeSet::from([(0, "stays".to_owned())]));
        for step in 0..16 {
            commits.extend(repository.resolve("HEAD").unwrap());
            let [gone, one, two] = [7, 3, 5].map(|k| format!("d/{}", names[(step * k + k) % 8]));
            repo.git(&["rm", "-qf", "--ignore-unmatch", &gone]);
            repo.write(&one, (step % 3).to_string());
            repo.write(&two, "");
            repo.git(&["add", "."]);
            repo.git(&["commit", "-q", "--allow-empty", "-m", "Change"]);
            let changed = [
                "diff",
                "--name-only",
                "--no-renames",
                "--diff-filter=AM",
                "HEAD~",
            ];
            let changed = repo.git(&changed);
            let files = changed
                .lines()
                .map(|path| &path[2..])
                .filter(|it| !it.contains('/'));
            expected.extend(files.map(|name| (step + 1, name.to_owned())));
        }
        commits.extend(repository.resolve("HEAD").unwrap());
        let found = repository.arrivals(&commits, "d").unwrap().into_iter();
        let found: BTreeSet<_> = found.map(|it| (it.position, it.name)).collect();
        assert_eq!(found, expected);
    }
}
