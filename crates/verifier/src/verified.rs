//! Proof as a type: these values exist only for an input that is valid as a whole.

use conduct_record_model::json::Object;
use conduct_record_model::{Digest, ShapeError, Shaped, Statement, StatementType};

use crate::{Report, members};

/// An input that is valid as a whole.
///
/// ```
/// # use conduct_verifier::{KeySet, Verifier};
/// # let keys = KeySet::from_bytes(std::fs::read("examples/jwks.json")?)?;
/// # let bundle = std::fs::read("examples/bundle.json")?;
/// let report = Verifier::new(&keys).verify(&bundle)?;
/// for statement in report.verified().ok_or("not valid")?.statements() {
///     println!("{} by {}", statement.typ(), statement.signing_key_id());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Verified<'r>(&'r Report<'r>);

impl Report<'_> {
    /// The input, if there is no reason against any of it.
    pub fn verified(&self) -> Option<Verified<'_>> {
        self.is_valid().then_some(Verified(self))
    }
}

impl<'r> Verified<'r> {
    /// The report, for its flags and warnings.
    pub fn report(self) -> &'r Report<'r> {
        self.0
    }

    /// The statements, in order.
    pub fn statements(self) -> impl DoubleEndedIterator<Item = VerifiedStatement<'r>> {
        (0..self.0.statements.len()).filter_map(move |index| self.at(index))
    }

    /// The statement with this digest.
    pub fn get(self, digest: Digest) -> Option<VerifiedStatement<'r>> {
        self.at(*self.0.by_digest.get(&digest)?)
    }

    fn at(self, index: usize) -> Option<VerifiedStatement<'r>> {
        let entry = self.0.entry(index);
        let (typ, json) = entry.if_valid()?;
        Some(VerifiedStatement {
            typ,
            digest: entry.digest()?,
            signing_key_id: entry.signing_key_id()?,
            json,
        })
    }
}

/// A statement of a valid input. Valid does not mean typed: its members need not fit any struct.
#[derive(Clone, Copy, Debug)]
pub struct VerifiedStatement<'r> {
    typ: StatementType,
    digest: Digest,
    signing_key_id: &'r str,
    json: Object<'r>,
}

impl<'r> VerifiedStatement<'r> {
    /// Its type.
    pub fn typ(self) -> StatementType {
        self.typ
    }

    /// Its digest.
    pub fn digest(self) -> Digest {
        self.digest
    }

    /// The `kid` of the key that signed it.
    pub fn signing_key_id(self) -> &'r str {
        self.signing_key_id
    }

    /// All of it, as received. `json().as_value()` displays as canonical JSON.
    pub fn json(self) -> Object<'r> {
        self.json
    }

    /// The build before it, which may be missing from the input.
    pub fn predecessor(self) -> Option<Digest> {
        Digest::decode(members::predecessor(self.json)?).ok()
    }

    /// The conduct records that it names, which may be missing from the input.
    pub fn conduct_digests(self) -> impl Iterator<Item = Digest> {
        members::conduct_digests(self.json).filter_map(|link| Digest::decode(link).ok())
    }

    /// Its typed form, which leaves out members that this crate does not know.
    pub fn decode(self) -> Result<Statement, ShapeError> {
        Statement::decode(self.json.as_value())
    }
}
