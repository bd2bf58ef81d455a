//! nginx and wrk.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Child;
use std::time::Duration;

use conduct_test_support::loopback::{eventually, model_chunks};
use conduct_test_support::{Sandbox, run};
use serde_json::Value;

/// An nginx on loopback, stopped on drop.
pub struct Nginx {
    pub address: SocketAddr,
    master: Child,
    sandbox: Sandbox,
}

impl Nginx {
    /// Answers as Anthropic does: with a stream when the query is `stream=true`.
    pub fn provider() -> Self {
        let answer = |stream: bool| {
            let request = format!(r#"{{"model":"claude-sonnet-4-6","stream":{stream}}}"#);
            let (content_type, chunks) = model_chunks("/messages", request.as_bytes());
            let body = chunks.concat().replace("msg_1", "msg_$request_id");
            format!(
                "location = /{stream} {{ default_type '{content_type}'; return 200 '{body}'; }}"
            )
        };
        let server = format!("rewrite ^ /$arg_stream; {} {}", answer(false), answer(true));
        Self::start("1", "", &server)
    }

    pub fn proxy(provider: SocketAddr) -> Self {
        Self::start(
            "auto",
            &format!(
                "upstream provider {{ server {provider}; keepalive 128; keepalive_requests 1000000000; }}"
            ),
            "location / { proxy_pass http://provider; proxy_http_version 1.1; proxy_set_header Connection ''; }",
        )
    }

    fn start(workers: &str, upstream: &str, server: &str) -> Self {
        let sandbox = Sandbox::new();
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        sandbox.write(
            "nginx.conf",
            format!(
                "user root; daemon off; pid nginx.pid; worker_processes {workers}; events {{}}
                 http {{
                     access_log off; keepalive_requests 1000000000;
                     client_max_body_size 2m; client_body_buffer_size 2m;
                     client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
                     uwsgi_temp_path tmp; scgi_temp_path tmp;
                     {upstream}
                     server {{ listen {address}; {server} }}
                 }}"
            ),
        );
        let master = nginx(&sandbox).spawn().expect("nginx is installed");
        eventually(|| TcpStream::connect(address).is_ok());
        Self {
            address,
            master,
            sandbox,
        }
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = nginx(&self.sandbox).args(["-s", "stop"]).output();
        let _ = self.master.wait();
    }
}

fn nginx(sandbox: &Sandbox) -> std::process::Command {
    let mut nginx = sandbox.command("nginx");
    nginx
        .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
        .arg(sandbox.path(""));
    nginx
}

pub struct Measured {
    pub requests: u64,
    pub time_per_request: Duration,
    pub median_latency: Duration,
}

const SCRIPT: &str = r#"
wrk.method = "POST"
wrk.body = io.open("request.json"):read("*a")
wrk.headers["Content-Type"] = "application/json"
wrk.headers["User-Agent"] = "Anthropic/Python 2.25.0"
wrk.headers["X-Mnemom-Lockfile-Hash"] = string.rep("ab", 32)
function done(run, latency)
  local e = run.errors
  local errors = e.connect + e.read + e.write + e.status + e.timeout
  print(string.format("[%d,%d,%d,%d]", run.requests, run.duration, latency:percentile(50), errors))
end
"#;

/// Posts `request` for as long as it takes to measure, and allows no error.
pub fn wrk(address: SocketAddr, request: &Value, connections: u32) -> Measured {
    let sandbox = Sandbox::new();
    sandbox.write("script.lua", SCRIPT);
    sandbox.write("request.json", request.to_string());
    let duration = if connections == 1 { "-d1s" } else { "-d2s" };
    let url = format!(
        "http://{address}/anthropic/v1/messages?stream={}",
        request["stream"]
    );
    let args = [
        "-t1",
        &format!("-c{connections}"),
        duration,
        "-s",
        "script.lua",
        &url,
    ];
    let outcome = run(sandbox.command("wrk").args(args)).exits(0);
    let [requests, micros, median, errors]: [u64; 4] =
        serde_json::from_str(outcome.last_line()).unwrap();
    assert_eq!(errors, 0, "{}", outcome.stdout);
    Measured {
        requests,
        time_per_request: Duration::from_nanos(micros * 1000 / requests),
        median_latency: Duration::from_micros(median),
    }
}
