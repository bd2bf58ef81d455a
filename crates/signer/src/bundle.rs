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
    if statements.is_empty() {
        return Err(BundleError::Empty);
    }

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

    let texts: Vec<_> = statements.iter().map(|each| each.json()).collect();
    let (typ, texts) = (Bundle::TYP, texts.join(","));
    Ok(format!(r#"{{"typ":"{typ}","statements":[{texts}]}}"#))
}
