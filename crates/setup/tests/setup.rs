//! Hooks and files go in, and come out again, leaving everything else as it was.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use conduct_git::Repository;
use conduct_setup::{Agent, Error, FileOutcome, Setup, set_up_repository};
use conduct_test_support::{Repo, Sandbox, seeded};
use proptest::prelude::*;
use serde_json::{Value, json};

const PROGRAM: &str = "/opt/my tools/conduct";
const CLAUDE: Agent = Agent::ClaudeCode;

fn open(sandbox: &Sandbox, repo: &Repo) -> Setup {
    let repo = Repository::discover(repo.dir()).unwrap();
    Setup::open(&repo, &sandbox.home("conduct")).unwrap()
}

fn is_set_up(folder: &Path, agent: Agent) -> bool {
    set_up_repository(folder, agent).unwrap().is_some()
}

/// A repository's setup, and Claude Code's settings file.
struct Bench {
    sandbox: Sandbox,
    setup: Setup,
    file: PathBuf,
}

impl Bench {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let setup = open(&sandbox, &Repo::init(&sandbox, "repo"));
        let file = sandbox.write("agent/settings.json", "");
        Self {
            sandbox,
            setup,
            file,
        }
    }

    fn add(&mut self, program: &str) -> Result<FileOutcome, Error> {
        let folder = self.sandbox.path("agent");
        self.setup.add_hooks(CLAUDE, &folder, Path::new(program))
    }

    fn remove(&mut self) -> FileOutcome {
        let folder = self.sandbox.path("agent");
        self.setup.remove_hooks(CLAUDE, &folder).unwrap()
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.file).unwrap()
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }
}

#[test]
fn settings_as_users_save_them_come_back_byte_for_byte() {
    let theirs = json!({
        "model": "opus", "big": 1e300, "env": {"NAME": "é\u{2028}"},
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
    });
    let pretty = format!("{theirs:#}\n");
    let mut bench = Bench::new();
    for before in [
        String::new(),
        "{}".into(),
        theirs.to_string(),
        "{ \"a\": 1, \"b\": \"x y\" }\n".into(),
        pretty.replace('\n', "\n  \n"),
        " {\n}\n\n".into(),
        "{\n  \"model\": \"opus\"\n}".into(),
        "// mine\n{\n  /* a */ \"model\": \"opus\", // b\n}\n".into(),
        pretty.replace('\n', "\r\n"),
        pretty.replace("  ", "\t"),
        format!("\u{feff}{pretty}"),
        pretty,
    ] {
        fs::write(&bench.file, &before).unwrap();
        assert_eq!(bench.add(PROGRAM).unwrap(), FileOutcome::Edited);
        let with_hooks = bench.text();
        assert_eq!(with_hooks.matches("hook claude-code").count(), 4);
        if before.contains('\r') {
            assert!(!with_hooks.replace("\r\n", "").contains('\n'));
        }
        assert_eq!(bench.add(PROGRAM).unwrap(), FileOutcome::None);
        assert_eq!(bench.remove(), FileOutcome::Edited);
        assert_eq!(bench.text(), before);
        assert_eq!(bench.remove(), FileOutcome::None);
    }
}

#[test]
fn any_settings_keep_their_meaning() {
    let hook = "[a-z \"]{0,8}".prop_map(|it| json!({"type": "command", "command": it}));
    let group = prop::collection::vec(hook, 1..3).prop_map(|it| json!({"hooks": it}));
    let groups = prop::collection::vec(group, 1..3);
    let hooks = prop::collection::btree_map("Stop|SessionEnd|PreToolUse", groups, 1..3);
    let others = prop::collection::btree_map("[a-d]", ".{0,5}", 0..3);
    proptest!(seeded(24), |(hooks in prop::option::of(hooks), others in others, is_pretty: bool)| {
        let mut before = json!(others);
        if let Some(hooks) = hooks {
            before["hooks"] = json!(hooks);
        }
        let mut bench = Bench::new();
        let text = if is_pretty { format!("{before:#}") } else { before.to_string() };
        fs::write(&bench.file, text).unwrap();
        bench.add(PROGRAM).unwrap();
        let with_hooks = bench.json();
        let (ours, theirs) = with_hooks["hooks"]["Stop"].as_array().unwrap().split_last().unwrap();
        prop_assert!(ours.to_string().contains("hook claude-code"));
        prop_assert_eq!(theirs, before["hooks"]["Stop"].as_array().map_or(&[][..], Vec::as_slice));
        bench.remove();
        prop_assert_eq!(bench.json(), before);
    });
}

#[test]
fn a_program_that_moved_replaces_its_hooks_and_keeps_what_the_user_added() {
    let mut bench = Bench::new();
    bench.add("/old/conduct").unwrap();
    let mut settings = bench.json();
    let group = &mut settings["hooks"]["Stop"][0]["hooks"];
    group[0]["timeout"] = 9.into();
    let theirs = json!({"type": "command", "command": "conduct log >>costs.txt"});
    group.as_array_mut().unwrap().push(theirs.clone());
    fs::write(&bench.file, settings.to_string()).unwrap();

    assert_eq!(bench.add("/new/conduct").unwrap(), FileOutcome::Edited);
    assert_eq!(bench.text(), settings.to_string().replace("/old/", "/new/"));
    bench.remove();
    assert_eq!(
        bench.json(),
        json!({"hooks": {"Stop": [{"hooks": [theirs]}]}})
    );
}

