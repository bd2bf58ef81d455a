//! `conduct report` on many merged pull requests, beside `conduct verify` on their bundles plus one
//! plain `git log` over the history.
//!
//! Each pull request has a commit of work and a bundle commit, and is merged, squashed or rebased
//! in turn. Its bundle has one conversation of 5 to 80 calls, or two for every fifth. The repository
//! is packed as after a clone. Each figure is the median of five whole runs. `PULL_REQUESTS` sets
//! the size.
#![allow(clippy::unwrap_used)]

use std::env;
use std::fs::File;
use std::io::{BufWriter, Write};

use conduct_test_support::bench::{Table, Target, conduct_binary, median, time_once};
use conduct_test_support::records::{bundle, conduct_record, jwks, pr_record, sign};
use conduct_test_support::{Repo, Sandbox, run};
use serde_json::{Value, json};

const START: u64 = 1_767_225_600;

fn main() {
    let size = env::var("PULL_REQUESTS").map(|size| vec![size.parse().unwrap()]);
    let mut table = Table::default();
    for pull_requests in size.unwrap_or_else(|_| vec![300, 3000]) {
        measure(pull_requests, &mut table);
    }
    table.print();
}

fn measure(pull_requests: u64, table: &mut Table) {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let stream = sandbox.path("history");
    write_history(
        BufWriter::new(File::create(&stream).unwrap()),
        pull_requests,
    );
    let stream = File::open(stream).unwrap();
    run(repo.command("git").arg("fast-import").stdin(stream)).exits(0);
    repo.git(&["repack", "-q", "-a", "-d", "-f"]);
    repo.git(&["reset", "-q", "--hard"]);

    let binary = conduct_binary();
    let conduct = |args: &[&str]| run(repo.command(binary.to_str().unwrap()).args(args)).exits(0);
    let verify = ["verify", ".mnemom/records", "--jwks", ".mnemom/jwks.json"];
    let mut samples = [const { Vec::new() }; 3];
    for _ in 0..5 {
        samples[0].push(time_once(|| (conduct(&verify), repo.git(&["log"]))));
        for (samples, by) in samples[1..].iter_mut().zip(["month", "pr"]) {
            samples.push(time_once(|| {
                let report = conduct(&["report", "--by", by]);
                let total = report.last_line().split_whitespace().nth(1);
                assert_eq!(total, Some(&*pull_requests.to_string()));
            }));
        }
    }
    let [floor, by_month, by_pr] = samples.map(median);
    for (by, ours) in [("month", by_month), ("pr", by_pr)] {
        let work = format!("`report --by {by}`, {pull_requests} pull requests");
        table.against_floor(&work, ours, floor, Target::AtMost(2.0));
    }
}

/// A PR record with a commit of its own, whose share is all of each conversation.
fn with_shares(number: u64, conversations: &[Value]) -> Value {
    let share = |record: &Value| {
        let mut share = record["cost"].clone();
        share.as_object_mut().unwrap().remove("as_of");
        share["lineage_key"] = record["lineage_key"].clone();
        share["commits"] = 1.into();
        share["spans"] = json!([{ "after": null, "up_to": "2026-01-01T00:00:00.000000Z" }]);
        share
    };
    let calls = conversations
        .iter()
        .map(|it| it["cost"]["row_count"].as_u64().unwrap());
    let calls: u64 = calls.sum();
    let (mut record, head) = (
        pr_record(&Vec::from_iter(conversations)),
        format!("{number:040x}"),
    );
    record["commits"] = json!([{ "sha": head, "bound": true }]);
    record["head_sha"] = head.into();
    record["cost"] = json!({
        "lineages": conversations.iter().map(share).collect::<Value>(), "row_count": calls,
        "model_cost_mmu": (calls * 2854).to_string(), "mu_status": "none", "mu_charged_mmu": null,
    });
    sign(record)
}

/// A stream for `git fast-import`.
fn write_history(mut out: impl Write, pull_requests: u64) {
    let mut marks = 0;
    let mut commit = |parents: &[u64], message: &str, files: &[&(String, String)]| {
        marks += 1;
        let committer = format!("Test <test@example.com> {} +0000", START + marks * 9000);
        let head = format!("commit refs/heads/main\nmark :{marks}\ncommitter {committer}");
        writeln!(out, "{head}\ndata {}\n{message}", message.len()).unwrap();
        for (word, parent) in ["from", "merge"].iter().zip(parents) {
            writeln!(out, "{word} :{parent}").unwrap();
        }
        for (path, text) in files {
            writeln!(out, "M 100644 inline {path}\ndata {}\n{text}", text.len()).unwrap();
        }
        marks
    };
    let mut random = fastrand::Rng::with_seed(16);
    let mut main = commit(&[], "Start", &[&(".mnemom/jwks.json".into(), jwks())]);
    for number in 1..=pull_requests {
        let conversations = 0..=u64::from(number % 5 == 0);
        let record = |which| conduct_record(2 * number + which, random.usize(5..=80), None);
        let mut statements: Vec<_> = conversations.map(record).collect();
        statements.push(with_shares(number, &statements));
        let path = format!(".mnemom/records/{number}.json");
        let attached = (path, bundle(&statements).to_string());
        let work = (format!("src/{}", number % 50), number.to_string());
        if number % 3 == 0 {
            main = commit(&[main], &format!("Work (#{number})"), &[&work, &attached]);
            continue;
        }
        let head = commit(&[main], "Work", &[&work]);
        let head = commit(&[head], "Attach the conduct record", &[&attached]);
        let message = format!("Merge pull request #{number} from example/topic");
        main = match number % 3 {
            1 => commit(&[main, head], &message, &[&work, &attached]),
            _ => head,
        };
    }
    out.flush().unwrap();
}
