//! Each statement's place in its bundle: repeats and chains.

use std::collections::BTreeMap;

use conduct_record_model::codes::{Flag, Reason};
use conduct_record_model::json::{Object, Value};
use conduct_record_model::{Digest, Shaped, StatementType};

use crate::members::{lineage_key, predecessor};
use crate::statement::{ByDigest, Checked};
use crate::{extension, links};

#[derive(Clone, Copy, Default)]
struct Chain {
    has_member: bool,
    has_root: bool,
}

enum ChainRole {
    /// It has no predecessor, and so is in no chain.
    Outside,
    Fitting,
    /// It is the root, for lack of this predecessor.
    Truncated(Digest),
    SuccessorOf(usize),
    Broken,
}

struct Chains {
    /// For each statement, an index into `states`.
    chain_of: Vec<usize>,
    states: Vec<Chain>,
    has_successor: Vec<bool>,
}

/// Adds the reasons and flags that come from the other statements of a bundle.
pub(crate) fn check(values: &[Value<'_>], statements: &mut [Checked], by_digest: &ByDigest) {
    let mut chains = Chains::new(values, statements);
    for (index, value) in values.iter().enumerate() {
        let (Some(statement), Some(digest)) = (value.as_object(), statements[index].digest) else {
            continue;
        };
        match chains.place(index, statement, by_digest) {
            ChainRole::Outside if by_digest.get(&digest) != Some(&index) => {
                statements[index].add(Reason::DuplicateStatement);
            }
            ChainRole::Broken => statements[index].add(Reason::ChainBroken),
            ChainRole::Truncated(missing) if statements[index].sound => {
                statements[index]
                    .flags
                    .add(Flag::LineageTruncated, missing, None);
            }
            ChainRole::SuccessorOf(earlier) => {
                statements[index].previous = Some(earlier);
                let build = |at: usize| extension::Citations::of(values[at], &statements[at]);
                let builds = build(earlier).zip(build(index));
                if let Some((flag, count)) = builds.and_then(|(a, b)| extension::flag(&a, &b)) {
                    statements[index].flags.add(flag, digest, count);
                }
            }
            _ => {}
        }
        if statements[index].sound {
            links::check(index, statement, statements, by_digest);
        }
    }
}

impl Chains {
    fn new<'d>(values: &[Value<'d>], statements: &[Checked]) -> Self {
        let mut numbers = BTreeMap::new();
        let number = |(value, checked): (&Value<'d>, &Checked)| {
            let name = value.as_object().map(|statement| {
                let typ = match checked.typ {
                    Some(typ) if typ.is_conduct_record() => StatementType::ConductRecordV1.as_str(),
                    _ => statement.get_str("typ").unwrap_or_default(),
                };
                (typ, lineage_key(statement))
            });
            let next = numbers.len();
            *numbers.entry(name).or_insert(next)
        };
        Self {
            chain_of: values.iter().zip(statements).map(number).collect(),
            states: vec![Chain::default(); numbers.len()],
            has_successor: vec![false; values.len()],
        }
    }

    fn place(&mut self, index: usize, statement: Object<'_>, by_digest: &ByDigest) -> ChainRole {
        let Some(predecessor) = predecessor(statement) else {
            return ChainRole::Outside;
        };
        let chain = &mut self.states[self.chain_of[index]];
        let is_first = !std::mem::replace(&mut chain.has_member, true);
        match Option::<Digest>::decode(predecessor) {
            Ok(None) if chain.has_root => ChainRole::Broken,
            Ok(None) => {
                chain.has_root = true;
                ChainRole::Fitting
            }
            // Step 13 has reported it.
            Err(_) => ChainRole::Fitting,
            Ok(Some(digest)) => match by_digest.get(&digest) {
                None if is_first => {
                    chain.has_root = true;
                    ChainRole::Truncated(digest)
                }
                Some(&earlier)
                    if earlier < index
                        && self.chain_of[earlier] == self.chain_of[index]
                        && !self.has_successor[earlier] =>
                {
                    self.has_successor[earlier] = true;
                    ChainRole::SuccessorOf(earlier)
                }
                _ => ChainRole::Broken,
            },
        }
    }
}
