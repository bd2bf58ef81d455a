//! Statements that name others by digest.

use conduct_record_model::json::{Object, Value};
use conduct_record_model::{Digest, Flag, Reason, Shaped, StatementType};

use crate::chains::ByDigest;
use crate::statement::Checked;

/// Whether a statement of this type may be a link's target.
type Fits = fn(StatementType) -> bool;

/// The entries of `conduct_digests`.
pub(crate) fn conduct_digests(statement: Object<'_>) -> impl Iterator<Item = Value<'_>> {
    let list = statement.get("conduct_digests").and_then(Value::as_array);
    list.into_iter().flatten()
}

fn links(statement: Object<'_>) -> impl Iterator<Item = (Value<'_>, Fits)> {
    use StatementType::{Outcome, PrRecord};
    let [pr_record, source] = statement.pick(["pr_record_digest", "source_digest"]);
    let is_conduct_record: Fits = StatementType::is_conduct_record;
    let is_pr_record: Fits = |typ| typ == PrRecord;
    let is_source: Fits = |typ| typ.is_conduct_record() || matches!(typ, PrRecord | Outcome);
    (conduct_digests(statement).map(move |digest| (digest, is_conduct_record)))
        .chain(pr_record.map(|digest| (digest, is_pr_record)))
        .chain(source.map(|digest| (digest, is_source)))
}

/// The part of step 13 that concerns links.
pub(crate) fn well_formed(statement: Object<'_>) -> bool {
    let list = statement.get("conduct_digests");
    list.is_none_or(|list| list.as_array().is_some())
        && links(statement).all(|(digest, _)| Digest::decode(digest).is_ok())
}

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
