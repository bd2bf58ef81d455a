//! The rule of `spec/binding.md`, with the real agents.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use conduct_events::ConversationId;
use conduct_test_support::agents::{Agent, Driver, Step, Turn};
use conduct_test_support::{Outcome, Repo, Sandbox, run};
use serde_json::Value;

const OLD: &str = "alpha\nbeta\ngamma\ndelta\nepsilon\nzeta\neta\ntheta\n";

/// A repository whose `main` has the file `old` and trusts the user's key, on the branch `topic`.
fn project(sandbox: &Sandbox) -> Repo<'_> {
    let repo = Repo::init(sandbox, "repo");
    conduct(&repo, &["key", "new"]).exits(0);
    conduct(&repo, &["key", "jwks", "--merge", ".mnemom/jwks.json"]).exits(0);
    repo.git(&["add", "."]);
    repo.commit("old", OLD, "Start");
    repo.git(&["switch", "-qc", "topic"]);
    repo
}

fn conduct(repo: &Repo, args: &[&str]) -> Outcome {
    run(repo.command(env!("CARGO_BIN_EXE_conduct")).args(args))
}

fn person(repo: &Repo, script: &str) {
    run(repo
        .command("sh")
        .env("GIT_EDITOR", "true")
        .args(["-ec", script]))
    .exits(0);
}

/// A person commits everything, between two of the agent's calls.
fn commit(subject: &str) -> Step {
    Step::meanwhile(format!("git add -A && git commit -qm '{subject}'"))
}

/// What `attach` says of each commit: its subject, how it stands, and which of `turns` are behind it.
fn standings(repo: &Repo, turns: &[&Turn]) -> Vec<String> {
    let shown = conduct(repo, &["pr", "attach", "--base=main", "--output=../bundle"]);
    assert!(shown.code < 2, "{}", shown.stderr);
    let lines: Vec<_> = shown.stdout.lines().collect();
    let commits = lines
        .chunks(2)
        .take_while(|it| it.get(1).is_some_and(|it| it.starts_with("   ")));
    let each = commits.map(|lines| {
        let (standing, subject, reason) = (lines[0][14..21].trim(), &lines[0][23..], lines[1]);
        let standing = if reason.contains("in part") {
            "in part"
        } else {
            standing
        };
        let behind = turns.iter().zip('a'..).filter(|(turn, _)| {
            reason.contains(
                ConversationId::new(&turn.conversation)
                    .lineage_key()
                    .as_str(),
            )
        });
        let behind: String = behind.flat_map(|(_, name)| [' ', name]).collect();
        format!("{subject}: {standing}{behind}")
    });
    each.collect()
}

fn pr_record(bundle: &str) -> Value {
    let mut bundle: Value = serde_json::from_str(bundle).unwrap();
    bundle["statements"].as_array_mut().unwrap().pop().unwrap()
}

/// A folder of git hooks, with this one before each commit.
fn hooks(sandbox: &Sandbox, name: &str, script: &str) -> String {
    let file = sandbox.write(
        format!("{name}/pre-commit"),
        format!("#!/bin/sh\n{script}\n"),
    );
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    format!("git -c core.hooksPath={}", sandbox.path(name).display())
}

