//! The operations of the `substrate` profile.

use anyhow::Result;
use conduct_substrate::headers::{ClientStack, ERROR};
use conduct_substrate::{Fingerprint, LockfileHash, Model, ParseIdError, Sdk};
use conduct_suite::Outcome;
use http::{HeaderMap, HeaderName};
use serde_json::{Value, json};

use crate::failed;

pub fn fingerprint(provider: &str, model: &str, headers: &[(String, String)]) -> Result<Value> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        map.append(name.parse::<HeaderName>()?, value.as_bytes().try_into()?);
    }
    let stack = match ClientStack::from_headers(&map) {
        Ok(stack) => stack,
        Err(error) => {
            let response = error.response(());
            let (status, error) = (response.status(), response.headers()[ERROR].to_str()?);
            return Ok(
                json!({"outcome": Outcome::Invalid, "status": status.as_u16(), "error": error}),
            );
        }
    };
    let Some(model) = Model::shaped(model) else {
        return Ok(failed(Outcome::Invalid, "the model is blank"));
    };
    let fingerprint = stack.fingerprint(provider.parse()?, model);
    let package = fingerprint.sdk.as_ref().and_then(Sdk::package);
    let package = package.map(|it| json!({"registry": it.registry.as_str(), "name": it.name}));
    Ok(json!({"outcome": Outcome::Valid, "fingerprint": fingerprint, "package": package}))
}

pub fn parse(id: &str) -> Value {
    let (outcome, readings) = match id.parse::<Fingerprint>() {
        Ok(only) => (Outcome::Valid, vec![only]),
        Err(ParseIdError::Ambiguous(readings)) => (Outcome::Invalid, readings),
        Err(_) => (Outcome::Invalid, Vec::new()),
    };
    json!({"outcome": outcome, "readings": readings})
}

pub fn hash(lockfile: &[u8]) -> Value {
    json!({"outcome": Outcome::Valid, "lockfile_hash": LockfileHash::of(lockfile)})
}
