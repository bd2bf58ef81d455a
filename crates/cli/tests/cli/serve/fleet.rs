//! The setup of `docs/gateway-fleet.md`: two gateways on one PostgreSQL, behind nginx.
#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::net::{TcpListener, TcpStream};
use std::process::Child;
use std::thread;

use conduct_test_support::loopback::{ANSWER, Call, Provider, Serve, eventually};
use conduct_test_support::postgres::Postgres;
use conduct_test_support::{Sandbox, run};
use serde_json::{Value, json};

use super::messages;
use crate::manual;

const PAGE: &str = "docs/gateway-fleet.md";

/// A gateway as the page's unit starts it, in a home of its own and on a free port.
struct Member {
    gateway: Serve,
    _home: Sandbox,
}

impl Member {
    fn start(provider: &Provider, ledger: &str, signing_key: &str) -> Self {
        let unit = manual::blocks(PAGE, "ini").concat();
        let line = unit.lines().find_map(|it| it.strip_prefix("ExecStart="));
        let options = line
            .unwrap()
            .strip_prefix("/usr/local/bin/conduct serve --listen 127.0.0.1:%i");
        let home = Sandbox::new();
        let mut command = super::command(&home, provider);
        command.args(options.unwrap().split_whitespace());
        for line in manual::blocks(PAGE, "env").concat().lines() {
            match line.split_once('=').unwrap() {
                (name @ "CONDUCT_LEDGER", _) => command.env(name, ledger),
                (name @ "CONDUCT_SIGNING_KEY", _) => command.env(name, signing_key),
                (name, value) => command.env(name, value),
            };
        }
        let gateway = Serve::start(&mut command);
        Self {
            gateway,
            _home: home,
        }
    }

    fn health(&self) -> u16 {
        Call::get("/health").send(self.gateway.address).status
    }

    fn read(&self, target: &str) -> Value {
        let call = Call::get(target).header("x-mnemom-api-key", "API_SECRET");
        call.send(self.gateway.address).json(200)
    }
}

/// The page's nginx, with only its addresses and files changed.
pub struct Front {
    nginx: Child,
    pub port: u16,
    /// It holds `certificate.pem`.
    pub sandbox: Sandbox,
}

impl Front {
    pub fn start(gateways: [&Serve; 2]) -> Self {
        let sandbox = Sandbox::new();
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        sandbox.write("certificate.pem", identity.cert.pem());
        sandbox.write("certificate-key.pem", identity.signing_key.serialize_pem());
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let site = (manual::blocks(PAGE, "nginx").concat())
            .replace("127.0.0.1:8781", &gateways[0].address.to_string())
            .replace("127.0.0.1:8782", &gateways[1].address.to_string())
            .replace("listen 443", &format!("listen 127.0.0.1:{port}"))
            .replace("/etc/conduct/", "");
        let kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let folders = kinds.map(|kind| format!("{kind}_temp_path tmp;")).concat();
        // One process, which can then simply be killed. It never changes its user, but as root it
        // looks one up, and some builds' default group does not exist.
        let main = "user root; daemon off; master_process off; pid nginx.pid; events {}";
        sandbox.write(
            "nginx.conf",
            format!("{main} http {{ access_log off; {folders} {site} }}"),
        );
        let mut nginx = sandbox.command("nginx");
        nginx
            .args(["-e", "error.log", "-c", "nginx.conf", "-p"])
            .arg(sandbox.path(""));
        let nginx = nginx.spawn().expect("nginx is installed");
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self {
            nginx,
            port,
            sandbox,
        }
    }

    fn curl(&self, target: &str, key: &str, more: &[&str]) -> String {
        let mut curl = self.sandbox.command("curl");
        curl.args(["-sS", "--fail-with-body", "--cacert", "certificate.pem"]);
        curl.args(["-H", &format!("X-Mnemom-Api-Key: {key}")])
            .args(more);
        run(curl.arg(format!("https://127.0.0.1:{}{target}", self.port)))
            .exits(0)
            .stdout
    }

