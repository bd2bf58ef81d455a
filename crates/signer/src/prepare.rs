//! The one way to a signature: every check first, on the very bytes that are signed.

use conduct_canonical_json::{Document, MAX_DEPTH, Object, SerializeError};
use conduct_record_model::read::{SIGNATURE, as_object, required};
use conduct_record_model::{Id, ShapeError, StatementType, signing};
use ed25519_dalek::{Signature, VerifyingKey};

use crate::keys::PublicKey;
use crate::signed::{RecordHeader, Signed};

/// Builds and checks statements for a key that signs elsewhere, such as behind an `async` call. It
/// prepares nothing that holds content or contradicts itself.
#[derive(Clone, Debug)]
pub struct Preparer {
    key: PublicKey,
    revoked: Vec<Id>,
}

/// A statement that has passed every check, and lacks only its signature.
#[derive(Clone, Debug)]
#[must_use = "it is no record until `finish` is given its signature"]
pub struct Prepared {
    message: String,
    header: RecordHeader,
    key: [u8; 32],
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
    /// What the key gave back is not this public key's signature on the statement.
    #[error("the signature does not verify under the signer's public key")]
    WrongSignature,
}

impl Preparer {
    /// Prepares statements that the private half of `key` is to sign.
    pub fn new(key: PublicKey) -> Self {
        let revoked = Vec::new();
        Self { key, revoked }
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
        self.key.id()
    }

    /// Whether this key was named to [`with_revoked`](Self::with_revoked).
    pub fn is_revoked(&self, key_id: &Id) -> bool {
        self.revoked.contains(key_id)
    }

    /// Prepares the JSON of a conduct record or PR record, setting its `signing_key_id`.
    pub fn statement(&self, unsigned: &str) -> Result<Prepared, SignError> {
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
        text.extend([r#","signing_key_id":""#, self.key_id().as_str(), "\"}"]);
        self.check(&parse(&text)?)
    }

    /// Checks a statement that has our key id and no signature.
    pub(crate) fn check(&self, unsigned: &Document<'_>) -> Result<Prepared, SignError> {
        let statement = root_object(unsigned)?;
        let mut message = String::new();
        unsigned.root().write_canonical(&mut message);
        signing::check(statement, message.len())?;
        Ok(Prepared {
            message,
            header: RecordHeader::of(statement)?,
            key: *self.key.as_bytes(),
        })
    }
}

impl Prepared {
    /// The bytes to sign, whole, with plain Ed25519. A signature on their hash is not the same.
    pub fn message(&self) -> &[u8] {
        self.message.as_bytes()
    }

    /// Adds the signature, if it is the key's on [`message`](Self::message).
    pub fn finish(self, signature: &Signature) -> Result<Signed, SignError> {
        VerifyingKey::from_bytes(&self.key)
            .and_then(|key| key.verify_strict(self.message(), signature))
            .map_err(|_| SignError::WrongSignature)?;
        Ok(self.finish_unverified(signature))
    }

    pub(crate) fn finish_unverified(self, signature: &Signature) -> Signed {
        let signature = conduct_record_model::keys::Signature::from_bytes(signature.to_bytes());
        Signed::new(self.message, signature, self.header)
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
