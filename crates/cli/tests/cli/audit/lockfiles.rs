//! Finding the file behind a hash.

use std::fs;

use conduct_test_support::{Repo, Sandbox, test_data};

use super::{BAD, audit, call, lockfile, record, report};

#[test]
fn a_lockfile_is_found_in_any_ref_folder_and_line_ending() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "");
    let [good, bad, amended, ignored] = ["5.6.0", "5.6.1", "5.6.2", "5.6.3"].map(lockfile);
    let crlf = |text: &str| text.replace('\n', "\r\n");
    repo.commit("package-lock.json", crlf(&good), "good");
    repo.git(&["checkout", "-q", "-b", "side"]);
    let commit = repo.commit("apps/web/package-lock.json", &bad, "bad");
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("package-lock.json", &amended, "undone");
    repo.git(&["reset", "-q", "--hard", "HEAD~"]);
    repo.write(".gitignore", "local\n");
    repo.write("local/package-lock.json", &ignored);
    let ran_on = [crlf(&bad), bad, crlf(&good), good, amended, ignored];
    let calls: Vec<_> = (1..)
        .zip(ran_on)
        .map(|(day, text)| call("a", day, text))
        .collect();
    record(&sandbox, &calls);

    let report = report(&sandbox, &["--package", BAD], [2, 4, 0]);
    let place = &report["substrates"][0]["lockfile"][0];
    assert_eq!(place["path"], "apps/web/package-lock.json");
    assert_eq!(place["commit"], commit);
}

#[test]
fn a_shallow_clone_is_unknown_until_another_repository_or_a_copy_is_given() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "full");
    let bad = lockfile("5.6.1");
    repo.commit("package-lock.json", &bad, "bad");
    repo.commit("package-lock.json", lockfile("5.6.2"), "repair");
    repo.git(&["clone", "-q", "--no-local", "--depth=1", ".", "../shallow"]);
    repo.git(&["clone", "-q", "--bare", ".", "../bare"]);
    sandbox.write("saved.json", &bad);
    record(&sandbox, &[call("a", 1, bad)]);

    let shallow = ["--package", BAD, "--repo", "shallow"];
    assert!(
        audit(&sandbox, &shallow)
            .exits(3)
            .stderr
            .contains("--unshallow")
    );
    for more in [
        ["--repo", "full"],
        ["--repo", "bare"],
        ["--lockfile", "saved.json"],
    ] {
        report(&sandbox, &[&shallow[..], &more].concat(), [1, 0, 0]);
    }
}

#[test]
fn a_requirements_file_from_powershell_is_read_from_history() {
    let sandbox = Sandbox::new();
    let text = "\u{feff}litellm==1.82.7\r\n".encode_utf16();
    let bytes: Vec<_> = text.flat_map(u16::to_le_bytes).collect();
    Repo::init(&sandbox, "").commit("requirements.txt", &bytes, "freeze");
    fs::remove_file(sandbox.path("requirements.txt")).unwrap();
    record(&sandbox, &[call("a", 1, bytes)]);
    report(&sandbox, &["--package", "pypi:litellm@1.82.7"], [1, 0, 0]);
}

#[test]
#[ignore = "needs the test data"]
fn real_advisories_find_the_real_lockfiles_that_they_affect() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "");
    let mut calls = Vec::new();
    for dir in fs::read_dir(test_data("lockfiles")).unwrap() {
        for file in fs::read_dir(dir.unwrap().path()).into_iter().flatten() {
            let file = file.unwrap();
            let bytes = fs::read(file.path()).unwrap();
            repo.commit(file.file_name().to_str().unwrap(), &bytes, "lock");
            calls.push(call(&calls.len().to_string(), 1, bytes));
        }
    }
    record(&sandbox, &calls);
    // Each has minimist 1.2.5, pyjwt 2.3.0 or smallvec 1.6.0. Six are npm's, with chalk 5.6.0.
    for (advisory, counts) in [("osv", [11, 0, 0]), ("osv/MAL-2025-46969.json", [0, 6, 5])] {
        report(
            &sandbox,
            &["--advisory", test_data(advisory).to_str().unwrap()],
            counts,
        );
    }
}
