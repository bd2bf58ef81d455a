//! `conduct serve`, before a provider on loopback.

mod docs;
mod fleet;
mod flood;
mod other_calls;
mod process;
mod sdks;
mod settings;
mod sharing;
mod start;

use std::fs;
use std::process::Command;

use conduct_test_support::Sandbox;
use conduct_test_support::loopback::{Call, Provider, Serve};
use serde_json::{Value, json};

fn command(sandbox: &Sandbox, provider: &Provider) -> Command {
    Serve::command(crate::command(sandbox), &provider.url())
}

fn start(sandbox: &Sandbox, provider: &Provider) -> Serve {
    Serve::start(&mut command(sandbox, provider))
}

fn messages(stream: bool) -> Call {
    Call::post(
        "/anthropic/v1/messages",
        &json!({"model": "claude-sonnet-4-6", "stream": stream}),
    )
}

fn with_stored_key(sandbox: &Sandbox, call: Call) -> Call {
    let key = fs::read_to_string(sandbox.home("conduct/api-key")).unwrap();
    call.header("x-mnemom-api-key", key.trim())
}

/// All of the default agent's checkpoints, newest first.
fn checkpoints(sandbox: &Sandbox, gateway: &Serve) -> Vec<Value> {
    let mut all = Vec::new();
    loop {
        let list = format!(
            "/v1/agents/default/checkpoints?limit=1000&offset={}",
            all.len()
        );
        let page = with_stored_key(sandbox, Call::get(&list))
            .send(gateway.address)
            .json(200);
        all.extend_from_slice(page["checkpoints"].as_array().unwrap());
        if page["total"] == all.len() {
            return all;
        }
    }
}
