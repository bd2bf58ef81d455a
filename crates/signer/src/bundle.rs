//! Putting signed statements in one file.

use std::collections::{BTreeMap, BTreeSet};

use conduct_record_model::Bundle;

use crate::Signed;

/// Why statements would not verify as a bundle. Each number is a statement's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BundleError {
    /// There are none.
    #[error("a bundle needs a statement")]
    Empty,
    /// A build is repeated or out of order, or the one before it is missing.
    #[error("statement {0} does not follow the previous build of its conversation in the bundle")]
    ChainBroken(usize),
    /// A bundle holds at most one PR record.
    #[error("statement {0} is a second PR record")]
    SecondPrRecord(usize),
}

/// The JSON of a bundle of `statements`. Each conversation's builds must be consecutive ones in
/// order, though they need not start at its first.
pub fn bundle<'a>(statements: impl IntoIterator<Item = &'a Signed>) -> Result<String, BundleError> {
    let statements: Vec<_> = statements.into_iter().collect();
    let digests: BTreeSet<_> = statements.iter().map(|each| each.digest()).collect();
    let mut newest = BTreeMap::new();
    for (index, statement) in statements.iter().enumerate() {
        let lineage = statement.header.lineage_key.as_ref();
        let previous = statement.header.previous_digest.as_ref();
        let follows = match newest.insert(lineage, statement.digest()) {
            None => previous.is_none_or(|previous| !digests.contains(previous)),
            Some(_) if lineage.is_none() => return Err(BundleError::SecondPrRecord(index)),
            before => previous == before,
        };
        if !follows {
            return Err(BundleError::ChainBroken(index));
        }
    }

    bundle_unchecked(statements.iter().map(|each| each.json())).ok_or(BundleError::Empty)
}

/// As [`bundle`], for the JSON of statements that are known to fit together, unless there are none.
pub fn bundle_unchecked<'a>(statements: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let mut statements = statements.into_iter();
    let (typ, first) = (Bundle::TYP, statements.next()?);
    let mut bundle = format!(r#"{{"typ":"{typ}","statements":[{first}"#);
    bundle.extend(statements.flat_map(|statement| [",", statement]));
    Some(bundle + "]}")
}
