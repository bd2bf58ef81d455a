use conduct_git::Reflog;
use conduct_test_support::{Repo, Sandbox};

use crate::open;

fn actions(reflog: &Reflog) -> Vec<&str> {
    reflog.entries.iter().map(|it| it.action.as_str()).collect()
}

#[test]
fn each_worktree_sees_every_reflog() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    assert_eq!(open(&repo).reflogs(None).unwrap(), []);
    repo.commit("HEAD", "a\n", "Add: a");
    repo.git(&["commit", "-q", "--amend", "-m", "Add a"]);
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let linked = Repo::at(&sandbox, "linked");
    let last = linked.commit("b", "b\n", "Add b");
    repo.write("HEAD", "stashed\n");
    repo.git(&["stash", "-q"]);

    let tops = [&linked, &repo].map(|it| it.dir().canonicalize().unwrap());
    for git in [open(&repo), open(&linked)] {
        assert_eq!(git.worktree_folders(), tops);
        let reflogs = git.reflogs(None).unwrap();
        assert_eq!(reflogs.len(), 4, "two worktrees and two branches");
        let of = |top| reflogs.iter().find(|it| it.worktree.as_ref() == Some(top));
        let in_main = actions(of(&tops[1]).unwrap());
        assert_eq!(in_main, ["commit (initial)", "commit (amend)", "reset"]);
        let newest = of(&tops[0]).unwrap().entries.last().unwrap();
        assert_eq!(newest.commit.id.as_str(), last);
        assert_eq!(newest.email, "test@example.com");
        assert_eq!(newest.at, newest.commit.committed_at);
    }
}
