//! A stored call: how it is cited, and what its reports came to.

use conduct_events::{CheckpointId, Naming, Tokens, Usage};
use conduct_record_model::values::{Commitment, CommitmentSignature};
use conduct_record_model::{Citation, Digest, Id};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::columns::{Uuid, to_json};
use crate::error::{Error, Result};
use crate::store::{Row, Value};

/// What the checkpoint id of a forgotten call leads to. No row has this number.
pub const FORGOTTEN: i64 = 0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallRow {
    pub conversation: i64,
    /// It never changes once a build cites it, or the next build would not extend that one.
    pub cited: Cited,
    /// Nothing, if the call counts elsewhere and is only here because a build has cited it.
    pub known: Option<Known>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cited {
    pub id: Uuid,
    pub proof: Option<Box<Proof>>,
}

/// What a call's reporter vouched for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub card_hash: Option<Digest>,
    pub binding: Option<Binding>,
}

/// A commitment, its signature and the key's id.
type Binding = (Commitment, CommitmentSignature, Option<Id>);

impl Proof {
    /// Nothing, if there is nothing to keep.
    pub fn new(card_hash: Option<Digest>, binding: Option<Binding>) -> Option<Box<Self>> {
        (card_hash.is_some() || binding.is_some()).then(|| Box::new(Self { card_hash, binding }))
    }
}