with_agents!(every_way_to_commit_binds);
fn every_way_to_commit_binds(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let loud = hooks(&sandbox, "loud", "yes 'checking a file' | head -c 100000");
    let reformats = hooks(&sandbox, "format", "echo formatted >>file; git add file");
    let refuses_once = hooks(
        &sandbox,
        "once",
        "[ -e ../tried ] || { touch ../tried; exit 1; }",
    );
    let slow = hooks(&sandbox, "slow", "sleep 2");
    sandbox.write("release", "git commit -am 'A script'");
    // The shell changes the file, so that no edit can stand in for the command.
    let ways = [
        "git commit -am Plain".to_owned(),
        "git commit -a -m 'Two parts' -m 'The body.'".into(),
        "git commit -am \"$(cat <<'EOF'\nIt's a heredoc\n\nWith \"quotes\".\nEOF\n)\"".into(),
        "git commit -qa -F - <<'EOF'\nA heredoc on standard input\nEOF".into(),
        "printf 'From a file\\n' >../message && git commit -qaF ../message".into(),
        "subject='From a variable'; git commit -qam \"$subject\"".into(),
        "git commit -qam Quiet".into(),
        "git commit -am Piped | tail -1".into(),
        "git commit -am Silenced >/dev/null 2>&1".into(),
        "(mkdir -p sub && git -C sub commit -qam 'From another folder')".into(),
        "git -c user.name=Other commit -qam 'With a setting'".into(),
        "timeout 30 git commit -qam 'With a timeout'".into(),
        "(cd . && git commit -qam 'In a subshell')".into(),
        "sh -c 'git commit -qam \"In another shell\"'".into(),
        "git commit -qam First && echo more >>file && git commit -qam Second".into(),
        "git commit -qam 'Before a failure' && false".into(),
        "git commit -am 'Before much output'; yes 'a line of a test' | head -c 100000".into(),
        "git commit -qam 'Before a log' && git log --oneline -3".into(),
        format!("{loud} commit -am 'Under a loud hook'"),
        format!("{reformats} commit -qam 'Under a hook that reformats'"),
        format!("{refuses_once} commit -qam 'Tried again' || git commit -qam 'Tried again'"),
        "sh ../release".into(),
    ];
    let change = "echo line >>file && git add file &&";
    let wait_for = |subject| {
        Step::meanwhile(format!(
            "for _ in $(seq 300); do git log -1 --format=%s | grep -q '{subject}' && break; sleep 0.1; done"
        ))
    };
    let mut steps: Vec<_> = ways
        .iter()
        .map(|way| Step::shell(format!("{change} {way}")))
        .collect();
    steps.push(Step::background(format!(
        "sleep 1 && {change} git commit -qm 'In the background'"
    )));
    steps.push(wait_for("In the background"));
    // opencode kills a command at its timeout.
    let outlives = !matches!(agent, Agent::Opencode);
    if outlives {
        let command = format!("{change} {slow} commit -qm 'Under a slow hook'");
        steps.push(Step::shell_with_timeout(command, Duration::from_secs(1)));
        steps.push(wait_for("Under a slow hook"));
    }
    let turn = Driver::new(agent, &sandbox).turn(repo.dir(), steps);

    let found = standings(&repo, &[&turn]);
    assert_eq!(
        found.len(),
        ways.len() + 2 + usize::from(outlives),
        "{found:#?}"
    );
    assert!(
        found.iter().all(|it| it.ends_with(": bound a")),
        "{found:#?}"
    );
}

with_agents!(a_person_commits_what_agents_wrote);
fn a_person_commits_what_agents_wrote(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let driver = Driver::new(agent, &sandbox);
    let function = "def total(items):\n    return sum(item.price for item in items)\n";
    let first = [
        Step::write("shared", "written by the first\n"),
        Step::write("some/file", function),
        Step::edit("old", "beta", "second"),
        Step::meanwhile("git add some old && git commit -qm 'Some files'"),
        Step::write("some/file", function.replace("total", "cost")),
        Step::side_agent([
            Step::write("side", "from a side agent\n"),
            Step::edit("old", "zeta", "sixth"),
        ]),
        Step::meanwhile("git add some side old && git commit -qm 'Written again'"),
        Step::write("waits", "left for another to commit\n"),
    ];
    let a = driver.turn(repo.dir(), first);
    let second = [
        Step::edit(
            "shared",
            "written by the first",
            "written by the first\nand the second",
        ),
        Step::meanwhile("git add shared && git commit -qm 'Two writers'"),
        Step::shell("git add -A && git commit -qm 'Made by the second'"),
        Step::edit("old", "gamma", "third"),
        Step::meanwhile("echo by hand >>old"),
        commit("A person too"),
        Step::write(
            "app.js",
            "const names = users.map(user => user.name).join('-')\n",
        ),
        Step::meanwhile(
            "printf 'const names = users\\n  .map((user) => user.name)\\n  .join(\"-\");\\n' >app.js",
        ),
        commit("A formatter too"),
        Step::edit("old", "delta", "what the agent would do"),
        Step::meanwhile("git checkout old && sed -i 's/delta/another idea/' old"),
        commit("Discarded"),
        Step::write("block", "if ready {\n\n    launch();\n}\n"),
        Step::meanwhile("printf 'while busy {\\n\\n    wait();\\n}\\n' >block"),
        commit("A brace"),
        Step::meanwhile(
            "git rm -q side && git commit -qm Removed && echo 'from a side agent' >side",
        ),
        commit("The same line"),
        Step::meanwhile(
            "(sleep 0.5; echo x >x; git add x; git commit -qm Meanwhile; touch ../done) >/dev/null 2>&1 &",
        ),
        Step::shell("until [ -e ../done ]; do sleep 0.1; done; git log --grep commit"),
        // Within a few milliseconds, neither commit can be told to be the agent's.
        Step::meanwhile("echo person >>x && git commit -qam Twice && sleep 0.05"),
        Step::shell("echo agent >>x && git commit -qam Twice"),
    ];
    let b = driver.turn(repo.dir(), second);
    let expected = [
        "Some files: bound a",
        "Written again: bound a",
        "Two writers: bound a b",
        "Made by the second: bound a b",
        "A person too: in part b",
        "A formatter too: in part b",
        "Discarded: unbound",
        "A brace: unbound",
        "Removed: unbound",
        "The same line: unbound",
        "Meanwhile: unbound",
        "Twice: unbound",
        "Twice: bound b",
    ];
    assert_eq!(standings(&repo, &[&a, &b]), expected);

    fs::rename(repo.dir(), sandbox.path("moved")).unwrap();
    let moved = Repo::at(&sandbox, "moved");
    assert_eq!(standings(&moved, &[&a, &b]), expected);
    person(
        &moved,
        "git clone -q . ../second && git -C ../second branch -q main origin/main",
    );
    assert_eq!(
        standings(&Repo::at(&sandbox, "second"), &[&a, &b]),
        expected
    );
}

