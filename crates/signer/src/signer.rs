//! The one way to a signature: every check first, on the very bytes that are signed.

use std::fmt;
use std::sync::Arc;

use conduct_canonical_json::{Document, MAX_DEPTH, Object, SerializeError};
use conduct_record_model::{
    Id, SIGNATURE, ShapeError, Signature, StatementType, allowlist, as_object, required,
};

use crate::signed::{Header, Signed};

/// A key and its id. It signs nothing that holds content or contradicts itself.
#[derive(Clone)]
pub struct Signer {
    key_id: Id,
    key: Arc<dyn signature::Signer<ed25519_dalek::Signature> + Send + Sync>,
    revoked: Vec<Id>,
}

/// Why a statement was not signed. No variant holds any of its values.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SignError {
    /// The text is not JSON with one reading.
    #[error(transparent)]
    Json(#[from] conduct_canonical_json::Error),
    /// The statement has no canonical form.
    #[error(transparent)]
    Serialize(#[from] SerializeError),
    /// It is a bundle, or no statement at all.
    #[error("`typ` must be a conduct record's or a PR record's")]
    UnknownType,
    /// The statement has a signature already.
    #[error("it is signed already; remove its `signature` to sign it anew")]
    AlreadySigned,
    /// A member fails the allowlist or the claim table, or contradicts another.
    #[error(transparent)]
    NotAllowed(#[from] ShapeError),
    /// The key is missing, or its service refused.
    #[error("the key did not sign")]
    Key(#[from] signature::Error),
}

impl Signer {
    /// Signs with any Ed25519 key, such as one in a KMS. `key_id` is its `kid` in the key set.
    pub fn new(
        key_id: Id,
        key: impl signature::Signer<ed25519_dalek::Signature> + Send + Sync + 'static,
    ) -> Self {
        Self {
            key_id,
            key: Arc::new(key),
            revoked: Vec::new(),
        }
    }

    /// Names the owner's compromised keys. A build that one of them signed no longer verifies, so
    /// [`conduct_record`](Self::conduct_record) follows it with a new one even if nothing changed.
    #[must_use]
    pub fn with_revoked(mut self, key_ids: impl IntoIterator<Item = Id>) -> Self {
        self.revoked.extend(key_ids);
        self
    }

    /// The id that statements get as `signing_key_id`.
    pub fn key_id(&self) -> &Id {
        &self.key_id
    }

    /// Whether this key was named to [`with_revoked`](Self::with_revoked).
    pub fn is_revoked(&self, key_id: &Id) -> bool {
        self.revoked.contains(key_id)
    }

    /// Signs the JSON of a conduct record or PR record, setting its `signing_key_id`.
    pub fn sign(&self, unsigned: &str) -> Result<Signed, SignError> {
        let document = Document::parse_exact(unsigned, MAX_DEPTH)?;
        let statement = root_object(&document)?;
        if statement.get(SIGNATURE).is_some() {
            return Err(SignError::AlreadySigned);
        }
        required::<StatementType>(statement, "typ").map_err(|_| SignError::UnknownType)?;

        // With a `typ`, there is a last member for the key id to follow.
        let mut text = String::with_capacity(unsigned.len());
        statement.write_canonical_without("signing_key_id", &mut text);
        text.pop();
        text.extend([r#","signing_key_id":""#, self.key_id.as_str(), "\"}"]);
        self.seal(&parse(&text)?)
    }

    /// Checks and signs a statement that has our key id and no signature.
    pub(crate) fn seal(&self, unsigned: &Document<'_>) -> Result<Signed, SignError> {
        let statement = root_object(unsigned)?;
        let mut signed_bytes = String::new();
        unsigned.root().write_canonical(&mut signed_bytes);
        allowlist::check_for_signing(statement, signed_bytes.len())?;
        let header = Header::of(statement)?;

        let signature = self.key.try_sign(signed_bytes.as_bytes())?;
        let signature = Signature::from_bytes(signature.to_bytes());
        Ok(Signed::new(signed_bytes, signature, header))
    }
}

pub fn canonical(statement: &impl serde::Serialize) -> Result<String, SignError> {
    Ok(conduct_canonical_json::to_string(statement)?)
}

pub fn parse(text: &str) -> Result<Document<'_>, SignError> {
    Ok(Document::parse(text)?)
}

fn root_object<'d>(document: &'d Document<'_>) -> Result<Object<'d>, ShapeError> {
    Ok(as_object(document.root())?)
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Signer");
        fields.field("key_id", &self.key_id).finish_non_exhaustive()
    }
}
