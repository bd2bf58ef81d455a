//! `conduct init`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use conduct_test_support::{Outcome, Repo, Sandbox, run};
use serde_json::Value;
use walkdir::WalkDir;

const KEY_SET: &str = ".mnemom/jwks.json";
const WORKFLOW: &str = ".github/workflows/conduct.yml";

/// `conduct init` with only git on its path, so that it finds none of the developer's agents.
fn command(sandbox: &Sandbox, repo: &Repo) -> Command {
    let programs = sandbox.home("bin");
    if fs::create_dir(&programs).is_ok() {
        let path = env::var_os("PATH").unwrap();
        let mut gits = env::split_paths(&path).map(|folder| folder.join("git"));
        let git = gits.find(|git| git.is_file()).unwrap();
        std::os::unix::fs::symlink(git, programs.join("git")).unwrap();
    }
    let mut command = crate::command(sandbox);
    command
        .current_dir(repo.dir())
        .env("PATH", programs)
        .arg("init");
    command
}

pub fn init(sandbox: &Sandbox, repo: &Repo, args: &[&str]) -> Outcome {
    run(command(sandbox, repo).args(args))
}

/// Everything in the sandbox but conduct's own home.
fn everything(sandbox: &Sandbox) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = [sandbox.home(""), sandbox.path("")].map(WalkDir::new);
    let paths = entries
        .into_iter()
        .flatten()
        .map(|it| it.unwrap().into_path());
    let own = ["conduct", "bin"].map(|folder| sandbox.home(folder));
    let others = paths.filter(|path| !own.iter().any(|own| path.starts_with(own)));
    others
        .map(|path| (path.clone(), fs::read(path).ok()))
        .collect()
}

fn text(repo: &Repo, path: &str) -> String {
    fs::read_to_string(repo.dir().join(path)).unwrap()
}

#[track_caller]
fn assert_says(outcome: &Outcome, phrases: &[&str]) {
    for phrase in phrases {
        assert!(outcome.stdout.contains(phrase), "{phrase}: {outcome:#?}");
    }
}

#[test]
fn it_shows_each_change_does_nothing_twice_and_is_undone() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.commit("src/a", "a", "Start");
    let theirs = "{\n  \"env\": {\n    \"TOKEN\": \"CANARY\"\n  }\n}\n";
    sandbox.write(sandbox.home(".claude/settings.json"), theirs);
    sandbox.write(sandbox.home(".codex/config.toml"), "model = 'm'\n");
    sandbox.write(sandbox.home(".gemini/settings.json"), "// mine\n{}\n");
    sandbox.write(sandbox.home(".config/opencode/node_modules/any"), "");
    let before = everything(&sandbox);

    let first = run(command(&sandbox, &repo).current_dir(repo.dir().join("src"))).exits(0);
    let set_up = everything(&sandbox);
    let changed = set_up
        .iter()
        .filter(|(path, bytes)| bytes.is_some() && before.get(*path) != Some(bytes));
    let changed = changed.filter_map(|(path, _)| path.file_name()?.to_str());
    let shown: Vec<_> = changed
        .filter(|&name| name != "conduct-setup.json")
        .collect();
    assert_eq!(shown.len(), 6, "{shown:?}");
    assert_says(&first, &shown);
    assert_says(
        &first,
        &["Codex skips hooks until you trust them", "/hooks"],
    );
    assert!(!first.stdout.contains("CANARY"));
    assert!(first.stderr.contains("made signing key"));
    let keys: Value = text(&repo, KEY_SET).parse().unwrap();
    assert_says(&first, &[keys["keys"][0]["kid"].as_str().unwrap()]);
    assert!(keys["keys"][0].get("d").is_none());

    assert_says(&init(&sandbox, &repo, &[]).exits(0), &["nothing to change"]);
    assert_eq!(everything(&sandbox), set_up);

    assert_says(&init(&sandbox, &repo, &["--remove"]).exits(0), &shown);
    assert_eq!(everything(&sandbox), before);
    assert_says(
        &init(&sandbox, &repo, &["--remove"]).exits(0),
        &["nothing to change"],
    );
    assert!(
        crate::conduct(&sandbox, &["key", "list"])
            .exits(0)
            .stdout
            .contains("active")
    );
}

#[test]
fn an_agent_is_found_by_its_folder_or_its_program_or_is_named() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let files = [
        ".claude/settings.json",
        ".codex/hooks.json",
        ".gemini/settings.json",
    ];
    let hooked = || files.map(|file| sandbox.home(file).exists());
    assert_says(
        &init(&sandbox, &repo, &[]).exits(0),
        &["No agent was found"],
    );
    assert_eq!(hooked(), [false; 3]);

    fs::copy(sandbox.home("bin/git"), sandbox.home("bin/gemini")).unwrap();
    init(&sandbox, &repo, &["--agent", "Claude"]).exits(0);
    assert_eq!(hooked(), [true, false, false]);
    init(&sandbox, &repo, &[]).exits(0);
    assert_eq!(hooked(), [true, false, true]);

    init(&sandbox, &repo, &["--remove", "--agent", "claude-code"]).exits(0);
    assert_eq!(hooked(), [false, false, true]);
    assert!(repo.dir().join(KEY_SET).exists());
    init(&sandbox, &repo, &["--remove", "--agent", "gemini-cli"]).exits(0);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    let unknown = init(&sandbox, &repo, &["--agent", "emacs"]).exits(2);
    assert!(unknown.stderr.contains("claude-code, codex"));
}

