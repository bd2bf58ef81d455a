//! A v2 record's summaries of its two lists, and whether they are consistent with themselves.

use conduct_canonical_json::{Array, Object, Value};

pub use crate::act::ActGroup;
use crate::allowlist::{self, Purpose};
use crate::citation::CitationParts;
use crate::claims::ClaimKey;
pub use crate::conduct::{CheckpointSummary, MAX_GROUPS, MAX_TAIL, ProtectionSummary};
pub use crate::fold::{ActFold, Fold};
use crate::grouping::NAMED_GROUPS_KEPT;
pub use crate::grouping::{GroupKey, group};
use crate::shape::{as_object, ensure, required};
pub use crate::statement::ListsPage;
use crate::{ConductRecordV2, Count, Digest, Mode, Problem, ShapeError, Shaped, Verdict, wording};

/// The largest v2 that a producer signs, in canonical bytes with its signature.
pub const MAX_BYTES_WRITTEN: usize = 128 << 10;
/// The largest that is consistent.
pub const MAX_BYTES_READ: usize = 256 << 10;
/// What a signature adds to a statement's canonical form.
pub const SIGNATURE_BYTES: usize = r#","signature":"""#.len() + 86;

/// Fails if a v2 record would get the reason `summary_inconsistent`. `signed_bytes` is its
/// canonical length without a signature.
///
/// A malformed digest is another reason's matter, so comparisons that need one are skipped.
pub fn check(record: Object<'_>, signed_bytes: usize) -> Result<(), ShapeError> {
    check_size(signed_bytes, MAX_BYTES_READ)?;
    allowlist::check::<ConductRecordV2>(record.as_value(), Purpose::Read)?;
    ensure(
        record.get_str("lists_as_of") <= record.get_str("built_at"),
        "lists_as_of",
        "the lists' cut-off is not after the build",
    )?;
    let protection = as_object(member(record, "protection")?)?;
    let due = check_protection(protection).map_err(|error| error.under("protection"))?;
    let checkpoints = as_object(member(record, "checkpoints")?)?;
    check_checkpoints(checkpoints).map_err(|error| error.under("checkpoints"))?;
    check_lines(array(record, "lines")?, due)
}

pub(crate) fn check_size(signed_bytes: usize, max_bytes: usize) -> Result<(), Problem> {
    if signed_bytes.saturating_add(SIGNATURE_BYTES) > max_bytes {
        return Err(Problem::TooLarge(max_bytes));
    }
    Ok(())
}

fn member<'d>(object: Object<'d>, name: &str) -> Result<Value<'d>, Problem> {
    object.get(name).ok_or(Problem::Missing)
}

fn array<'d>(object: Object<'d>, name: &str) -> Result<Array<'d>, Problem> {
    member(object, name)?
        .as_array()
        .ok_or(Problem::MustBe("an array"))
}

fn count(object: Object<'_>, name: &str) -> Result<u64, ShapeError> {
    required(object, name).map(Count::get)
}

/// Checks that a digest, unless it is malformed, is its fold's seed exactly when nothing is in it.
fn check_seed(object: Object<'_>, name: &str, seed: &Fold, empty: bool) -> Result<(), ShapeError> {
    let digest = required::<Digest>(object, name).ok();
    ensure(
        digest.is_none_or(|digest| (digest == seed.digest()) == empty),
        name,
        "a fold is its seed exactly when nothing was folded",
    )
}

/// Gives the text of each row's line, for those that have one.
fn check_protection(protection: Object<'_>) -> Result<Vec<Option<String>>, ShapeError> {
    let (mut total, mut unnamed, mut named_rows) = (0, 0, 0);
    let (mut previous, mut due) = (None, Vec::new());
    for row in array(protection, "by")? {
        let members = as_object(row)?.pick(["count", "mode", "tool_name", "verdict"]);
        let [Some(acts), Some(mode), Some(tool), Some(verdict)] = members else {
            return Err(Problem::Missing.into());
        };
        let (tool, acts) = (tool.as_str(), Count::decode(acts)?.get());
        let key = (Mode::decode(mode)?, Verdict::decode(verdict)?, tool);
        due.push(wording::act(key.0, key.1, tool));
        ensure(
            previous.replace(key) < Some(key),
            "by",
            "rows ascend strictly",
        )?;
        total += acts;
        match tool {
            Some(_) => named_rows += 1,
            None => unnamed += acts,
        }
    }
    let acts_total = count(protection, "acts_total")?;
    ensure(
        total == acts_total,
        "acts_total",
        "the rows add up to the total",
    )?;
    let folded = count(protection, "tools_folded")?;
    ensure(
        folded + count(protection, "tool_names_withheld")? <= unnamed,
        "tool_names_withheld",
        "acts whose tool was folded or withheld are counted in rows without a tool",
    )?;
    ensure(
        folded == 0 || named_rows == NAMED_GROUPS_KEPT,
        "tools_folded",
        "tools are folded only when exactly 44 rows keep theirs",
    )?;
    check_seed(protection, "acts_digest", &Fold::acts(), acts_total == 0)?;
    Ok(due)
}

fn check_checkpoints(checkpoints: Object<'_>) -> Result<(), ShapeError> {
    let (total, tail) = (count(checkpoints, "count")?, array(checkpoints, "tail")?);
    let in_tail = tail.len() as u64;
    let (mut bound, mut hashed) = (0, 0);
    for citation in tail
        .clone()
        .filter_map(Value::as_object)
        .map(CitationParts::of)
    {
        bound += u64::from(citation.bound);
        hashed += u64::from(citation.has_card_hash);
    }
    // This also keeps both counts, and the tail's length, within the total.
    for (name, of_tail) in [("bound_count", bound), ("card_hash_count", hashed)] {
        let of_all = count(checkpoints, name)?;
        let fits = of_tail <= of_all && of_all + (in_tail - of_tail) <= total;
        ensure(fits, name, "the counts leave room for the tail's citations")?;
    }

    let seed = Fold::citations();
    check_seed(checkpoints, "digest", &seed, total == 0)?;
    check_seed(checkpoints, "tail_from_digest", &seed, total == in_tail)?;
    let digest = |name| required::<Digest>(checkpoints, name);
    let (Ok(before_tail), Ok(whole)) = (digest("tail_from_digest"), digest("digest")) else {
        return Ok(());
    };
    let folded = Fold::from(before_tail).with_values(tail).digest();
    ensure(folded == whole, "digest", "the tail folds to the digest")
}

fn check_lines(lines: Array<'_>, mut due: Vec<Option<String>>) -> Result<(), ShapeError> {
    let mut topics = Vec::new();
    for line in lines.filter_map(Value::as_object) {
        let is_due = match line.get_str("key").and_then(ClaimKey::parse) {
            Some(ClaimKey::Topic(topic)) if !topics.contains(&topic) => {
                topics.push(topic);
                true
            }
            Some(ClaimKey::Group(index)) => {
                let row = usize::try_from(index).ok().and_then(|i| due.get_mut(i));
                row.and_then(Option::take).as_deref() == line.get_str("text")
            }
            _ => false,
        };
        ensure(
            is_due,
            "lines",
            "a key comes once, and a group's line is its row's",
        )?;
    }
    let all_given = due.iter().all(Option::is_none);
    ensure(all_given, "lines", "each row with a verb has a line")
}
