//! JSON Schemas of the fingerprint and its parts.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::{Fingerprint, LockfileHash, Model, Provider, Sdk};

macro_rules! string_schema {
    ($name:ident, $max_len:expr, $pattern:literal) => {
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "maxLength": $max_len, "pattern": $pattern })
            }
        }
    };
}

string_schema!(Provider, 64, "^[A-Za-z0-9_.-]+$");
string_schema!(
    Model,
    Model::MAX_LEN,
    r"^[A-Za-z0-9_.:/@+=~\[\]-]*[A-Za-z0-9_./@+=~\[\]-]$"
);
string_schema!(Sdk, Sdk::MAX_LEN, "^[!-9;-~]([ -9;-~]*[!-9;-~])?$");
string_schema!(LockfileHash, 64, "^[0-9a-f]{64}$");

impl JsonSchema for Fingerprint {
    fn schema_name() -> Cow<'static, str> {
        "SubstrateFingerprint".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "What a model call ran on. A checkpoint has these members among others.",
            "type": "object",
            "properties": {
                "provider": generator.subschema_for::<Provider>(),
                "model": generator.subschema_for::<Model>(),
                "sdk_version": generator.subschema_for::<Option<Sdk>>(),
                "lockfile_hash": generator.subschema_for::<Option<LockfileHash>>(),
                "substrate_id": {
                    "description": "The other four, joined with `:`.",
                    "type": "string",
                    "pattern": "^[A-Za-z0-9_.-]+:[ -~]+$",
                },
            },
            "required": ["provider", "model", "sdk_version", "lockfile_hash", "substrate_id"],
        })
    }
}