/// What an id says about a call. A call has one response and one checkpoint at most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Other,
    Response,
    Checkpoint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Price {
    /// There are no tokens to price.
    None,
    /// Billionths of a dollar.
    Nanos(u64),
    /// This `<provider>:<model>` has no price.
    Missing(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Known {
    pub ids: Vec<(Uuid, Role)>,
    pub at: Timestamp,
    pub substrate: i64,
    /// What other reports said it ran on, where they disagree.
    pub also: Vec<i64>,
    pub tokens: Tokens,
    pub price: Price,
    /// How the gateway named its conversation, if the gateway saw it.
    pub gateway: Option<Naming>,
    /// Whether anyone else reported it.
    pub is_logged: bool,
    pub lacks_response_id: bool,
    pub is_remainder: bool,
}

/// What few calls have.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct More {
    #[serde(skip_serializing_if = "Option::is_none")]
    proof: Option<Box<Proof>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    also: Vec<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unpriced: Option<String>,
}

/// The two lowest bits of `flags` are a position here.
const GATEWAY: [Option<Naming>; 4] = [
    None,
    Some(Naming::Own),
    Some(Naming::Label),
    Some(Naming::Day),
];
const LOGGED: i64 = 1 << 2;
const LACKS_RESPONSE_ID: i64 = 1 << 3;
const REMAINDER: i64 = 1 << 4;
const REFUSED: i64 = 1 << 5;

/// `ids` is the cited id, then each id's role and bytes. This bit of a role stands for the cited
/// id's bytes.
const IS_CITED: u8 = 0x80;
const ROLES: [Role; 3] = [Role::Other, Role::Response, Role::Checkpoint];

impl Known {
    pub fn id(&self, role: Role) -> Option<Uuid> {
        self.ids.iter().find(|it| it.1 == role).map(|it| it.0)
    }

    /// The counts by which a log's call and the gateway's are found to be one. Running totals do
    /// not tell cache writes apart by term.
    pub fn counts_to_pair(&self) -> Option<[u64; 4]> {
        let [input, read, short, long, output] = self.tokens.usage()?.counts().map(u64::from);
        Some([input, read, short + long, output])
    }

    /// Set while only one side has reported a call, and no id will lead the other to it. The other
    /// side's differs in the lowest bit.
    pub fn pairing(&self) -> Option<i64> {
        let is_at_gateway = self.gateway.is_some();
        let waits = if is_at_gateway {
            !self.is_logged
        } else {
            self.lacks_response_id && !self.is_remainder && self.id(Role::Response).is_none()
        };
        let mix = |hash: u64, count: u64| (hash ^ count).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = self
            .counts_to_pair()
            .filter(|_| waits)?
            .into_iter()
            .fold(0_u64, mix);
        Some(hash.cast_signed() << 1 | i64::from(is_at_gateway))
    }
}

impl Cited {
    /// From the columns `ids` and `more`, at `first` and after it.
    pub fn read(row: &dyn Row, first: usize) -> Result<Self> {
        Ok(Self {
            id: cited_id(row.bytes(first)?)?,
            proof: row.json_or_null::<More>(first + 1)?.and_then(|it| it.proof),
        })
    }

    pub fn to_citation(&self) -> Result<Citation> {
        let id = CheckpointId::from_bytes(self.id).to_string();
        let binding = self.proof.as_ref().and_then(|it| it.binding.as_ref());
        Ok(Citation {
            checkpoint_id: id.parse().map_err(Error::damaged)?,
            card_hash: self.proof.as_ref().and_then(|it| it.card_hash),
            combined_commitment: binding.map(|it| it.0.clone()),
            commitment_signature: binding.map(|it| it.1.clone()),
            commitment_key_id: binding.and_then(|it| it.2.clone()),
        })
    }
}

pub fn cited_id(ids: &[u8]) -> Result<Uuid> {
    ids.first_chunk().copied().ok_or_else(bad_ids)
}

/// The other substrates in the column `more`.
pub fn also(row: &dyn Row, column: usize) -> Result<Vec<i64>> {
    Ok(row.json_or_null::<More>(column)?.unwrap_or_default().also)
}

fn bad_ids() -> Error {
    Error::damaged("a call's ids cannot be read")
}

impl CallRow {
    pub fn write(&self, number: i64, values: &mut Vec<Value>) {
        let mut ids = Vec::from(self.cited.id);
        let mut more = More {
            proof: self.cited.proof.clone(),
            ..More::default()
        };
        let mut rest = [const { Value::Null }; 6];
        (rest[1], rest[2]) = (0.into(), 0.into());
        if let Some(known) = &self.known {
            for &(id, role) in &known.ids {
                let is_cited = id == self.cited.id;
                ids.push(role as u8 | if is_cited { IS_CITED } else { 0 });
                ids.extend(if is_cited { &[][..] } else { &id });
            }
            more.also.clone_from(&known.also);
            more.details = known.tokens.usage().and_then(Usage::details_text);
            let mut cost = None;
            match &known.price {
                Price::None => {}
                Price::Nanos(nanos) => cost = Some(nanos.cast_signed()),
                Price::Missing(model) => more.unpriced = Some(model.clone()),
            }
            let counts = known
                .tokens
                .usage()
                .map(|it| it.counts().map(u32::to_le_bytes));
            rest = [
                known.substrate.into(),
                known.at.into(),
                flags(known).into(),
                counts.map(|it| it.concat()).into(),
                cost.into(),
                known.pairing().into(),
            ];
        }
        let more = (more != More::default()).then(|| to_json(&more));
        values.extend([
            number.into(),
            self.conversation.into(),
            ids.into(),
            more.into(),
        ]);
        values.extend(rest);
    }

    pub fn read(row: &dyn Row) -> Result<(i64, Self)> {
        let (ids, more) = (row.bytes(2)?, row.json_or_null::<More>(3)?);
        let (id, more) = (cited_id(ids)?, more.unwrap_or_default());
        let mut call = Self {
            conversation: row.int(1)?,
            cited: Cited {
                id,
                proof: more.proof,
            },
            known: None,
        };
        let Some(substrate) = row.int_or_null(4)? else {
            return Ok((row.int(0)?, call));
        };
        let flags = row.int(6)?;
        let tokens = match row.array_or_null::<20>(7)? {
            Some(bytes) => {
                let counts = std::array::from_fn(|it| u32::from_le_bytes(bytes.as_chunks().0[it]));
                let usage = Usage::from_stored(counts, more.details.as_deref());
                Tokens::Known(usage.map_err(Error::damaged)?)
            }
            None if flags & REFUSED == 0 => Tokens::Unknown,
            None => Tokens::Refused,
        };
        let cost = row
            .int_or_null(8)?
            .map(|it| Price::Nanos(it.cast_unsigned()));
        call.known = Some(Known {
            ids: read_ids(id, &ids[id.len()..]).ok_or_else(bad_ids)?,
            at: row.time(5)?,
            substrate,
            also: more.also,
            tokens,
            price: cost
                .or(more.unpriced.map(Price::Missing))
                .unwrap_or(Price::None),
            gateway: GATEWAY[usize::from(flags.to_le_bytes()[0] & 3)],
            is_logged: flags & LOGGED != 0,
            lacks_response_id: flags & LACKS_RESPONSE_ID != 0,
            is_remainder: flags & REMAINDER != 0,
        });
        Ok((row.int(0)?, call))
    }
}

fn flags(known: &Known) -> i64 {
    let gateway = (0..).zip(GATEWAY).find(|(_, it)| *it == known.gateway);
    let bits = [
        (known.is_logged, LOGGED),
        (known.lacks_response_id, LACKS_RESPONSE_ID),
        (known.is_remainder, REMAINDER),
        (known.tokens == Tokens::Refused, REFUSED),
    ];
    let set = bits.into_iter().filter(|it| it.0).map(|it| it.1);
    gateway.map_or(0, |it| it.0) + set.sum::<i64>()
}

fn read_ids(cited: Uuid, mut bytes: &[u8]) -> Option<Vec<(Uuid, Role)>> {
    let mut ids = Vec::new();
    while let Some((&tag, rest)) = bytes.split_first() {
        let id;
        (id, bytes) = if tag & IS_CITED == 0 {
            rest.split_first_chunk()?
        } else {
            (&cited, rest)
        };
        ids.push((*id, *ROLES.get(usize::from(tag & !IS_CITED))?));
    }
    Some(ids)
}
