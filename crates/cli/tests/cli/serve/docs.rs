//! The gateway's pages, run as they are written, with only the address changed.

use std::fs;
use std::process::Command;

use conduct_test_support::loopback::{ANSWER, Provider, Serve};
use conduct_test_support::{Sandbox, run, test_data};
use serde_json::{Value, json};

use super::{messages, start};
use crate::manual;

const ADDRESS: &str = "127.0.0.1:8787";

/// A page's code blocks in one language, pointed at `gateway`.
pub fn snippets(page: &str, language: &str, gateway: &Serve) -> Vec<String> {
    let point = |block: String| block.replace(ADDRESS, &gateway.address.to_string());
    manual::blocks(page, language)
        .into_iter()
        .map(point)
        .collect()
}

pub fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let keys =
        ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"].map(|name| (name, "dummy"));
    let mut shell = manual::shell(sandbox, script);
    shell.envs(keys);
    // Or boto3 would look for credentials on the network.
    shell.envs([
        ("AWS_BEARER_TOKEN_BEDROCK", "dummy"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ]);
    shell
}

#[test]
#[ignore = "needs curl and jq"]
fn the_commands_work_while_the_gateway_serves() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let gateway = start(&sandbox, &provider);
    let run_page = |page| {
        let script = snippets(page, "sh", &gateway).concat();
        run(&mut shell(&sandbox, &script)).exits(0)
    };

    let first = run_page("docs/gateway.md");
    assert!(
        first.stdout.contains(ANSWER) && first.last_line().starts_with("valid"),
        "{first:?}"
    );
    let second = run_page("docs/gateway-api.md");
    assert!(
        second
            .stdout
            .contains("first-try\tanthropic:claude-sonnet-4-6\t20"),
        "{second:?}"
    );
    assert!(
        second.stdout.contains(r#""added":2"#) && second.last_line().starts_with("valid"),
        "{second:?}"
    );
}

#[test]
#[ignore = "needs curl, jq and CONDUCT_TEST_DATA"]
fn mnemom_s_example_works_with_only_the_host_changed() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let gateway = start(&sandbox, &provider);
    let hash = "ab".repeat(32);
    let call = messages(false)
        .header("user-agent", "Anthropic/JS 0.65.0")
        .header("x-mnemom-agent", "reviewer")
        .header("x-mnemom-lockfile-hash", &hash);
    call.send(gateway.address).text(200);

    let page = fs::read_to_string(test_data("../source/substrate-fingerprint.txt")).unwrap();
    let (_, example) = page.split("```").nth(1).unwrap().split_once('\n').unwrap();
    let ours = format!("http://{}", gateway.address);
    let example = example.replace("https://api.mnemom.ai", &ours);
    assert!(example.contains(&ours) && !example.contains("https:"));

    let key = fs::read_to_string(sandbox.home("conduct/api-key")).unwrap();
    let variables = [("MNEMOM_API_KEY", key.trim()), ("AGENT_ID", "reviewer")];
    let printed = run(shell(&sandbox, &example).envs(variables)).exits(0);
    assert_eq!(
        serde_json::from_str::<Value>(&printed.stdout).unwrap(),
        json!({
            "substrate_id": format!("anthropic:claude-sonnet-4-6:@anthropic-ai/sdk@0.65.0:{hash}"),
            "sdk_version": "@anthropic-ai/sdk@0.65.0",
            "lockfile_hash": hash,
        })
    );
}