    fn call(&self, conversation: &str) {
        let body = json!({"model": "claude-sonnet-4-6", "stream": true}).to_string();
        let named = format!("session_id: {conversation}");
        let answer = self.curl(
            "/anthropic/v1/messages",
            "PROXY_SECRET",
            &["-H", &named, "-d", &body],
        );
        assert!(answer.contains(ANSWER) && answer.contains("message_stop"));
    }
}

impl Drop for Front {
    fn drop(&mut self) {
        let _ = self.nginx.kill();
        let _ = self.nginx.wait();
    }
}

fn two_members(provider: &Provider, server: &Postgres) -> [Member; 2] {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519)
        .unwrap()
        .serialize_pem();
    [(); 2].map(|()| Member::start(provider, &server.url(), &key))
}

#[test]
#[ignore = "needs PostgreSQL, nginx and curl"]
fn two_gateways_behind_nginx_make_one_chain_and_survive_a_restart() {
    let (provider, server) = (Provider::of_models(), Postgres::start());
    let mut members = two_members(&provider, &server);
    let front = Front::start(members.each_ref().map(|it| &it.gateway));
    let bundle = || front.curl("/v1/conversations/shared/bundle", "API_SECRET", &[]);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..5 {
                    front.call("shared");
                    bundle();
                }
            });
        }
    });
    for member in &members {
        let metrics = Call::get("/metrics").header("x-mnemom-api-key", "API_SECRET");
        assert!(
            metrics
                .send(member.gateway.address)
                .text(200)
                .contains("usage=\"known\"")
        );
    }
    let keys = members
        .each_ref()
        .map(|it| it.read("/v1/.well-known/jwks.json"));
    let bundles = members
        .each_ref()
        .map(|it| it.read("/v1/conversations/shared/bundle"));
    assert!(keys[0] == keys[1] && bundles[0] == bundles[1]);

    members[0].gateway.terminate();
    members[0].gateway.child.wait().unwrap();
    (0..4).for_each(|_| front.call("shared"));
    let last = bundle();
    let record = serde_json::from_str::<Value>(&last).unwrap()["statements"][0].take();
    assert_eq!(
        (
            record["cost"]["row_count"].as_u64(),
            provider.requests().len()
        ),
        (Some(24), 24)
    );
    front.sandbox.write("bundle.json", last);
    front.sandbox.write("keys.json", keys[0].to_string());
    crate::conduct(
        &front.sandbox,
        &["verify", "bundle.json", "--jwks", "keys.json"],
    )
    .exits(0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn calls_that_end_while_the_server_is_down_are_stored_once_it_is_back() {
    let (provider, server) = (Provider::of_models(), Postgres::start());
    let members = two_members(&provider, &server);
    let call = messages(false).header("x-mnemom-api-key", "PROXY_SECRET");
    for member in &members {
        call.send(member.gateway.address).text(200);
    }
    server.stop();
    assert_eq!(members[1].health(), 503);
    call.send(members[0].gateway.address).text(503);
    assert_eq!(members[0].health(), 503);

    server.resume();
    eventually(|| members.iter().all(|member| member.health() == 200));
    let page = members[1].read("/v1/checkpoints");
    let calls = page["checkpoints"].as_array().unwrap();
    let days: BTreeSet<_> = calls.iter().map(|it| it["lineage_key"].as_str()).collect();
    assert_eq!((calls.len(), days.len()), (3, 1));
    assert!(!members[0].gateway.log().contains(Postgres::PASSWORD));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_background_response_may_be_fetched_through_another_gateway() {
    let (provider, server) = (
        Provider::start(super::other_calls::answer),
        Postgres::start(),
    );
    let members = two_members(&provider, &server);
    let queue = Call::post(
        "/openai/v1/responses",
        &json!({"model": "gpt-5", "background": true}),
    );
    for (call, member) in [queue, Call::get("/openai/v1/responses/resp_1")]
        .into_iter()
        .zip(&members)
    {
        call.header("x-mnemom-api-key", "PROXY_SECRET")
            .send(member.gateway.address)
            .text(200);
    }
    let page = members[0].read("/v1/checkpoints");
    assert_eq!(
        (&page["total"], &page["checkpoints"][0]["usage"]["output"]),
        (&json!(1), &json!(20))
    );
}
