//! Statements that name others by digest.

use conduct_record_model::codes::{Flag, Reason};
use conduct_record_model::json::Object;
use conduct_record_model::{Digest, Shaped};

use crate::members::links;
use crate::statement::{ByDigest, Checked};

/// Adds a reason for each bad link of the sound statement at `index`, and a flag for each missing
/// one.
pub(crate) fn check(
    index: usize,
    statement: Object<'_>,
    statements: &mut [Checked],
    by_digest: &ByDigest,
) {
    let digests =
        links(statement).filter_map(|(link, fits)| Some((Digest::decode(link).ok()?, fits)));
    for (digest, fits) in digests {
        let target = by_digest.get(&digest).map(|&at| statements[at].typ);
        let linking = &mut statements[index];
        match target {
            None => linking
                .flags
                .add(Flag::LinkedStatementNotInBundle, digest, None),
            Some(typ) if typ.is_some_and(fits) => {}
            Some(_) => linking.reasons.push(Reason::LinkedStatementWrongTyp),
        }
    }
}