#[test]
fn settings_that_cannot_be_understood_are_not_touched() {
    let mut bench = Bench::new();
    let deep = "[".repeat(100_000);
    for (before, problem) in [
        (&b"{\"model\": "[..], "not JSON"),
        (b"{\"a\": 1 \"b\": 2}", "not JSON"),
        (deep.as_bytes(), "not JSON"),
        (b"[]", "not an object"),
        (b"{\"hooks\": []}", "`hooks` is not an object"),
        (b"{\"hooks\": {\"Stop\": 1}}", "`hooks.Stop` is not a list"),
        (b"\xff\xfe{\0}\0", "cannot read"),
    ] {
        fs::write(&bench.file, before).unwrap();
        let error = bench.add(PROGRAM).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
        assert_eq!(fs::read(&bench.file).unwrap(), before);
        assert_eq!(bench.setup.agents(), []);
    }
}

#[test]
fn hooks_act_in_the_repository_and_its_worktrees_and_in_no_clone() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("src/a", "a", "Start");
    let (folder, program) = (sandbox.path("agent"), Path::new(PROGRAM));
    open(&sandbox, &repo)
        .add_hooks(CLAUDE, &folder, program)
        .unwrap();
    repo.git(&["worktree", "add", "-q", "../side"]);
    repo.git(&["clone", "-q", ".", "../clone"]);
    Repo::init(&sandbox, "repo/nested");

    let acts = |path| is_set_up(&sandbox.path(path), CLAUDE);
    assert_eq!(
        ["repo", "repo/src", "repo/removed/since", "side"].map(acts),
        [true; 4]
    );
    assert_eq!(["clone", "repo/nested", "agent"].map(acts), [false; 3]);
    assert!(!is_set_up(repo.dir(), Agent::Codex));
}

#[test]
fn hooks_stay_until_the_last_repository_lets_go_even_one_that_moved() {
    let sandbox = Sandbox::new();
    let folder = sandbox.path("agent");
    for agent in Agent::ALL {
        let [first, second] = ["first", "second"].map(|name| Repo::init(&sandbox, name));
        let add = |repo| open(&sandbox, repo).add_hooks(agent, &folder, Path::new(PROGRAM));
        assert_eq!(add(&first).unwrap(), FileOutcome::Created);
        assert_eq!(add(&second).unwrap(), FileOutcome::None);
        let moved = Repo::at(&sandbox, agent.name());
        fs::rename(second.dir(), moved.dir()).unwrap();

        let remove = |repo| open(&sandbox, repo).remove_hooks(agent, &folder).unwrap();
        assert_eq!(remove(&first), FileOutcome::KeptFor(1));
        assert!(!is_set_up(first.dir(), agent));
        assert!(is_set_up(moved.dir(), agent));
        assert_eq!(remove(&moved), FileOutcome::Deleted);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}

#[test]
fn a_file_is_put_back_unless_someone_changed_it() {
    let Bench {
        sandbox, mut setup, ..
    } = Bench::new();
    sandbox.write("repo/theirs", "zero\n");
    for path in ["theirs", "deep/in/ours", "edited"] {
        setup.write(path, "one\n").unwrap();
        setup.write(path, "two\n").unwrap();
    }
    sandbox.write("repo/edited", "three\n");
    sandbox.write("repo/theirs", "two\r\n");

    let restored = ["theirs", "deep/in/ours", "edited"].map(|path| setup.restore(path).unwrap());
    assert_eq!(
        restored,
        [
            FileOutcome::Edited,
            FileOutcome::Deleted,
            FileOutcome::KeptAsChanged
        ]
    );
    assert_eq!(setup.read("theirs").unwrap().unwrap(), "zero\n");
    assert_eq!(setup.read("edited").unwrap().unwrap(), "three\n");
    assert!(!sandbox.path("repo/deep").exists());
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn linked_private_settings_stay_linked_and_private() {
        let mut bench = Bench::new();
        let real = bench.sandbox.write("dotfiles/claude.json", "{\"a\": 1}");
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        fs::remove_file(&bench.file).unwrap();
        symlink(&real, &bench.file).unwrap();
        bench.add(PROGRAM).unwrap();
        assert!(bench.file.is_symlink());
        assert!(
            fs::read_to_string(&real)
                .unwrap()
                .contains("hook claude-code")
        );
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn a_repositorys_links_lead_no_write_out_of_it() {
        let Bench {
            sandbox, mut setup, ..
        } = Bench::new();
        symlink("../agent", sandbox.path("repo/folder")).unwrap();
        symlink("../nothing", sandbox.path("repo/dangling")).unwrap();
        symlink(".git", sandbox.path("repo/git")).unwrap();
        for path in [
            "folder/new/file",
            "folder/settings.json",
            "dangling",
            "git/config",
        ] {
            let refused = setup.write(path, "text");
            assert!(
                matches!(refused, Err(Error::OutsideRepository(_))),
                "{path}"
            );
        }
    }

    #[test]
    fn a_hook_runs_a_program_with_any_name_and_never_fails_or_prints() {
        let mut bench = Bench::new();
        let script = "#!/bin/sh\necho \"$@\" >ran; echo out; echo err >&2; exit 2\n";
        let program = bench.sandbox.write("it's $a `b`/conduct", script);
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        bench.add(program.to_str().unwrap()).unwrap();
        let command = bench.json()["hooks"]["Stop"][0]["hooks"][0]["command"].clone();
        let mut shell = bench.sandbox.command("sh");
        let outcome = conduct_test_support::run(shell.args(["-c", command.as_str().unwrap()]));
        assert_eq!(
            (outcome.code, &*outcome.stdout, &*outcome.stderr),
            (0, "", "")
        );
        let ran = fs::read_to_string(bench.sandbox.path("ran")).unwrap();
        assert_eq!(ran, "hook claude-code\n");
    }
}
