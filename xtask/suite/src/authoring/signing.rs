//! The published keys, and signing with them.

use base64ct::{Base64UrlUnpadded, Encoding};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Edit;

pub const KID_1: &str = "conformance-1";
pub const KID_2: &str = "conformance-2";

pub fn key(number: u8) -> SigningKey {
    SigningKey::from_bytes(&Sha256::digest(format!("conduct conformance key {number}")).into())
}

pub fn base64url(bytes: &[u8]) -> String {
    Base64UrlUnpadded::encode_string(bytes)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha256::digest(bytes))
}

/// The key set entry for any 32 bytes.
pub fn jwk_of(kid: &str, public: &[u8]) -> Value {
    json!({"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "kid": kid, "x": base64url(public)})
}

pub fn jwk(number: u8) -> Value {
    let public = key(number).verifying_key();
    jwk_of(&format!("conformance-{number}"), public.as_bytes())
}

pub fn canonical(value: &Value) -> String {
    serde_jcs::to_string(value).expect("a JSON value has a canonical form")
}

pub fn signed_bytes(statement: &Value) -> String {
    canonical(&statement.with("signature", "").without("signature"))
}

pub fn digest(statement: &Value) -> String {
    sha256(signed_bytes(statement))
}

pub fn signed_by(key: &SigningKey, statement: &Value) -> Value {
    let signature = key.sign(signed_bytes(statement).as_bytes());
    statement.with("signature", base64url(&signature.to_bytes()))
}

/// Signs with the second key if the statement names it, else with the first. What is not an
/// object, or has a signature already, is left alone.
pub fn signed(statement: &Value) -> Value {
    if !statement.is_object() || statement.get("signature").is_some() {
        return statement.clone();
    }
    let number = 1 + u8::from(statement["signing_key_id"] == KID_2);
    signed_by(&key(number), statement)
}

/// The statement with a well-formed signature of something else.
pub fn forged(statement: &Value) -> Value {
    statement.with("signature", &signed(&json!({}))["signature"])
}
