//! Stored builds. A conversation's newest is whole, and each older one is kept as its difference
//! from the next, so that all of them take space in step with the calls.

use conduct_record_model::Digest;
use conduct_signer::Signed;

use super::columns::short_hash;
use crate::error::Result;
use crate::store::{Row, Value};

/// The first byte of a body. The statement follows.
const WHOLE: u8 = 0;
/// Runs follow: a length and that many bytes, then an offset and a length in the next build.
const DIFFERENCE: u8 = 1;

/// Where a record's long lists start. An earlier build has the same items in the same order.
const LISTS: [&str; 5] = [
    r#""checkpoints":["#,
    r#""tail":["#,
    r#""lines":["#,
    r#""acts":["#,
    r#""by":["#,
];
/// Enough of a list to take in its first item's id.
const NEEDLE_BYTES: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildRow {
    pub digest: Digest,
    /// In microseconds.
    pub built_at: i64,
    /// Of the whole statement. The digest leaves out the signature.
    checksum: [u8; 8],
    body: Vec<u8>,
}

impl BuildRow {
    /// `next` is the statement of the build that is kept after it, if there is one.
    pub fn new(digest: Digest, built_at: i64, statement: &[u8], next: Option<&[u8]>) -> Self {
        let difference = next.and_then(|next| difference(statement, next));
        Self {
            digest,
            built_at,
            checksum: short_hash(statement),
            body: difference.unwrap_or_else(|| [&[WHOLE], statement].concat()),
        }
    }

    pub fn size(&self) -> usize {
        self.body.len()
    }

    /// Its bytes as they are stored now, given those of the next build.
    pub fn statement(&self, next: &[u8]) -> Vec<u8> {
        match self.body.split_first() {
            Some((&DIFFERENCE, runs)) => rebuild(runs, next).unwrap_or_default(),
            _ => self.body.get(1..).unwrap_or_default().into(),
        }
    }

    /// The record in `statement`, if that is what was stored.
    pub fn open(&self, statement: &[u8]) -> Option<Signed> {
        let text = str::from_utf8(statement).ok();
        let signed = Signed::parse(text.filter(|it| short_hash(it) == self.checksum)?).ok()?;
        (*signed.digest() == self.digest).then_some(signed)
    }

    pub fn write(&self, number: i64, conversation: i64, values: &mut Vec<Value>) {
        values.extend([
            number.into(),
            conversation.into(),
            (*self.digest.as_bytes()).into(),
            self.built_at.into(),
            self.checksum.into(),
            self.body.clone().into(),
        ]);
    }

    pub fn read(row: &dyn Row) -> Result<(i64, Self)> {
        let build = Self {
            digest: Digest::from_bytes(row.array(2)?),
            built_at: row.int(3)?,
            checksum: row.array(4)?,
            body: row.bytes(5)?.into(),
        };
        Ok((row.int(0)?, build))
    }
}

/// Packs a chain as it comes, newest first.
#[derive(Debug, Default)]
pub struct Packer {
    pub builds: Vec<BuildRow>,
    oldest: Option<Vec<u8>>,
}

impl Packer {
    pub fn push(&mut self, digest: Digest, built_at: i64, statement: &[u8]) {
        let build = BuildRow::new(digest, built_at, statement, self.oldest.as_deref());
        self.builds.push(build);
        self.oldest = Some(statement.into());
    }
}

fn difference(earlier: &[u8], later: &[u8]) -> Option<Vec<u8>> {
    let (mut rest, later) = (str::from_utf8(earlier).ok()?, str::from_utf8(later).ok()?);
    let starts = LISTS.iter().flat_map(|list| later.match_indices(list));
    let mut starts: Vec<_> = starts.map(|(start, list)| start + list.len()).collect();
    starts.sort_unstable();

    let mut body = vec![DIFFERENCE];
    let mut push = |own: &str, start: usize, length: usize| {
        body.extend(u32::try_from(own.len()).ok()?.to_le_bytes());
        body.extend(own.as_bytes());
        body.extend(u32::try_from(start).ok()?.to_le_bytes());
        body.extend(u32::try_from(length).ok()?.to_le_bytes());
        Some(())
    };
    for start in starts {
        let list = &later[start..];
        let Some(found) = rest.find(&list[..list.floor_char_boundary(NEEDLE_BYTES)]) else {
            continue;
        };
        let (own, shared) = rest.split_at(found);
        let same = shared.bytes().zip(list.bytes()).take_while(|(a, b)| a == b);
        let length = shared.floor_char_boundary(same.count());
        push(own, start, length)?;
        rest = &shared[length..];
    }
    push(rest, 0, 0)?;
    Some(body)
}

fn rebuild(mut runs: &[u8], later: &[u8]) -> Option<Vec<u8>> {
    let number = |runs: &mut &[u8]| {
        let bytes = runs.split_off(..4)?.try_into().ok()?;
        usize::try_from(u32::from_le_bytes(bytes)).ok()
    };
    let mut statement = Vec::with_capacity(later.len());
    while !runs.is_empty() {
        let length = number(&mut runs)?;
        statement.extend(runs.split_off(..length)?);
        let (start, length) = (number(&mut runs)?, number(&mut runs)?);
        statement.extend(later.get(start..)?.get(..length)?);
    }
    Some(statement)
}
