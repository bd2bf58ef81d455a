//! GitLab, and servers whose certificates only the platform vouches for.

use std::fs;
use std::process::Command;

use conduct_pull_request::github::{ACTION_PLACEHOLDER, WORKFLOW};
use conduct_test_support::{Sandbox, repository, run};

use super::{KEY_SET, Member, assert_contains, assert_finds, result, team};
use crate::manual;

/// Gives a command the variables of a merge request pipeline.
fn in_gitlab<'a>(command: &'a mut Command, host: &Member) -> &'a mut Command {
    command.envs([
        ("CI_COMMIT_SHA", &*host.head()),
        (
            "CI_MERGE_REQUEST_DIFF_BASE_SHA",
            &host.git(&["rev-parse", "origin/topic~2"]),
        ),
        ("CI_MERGE_REQUEST_IID", "7"),
        ("CI_MERGE_REQUEST_PROJECT_ID", "1"),
        ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", ""),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""),
        ("CI_PROJECT_ID", "1"),
    ])
}

// Rules: PR-GITLAB
#[test]
fn gitlabs_variables_give_the_number_the_base_and_the_real_head() {
    let sandbox = Sandbox::new();
    let [first, second, host] = team(&sandbox);
    first.open(7, "one");
    host.pull("topic");
    let (head, main) = (host.head(), host.git(&["rev-parse", "origin/main"]));
    let mut check = host.conduct_command(&["pr", "check", "--json"]);
    let found = result(run(in_gitlab(&mut check, &host)));
    assert_finds(&found, "verified", 1, 0);
    assert_eq!(found["number"], 7);

    // In a fork, `origin/main` is the author's own.
    assert_contains(
        &run(check.env("CI_PROJECT_ID", "2")).exits(2).stderr,
        "--base",
    );

    host.commit("merged", "", "A merged result");
    let mut merged_results = host.conduct_command(&["pr", "check", "--json"]);
    in_gitlab(&mut merged_results, &host)
        .env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", head)
        .env("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", main);
    assert_finds(&result(run(&mut merged_results)), "verified", 1, 0);

    // The keys are the target's today, not those of where the branch started.
    second.change_keys(&["close", "first", "--in", KEY_SET]);
    host.git(&["fetch", "-q"]);
    for check in [check.env("CI_PROJECT_ID", "1"), &mut merged_results] {
        assert_eq!(result(run(check))["cause"], "key_closed");
    }
    host.git(&["update-ref", "-d", "refs/remotes/origin/main"]);
    assert_contains(&run(&mut check).exits(2).stderr, "git fetch");
}

#[test]
#[ignore = "needs bash"]
fn the_manuals_gitlab_job_runs() {
    let sandbox = Sandbox::new();
    let [first, _, host] = team(&sandbox);
    first.open(7, "one");
    host.pull("topic");
    host.git(&["update-ref", "-d", "refs/remotes/origin/main"]);
    let job = manual::blocks("docs/checking.md", "yaml").concat();
    let (_, script) = job.split_once("  script:\n").unwrap();
    let mut shell = manual::shell(&sandbox, &script.replace("    - ", ""));
    let shown = run(in_gitlab(&mut shell, &host).current_dir(host.dir())).exits(0);
    assert!(shown.last_line().starts_with("success"));
}

#[test]
fn the_workflow_that_init_writes_is_the_one_to_copy() {
    let to_copy = fs::read_to_string(repository("action/workflow.yml")).unwrap();
    assert_eq!(WORKFLOW, to_copy);
    assert!(
        !WORKFLOW
            .replace(ACTION_PLACEHOLDER, "example/conduct@1")
            .contains("OWNER")
    );
}

/// `SSL_CERT_FILE` names the platform's authorities only here.
#[cfg(target_os = "linux")]
mod tls {
    use std::io::{self, BufReader, Write};
    use std::net::TcpListener;
    use std::sync::Arc;
    use std::thread;

    use conduct_test_support::loopback::Request;
    use conduct_test_support::{Sandbox, run};
    use rustls::pki_types::PrivatePkcs8KeyDer;
    use rustls::{ServerConfig, ServerConnection, StreamOwned};

    use super::super::{BUNDLE, KEY_SET, assert_contains, team};

    /// The address of a server that gives `body` for every request, and its certificate.
    #[expect(deprecated, reason = "ring is the provider that conduct uses")]
    fn serve(body: String) -> (String, String) {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config =
            ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config.unwrap().with_no_client_auth();
        let config = config.with_single_cert(vec![identity.cert.der().clone()], key.into());
        let (config, listener) = (
            Arc::new(config.unwrap()),
            TcpListener::bind("127.0.0.1:0").unwrap(),
        );
        let url = format!("https://{}", listener.local_addr().unwrap());
        let answer = move |socket| -> io::Result<()> {
            let mut stream =
                StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            Request::read(&mut BufReader::new(&mut stream))?;
            let head = format!("connection: close\r\ncontent-length: {}", body.len());
            write!(stream, "HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}")
        };
        thread::spawn(move || {
            listener
                .incoming()
                .for_each(|it| drop(it.and_then(&answer)));
        });
        (url, identity.cert.pem())
    }

    #[test]
    fn a_key_set_and_github_are_reached_with_the_platforms_authorities() {
        let sandbox = Sandbox::new();
        let [first, ..] = team(&sandbox);
        first.open(7, "one");
        let (url, certificate) = serve(first.read(KEY_SET));
        let (api, api_certificate) = serve("[]".into());
        let mut verify = first.conduct_command(&["verify", BUNDLE, "--jwks-url", &url]);
        let stranger = sandbox.write("stranger.pem", &api_certificate);
        let refused = run(verify.env("SSL_CERT_FILE", stranger)).exits(2);
        assert_contains(&refused.stderr, "certificate");

        let authorities = sandbox.write("authorities.pem", certificate + &api_certificate);
        run(verify.env("SSL_CERT_FILE", &authorities)).exits(0);
        let mut outcome = first.conduct_command(&["pr", "outcome", "--github", "--recent"]);
        outcome.env("GITHUB_API_URL", format!("{api}/api/v3"));
        outcome.envs([
            ("GITHUB_REPOSITORY", "example/project"),
            ("GITHUB_TOKEN", "dummy"),
        ]);
        run(outcome.env("SSL_CERT_FILE", authorities)).exits(0);
    }
}
