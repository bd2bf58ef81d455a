//! No path or address is stored as a name, and no real name is taken for one.

use std::fs;

use conduct_ledger::{CheckpointFilter, LineageFilter, stored_model, stored_sdk};
use conduct_substrate::{Model, Sdk};
use conduct_test_support::repository;
use serde_json::{Value, json};

use crate::transfer::export;
use crate::{Scratch, call, lineage};

/// For each member of a call, the names that the ledger then holds as they were given.
fn readable<'a>(member: &str, names: &'a str) -> Vec<&'a str> {
    let mut scratch = Scratch::new();
    let is_kept = |name: &&str| {
        let event = call(name, json!({member: name}));
        let key = event.conversation.lineage_key();
        assert_eq!(scratch.store(&[event]).lineages, std::slice::from_ref(&key));
        let exported = export(&scratch);
        scratch.ledger.forget(&key, scratch.now).unwrap();
        scratch.ledger.unforget(&key).unwrap();
        exported.contains(&json!(name).to_string())
    };
    names.split_whitespace().filter(is_kept).collect()
}

#[test]
fn paths_and_addresses_are_withheld() {
    let anywhere =
        "/home/ada/qwen ~/ada ./ada Users/ada models/ada.gguf ada@example.com ada@163.com
        ada-10.1.2.3 llm.corp.internal llm.corp.internal/llama3 bob@corp.com/model
        mnt/clients/acme/checkpoint-500 clients/acme/2026/tuned";
    let with_colons = "C:/ada http://ada:8080/v1 ada.example.com:8080 gpu1.corp.internal:8000/llama
        localhost:8080 localhost:8080/llama gpu1:8000/llama bob@corp.com:v1 host:fe80::1";
    for (member, names) in [
        ("conversation", format!("{anywhere} {with_colons}")),
        (
            "model",
            format!("{anywhere} {with_colons} C:_Users_ada_m [::1]:80"),
        ),
        ("agent", format!(r"{anywhere} {with_colons} C:\Users\bob\a")),
        (
            "sdk_version",
            r"/home/bob/sdk@1.0 bob@corp.example C_\bob\sdk@1 sdk.corp.internal/sdk@1 sdk@/opt/sdk"
                .into(),
        ),
    ] {
        assert_eq!(readable(member, &names), [""; 0], "{member}");
    }
}

#[test]
fn real_names_stay_readable() {
    let models =
        "openai/gpt-5.5 llama3.1:8b mistral:2407 claude-sonnet-4-5@20250929 models/gemini-2.5-pro
        us.anthropic.claude-haiku-4-5-20251001-v1:0 @cf/meta/llama-3.1-8b ft:gpt-4o:org::id
        ft:gpt-4o-2024-08-06:acme::9xYzAb12 hf.co/org/Model-GGUF:Q4_K_M claude-opus-4-7[1m]
        arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-4-1-v1:0
        bedrock/us-east-1/1-month-commitment/anthropic.claude-v2:1
        projects/p/locations/us-central1/publishers/google/models/gemini-2.5-pro
        publishers/anthropic/models/claude-sonnet-4-5@20250929 openrouter/z-ai/glm-4.6:free
        accounts/fireworks/models/llama-v3p1-8b-instruct registry.ollama.ai/library/qwen2.5:0.5b
        meta-llama/Llama-3.1-8B-Instruct huggingface/together/deepseek-ai/DeepSeek-R1";
    let sdks = "@anthropic-ai/sdk@0.60.0 @scope/client.js@1.0.0 openai@1.99.0 OpenAI.NET@2.1.0.0 agent@1.0.0-beta.rc mine@1.0.dev";
    for (member, names) in [
        ("model", models),
        ("sdk_version", sdks),
        (
            "agent",
            "default claude-code team/billing smart_home crew.researcher bot@1.2 @acme/agent",
        ),
        (
            "conversation",
            "run-1.2 ticket:1234 default:2026-03-02 job:10:30:00",
        ),
    ] {
        assert_eq!(
            readable(member, names),
            names.split_whitespace().collect::<Vec<_>>()
        );
    }
}

#[test]
fn no_model_of_the_price_table_is_withheld() {
    let table = fs::read_to_string(repository("crates/events/data/prices.txt")).unwrap();
    let entries = table.lines().filter_map(|line| line.split_once('\t'));
    let entries = entries.map(|it| serde_json::from_str::<Value>(it.1).unwrap());
    let models: Vec<_> = entries
        .filter_map(|it| Model::shaped(it["id"].as_str()?))
        .collect();
    let withheld: Vec<_> = models
        .iter()
        .filter(|it| stored_model(it) != **it)
        .collect();
    assert!(models.len() > 2000 && withheld.is_empty(), "{withheld:?}");
}

#[test]
fn a_withheld_name_is_found_as_it_was_typed() {
    let (agent, model, sdk) = (
        "bob@corp.example",
        "localhost:8080/llama",
        "/home/bob/sdk@1.0",
    );
    let mut scratch = Scratch::new();
    let named = json!({"conversation": "localhost:8080", "agent": agent, "model": model, "sdk_version": sdk});
    scratch.store(&[call("1", named), call("2", json!({}))]);

    let agent = agent.parse().unwrap();
    let filter = CheckpointFilter {
        agent: Some(&agent),
        ..CheckpointFilter::default()
    };
    let [found] = &scratch.ledger.checkpoints(&filter, 9, 0).unwrap()[..] else {
        panic!("not one call");
    };
    assert_eq!(found.lineage, lineage("localhost:8080"));
    assert_eq!(found.substrate.model, stored_model(&model.parse().unwrap()));
    assert_eq!(found.substrate.sdk, Some(stored_sdk(&sdk.parse().unwrap())));
    assert_eq!(
        found.substrate.sdk.as_ref().and_then(Sdk::version),
        Some("1.0")
    );
    let filter = LineageFilter {
        agent: Some(&agent),
        ..LineageFilter::default()
    };
    assert_eq!(scratch.ledger.lineages_page(&filter, 9).unwrap().len(), 1);
}