with_agents!(rewriting_keeps_bindings_and_makes_none: claude_code ClaudeCode, codex Codex);
fn rewriting_keeps_bindings_and_makes_none(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    person(
        &repo,
        "git switch -qc theirs; echo picked >picked; git add .; git commit -qm Picked; git switch -q topic",
    );
    let adds = |name: &str| {
        Step::shell(format!(
            "echo {name} >{name} && git add . && git commit -qm {name}"
        ))
    };
    let driver = Driver::new(agent, &sandbox);
    let first = [
        Step::edit("old", "beta", "our way"),
        Step::shell("git commit -qam Conflicting"),
        adds("Amended"),
        adds("Fixed"),
        adds("Reworded"),
    ];
    let a = driver.turn(repo.dir(), first);
    let conflict =
        "git switch -q main; sed -i s/beta/theirs/ old; git commit -qam On; git switch -q topic";
    let edit = "GIT_EDITOR=true GIT_SEQUENCE_EDITOR='sed -i 2s/pick/edit/' git rebase -i main";
    let second = [
        Step::shell("git commit --amend -m 'Reworded by another'"),
        Step::shell("echo more >>Fixed && git commit -qa --fixup HEAD~"),
        Step::meanwhile("echo person >person && git add . && git commit -qm Person"),
        Step::shell("git commit --amend -m 'A reworded person'"),
        Step::shell("git cherry-pick theirs"),
        adds("Squashed"),
        Step::meanwhile("echo person >>Squashed && git commit -qam More"),
        Step::shell("git reset --soft HEAD~2 && git commit -m 'Squashed with a person'"),
        Step::meanwhile(conflict),
        Step::shell(format!("{edit} --autosquash")),
        Step::write("old", OLD.replace("beta", "both ways")),
        Step::meanwhile("git add . && GIT_EDITOR=true git rebase --continue"),
        Step::shell("echo more >>Amended && git commit -qa --amend --no-edit"),
        Step::shell("GIT_EDITOR=true git rebase --continue"),
        adds("Changed"),
    ];
    let b = driver.turn(repo.dir(), second);
    person(
        &repo,
        "echo person >>Changed; git commit -qa --amend --no-edit",
    );
    let expected = [
        "Conflicting: bound a b",
        "Amended: bound a b",
        "Fixed: bound a b",
        "Reworded by another: bound a",
        "A reworded person: unbound",
        "Picked: unbound",
        "Squashed with a person: in part b",
        "Changed: in part b",
    ];
    assert_eq!(standings(&repo, &[&a, &b]), expected);
}

