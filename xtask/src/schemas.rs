//! The JSON Schemas of the specification.

use anyhow::Result;
use conduct_record_model as model;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use crate::generated::Files;

pub fn generate() -> Result<Files> {
    [
        file::<model::Bundle>("bundle"),
        file::<model::ConductRecordV1>("conduct-record-v1"),
        file::<model::ConductRecordV2>("conduct-record-v2"),
        file::<conduct_suite::Case>("conformance-case"),
        file::<conduct_events::Event>("event"),
        file::<model::keys::JwkSet>("key-set"),
        file::<model::summary::ListsPage>("lists-page"),
        file::<model::hosted::Outcome>("outcome"),
        file::<model::PrRecord>("pr-record"),
        file::<model::hosted::ShareCard>("share-card"),
        file::<conduct_substrate::Fingerprint>("substrate-fingerprint"),
        file::<model::hosted::TransparencyRoot>("transparency-root"),
        file::<conduct_verifier::VerificationResult<'_>>("verification-result"),
    ]
    .into_iter()
    .collect()
}

fn file<T: JsonSchema>(name: &str) -> Result<(String, Vec<u8>)> {
    let generator = SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    schema["$id"] = format!("urn:conduct:schema:1:{name}").into();
    // The bytes must not depend on serde_json's `preserve_order`.
    schema.sort_all_objects();
    let text = serde_json::to_string_pretty(&Schema::try_from(schema)?)? + "\n";
    Ok((format!("{name}.schema.json"), text.into_bytes()))
}
