//! An audit from git alone, against reading the same bundles and lockfiles.
//!
//! Each of 3,000 pull requests has two commits and a bundle of 5 to 80 calls. They are merged,
//! squashed and rebased in turn, and one in ten changes the lockfile.
//!
//! The floor, on one thread, is handed the ids of those files: it reads them from `git cat-file`
//! and parses each once. Finding them takes a walk of the history, which is reported beside it.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufWriter, Write};

use conduct_audit::lockfile::{Lockfile, LockfileFormat};
use conduct_git::{Repository, Tips};
use conduct_record_model::json::Document;
use conduct_test_support::bench::{Table, Target, conduct_binary, median, time_once};
use conduct_test_support::records::{bundle, conduct_record, pr_record};
use conduct_test_support::{Repo, Sandbox, run};
use serde_json::Value;

use crate::lockfiles;

const PULL_REQUESTS: u64 = 3000;
const LOCKFILE: &str = "package-lock.json";

pub fn measure(table: &mut Table) {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let stream = sandbox.path("history");
    write_history(BufWriter::new(File::create(&stream).unwrap()));
    let stream = File::open(stream).unwrap();
    run(repo.command("git").arg("fast-import").stdin(stream)).exits(0);
    repo.git(&["repack", "-adfq"]);
    repo.git(&["reset", "-q", "--hard"]);

    let repository = Repository::discover(repo.dir()).unwrap();
    let find = || {
        let wanted = |path: &str| path == LOCKFILE || path.starts_with(".mnemom/");
        let history = repository.file_history(Tips::All(&[]), wanted).unwrap();
        let written = history.into_iter().rev().filter(|it| it.parents.len() < 2);
        let files = written.flat_map(|it| it.changes);
        files
            .map(|it| (it.path == LOCKFILE, it.blob.unwrap()))
            .unzip()
    };
    let (is_lockfile, blobs): (Vec<_>, Vec<_>) = find();
    let read = || {
        let parse = |i: usize, bytes: Option<Vec<u8>>| {
            let text = String::from_utf8(bytes.unwrap()).unwrap();
            if is_lockfile[i] {
                black_box(Lockfile::parse(LockfileFormat::Npm, &text)).unwrap();
            } else {
                black_box(Document::parse(&text)).unwrap();
            }
        };
        repository.read_blobs(&blobs, u64::MAX, parse).unwrap();
    };
    let binary = conduct_binary();
    let audit = || {
        let args = ["audit", "--package", "npm:package-50@1.1.0", "--json"];
        run(repo.command(binary.to_str().unwrap()).args(args)).exits(1)
    };
    let report: Value = serde_json::from_str(&audit().stdout).unwrap();
    let all = report["pull_requests"].as_array().unwrap();
    let affected = all.iter().filter(|it| it["status"] == "affected").count();
    assert_eq!((all.len() as u64, affected), (PULL_REQUESTS, 1000));

    let mut samples = [const { Vec::new() }; 3];
    for _ in 0..5 {
        samples[0].push(time_once(audit));
        samples[1].push(time_once(read));
        samples[2].push(time_once(find));
    }
    let [ours, read, find] = samples.map(median);
    let work = "Audit 3,000 merged pull requests from git alone";
    table.against_floor(work, ours, read, Target::AtMost(2.0));
    let work = "The same, if the floor has to find the files too";
    table.against_floor(work, ours, read + find, Target::None);
}

/// A stream for `git fast-import`.
fn write_history(mut out: impl Write) {
    let mut marks = 0;
    let mut commit = |parents: &[u64], files: &[(String, String)]| {
        marks += 1;
        let committer = format!("A <a@example.com> {} +0000", 1_700_000_000 + marks * 3600);
        let head = format!("commit refs/heads/main\nmark :{marks}\ncommitter {committer}");
        writeln!(out, "{head}\ndata 0").unwrap();
        for (word, parent) in ["from", "merge"].iter().zip(parents) {
            writeln!(out, "{word} :{parent}").unwrap();
        }
        for (path, text) in files {
            writeln!(out, "M 644 inline {path}\ndata {}\n{text}", text.len()).unwrap();
        }
        marks
    };
    let mut random = fastrand::Rng::with_seed(15);
    let mut versions = lockfiles::versions().map(|text| (LOCKFILE.to_owned(), text));
    let mut main = commit(&[], &[versions.next().unwrap()]);
    for number in 1..=PULL_REQUESTS {
        let source = |step: u64| (format!("src/{}/{step}", number % 50), number.to_string());
        let mut files = vec![source(0), source(1)];
        files.extend((number % 10 == 0).then(|| versions.next().unwrap()));
        let record = conduct_record(number, random.usize(5..=80), None);
        let attached = bundle(&[record.clone(), pr_record(&[&record])]).to_string();
        files.push((format!(".mnemom/records/{number}.json"), attached));
        if number % 3 == 0 {
            main = commit(&[main], &files);
            continue;
        }
        let (work, attached) = files.split_at(files.len() - 1);
        let steps = [&work[1..], &work[..1], attached].into_iter();
        let head = steps.fold(main, |parent, files| commit(&[parent], files));
        main = if number % 3 == 1 {
            commit(&[main, head], &files)
        } else {
            head
        };
    }
    out.flush().unwrap();
}