with_agents!(a_fork_is_not_behind_what_it_only_repeats: claude_code ClaudeCode, codex Codex, opencode Opencode);
fn a_fork_is_not_behind_what_it_only_repeats(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let driver = Driver::new(agent, &sandbox);
    let first = [
        Step::shell("echo x >x && git add . && git commit -m Made"),
        Step::write("waits", "a line\n"),
    ];
    let a = driver.turn(repo.dir(), first);
    conduct(&repo, &["record"]).exits(0);
    let b = driver.fork(
        &a,
        [commit("Written"), Step::write("own", "the fork's line\n")],
    );
    person(&repo, "git add .; git commit -qm Own");
    let fork_log = standings(&repo, &[&a, &b]);
    assert_eq!(
        fork_log,
        ["Made: bound a", "Written: bound a", "Own: bound b"]
    );
}

with_agents!(an_agent_attaches_straight_after_its_commit);
fn an_agent_attaches_straight_after_its_commit(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let command =
        "echo x >x && git add x && git commit -qm Add && conduct pr attach >../shown 2>&1";
    Driver::new(agent, &sandbox).turn(repo.dir(), [Step::shell("true"), Step::shell(command)]);
    let shown = fs::read_to_string(sandbox.path("shown")).unwrap();
    assert!(shown.contains("1 of 1 commit bound"), "{shown}");
    let check = conduct(&repo, &["pr", "check", "--base=main"]).exits(0);
    assert!(check.stdout.contains("success"), "{}", check.stdout);

    // The call that made the commit counts, and the one that closed the turn does not.
    let bundle = conduct(&repo, &["pr", "attach", "--output=-"])
        .exits(0)
        .stdout;
    assert_eq!(pr_record(&bundle)["cost"]["row_count"], 2);
}

with_agents!(a_conversation_that_only_wrote_has_its_calls_counted: codex Codex);
fn a_conversation_that_only_wrote_has_its_calls_counted(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let mut driver = Driver::new(agent, &sandbox);
    driver.args(["-s", "workspace-write"]);
    driver.turn(
        repo.dir(),
        [
            Step::write("one", "first\n"),
            Step::write("two", "second\n"),
        ],
    );
    person(
        &repo,
        "git add one; git commit -qm One; git add two; git commit -qm Two",
    );
    let record = pr_record(
        &conduct(&repo, &["pr", "attach", "--output=-"])
            .exits(0)
            .stdout,
    );
    assert_eq!(record["cost"]["row_count"], driver.served().len());
    assert_eq!(record["cost"]["lineages"][0]["commits"], 2);
}

with_agents!(a_clone_may_move_before_anything_is_recorded: claude_code ClaudeCode, codex Codex);
fn a_clone_may_move_before_anything_is_recorded(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let driver = Driver::new(agent, &sandbox);
    let a = driver.turn(
        repo.dir(),
        [Step::write("new", "a line\n"), commit("Written")],
    );
    let b = driver.turn(
        repo.dir(),
        [Step::shell("echo x >>old && git commit -qam Made")],
    );
    fs::rename(repo.dir(), sandbox.path("moved")).unwrap();
    let found = standings(&Repo::at(&sandbox, "moved"), &[&a, &b]);
    assert_eq!(found, ["Written: bound a", "Made: bound b"]);
}

with_agents!(hooks_keep_what_binds_when_the_logs_are_deleted: claude_code ClaudeCode);
fn hooks_keep_what_binds_when_the_logs_are_deleted(agent: Agent) {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    let driver = Driver::new(agent, &sandbox);
    conduct(&repo, &["init", "--agent=claude-code"]).exits(0);
    person(&repo, "rm -r .github");
    let first = [
        Step::shell("echo x >x && git add x && git commit -qm Made"),
        Step::write("new", "a line\n"),
    ];
    let a = driver.turn(repo.dir(), first);
    driver.resume(
        &a,
        [
            Step::edit("old", "beta", "second"),
            Step::edit("new", "a line", "the line"),
        ],
    );
    // A hook that is slow goes on after the agent has ended.
    let has_every_call = || {
        let log: Value = serde_json::from_str(&conduct(&repo, &["log", "--json"]).stdout).unwrap();
        log[0]["calls"] == driver.served().len()
    };
    let soon = |holds: &dyn Fn() -> bool| {
        (0..50).any(|tries| {
            std::thread::sleep(Duration::from_millis(20 * tries));
            holds()
        })
    };
    assert!(soon(&has_every_call));
    fs::remove_dir_all(sandbox.home(".claude/projects")).unwrap();
    person(&repo, "git add new old; git commit -qm Written");
    assert!(soon(
        &|| standings(&repo, &[&a]) == ["Made: bound a", "Written: bound a"]
    ));
}
