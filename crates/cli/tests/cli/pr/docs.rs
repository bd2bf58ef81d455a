//! The manual's walk from nothing to a checked pull request.

use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::{Repo, Sandbox, run};
use jiff::{SignedDuration, Timestamp};

use super::assert_contains;
use crate::manual;

#[test]
#[ignore = "needs bash and awk"]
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
    let [set_up, attach, check, theft, uncommitted, outcome] = blocks.try_into().unwrap();
    shell(&set_up);

    repo.git(&["switch", "-q", "-c", "topic"]);
    let mut log = ClaudeLog::new(1);
    log.cwd = repo.dir().to_str().unwrap().to_owned();
    log.at(Timestamp::now() - SignedDuration::from_mins(10));
    log.person()
        .work(2)
        .refusal("Bash")
        .at(Timestamp::now() - SignedDuration::from_secs(1));
    let commit = repo.commit("a", "a", "Add a");
    log.shell(
        "git commit -m 'Add a'",
        &format!("[topic {}] Add a", &commit[..7]),
    );
    let slug = log.cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let path = format!(".claude/projects/{slug}/{}.jsonl", log.session);
    sandbox.write(sandbox.home(path), log.take());

    let success = "success: the record verifies; 1 of 1 commit bound\n";
    assert_contains(&shell(&attach), "Tool names in the bundle: Bash");
    assert_contains(&shell(&check), success);
    shell(r#"conduct key revoke "$(conduct key list | awk '$2 == "active" { print $1 }')""#);
    assert_contains(&shell(&theft), "1 of 1 commit bound");
    assert_contains(&shell(&check), success);
    assert_contains(&shell(&uncommitted), success);
    assert_contains(&shell(&outcome), "merged, still inside its window");
}
