//! The verifier for JavaScript. Bytes come in, and JSON text goes out.

mod constants;
mod page;
mod result;

use conduct_verifier::model::read::{SIGNATURE, as_object};
use conduct_verifier::model::{Digest, ShapeError, json};
use conduct_verifier::{Error, Report, Request, RequestError, RequestFile};
use serde::Serialize;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

/// A check that is being set up.
#[wasm_bindgen]
pub struct Check(Request);

/// The answer when there is no verdict.
#[derive(Serialize)]
struct Unchecked {
    error: String,
    file: &'static str,
    is_not_json: bool,
}

#[wasm_bindgen]
impl Check {
    #[wasm_bindgen(constructor)]
    pub fn new(input: Vec<u8>, keys: Vec<u8>, is_bare_statement: bool) -> Self {
        let mut request = Request::new(input, keys);
        request.is_bare_statement = is_bare_statement;
        Self(request)
    }

    #[wasm_bindgen(js_name = addLists)]
    pub fn add_lists(&mut self, file: Vec<u8>) {
        self.0.lists.push(file);
    }

    pub fn expect(&mut self, head: Option<String>, typ: Option<String>, digest: Option<String>) {
        self.0.expected_head = head;
        self.0.expected_typ = typ;
        self.0.expected_digest = digest;
    }

    #[allow(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "these casts saturate, where taking integers would wrap"
    )]
    pub fn limit(&mut self, bytes: Option<f64>, depth: Option<f64>, statements: Option<f64>) {
        let limits = &mut self.0.limits;
        limits.max_bytes = bytes.map_or(limits.max_bytes, |most| most as usize);
        limits.max_depth = depth.map_or(limits.max_depth, |most| most as u8);
        limits.max_statements = statements.map_or(limits.max_statements, |most| most as usize);
    }

    /// The result, or why there is none.
    pub fn result(self) -> Result<String, JsError> {
        self.answer(|report| serde_json::to_string(&result::of(report)))
    }

    /// What the page shows, or why there is no verdict.
    pub fn page(self) -> Result<String, JsError> {
        self.answer(|report| serde_json::to_string(&page::Page::of(report)))
    }

    fn answer(
        self,
        write: impl FnOnce(&Report<'_>) -> serde_json::Result<String>,
    ) -> Result<String, JsError> {
        Ok(match self.0.verify() {
            Ok(report) => write(&report)?,
            Err(error) => serde_json::to_string(&Unchecked::from(error))?,
        })
    }
}

impl From<RequestError> for Unchecked {
    fn from(error: RequestError) -> Self {
        Self {
            error: conduct_render::escape::message(&error.to_string()).to_string(),
            file: match error.file {
                RequestFile::Input => "input",
                RequestFile::Keys => "keys",
                RequestFile::Lists(_) => "lists",
            },
            is_not_json: matches!(error.cause, Error::Json(_)),
        }
    }
}

/// The canonical form of a file.
#[wasm_bindgen]
pub fn canonicalize(file: &[u8]) -> Result<String, JsError> {
    Ok(json::canonicalize(&json::decode(file)?)?)
}

/// The canonical form of a statement without its signature.
#[wasm_bindgen]
pub fn commitment(statement: &[u8]) -> Result<String, JsError> {
    let text = json::decode(statement)?;
    let document = json::Document::parse(&text)?;
    let mut signed = String::new();
    let statement = as_object(document.root()).map_err(ShapeError::from)?;
    statement.write_canonical_without(SIGNATURE, &mut signed);
    Ok(signed)
}

/// The SHA-256 of [`commitment`].
#[wasm_bindgen]
pub fn digest(statement: &[u8]) -> Result<String, JsError> {
    Ok(Digest::of(commitment(statement)?).to_string())
}