#[test]
fn opencode_gets_no_plugin_unasked_while_that_would_hold_it_up() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    sandbox.write(sandbox.home(".config/opencode/opencode.json"), "{}");
    let plugin = sandbox.home(".config/opencode/plugins/conduct.js");
    assert_says(
        &init(&sandbox, &repo, &[]).exits(0),
        &["opencode has no hooks yet"],
    );
    assert!(!plugin.exists());
    init(&sandbox, &repo, &["--agent", "opencode"]).exits(0);
    assert!(plugin.exists());
    assert!(!init(&sandbox, &repo, &[]).stdout.contains("no hooks yet"));
}

#[test]
fn a_second_person_joins_and_leaves_without_harm_to_the_first() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    let origin = Repo::init(&first, "repo");
    init(&first, &origin, &[]).exits(0);
    origin.write(WORKFLOW, text(&origin, WORKFLOW).replace("OWNER/", "us/"));
    origin.git(&["add", "."]);
    origin.git(&["commit", "-qm", "Set conduct up"]);
    let clone = Repo::init(&second, "repo");
    clone.git(&["pull", "-q", origin.dir().to_str().unwrap()]);

    let joined = init(&second, &clone, &[]).exits(0);
    assert!(!joined.stdout.contains(WORKFLOW), "{}", joined.stdout);
    assert_eq!(
        clone.git(&["status", "--porcelain"]),
        format!(" M {KEY_SET}")
    );
    assert_eq!(text(&clone, KEY_SET).matches("\"kid\"").count(), 2);
    init(&second, &clone, &["--remove"]).exits(0);
    assert_eq!(clone.git(&["status", "--porcelain"]), "");

    origin.commit(".mnemom/records/1.json", "{}", "Attach a record");
    let left = init(&first, &origin, &["--remove"]).exits(0);
    assert_says(
        &left,
        &[&format!("kept {WORKFLOW}"), &format!("kept {KEY_SET}")],
    );
    assert_eq!(origin.git(&["status", "--porcelain"]), "");
}

#[test]
fn undoing_brings_no_revoked_key_back() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let key = |args: &[&str]| crate::conduct(&sandbox, &[&["key"], args].concat()).exits(0);
    let stolen = key(&["new"]).last_line().to_owned();
    repo.write(KEY_SET, key(&["jwks"]).stdout);
    key(&["revoke", &stolen]);
    for args in [&[][..], &["--remove"]] {
        init(&sandbox, &repo, args).exits(0);
        assert!(!text(&repo, KEY_SET).contains(&stolen));
    }
}

#[test]
fn a_broken_file_is_named_and_left_and_stops_nothing_else() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    repo.write(KEY_SET, "<<<<<<< ours\n");
    let settings = sandbox.write(sandbox.home(".claude/settings.json"), "{\"a\": ");
    let turned_off = r#"{"hooksConfig": {"enabled": false}}"#;
    sandbox.write(sandbox.home(".gemini/settings.json"), turned_off);

    let outcome = init(&sandbox, &repo, &[]).exits(2);
    for file in [KEY_SET, settings.to_str().unwrap()] {
        assert!(outcome.stderr.contains(file), "{}", outcome.stderr);
    }
    assert_says(
        &outcome,
        &[WORKFLOW, "turned on Gemini CLI", "`hooksConfig.enabled`"],
    );
    init(&sandbox, &repo, &["--remove"]).exits(0);
    assert_eq!(text(&repo, KEY_SET), "<<<<<<< ours\n");
    assert_eq!(fs::read_to_string(settings).unwrap(), "{\"a\": ");
}

#[test]
fn outside_a_repository_nothing_is_made() {
    let sandbox = Sandbox::new();
    let outcome = crate::conduct(&sandbox, &["init"]).exits(2);
    assert!(
        outcome.stderr.contains("git repository"),
        "{}",
        outcome.stderr
    );
    assert_eq!(fs::read_dir(sandbox.home("")).unwrap().count(), 0);
}

#[test]
fn the_home_that_it_makes_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    init(&sandbox, &Repo::init(&sandbox, "repo"), &[]).exits(0);
    let home = fs::metadata(sandbox.home("conduct")).unwrap();
    assert_eq!(home.permissions().mode() & 0o777, 0o700);
}
