//! A signed statement, with its digest beside it.

use conduct_canonical_json::{Document, MAX_DEPTH, Object, Value};
use conduct_record_model::keys::Signature;
use conduct_record_model::read::{SIGNATURE, as_object, required};
use conduct_record_model::{
    ConductRecordV2, Count, Digest, Id, ShapeError, Shaped, StatementType, Time,
};

/// A signed conduct record or PR record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signed {
    json: String,
    digest: Digest,
    pub(crate) header: RecordHeader,
}

/// What the builders ask of a statement without parsing it again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordHeader {
    pub typ: StatementType,
    pub key_id: Id,
    pub built_at: Time,
    pub lists_as_of: Option<Time>,
    /// Only a conduct record has one.
    pub lineage_key: Option<Id>,
    pub previous_digest: Option<Digest>,
    pub citations: u64,
    pub acts: u64,
}

/// Why stored text is not a signed statement.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// It is not JSON with one reading.
    #[error(transparent)]
    Json(#[from] conduct_canonical_json::Error),
    /// A member that every signed record has is missing or malformed.
    #[error(transparent)]
    Shape(#[from] ShapeError),
}

impl RecordHeader {
    pub fn of(statement: Object<'_>) -> Result<Self, ShapeError> {
        let typ: StatementType = required(statement, "typ")?;
        let is_v2 = typ == StatementType::ConductRecordV2;
        let lists_as_of = is_v2.then(|| required(statement, "lists_as_of"));
        let lineage_key = typ
            .is_conduct_record()
            .then(|| required(statement, "lineage_key"));
        let [checkpoints, protection] = statement.pick(["checkpoints", "protection"]);
        let inside = |block, name| Option::and_then(block, |block| Value::get(block, name));
        let lists = if is_v2 {
            [
                inside(checkpoints, "count"),
                inside(protection, "acts_total"),
            ]
        } else {
            [checkpoints, inside(protection, "acts")]
        };
        let [citations, acts] = lists.map(|list| list.and_then(length).unwrap_or(0));
        Ok(Self {
            citations,
            acts,
            typ,
            key_id: required(statement, "signing_key_id")?,
            built_at: required(statement, "built_at")?,
            lists_as_of: lists_as_of.transpose()?,
            lineage_key: lineage_key.transpose()?,
            previous_digest: required(statement, "previous_digest")?,
        })
    }
}

/// The length of a list, given the list or its count.
fn length(list: Value<'_>) -> Option<u64> {
    let listed = list.as_array().map(|items| items.len() as u64);
    listed.or_else(|| Count::decode(list).ok().map(Count::get))
}

impl Signed {
    pub(crate) fn new(
        mut signed_bytes: String,
        signature: Signature,
        header: RecordHeader,
    ) -> Self {
        let digest = Digest::of(&signed_bytes);
        // `signature` sorts just before `signing_key_id`, and no object follows that.
        let place = signed_bytes.rfind(r#""signing_key_id":"#).unwrap_or(1);
        signed_bytes.insert_str(place, &format!(r#""{SIGNATURE}":"{signature}","#));
        Self {
            json: signed_bytes,
            digest,
            header,
        }
    }

    /// Takes up a record that was signed earlier. This does not check its signature.
    pub fn parse(text: &str) -> Result<Self, ReadError> {
        let document = Document::parse_exact(text, MAX_DEPTH)?;
        let statement = as_object(document.root()).map_err(ShapeError::from)?;
        let header = RecordHeader::of(statement)?;
        required::<Signature>(statement, SIGNATURE)?;

        let mut json = String::with_capacity(text.len());
        statement.write_canonical_without(SIGNATURE, &mut json);
        let digest = Digest::of(&json);
        json.clear();
        document.root().write_canonical(&mut json);
        Ok(Self {
            json,
            digest,
            header,
        })
    }

    /// The statement as canonical JSON, with its signature.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The SHA-256 of its signed bytes, by which other statements name it.
    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// Its type.
    pub fn typ(&self) -> StatementType {
        self.header.typ
    }

    /// The key that signed it.
    pub fn key_id(&self) -> &Id {
        &self.header.key_id
    }

    /// When it was built.
    pub fn built_at(&self) -> &Time {
        &self.header.built_at
    }

    /// The time up to which a conduct record's lists hold what was stored.
    pub(crate) fn cut_off(&self) -> &Time {
        self.header.lists_as_of.as_ref().unwrap_or(self.built_at())
    }

    /// The typed form of a v2 conduct record.
    pub(crate) fn to_v2(&self) -> Option<ConductRecordV2> {
        let is_v2 = self.typ() == StatementType::ConductRecordV2;
        let document = is_v2.then(|| Document::parse(&self.json))?.ok()?;
        ConductRecordV2::decode(document.root()).ok()
    }
}
