//! The manual's walk from nothing to a checked pull request.

use conduct_test_support::{Repo, Sandbox, run};

use super::everyday::claude_runs;
use super::{Project, assert_contains};
use crate::manual;

#[test]
#[ignore = "needs bash"]
fn the_manual_runs() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.git(&["init", "-q", "--bare", "../origin"]);
    repo.git(&["remote", "add", "origin", "../origin"]);
    let shell = |script: &str| {
        let mut shell = manual::shell(&sandbox, script);
        run(shell.current_dir(repo.dir())).exits(0).stdout
    };
    let blocks = manual::blocks("docs/pull-requests.md", "sh");
    let [set_up, attach] = blocks.try_into().unwrap();
    shell(&set_up);

    repo.git(&["switch", "-q", "-c", "topic"]);
    let project = Project::of(&sandbox, "repo", "conduct");
    claude_runs(
        &project,
        1,
        "Bash",
        "echo a >a; git add a; git commit -qm 'Add a'",
    );
    assert_contains(&shell(&attach), "1 of 1 commit bound");
    assert_eq!(repo.git(&["rev-parse", "origin/topic"]), repo.head());
    assert_eq!(project.check(&[])["conclusion"], "success");
}
