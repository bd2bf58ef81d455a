//! What a `case.json` holds, and reading the cases from disk.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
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
    /// What the answer has to hold.
    pub expect: Expect,
}

/// A part of the suite that an implementation can take on.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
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

/// A case on disk.
#[derive(Clone, Debug)]
pub struct Stored {
    /// `area/name`.
    pub name: String,
    /// Its folder.
    pub folder: PathBuf,
    /// Its `case.json`.
    pub case: Case,
}

impl Stored {
    /// The request, without the expectation.
    pub fn question(&self) -> Question {
        Question {
            folder: self.folder.clone(),
            request: self.case.request.clone(),
        }
    }
}

/// Reads every case that the manifest in `root` lists.
pub fn load(root: &Path) -> Result<Vec<Stored>> {
    #[derive(Deserialize)]
    struct Manifest {
        cases: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        name: String,
    }

    let manifest: Manifest = read(&root.join("manifest.json"))?;
    let stored = manifest.cases.into_iter().map(|Entry { name }| {
        let folder = root.join(&name);
        let case = read(&folder.join("case.json"))?;
        Ok(Stored { name, folder, case })
    });
    stored.collect()
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let context = || format!("cannot read {}", path.display());
    serde_json::from_slice(&fs::read(path).with_context(context)?).with_context(context)
}
