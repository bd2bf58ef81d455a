//! What a `case.json` holds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One conformance case. Its input files lie beside it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// What the case shows.
    #[schemars(length(min = 1))]
    pub description: String,
    /// Who has to pass it.
    pub profile: Profile,
    /// The ids of the specification's rules that it tests.
    #[schemars(
        length(min = 1),
        inner(regex(pattern = "^[A-Z][A-Z0-9]*(-[A-Z0-9]+)+$"))
    )]
    pub rules: Vec<String>,
    /// What to do.
    pub request: Request,
    /// Input files that are too large to store: each is its pieces, joined.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub described: BTreeMap<String, Vec<Piece>>,
    /// The case does not apply to a program that strips a byte order mark or decodes UTF-16.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub raw_bytes: bool,
    /// What the answer has to hold.
    pub expect: Expect,
    /// More members that the answer must have, each equal as JSON, in the strict profile.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub expect_strict: Map<String, Value>,
}

/// A run of a file that is described.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Piece {
    /// The text, to be written as UTF-8.
    pub text: String,
    /// How often it is repeated.
    pub times: usize,
}

/// Which times a member may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum When {
    /// Any string of the time shape.
    Any,
    /// Such a string that is within ten minutes of the present, in UTC.
    Now,
}

/// A part of the suite that an implementation can take on.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Profile {
    /// Verifying, as Mnemom's verifier does it too.
    Core,
    /// Verifying, where this specification differs or says more.
    Strict,
    /// Building and signing.
    Producer,
    /// The substrate fingerprint.
    Substrate,
}

/// An operation and its arguments. File names are relative to the case's folder.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "operation", rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    /// Verify a bundle or a bare statement.
    Verify {
        /// The file of the input.
        input: String,
        /// The file of the key set.
        keys: String,
        /// The lists files, in order.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        lists: Vec<String>,
        /// The expected type, exactly as the caller gave it.
        #[serde(skip_serializing_if = "Option::is_none")]
        expected_typ: Option<String>,
        /// The expected digest, exactly as the caller gave it.
        #[serde(skip_serializing_if = "Option::is_none")]
        expected_digest: Option<String>,
        /// The expected head, exactly as the caller gave it.
        #[serde(skip_serializing_if = "Option::is_none")]
        expected_head: Option<String>,
        /// Limits to use in place of the defaults.
        #[serde(skip_serializing_if = "Option::is_none")]
        limits: Option<Limits>,
    },
    /// Write a JSON text in canonical form.
    Canonicalize {
        /// The file of the text.
        input: String,
    },
    /// Sign a finished statement.
    Sign {
        /// The file of the private JWK.
        key: String,
        /// The file of the unsigned statement.
        input: String,
    },
    /// Build and sign a conduct record.
    BuildConductRecord {
        /// The file of the private JWK.
        key: String,
        /// The file of the facts.
        facts: String,
        /// The file of the previous build.
        #[serde(skip_serializing_if = "Option::is_none")]
        previous: Option<String>,
    },
    /// Build and sign a PR record.
    BuildPrRecord {
        /// The file of the private JWK.
        key: String,
        /// The file of the commits and the cost.
        facts: String,
        /// The files of the conduct records to name.
        records: Vec<String>,
    },
    /// Give the substrate fingerprint of a model call.
    Fingerprint {
        /// Who serves the call.
        provider: String,
        /// The model, as the call names it.
        model: String,
        /// The name and value of each header, in order.
        headers: Vec<(String, String)>,
    },
    /// Give each reading of a `substrate_id`.
    ParseSubstrateId {
        /// The id.
        id: String,
    },
    /// Give a lockfile's hash.
    HashLockfile {
        /// The lockfile.
        input: String,
    },
}

/// A verifier's limits. One that is left out keeps its default.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The most bytes in one file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<usize>,
    /// The deepest level of arrays and objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_depth: Option<u8>,
    /// The most statements in a bundle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_statements: Option<usize>,
}

/// How an operation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The input verifies, or the output was made.
    Valid,
    /// The input does not verify, or the producer refuses.
    Invalid,
    /// The input could not be checked.
    Error,
}

/// Members that the answer must have, each equal as JSON. It may have more.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Expect {
    /// How the operation ends.
    pub outcome: Outcome,
    /// The result's reasons, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasons: Option<Vec<String>>,
    /// The result's flags, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<Vec<Value>>,
    /// The names of members that the answer must not have, even as null.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
    /// Arrays that are too long to write out, each with its number of entries.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lengths: BTreeMap<String, usize>,
    /// Members that hold a time.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub times: BTreeMap<String, When>,
    /// Any others, such as `warnings` or `output`.
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

/// What an implementation is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// Where the files are.
    pub folder: PathBuf,
    /// What to do with them.
    #[serde(flatten)]
    pub request: Request,
}
