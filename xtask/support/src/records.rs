//! Records of production's size and layout, signed without any of this project's own code.

use base64ct::{Base64UrlUnpadded, Encoding};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// The id of [`key`].
pub const KID: &str = "test-key";
/// The head of every [`pr_record`].
pub const HEAD: &str = "0123456789abcdef0123456789abcdef01234567";
const BUILT_AT: &str = "2026-12-01T10:00:00.000Z";

/// The key that signs here.
pub fn key() -> SigningKey {
    SigningKey::from_bytes(&[7; 32])
}

/// The key set that holds [`key`].
pub fn jwks() -> String {
    let x = Base64UrlUnpadded::encode_string(key().verifying_key().as_bytes());
    json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "kid": KID, "x": x}]})
        .to_string()
}

/// A statement's signed bytes.
pub fn signed_bytes(statement: &Value) -> Vec<u8> {
    let mut statement = statement.clone();
    statement
        .as_object_mut()
        .expect("an object")
        .remove("signature");
    serde_jcs::to_vec(&statement).expect("canonical JSON")
}

/// A statement's digest.
pub fn digest(statement: &Value) -> String {
    const_hex::encode(Sha256::digest(signed_bytes(statement)))
}

/// Signs a statement, or signs it again after a change.
pub fn sign(mut statement: Value) -> Value {
    statement["signing_key_id"] = KID.into();
    let signature = key().sign(&signed_bytes(&statement)).to_bytes();
    statement["signature"] = Base64UrlUnpadded::encode_string(&signature).into();
    statement
}

fn citation(rng: &mut fastrand::Rng) -> Value {
    let mut bytes = [0; 112];
    rng.fill(&mut bytes);
    let id = const_hex::encode(&bytes[96..]);
    let groups = [&id[..8], &id[8..12], &id[12..16], &id[16..20], &id[20..]];
    json!({
        "checkpoint_id": format!("ic-{}", groups.join("-")),
        "card_hash": null,
        "commitment_key_id": "key-001",
        "combined_commitment": const_hex::encode(&bytes[64..96]),
        "commitment_signature": base64ct::Base64::encode_string(&bytes[..64]),
    })
}

/// A signed v1 conduct record that raises no warning.
pub fn conduct_record(lineage: u64, citations: usize, previous: Option<&Value>) -> Value {
    let mut rng = fastrand::Rng::with_seed(lineage);
    let line = |class, key, text: &str| json!({"class": class, "key": key, "text": text});
    let cost = citations * 2854;
    sign(json!({
        "typ": "AAP-ConductRecord/v1",
        "unit_kind": "conversation",
        "org_id": "org-0a1b2c3d",
        "lineage_key": format!("cid:{lineage:016x}"),
        "built_at": BUILT_AT,
        "previous_digest": previous.map(digest),
        "cost": {
            "model_cost_mmu": cost.to_string(), "mu_status": "none", "mu_charged_mmu": null,
            "row_count": citations, "as_of": BUILT_AT,
        },
        "goal": {
            "mode": "implicit", "on_goal": 3, "judged": 4, "turns": 5, "contract_sha256": null,
            "previous_contract_sha256": null, "seal_version": null, "seal_reason": null,
        },
        "people": {"messages_from_person": 2, "compactions": 1},
        "protection": {"acts": [
            {"mode": "enforce", "verdict": "block", "tool_name": "Bash"},
            {"mode": "observe", "verdict": "pass", "tool_name": "Read"},
            {"mode": "observe", "verdict": "warn", "tool_name": null},
        ]},
        "checkpoints": (0..citations).map(|_| citation(&mut rng)).collect::<Value>(),
        "lines": [
            line("measured", "cost.model", &format!("model cost {cost} mmu")),
            line("measured", "cost.mu", "µ not charged"),
            line("measured", "goal.mode", "implicit goal"),
            line("verdict", "goal.verdict", "3 of 4 judged turns on goal, 4 of 5 turns judged"),
            line("verdict", "protection.act.0", "stopped Bash"),
            line("verdict", "protection.act.2", "flagged"),
            line("measured", "people.messages", "2 messages from a person"),
            line("measured", "context.compactions", "1 compactions"),
        ],
    }))
}

/// A signed PR record that names these conduct records, with one of its two commits bound.
pub fn pr_record(named: &[&Value]) -> Value {
    sign(json!({
        "typ": "AAP-PRRecord/v1",
        "unit_kind": "pull_request",
        "head_sha": HEAD,
        "conduct_digests": named.iter().map(|record| digest(record)).collect::<Value>(),
        "commits": [{"sha": "a".repeat(40), "bound": false}, {"sha": HEAD, "bound": true}],
        "issued_at": BUILT_AT,
        "built_at": BUILT_AT,
        "prev_digest": null,
        "previous_digest": null,
    }))
}

/// A bundle of these statements.
pub fn bundle(statements: &[Value]) -> Value {
    json!({"typ": "AAP-RecordBundle/v1", "statements": statements})
}

/// A bundle of one lineage's builds, each with so many citations, then a PR record.
pub fn pr_bundle(lineage: u64, builds: impl IntoIterator<Item = usize>) -> Value {
    let mut statements = Vec::new();
    for citations in builds {
        statements.push(conduct_record(lineage, citations, statements.last()));
    }
    statements.push(pr_record(&[statements.last().expect("a build")]));
    bundle(&statements)
}

/// JSON as production stores it: no spaces, and shorter names first, which is not canonical.
pub fn as_stored(value: &Value) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(as_stored).collect::<Vec<_>>().join(",")
        ),
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(name, _)| (name.len(), *name));
            let member =
                |(name, value): (&String, _)| format!("{}:{}", json!(name), as_stored(value));
            format!(
                "{{{}}}",
                members
                    .into_iter()
                    .map(member)
                    .collect::<Vec<_>>()
                    .join(",")
            )
        }
        scalar => scalar.to_string(),
    }
}

/// The benchmarks' peer: `serde_jcs`, `verify_strict` and SHA-256 on each statement, and no rule.
pub fn peer_verifies(bundle: &[u8], key: &ed25519_dalek::VerifyingKey) -> bool {
    let mut bundle: Value = serde_json::from_slice(bundle).expect("JSON");
    let statements = bundle["statements"].as_array_mut().expect("statements");
    statements.iter_mut().all(|statement| {
        let members = statement.as_object_mut().expect("an object");
        let signature = signature(&members.remove("signature").expect("a signature"));
        floor_verifies(
            &serde_jcs::to_vec(statement).expect("canonical JSON"),
            &signature,
            key,
        )
    })
}

/// The benchmarks' floor: the work on a statement's ready bytes that no verifier can avoid.
pub fn floor_verifies(
    signed: &[u8],
    signature: &ed25519_dalek::Signature,
    key: &ed25519_dalek::VerifyingKey,
) -> bool {
    std::hint::black_box(Sha256::digest(signed));
    key.verify_strict(signed, signature).is_ok()
}

/// The signature in a `signature` member.
pub fn signature(member: &Value) -> ed25519_dalek::Signature {
    let mut bytes = [0; 64];
    Base64UrlUnpadded::decode(member.as_str().expect("a string"), &mut bytes).expect("base64url");
    ed25519_dalek::Signature::from_bytes(&bytes)
}
