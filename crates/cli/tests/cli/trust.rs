//! Where the keys of a check may come from.

use conduct_test_support::loopback::Provider;
use conduct_test_support::{Outcome, records, run};
use serde_json::Value;

use crate::verify::with_bundles;
use crate::{command, conduct};

#[test]
fn never_from_the_input_or_beside_it() {
    let (sandbox, mut bundle) = (with_bundles(), records::pr_bundle(1, [1]));
    bundle["keys"] = records::jwks().parse::<Value>().unwrap()["keys"].take();
    sandbox.write("with-keys.json", bundle.to_string());
    for args in [
        ["verify", "with-keys.json"],
        ["verify", "."],
        ["show", "good.json"],
    ] {
        assert!(
            conduct(&sandbox, &args)
                .exits(2)
                .stderr
                .contains("no keys to check against")
        );
    }
}

#[test]
fn an_option_comes_before_the_variable() {
    let sandbox = with_bundles();
    sandbox.write("none.json", r#"{"keys":[]}"#);
    let verify = |args: &[&str]| {
        run(command(&sandbox)
            .env("CONDUCT_JWKS", "jwks.json")
            .args(["verify", "good.json"])
            .args(args))
    };
    assert!(
        verify(&[])
            .exits(0)
            .stdout
            .starts_with("keys: jwks.json (from CONDUCT_JWKS)\n")
    );
    verify(&["--jwks", "none.json"]).exits(1);
    assert!(
        verify(&["--jwks", "good.json"])
            .exits(2)
            .stderr
            .contains("it is not a key set")
    );
}

fn from_server(status: u16, body: String) -> (Outcome, usize) {
    let server =
        Provider::start(move |_, reply| reply.whole(status, &[("location", "/moved")], &body));
    let url = format!("{}/jwks.json", server.url());
    let outcome = conduct(
        &with_bundles(),
        &["verify", "good.json", "--jwks-url", &url],
    );
    (outcome, server.requests().len())
}

#[test]
fn a_url_is_fetched_once_within_a_size_and_never_redirected() {
    let (fetched, requests) = from_server(200, records::jwks());
    assert!(
        fetched
            .exits(0)
            .stdout
            .starts_with("keys: http://127.0.0.1:")
    );
    assert_eq!(requests, 1);

    for (status, padding, cause) in [
        (302, 0, "redirects are not followed"),
        (404, 0, "404 Not Found"),
        (200, 1 << 20, "larger than the limit"),
    ] {
        let (refused, requests) = from_server(status, records::jwks() + &" ".repeat(padding));
        assert!(refused.exits(2).stderr.contains(cause), "{cause}");
        assert_eq!(requests, 1);
    }
}

#[test]
fn a_file_of_the_wrong_kind_is_named() {
    let sandbox = with_bundles();
    sandbox.write("empty.json", "\r\n");
    sandbox.write("log.jsonl", "{}\n{}\n");
    sandbox.write("key.pem", "-----BEGIN PUBLIC KEY-----\n");
    for (file, keys, cause) in [
        ("empty.json", "jwks.json", "empty.json: it is empty"),
        ("log.jsonl", "jwks.json", "`conduct record` makes a bundle"),
        ("good.json", "key.pem", "it is a PEM file"),
        ("good.json", "http://127.0.0.1:1/jwks.json", "--jwks-url"),
    ] {
        for command in ["verify", "show"] {
            let refused = conduct(&sandbox, &[command, file, "--jwks", keys]).exits(2);
            assert!(refused.stderr.contains(cause), "{}", refused.stderr);
        }
    }
}
