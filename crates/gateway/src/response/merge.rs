//! Joining the usage objects of one response.

use serde_json::{Map, Value};

/// These bound what a stream of ever new members and entries can make us hold.
const MAX_MEMBERS: usize = 64;
const MAX_ENTRIES: usize = 512;
/// The members that say what an entry of a list counts.
const LABELS: [&str; 3] = ["modality", "type", "ttl"];

/// What becomes of a count that two objects have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Later,
    Highest,
    Sum,
}

pub fn merge(known: &mut Map<String, Value>, later: Map<String, Value>, keep: Keep) {
    for (name, value) in later {
        let value = whole_number(&value).map_or(value, Value::from);
        let is_full = known.len() >= MAX_MEMBERS;
        match (known.get_mut(&name), value) {
            (_, Value::Null) => {}
            (None, _) if is_full => {}
            (None, later) => drop(known.insert(name, later)),
            (Some(Value::Object(known)), Value::Object(later)) => merge(known, later, keep),
            (Some(Value::Array(known)), Value::Array(later)) => merge_lists(known, later, keep),
            (Some(known), later) => match (keep, known.as_u64(), later.as_u64()) {
                (Keep::Highest, old, new) if old > new => {}
                (Keep::Sum, Some(old), new) => *known = old.saturating_add(new.unwrap_or(0)).into(),
                _ => *known = later,
            },
        }
    }
}

/// An entry goes with the first known one that has its label and no partner yet.
fn merge_lists(known: &mut Vec<Value>, later: Vec<Value>, keep: Keep) {
    let mut unpaired: Vec<_> = (0..known.len().min(MAX_ENTRIES)).collect();
    for entry in later.into_iter().take(MAX_ENTRIES) {
        let is_partner = |&at: &usize| LABELS.iter().all(|&it| known[at][it] == entry[it]);
        match unpaired.iter().position(is_partner) {
            Some(found) => {
                let partner = known[unpaired.remove(found)].as_object_mut();
                if let (Some(partner), Value::Object(entry)) = (partner, entry) {
                    merge(partner, entry, keep);
                }
            }
            None if known.len() < MAX_ENTRIES => known.push(entry),
            None => {}
        }
    }
}

/// Some servers write a count as `12.0` or as `"12"`.
#[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss)]
fn whole_number(value: &Value) -> Option<u64> {
    match value {
        Value::String(text) => text.parse().ok(),
        Value::Number(number) if number.is_f64() => {
            let number = number.as_f64()?;
            (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
        }
        _ => None,
    }
}
