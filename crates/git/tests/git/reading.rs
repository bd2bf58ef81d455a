use conduct_git::{Error, Repository};
use conduct_test_support::{Repo, Sandbox};

use crate::{id, open};

#[test]
fn worktrees_share_an_identity_and_clones_do_not() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("src/a", "a\n", "Add a");
    repo.git(&["worktree", "add", "-q", "../linked"]);
    repo.git(&["clone", "-q", "--bare", ".", "../bare"]);

    let main = open(&repo);
    let linked = open(&Repo::at(&sandbox, "linked/src"));
    let bare = open(&Repo::at(&sandbox, "bare"));
    assert_eq!(main.identity(), linked.identity());
    assert_ne!(main.identity(), bare.identity());
    let tops = [linked.work_tree().unwrap(), main.work_tree().unwrap()];
    assert_eq!(main.worktree_folders(), tops);
    assert_eq!(bare.work_tree(), None);
}

#[test]
fn a_plain_or_missing_folder_is_no_repository() {
    let sandbox = Sandbox::new();
    for dir in ["", "gone"] {
        let found = Repository::discover(&sandbox.path(dir));
        assert!(matches!(found, Err(Error::NotARepository { .. })));
    }
}

#[test]
fn only_a_prefix_of_a_commit_id_expands() {
    for format in ["sha1", "sha256"] {
        let sandbox = Sandbox::new();
        let repo = Repo::init_with_format(&sandbox, "repo", format);
        let commit = repo.commit("a", "a\n", "Add a");
        let blob = repo.git(&["rev-parse", "HEAD:a"]);
        repo.git(&["branch", "abcdef012"]);
        let upper = commit[..7].to_uppercase();
        let asked = ["HEAD", "a\nb", "abcdef012", &blob, "", &upper, &commit];
        let mut expected = vec![None; 5];
        expected.resize(7, Some(id(&commit)));
        assert_eq!(open(&repo).expand_ids(&asked).unwrap(), expected);
    }
}

#[test]
fn a_range_lists_parents_first_and_ignores_replacements() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let [base, first, second] = ["a", "b", "c"].map(|name| repo.commit(name, name, "Add\n\nWhy"));
    repo.git(&["replace", "--graft", &second, &base]);

    let repository = open(&repo);
    let range = repository.range(&id(&base), &id(&second)).unwrap();
    let ids = [id(&first), id(&second)];
    assert_eq!(range, repository.commits(&ids).unwrap());
    assert_eq!(range[1].parents, [id(&first)]);
    assert_eq!(range[1].message, "Add\n\nWhy");
    assert_eq!(repository.resolve("HEAD~").unwrap(), Some(id(&first)));
    assert_eq!(repository.resolve("--all").unwrap(), None);
}

#[test]
fn files_are_read_up_to_a_limit() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("dir/small", "ab", "Add");
    let head = id(&repo.commit("large", "abc", "Add"));
    let repository = open(&repo);

    let read = |path| repository.read_file(&head, path, 2);
    assert_eq!(read("dir/small").unwrap().unwrap(), b"ab");
    assert_eq!(read("dir").unwrap(), None);
    assert_eq!(read("absent").unwrap(), None);
    assert!(matches!(read("large"), Err(Error::FileTooLarge { .. })));

    let blob = |path| id(&repo.git(&["rev-parse", &format!("HEAD:{path}")]));
    let ids = [blob("large"), id(&"1".repeat(40)), blob("dir/small")];
    let mut seen = Vec::new();
    let keep = |position, bytes| seen.push((position, bytes));
    repository.read_blobs(&ids, 2, keep).unwrap();
    assert_eq!(seen, [(0, None), (1, None), (2, Some(b"ab".to_vec()))]);
}
