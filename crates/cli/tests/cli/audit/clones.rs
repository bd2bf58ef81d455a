//! Judging pull requests from a clone alone.

use conduct_test_support::{Repo, Sandbox};
use serde_json::{Value, json};

use super::{BAD, audit, call, lockfile, record, report};

const ASK: &[&str] = &["--package", BAD, "--repo", "clone"];

/// A teammate's bundle of one call, for these commits.
fn bundle(conversation: &str, commits: &[String]) -> String {
    let commits = commits.iter().map(|sha| json!({"sha": sha, "bound": true}));
    let pull_request = json!({"typ": "AAP-PRRecord/v1", "commits": commits.collect::<Value>()});
    let bundle = record(&Sandbox::new(), &[call(conversation, 1, "")]);
    bundle.replacen('[', &format!("[{pull_request},"), 1)
}

/// Makes a pull request with a commit for each version of chalk, and merges it in this `way`.
fn pull_request(repo: &Repo, number: u64, versions: &[&str], way: &str) {
    repo.git(&["checkout", "-q", "-b", "work"]);
    let commits = versions.iter().enumerate().map(|(step, version)| {
        repo.write(&format!("{number}-{step}.txt"), "work");
        repo.git(&["add", "."]);
        repo.commit("web/package-lock.json", lockfile(version), "work")
    });
    let bundle = bundle(&number.to_string(), &commits.collect::<Vec<_>>());
    repo.commit(&format!(".mnemom/records/{number}.json"), bundle, "attach");
    repo.git(&["checkout", "-q", "main"]);
    repo.commit(&format!("{number}.txt"), "meanwhile", "meanwhile");
    match way {
        "merge" => repo.git(&["merge", "-q", "--no-edit", "work"]),
        "rebase" => repo.git(&["cherry-pick", "main..work"]),
        _ => {
            repo.git(&["merge", "-q", "--squash", "work"]);
            repo.git(&["commit", "-q", "-m", "squash"])
        }
    };
    repo.git(&["branch", "-q", "-D", "work"]);
}

/// Each pull request's cause, or its status if it has none, in the order of their numbers.
pub(crate) fn outcomes(report: &Value) -> Vec<&str> {
    let mut all: Vec<_> = report["pull_requests"].as_array().unwrap().iter().collect();
    all.sort_by_key(|it| it["number"].as_u64());
    let causes = all
        .into_iter()
        .map(|it| it["causes"][0].get("cause").unwrap_or(&it["status"]));
    causes.map(|it| it.as_str().unwrap()).collect()
}

#[test]
fn each_pull_request_is_judged_by_its_commits_however_it_was_merged() {
    for way in ["merge", "squash", "rebase"] {
        let sandbox = Sandbox::new();
        let repo = Repo::init(&sandbox, "origin");
        repo.commit("web/package-lock.json", lockfile("5.6.0"), "start");
        let versions: [&[_]; 6] = [
            &["5.6.0"],
            &["5.6.0", "5.6.1"],
            &["5.6.1"],
            &["5.6.2"],
            &["5.6.1", "5.6.2", "5.6.2"],
            &["5.6.2", "5.6.2"],
        ];
        for (number, versions) in (1..).zip(versions) {
            pull_request(&repo, number, versions, way);
        }
        repo.git(&["clone", "-q", "--no-local", ".", "../clone"]);

        // A squash leaves no trace of a version that the pull request itself replaced.
        let (fifth, affected) = if way == "squash" {
            ("history_only", 2)
        } else {
            ("affected", 3)
        };
        let found = report(&sandbox, ASK, [affected, 0, 6 - affected]);
        let expected = [
            "history_only",
            "affected",
            "affected",
            "base_matches",
            fifth,
            "history_only",
        ];
        assert_eq!(outcomes(&found), expected, "{way}");
        let evidence = &found["pull_requests"][0]["evidence"][0];
        assert_eq!(evidence["path"], "web/package-lock.json");
        assert_eq!(evidence["basis"], "pull_request");
        assert_eq!(found["gaps"][0]["lockfile_matches"][0]["version"], "5.6.1");
        assert!(
            audit(&sandbox, ASK)
                .stdout
                .contains("pull requests to review: #2, #3")
        );
        assert!(!sandbox.home("conduct").exists());
    }
}

#[test]
fn a_shallow_clone_does_not_blame_every_pull_request_for_its_one_commit() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "origin");
    repo.commit("web/package-lock.json", lockfile("5.6.0"), "start");
    pull_request(&repo, 1, &["5.6.0"], "squash");
    repo.commit("web/package-lock.json", lockfile("5.6.1"), "later");
    repo.git(&["clone", "-q", "--no-local", "--depth=1", ".", "../clone"]);
    assert_eq!(
        outcomes(&report(&sandbox, ASK, [0, 0, 1])),
        ["not_in_ledger"]
    );
    assert!(audit(&sandbox, ASK).stderr.contains("--unshallow"));
}

#[test]
fn several_repositories_are_audited_at_once() {
    let sandbox = Sandbox::new();
    for (number, name, version) in [(7, "api", "5.6.1"), (8, "web", "5.6.0")] {
        let repo = Repo::init(&sandbox, name);
        repo.commit("README", name, "start");
        pull_request(&repo, number, &[version], "squash");
    }
    let said = audit(
        &sandbox,
        &["--package", BAD, "--repo", "api", "--repo", "web"],
    )
    .exits(1);
    let lists =
        "pull requests to review: api#7\npull requests known only by their commits: web#8\n";
    assert!(said.stdout.contains(lists), "{}", said.stdout);
}

#[test]
fn the_report_of_a_crowded_bundle_stays_in_step_with_it() {
    let sandbox = Sandbox::new();
    let commits = (0..500).map(|n| json!({"sha": format!("{n:040x}"), "bound": true}));
    let pull_request = json!({"typ": "AAP-PRRecord/v1", "commits": commits.collect::<Value>()});
    let records = (0..500).map(|n| {
        json!({"typ": "AAP-ConductRecord/v1", "lineage_key": format!("c{n}"), "checkpoints": []})
    });
    let bundle =
        json!({"statements": records.chain([pull_request]).collect::<Value>()}).to_string();
    sandbox.write(".mnemom/records/1.json", &bundle);
    for format in [&[][..], &["--json"], &["--csv"]] {
        let printed = audit(&sandbox, &[&["--package", BAD], format].concat())
            .exits(3)
            .stdout;
        assert!(printed.contains("c499") && printed.len() < 10 * bundle.len());
    }
}
