//! How a record cites a checkpoint.

use conduct_canonical_json::{Object, Value, ValueId};

use crate::shape::ensure;
use crate::text::{Commitment, CommitmentSignature};
use crate::{Digest, Id, ShapeError};

object! {
    /// One model call's checkpoint. It is bound when it has a commitment and that commitment's
    /// signature; otherwise both are null, and so is the key id.
    Citation where is_bound_or_unbound {
        required {
            /// The hash of the alignment card in force, or null.
            card_hash: Option<Digest>,
            /// The checkpoint's id.
            checkpoint_id: Id,
            /// What the checkpoint's issuer committed to.
            combined_commitment: Option<Commitment>,
            /// The key that signed the commitment, or null.
            commitment_key_id: Option<Id>,
            /// The issuer's signature on the commitment.
            commitment_signature: Option<CommitmentSignature>,
        }
    }
}

fn is_bound_or_unbound(citation: Object<'_>) -> Result<(), ShapeError> {
    let CitationParts { bound, partly, .. } = CitationParts::of(citation);
    let rule = "a commitment and its signature go together, and a key id needs both";
    ensure(bound || !partly, "combined_commitment", rule)
}

/// What a parsed citation has, whether or not it is well formed.
#[derive(Clone, Copy, Debug)]
pub struct CitationParts {
    /// Its `checkpoint_id`, or the citation itself if it has none.
    pub id: ValueId,
    /// Its card hash is a string that is not empty.
    pub has_card_hash: bool,
    /// So are its commitment and that commitment's signature.
    pub bound: bool,
    partly: bool,
}

impl CitationParts {
    /// Reads a citation.
    #[inline]
    pub fn of(citation: Object<'_>) -> Self {
        let is_set = |member: Option<Value<'_>>| member.is_some_and(Value::is_nonempty_str);
        let [id, card_hash, commitment, signature, key_id] = citation.pick([
            "checkpoint_id",
            "card_hash",
            "combined_commitment",
            "commitment_signature",
            "commitment_key_id",
        ]);
        let (commitment, signature) = (is_set(commitment), is_set(signature));
        Self {
            id: id.unwrap_or(citation.as_value()).id(),
            has_card_hash: is_set(card_hash),
            bound: commitment && signature,
            partly: commitment || signature || is_set(key_id),
        }
    }
}

/// A stored checkpoint, whose values may be outside their shapes.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckpointRow<'a> {
    /// The checkpoint's id.
    pub checkpoint_id: &'a str,
    /// What its issuer committed to.
    pub commitment: Option<&'a str>,
    /// The issuer's signature on that.
    pub signature: Option<&'a str>,
    /// The key that signed.
    pub key_id: Option<&'a str>,
    /// The hash of the alignment card in force.
    pub card_hash: Option<&'a str>,
}

impl Citation {
    /// Cites a checkpoint by its id alone.
    pub fn unbound(checkpoint_id: Id) -> Self {
        Self {
            card_hash: None,
            checkpoint_id,
            combined_commitment: None,
            commitment_key_id: None,
            commitment_signature: None,
        }
    }

    /// Cites a stored row, leaving out what is outside its shape. Only a bad id is an error.
    pub fn from_row(row: CheckpointRow<'_>) -> Result<Self, ShapeError> {
        let id = row.checkpoint_id.parse();
        let id = id.map_err(|error: ShapeError| error.under("checkpoint_id"))?;
        let mut citation = Self::unbound(id);
        citation.card_hash = if_shaped(row.card_hash);
        if let (commitment @ Some(_), signature @ Some(_)) =
            (if_shaped(row.commitment), if_shaped(row.signature))
        {
            citation.combined_commitment = commitment;
            citation.commitment_signature = signature;
            citation.commitment_key_id = if_shaped(row.key_id);
        }
        Ok(citation)
    }

    /// Whether it has a commitment and that commitment's signature.
    pub fn is_bound(&self) -> bool {
        self.combined_commitment.is_some() && self.commitment_signature.is_some()
    }
}

fn if_shaped<T: std::str::FromStr>(text: Option<&str>) -> Option<T> {
    text?.parse().ok()
}
