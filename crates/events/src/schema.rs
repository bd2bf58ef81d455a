//! The JSON Schema of an event line, built from the tables that reading one uses.

use std::borrow::Cow;

use conduct_record_model::{
    Commitment, CommitmentSignature, DecisionId, Id, Mmu, Mode, MuStatus, Verdict,
};
use conduct_substrate::{Model, Provider};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, json};

use crate::Event;
use crate::json::{BINDING, COMMON, TYPES, USAGE};

/// The members that are never absent or null, in whichever object has them.
const REQUIRED: [&str; 14] = [
    "type",
    "at",
    "provider",
    "model",
    "input",
    "output",
    "commitment",
    "signature",
    "mode",
    "verdict",
    "contract_sha256",
    "on_goal",
    "sha",
    "mu_status",
];

/// For the members whose names do not say it all.
#[rustfmt::skip]
const DESCRIPTIONS: &[(&str, &str)] = &[
    ("conversation", "The reporter's id for the conversation, or its lineage key."),
    ("id", "The same each time the event is reported, and unique to it in its type and conversation."),
    ("at", "When it happened."),
    ("response_id", "The provider's id for the call, by which it counts once whoever reports it."),
    ("checkpoint_id", "The id to cite the call by, if its reporter has given one out."),
    ("usage", "Tokens, none of them in two counts. Without this, the call is cited but not billed."),
    ("refused", "Whether the provider refused the call, which then costs nothing."),
    ("binding", "The reporter's signed commitment, without which the call is cited as unbound."),
    ("card_hash", "The SHA-256 of the alignment card in force."),
    ("reports_messages", "Whether the reporter also reports every message from a person."),
    ("repository", "What identifies the commit's repository."),
    ("patch_id", "The id of the commit's diff, by which it is known after a rebase."),
];

impl JsonSchema for Event {
    fn schema_name() -> Cow<'static, str> {
        "Event".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let types = TYPES.map(|(typ, own)| {
            let mut schema = object(&[COMMON, own].concat(), generator);
            schema.insert("title".into(), typ.into());
            let is_this_type = json!({ "properties": { "type": { "const": typ } } });
            schema.insert("allOf".into(), json!([is_this_type, rules(typ)]));
            schema
        });
        json_schema!({
            "description": "One thing that happened in a conversation, without any of its content.",
            "oneOf": types,
        })
    }
}

/// What spans several members.
fn rules(typ: &str) -> serde_json::Value {
    let has = |name: &str| json!({ "required": [name], "properties": { name: { "not": { "type": "null" } } } });
    let is = |name: &str, value: serde_json::Value| json!({ "required": [name], "properties": { name: { "const": value } } });
    match typ {
        "call" => json!({
            "anyOf": [has("id"), has("response_id"), has("checkpoint_id")],
            "not": { "allOf": [is("refused", true.into()), has("usage")] },
        }),
        "commit" => json!({}),
        "billing" => json!({
            "allOf": [has("id")],
            "if": is("mu_status", "final".into()),
            "then": has("mu_charged_mmu"),
            "else": { "not": has("mu_charged_mmu") },
        }),
        _ => has("id"),
    }
}

fn object(names: &[&str], generator: &mut SchemaGenerator) -> Schema {
    let mut properties = Map::new();
    for &name in names {
        let mut schema = member(name, generator);
        if !REQUIRED.contains(&name) {
            schema = json_schema!({ "anyOf": [schema, { "type": "null" }] });
        }
        if let Some((_, description)) = DESCRIPTIONS.iter().find(|(it, _)| *it == name) {
            schema.insert("description".into(), (*description).into());
        }
        properties.insert(name.into(), schema.into());
    }
    let required: Vec<_> = names
        .iter()
        .filter(|name| REQUIRED.contains(name))
        .collect();
    json_schema!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

fn member(name: &str, generator: &mut SchemaGenerator) -> Schema {
    let text = |pattern: &str| json_schema!({ "type": "string", "pattern": pattern });
    match name {
        "id" => generator.subschema_for::<DecisionId>(),
        "provider" => generator.subschema_for::<Provider>(),
        "model" => generator.subschema_for::<Model>(),
        "mode" => generator.subschema_for::<Mode>(),
        "verdict" => generator.subschema_for::<Verdict>(),
        "mu_status" => generator.subschema_for::<MuStatus>(),
        "mu_charged_mmu" => generator.subschema_for::<Mmu>(),
        "commitment" => generator.subschema_for::<Commitment>(),
        "signature" => generator.subschema_for::<CommitmentSignature>(),
        "key_id" => generator.subschema_for::<Id>(),
        "usage" => object(&USAGE, generator),
        "binding" => object(BINDING, generator),
        "at" => json_schema!({ "type": "string", "format": "date-time" }),
        "refused" | "reports_messages" | "on_goal" => json_schema!({ "type": "boolean" }),
        "conversation" | "response_id" => text(r"\S"),
        "agent" => text("^[!-~]([ -~]{0,126}[!-~])?$"),
        "checkpoint_id" => text("^ic-[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"),
        "sha" => text("^[0-9a-fA-F]{40}([0-9a-fA-F]{24})?$"),
        "lockfile_hash" | "card_hash" | "contract_sha256" | "repository" | "patch_id" => {
            text("^[0-9a-fA-F]{64}$")
        }
        _ if USAGE.contains(&name) => {
            json_schema!({ "type": "integer", "minimum": 0, "maximum": u32::MAX })
        }
        _ => json_schema!({ "type": "string" }),
    }
}
