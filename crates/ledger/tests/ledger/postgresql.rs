//! The same tests on PostgreSQL, and what only a server has.
#![cfg_attr(not(unix), allow(unused_imports))]

use std::env;
use std::process::Command;
use std::time::{Duration, Instant};

use conduct_ledger::{Error, Ledger, Location};
#[cfg(unix)]
use conduct_test_support::postgres::Postgres;
use conduct_test_support::run;
use postgres::{Client, NoTls};

use crate::{Scratch, calls};

/// Set in a run of these tests that is to use the database at this URL.
const DATABASE: &str = "CONDUCT_TEST_DATABASE";

/// The URL of an empty schema, if this run has a database.
pub fn new_schema() -> Option<String> {
    let url = env::var(DATABASE).ok()?;
    let mut client = Client::connect(&url, NoTls).unwrap();
    let number = client.query_one("SELECT pg_current_xact_id()::text", &[]);
    let schema = format!("test_{}", number.unwrap().get::<_, &str>(0));
    client
        .batch_execute(&format!("CREATE SCHEMA {schema}"))
        .unwrap();
    Some(format!("{url}?options=-c%20search_path%3D{schema}"))
}

fn at(url: &str) -> Scratch {
    Scratch::at(url.parse().unwrap(), tempfile::tempdir().unwrap())
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn every_other_test_passes_on_postgresql() {
    let server = Postgres::start_with(&[("postgresql.conf", "fsync = off\n")]);
    let mut again = Command::new(env::current_exe().unwrap());
    let outcome = run(again.env(DATABASE, server.url())).exits(0);
    let ledgers = "SELECT count(*) > 50 FROM pg_tables WHERE tablename = 'conduct_state'";
    assert_eq!(
        server.sql(&server.url(), ledgers),
        "t\n",
        "{}",
        outcome.stdout
    );
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn a_ledger_says_that_its_server_is_down_and_carries_on_when_it_is_back() {
    let server = Postgres::start();
    let location: Location = server.url().parse().unwrap();
    assert!(Ledger::open_existing(&location).unwrap().is_none());
    let (mut scratch, mut idle) = (at(&server.url()), at(&server.url()));
    scratch.store(&calls(0..1));

    server.stop();
    let errors = [
        scratch.ledger.store(&calls(1..2)).unwrap_err(),
        scratch.ledger.check().unwrap_err(),
        Ledger::open(&location).unwrap_err(),
    ];
    for error in errors {
        assert!(matches!(error, Error::Unreachable(_)), "{error:?}");
    }
    server.resume();
    scratch.store(&calls(1..2));
    assert_eq!(idle.record(&calls(2..3))["cost"]["row_count"], 3);

    let mut holder = Client::connect(&server.url(), NoTls).unwrap();
    holder
        .batch_execute("SELECT pg_advisory_lock(1668179060)")
        .unwrap();
    let mut hurried = Ledger::open(location.with_lock_timeout(Duration::from_millis(20))).unwrap();
    assert!(matches!(hurried.store(&calls(3..4)), Err(Error::Busy)));
    assert_eq!(hurried.lineages().unwrap()[0].calls, 3);

    server.sql(&server.url(), "UPDATE conduct_state SET version = 999");
    assert!(matches!(
        hurried.lineages(),
        Err(Error::Newer { found: 999, .. })
    ));
}

#[test]
fn no_form_of_a_location_shows_its_password() {
    for text in [
        "postgres://ada:SECRET@db.example:6432/team",
        "POSTGRESQL://ada:SE@CRET:SECRET/x@[::1]/team?sslmode=require",
        "postgres://ada@db.example/team?password=SECRET",
        "postgres://ada:SECRET?SECRET@db.example/team",
        "postgres://ada:123?SECRET@db.example/team",
        "postgres://ada:SECRET",
        "postgres:/ada:SECRET@db.example",
        "postgress://ada:SECRET@db.example",
        "host=db.example password=SECRET",
    ] {
        let shown = match text.parse::<Location>() {
            Ok(location) => format!("{location} {location:?}"),
            Err(error) => format!("{error} {error:?}"),
        };
        assert!(!shown.contains("CRET"), "{shown}");
    }
}

#[test]
fn a_mistyped_url_is_refused_unseen_and_a_path_is_a_file() {
    for text in [
        "postgres://ada@db:5432/r&password=SECRET",
        "postgres://ada@db:5432/r;password=SECRET",
        "postgres://ada@db:5432/r password=SECRET",
        "postgres://ada@db:5432/r&Password=SE@CRET",
        "postgres://ada@db/r&pass=SECRET",
        "postgres://ada;SECRET@db/r",
        "postgres://db/r?user=ada;password=SECRET",
        "postgres//ada:SECRET@db:5432/r",
        "postgres//db/r",
        "//ada:SECRET@db/r",
        "ada:SECRET@db:5432/r",
        "a:SECRET@db/r",
        "Host=db;Username=ada;Password=SECRET",
        "Server=db;Uid=ada;Pwd = SECRET",
    ] {
        let error = text.parse::<Location>().unwrap_err();
        assert!(!format!("{error} {error:?}").contains("CRET"), "{text}");
    }
    for text in [
        "team.db",
        "postgres/team.db",
        "./a:b@c.db",
        "/home/ada@corp/x=1.db",
        r"C:\Users\a@b\l.db",
    ] {
        assert_eq!(
            text.parse::<Location>().unwrap().path(),
            Some(text.as_ref())
        );
    }
    let odd: Location = "postgres://ada:a&b=c;d@db/my%20team".parse().unwrap();
    assert!(odd.to_string().ends_with("/my team"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn a_server_that_does_not_answer_is_given_up_on_after_one_wait() {
    let server = Postgres::start();
    let location: Location = server.url().parse().unwrap();
    let location = location.with_lock_timeout(Duration::from_secs(2));
    let mut ledger = Ledger::open(&location).unwrap();
    let processes = "SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1) UNION
                     SELECT pid::text FROM pg_stat_activity WHERE application_name = 'conduct'";
    let processes = server.sql(&server.url(), processes);
    let signal = |name| run(Command::new("kill").arg(name).args(processes.lines())).exits(0);

    signal("-STOP");
    let start = Instant::now();
    let stored = ledger.store(&calls(0..1)).map(drop);
    let waited = start.elapsed();
    let opened = Ledger::open(&location).map(drop);
    signal("-CONT");
    for outcome in [stored, opened] {
        assert!(matches!(outcome, Err(Error::Unreachable(_))), "{outcome:?}");
    }
    assert!((2..4).contains(&waited.as_secs()), "{waited:?}");
    assert_eq!(ledger.store(&calls(0..1)).unwrap().added, 1);
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn a_missing_permission_is_not_taken_for_an_empty_ledger() {
    let server = Postgres::start();
    let sql = |sql: &str| server.sql(&server.url(), sql);
    sql(&format!(
        "CREATE SCHEMA team; ALTER DATABASE postgres SET search_path = team, public;
         CREATE USER bo PASSWORD '{}'; GRANT ALL ON SCHEMA public TO bo",
        Postgres::PASSWORD
    ));
    at(&server.url()).store(&calls(0..1));
    let bo: Location = server.url().replace("//conduct:", "//bo:").parse().unwrap();
    for error in [
        Ledger::open_existing(&bo).unwrap_err(),
        Ledger::open(&bo).unwrap_err(),
    ] {
        assert!(
            error
                .to_string()
                .contains("permission denied for schema team"),
            "{error}"
        );
    }

    sql("GRANT USAGE ON SCHEMA team TO bo; GRANT SELECT ON ALL TABLES IN SCHEMA team TO bo");
    let reader = Ledger::open(&bo).unwrap();
    assert_eq!(reader.lineages().unwrap()[0].calls, 1);
    let refused = reader.check_writable().unwrap_err().to_string();
    assert!(refused.contains("permission denied"), "{refused}");
}
