//! Reading the members of a statement that may have any shape.

use conduct_record_model::json::{Object, Value};
use conduct_record_model::{Count, Digest, Shaped, StatementType};

pub(crate) const PREDECESSORS: [&str; 2] = ["previous_digest", "prev_digest"];

pub(crate) fn predecessor(statement: Object<'_>) -> Option<Value<'_>> {
    statement.pick(PREDECESSORS).into_iter().flatten().next()
}

/// The member called `name`, if it is there and has the shape of `T`.
pub(crate) fn member<T: Shaped>(object: Object<'_>, name: &str) -> Option<T> {
    T::decode(object.get(name)?).ok()
}

pub(crate) fn lineage_key(statement: Object<'_>) -> &str {
    statement.get_str("lineage_key").unwrap_or_default()
}

/// Whether a statement of this type may be a link's target.
pub(crate) type Fits = fn(StatementType) -> bool;

/// The entries of `conduct_digests`.
pub(crate) fn conduct_digests(statement: Object<'_>) -> impl Iterator<Item = Value<'_>> {
    let list = statement.get("conduct_digests").and_then(Value::as_array);
    list.into_iter().flatten()
}

pub(crate) fn links(statement: Object<'_>) -> impl Iterator<Item = (Value<'_>, Fits)> {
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
pub(crate) fn links_are_well_formed(statement: Object<'_>) -> bool {
    let list = statement.get("conduct_digests");
    list.is_none_or(|list| list.as_array().is_some())
        && links(statement).all(|(digest, _)| Digest::decode(digest).is_ok())
}

/// How many calls a conduct record cites.
pub(crate) fn calls(record: Object<'_>, is_v2: bool) -> Option<u64> {
    let checkpoints = record.get("checkpoints")?;
    if is_v2 {
        member(checkpoints.as_object()?, "count").map(Count::get)
    } else {
        Some(checkpoints.as_array()?.len() as u64)
    }
}
