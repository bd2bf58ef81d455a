//! Which commits are indexed. A false binding is far worse than a missed one.

use conduct_agent_log::Log;
use conduct_git::Repository;
use conduct_ledger::Ledger;
use conduct_test_support::agent_logs::ClaudeLog;
use conduct_test_support::{Repo, Sandbox};
use jiff::{SignedDuration, Timestamp};

use crate::read;

const HEREDOC: &str = "git add . && git commit -m \"$(cat <<'EOF'\nFix it\n\nIt's (very) \"done\".\nEOF\n)\" && git push";

fn claims(script: &str, output: &str) -> Vec<String> {
    let reading = read(&ClaudeLog::new(1).shell(script, output).take());
    reading
        .claims
        .iter()
        .map(|claim| claim.id().to_owned())
        .collect()
}

#[test]
fn each_way_to_commit_makes_a_claim() {
    for script in [
        "git commit -m 'Fix it'",
        "git -C sub -c user.name=A commit -am 'Fix it'",
        "cd sub &&\n  GIT_EDITOR=true /usr/bin/git --no-pager commit --amend --no-edit 2>&1 | tail",
        "if true; then timeout 60 git commit -F - <<EOF\nFix it\nEOF\nfi",
        "git commit -m -q",
        "git revert HEAD",
        "git cherry-pick 1111111",
        "git rebase --continue",
        HEREDOC,
    ] {
        assert_eq!(
            claims(
                script,
                "hook ran\n[main 1234abc] Fix it -q\n 1 file changed"
            ),
            ["1234abc"],
            "{script}"
        );
    }
    for label in [
        "main (root-commit)",
        "detached HEAD",
        "fix/a]b",
        "main (Root-Commit)",
    ] {
        assert_eq!(
            claims(
                "git commit",
                &format!("[{label} 1234abc] [x 7654321] y\r\n")
            ),
            ["1234abc"]
        );
    }
}

#[test]
fn no_other_command_makes_one() {
    for script in [
        "cat old.log",
        "git log --grep commit",
        "git show commit",
        "git commit-graph write; cat old.log",
        "git --help commit; cat old.log",
        "echo git commit; cat old.log",
        "echo 'a; git commit'; cat old.log",
        "grep \"&& git commit\" old.log",
        "cat old.log # ; git commit",
        "cat <<EOF\ngit commit\nEOF",
        "x=$(git commit); cat old.log",
        "git commit -q && cat old.log",
        "git commit -aqm 'Fix it' && cat old.log",
        "git commit --qui && cat old.log",
        "git commit >/dev/null && cat old.log",
        "git commit --dry-run && cat old.log",
        "git cherry-pick -n 1111111 && cat old.log",
        "git revert --abort && cat old.log",
        "git commit -m 'Something else' && cat old.log",
    ] {
        assert_eq!(claims(script, "[main 1234abc] Fix it"), [""; 0], "{script}");
    }
    let mut log = ClaudeLog::new(1);
    let id = log.tool_use("Task", r#"{"command":"git commit"}"#);
    assert!(
        read(&log.tool_result(&id, "[main 1234abc] x", false).take())
            .claims
            .is_empty()
    );
}

/// A repository with one commit, "Fix it".
struct Scene {
    sandbox: Sandbox,
    repository: Repository,
    id: String,
    committed: Timestamp,
}

impl Scene {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let repo = Repo::init(&sandbox, "repo");
        let id = repo.commit("a.txt", "a\n", "Fix it");
        let seconds = repo
            .git(&["log", "-1", "--format=%ct"])
            .trim()
            .parse()
            .unwrap();
        let repository = Repository::discover(&sandbox.path("repo")).unwrap();
        Self {
            sandbox,
            repository,
            id,
            committed: Timestamp::from_second(seconds).unwrap(),
        }
    }

    /// Whether the commit is indexed from a script that ran while it was made, or an hour later.
    fn indexes(&self, script: &str, output: &str, failed: bool, meanwhile: bool) -> bool {
        let delay = SignedDuration::from_secs(if meanwhile { 0 } else { 3600 });
        let mut log = ClaudeLog::new(1);
        log.at(self.committed + delay - SignedDuration::from_secs(5));
        let id = log.tool_use(
            "Bash",
            &serde_json::json!({ "command": script }).to_string(),
        );
        log.at(self.committed + delay)
            .tool_result(&id, output, failed);

        let mut logs = [Log::at(&self.sandbox.write("log.jsonl", log.take())).unwrap()];
        logs[0].read().unwrap();
        Log::confirm_commits(&mut logs, Some(&self.repository)).unwrap();
        let home = Sandbox::new();
        let mut ledger = Ledger::open(home.path("ledger")).unwrap();
        let mut batch = ledger.batch().unwrap();
        Log::store(&mut logs, &mut batch).unwrap();
        batch.commit().unwrap();
        ledger.lineages().unwrap()[0].commits == 1
    }

    fn line(&self, digits: usize) -> String {
        format!("[main {}] Fix it\n", &self.id[..digits])
    }
}

#[test]
fn a_line_that_only_the_commit_can_have_printed_needs_no_clock() {
    let scene = Scene::new();
    for script in [
        "git commit -m 'Fix it'",
        "ls; git commit -m 'Fix it' && make",
        HEREDOC,
    ] {
        assert!(
            scene.indexes(script, &scene.line(7), false, false),
            "{script}"
        );
    }
    let with_old_line = scene.line(7) + "[main 0000000] Older work\n";
    assert!(scene.indexes(
        "git commit -m 'Fix it' && cat old.log",
        &with_old_line,
        false,
        false
    ));
}

#[test]
fn any_other_line_counts_only_if_the_commit_was_made_meanwhile() {
    let scene = Scene::new();
    let (line, two_lines) = (scene.line(7), scene.line(7) + "[main 0000000] Fix it\n");
    for (script, output, failed) in [
        ("git commit -m 'Fix it'; cat old.log", &line, false),
        ("git commit -m 'Fix it' || cat old.log", &line, false),
        ("git commit -m 'Fix it' | cat - old.log", &line, false),
        ("cat old.log ||\n git commit -m 'Fix it'", &line, false),
        ("cat old.log; git commit -m 'Fix it' &", &line, false),
        ("cat old.log; exit; git commit -m 'Fix it'", &line, false),
        (
            "cat old.log; if false; then git commit -m 'Fix it'; fi",
            &line,
            false,
        ),
        ("cat old.log && git commit -m 'Fix it'", &line, true),
        ("git commit -m 'Fix it' && cat old.log", &two_lines, false),
        ("git commit -m 'Fix it'", &scene.line(5), false),
    ] {
        assert!(!scene.indexes(script, output, failed, false), "{script}");
        assert!(scene.indexes(script, output, failed, true), "{script}");
    }
}

#[test]
fn a_commit_that_the_repository_lacks_is_not_indexed() {
    assert!(!Scene::new().indexes("git commit", "[main 0000000] Fix it", false, true));
}
