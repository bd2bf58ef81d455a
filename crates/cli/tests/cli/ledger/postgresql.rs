//! The commands on a PostgreSQL server: logging in, TLS and grants.

use std::fs;

use conduct_test_support::postgres::Postgres;
use conduct_test_support::{Outcome, Sandbox, run};

use super::event_file;
use crate::{command, manual};

fn conduct(sandbox: &Sandbox, variables: &[(&str, &str)], args: &[&str]) -> Outcome {
    let outcome = run(command(sandbox).envs(variables.iter().copied()).args(args));
    assert!(!format!("{outcome:?}").contains(Postgres::PASSWORD));
    outcome
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_manuals_grants_are_enough_for_a_writer_and_a_reader() {
    let (server, sandbox) = (Postgres::start(), Sandbox::new());
    let url = server.url();
    let (events, port) = (
        event_file(&sandbox, "c1", 0..2001),
        server.port().to_string(),
    );
    conduct(
        &sandbox,
        &[("CONDUCT_LEDGER", &url)],
        &["record", "--events", &events],
    )
    .exits(0);
    server.sql(&url, &manual::blocks("docs/sharing.md", "sql").concat());
    for (user, role) in [("ada", "conduct_writer"), ("bo", "conduct_reader")] {
        server.sql(
            &url,
            &format!(
                "CREATE USER {user} PASSWORD '{}' IN ROLE {role}",
                Postgres::PASSWORD
            ),
        );
    }

    let writer = [
        ("CONDUCT_LEDGER", "postgres://"),
        ("PGHOST", "127.0.0.1"),
        ("PGPORT", &port),
        ("PGDATABASE", "postgres"),
        ("PGUSER", "ada"),
        ("PGPASSWORD", Postgres::PASSWORD),
        ("CONDUCT_ORG_ID", "acme"),
    ];
    fs::write(
        sandbox.home(".pgpass"),
        format!(
            "other:*:*:bo:wrong\n127.0.0.1:*:*:bo:{}\n",
            Postgres::PASSWORD
        ),
    )
    .unwrap();
    let reader = [(
        "CONDUCT_LEDGER",
        &*format!("postgresql://bo@127.0.0.1:{port}/postgres"),
    )];
    let events = event_file(&sandbox, "c1", 2001..2002);
    conduct(&sandbox, &writer, &["record", "--events", &events]).exits(0);
    conduct(&sandbox, &writer, &["prune", "--older-than=0d"]).exits(0);

    let log = conduct(&sandbox, &reader, &["log"]).exits(0);
    let digest = log.last_line().split_whitespace().nth(5).unwrap();
    conduct(&sandbox, &reader, &["lists", digest, "--output=pages"]).exits(0);
    conduct(&sandbox, &reader, &["audit", "--model", "claude-haiku-4-5"]).exits(1);
    sandbox.write(
        "export.jsonl",
        conduct(&sandbox, &reader, &["export"]).exits(0).stdout,
    );
    let refused = conduct(&sandbox, &reader, &["forget", "c1"]).exits(2);
    assert!(
        refused.stderr.contains("permission denied"),
        "{}",
        refused.stderr
    );

    let upstreams = ["anthropic", "openai", "gemini"]
        .map(|it| format!("--upstream={it}=http://127.0.0.1:{port}"));
    let mut serve = vec!["serve", "--listen=127.0.0.1:0"];
    serve.extend(upstreams.iter().map(String::as_str));
    let refused = conduct(&sandbox, &reader, &serve).exits(2).stderr;
    assert!(refused.contains("permission denied"), "{refused}");

    for args in [
        &["forget", "c1"][..],
        &["forget", "--undo", "c1"],
        &["import", "export.jsonl"],
    ] {
        conduct(&sandbox, &writer, args).exits(0);
    }
    assert_eq!(
        conduct(&sandbox, &reader, &["log"]).exits(0).stdout,
        log.stdout
    );
    assert!(!sandbox.home("conduct/ledger.db").exists());

    let wrong = url.replace("conduct:", "nobody:");
    let failed = conduct(&sandbox, &[("CONDUCT_LEDGER", &wrong)], &["log"]).exits(2);
    assert!(
        failed.stderr.contains("password authentication failed"),
        "{}",
        failed.stderr
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_checked_as_far_as_sslmode_asks() {
    let certify = || rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let (ours, other, sandbox) = (certify(), certify(), Sandbox::new());
    let server = Postgres::start_with(&[
        ("postgresql.conf", "ssl = on\n"),
        ("server.crt", &ours.cert.pem()),
        ("server.key", &ours.signing_key.serialize_pem()),
    ]);
    sandbox.write("ours.pem", ours.cert.pem());
    sandbox.write("other.pem", other.cert.pem());
    let by_name = server.url().replace("127.0.0.1", "localhost");
    for (url, parameters, code) in [
        (
            &by_name,
            "sslmode=verify-full&sslrootcert=ours.pem&channel_binding=require",
            0,
        ),
        (&by_name, "sslmode=verify-full&sslrootcert=other.pem", 2),
        (&by_name, "sslmode=verify-full", 2),
        (&by_name, "sslmode=require&sslrootcert=other.pem", 2),
        (&server.url(), "sslmode=verify-full&sslrootcert=ours.pem", 2),
        (&server.url(), "sslmode=verify-ca&sslrootcert=ours.pem", 0),
        // Channel binding works only over TLS.
        (&server.url(), "channel_binding=require", 0),
        (&server.url(), "sslmode=disable&channel_binding=require", 2),
    ] {
        let url = format!("{url}?{parameters}");
        let outcome = conduct(&sandbox, &[("CONDUCT_LEDGER", &url)], &["log"]);
        assert_eq!(outcome.code, code, "{parameters}: {}", outcome.stderr);
    }

    let plain = Postgres::start();
    let variables = [("CONDUCT_LEDGER", &*plain.url()), ("PGSSLMODE", "require")];
    assert!(
        conduct(&sandbox, &variables, &["log"])
            .exits(2)
            .stderr
            .contains("TLS")
    );
}
