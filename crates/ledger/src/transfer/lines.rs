//! The lines of an export.
//!
//! After the first line come the conversations. Each is its own line, its calls, notes and evidence
//! in the order stored, its builds newest first, the end of its chain if that build is lost, and a
//! line with the SHA-256 of all those.

use std::collections::BTreeSet;

use conduct_events::{Naming, Tokens, Usage};
use conduct_record_model::{Digest, Id};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::Result;
use crate::names;
use crate::rows::Uuid;
use crate::rows::call::{CallRow, Cited, Known, Price, Proof, Role};
use crate::rows::note::Note;
use crate::rows::substrate::{Substrate, Substrates};

pub const VERSION: u32 = 1;

/// Times are microseconds since 1970.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ExportLine {
    ConductExport {
        version: u32,
    },
    Conversation(Box<Header>),
    Call(Box<CallLine>),
    /// A call that counts elsewhere, and is here because a build cites it.
    Citation {
        cited: Hex,
        proof: Option<Box<Proof>>,
    },
    /// An act without an id counts elsewhere too.
    Note {
        id: Option<Hex>,
        at: i64,
        is: Note,
    },
    Evidence {
        kind: String,
        at: i64,
        is: Box<RawValue>,
    },
    Build(Box<RawValue>),
    /// The newest build was damaged. The next must follow it all the same.
    LostBuild(Box<Record>),
    EndOfConversation {
        sha256: Digest,
    },
    EndOfExport {
        conversations: u64,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    pub name: Id,
    pub is_day: bool,
    /// The name of the conversation that this is a second name of.
    pub joined: Option<Box<Self>>,
    pub client: Id,
    pub owner: Option<String>,
    pub origin: Id,
    pub org_id: Id,
    pub reports_messages: bool,
    pub without_price: BTreeSet<String>,
    /// Whether its newest build has all its events.
    pub is_current: bool,
    /// The times of its first and last events, which may count elsewhere by now.
    pub span: Option<(i64, i64)>,
}

/// What the ledger needs to know of a build.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub digest: Digest,
    pub lineage_key: Id,
    pub org_id: Id,
    pub built_at: i64,
    /// How many calls and acts it lists.
    pub calls: usize,
    pub acts: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(clippy::struct_excessive_bools)]
pub struct CallLine {
    cited: Hex,
    ids: Vec<(Hex, Role)>,
    at: i64,
    ran_on: Substrate,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    also_on: Vec<Substrate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proof: Option<Box<Proof>>,
    tokens: Option<[u32; 5]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Box<RawValue>>,
    nanodollars: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unpriced: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gateway: Option<String>,
    logged: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    refused: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    lacks_response_id: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    remainder: bool,
}

/// An id as 32 hex digits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Hex(pub Uuid);

impl From<Hex> for String {
    fn from(id: Hex) -> Self {
        const_hex::encode(id.0)
    }
}

impl TryFrom<String> for Hex {
    type Error = const_hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        const_hex::decode_to_array(text).map(Self)
    }
}

const NAMINGS: [(Naming, &str); 3] = [
    (Naming::Own, "own"),
    (Naming::Label, "label"),
    (Naming::Day, "day"),
];

impl ExportLine {
    pub fn of_call(call: CallRow, substrates: &Substrates) -> Result<Self> {
        let (cited, proof) = (Hex(call.cited.id), call.cited.proof);
        let Some(known) = call.known else {
            return Ok(Self::Citation { cited, proof });
        };
        let usage = known.tokens.usage();
        let details = usage.and_then(Usage::details_text);
        let (nanodollars, unpriced) = match known.price {
            Price::None => (None, None),
            Price::Nanos(nanos) => (Some(nanos.cast_signed()), None),
            Price::Missing(model) => (None, Some(model)),
        };
        let also_on = known.also.iter().map(|&id| substrates.get(id).cloned());
        let naming = NAMINGS.iter().find(|it| Some(it.0) == known.gateway);
        Ok(Self::Call(Box::new(CallLine {
            cited,
            ids: known
                .ids
                .iter()
                .map(|&(id, role)| (Hex(id), role))
                .collect(),
            at: known.at.as_microsecond(),
            ran_on: substrates.get(known.substrate)?.clone(),
            also_on: also_on.collect::<Result<_>>()?,
            proof,
            tokens: usage.map(Usage::counts),
            details: details.and_then(|it| RawValue::from_string(it).ok()),
            nanodollars,
            unpriced,
            gateway: naming.map(|it| it.1.into()),
            logged: known.is_logged,
            refused: known.tokens == Tokens::Refused,
            lacks_response_id: known.lacks_response_id,
            remainder: known.is_remainder,
        })))
    }
}

impl CallLine {
    /// The call, unless its members contradict each other.
    pub fn into_parts(self, substrates: &mut Substrates) -> Option<(Cited, Known)> {
        let details = self.details.as_deref().map(RawValue::get);
        let tokens = match (self.tokens, self.refused) {
            (Some(counts), false) => Tokens::Known(Usage::from_stored(counts, details).ok()?),
            (Some(_), true) => return None,
            (None, true) => Tokens::Refused,
            (None, false) => Tokens::Unknown,
        };
        let price = match (tokens.usage(), self.nanodollars, self.unpriced) {
            (None, None, None) => Price::None,
            (Some(_), Some(nanos), None) => Price::Nanos(nanos.try_into().ok()?),
            (Some(_), None, Some(name)) => Price::Missing(model_name(&name)?),
            _ => return None,
        };
        let gateway = match self.gateway {
            Some(name) => Some(NAMINGS.iter().find(|it| it.1 == name)?.0),
            None => None,
        };
        let known = Known {
            ids: self.ids.iter().map(|&(id, role)| (id.0, role)).collect(),
            at: Timestamp::from_microsecond(self.at).ok()?,
            substrate: substrates.id(self.ran_on),
            also: self
                .also_on
                .into_iter()
                .map(|it| substrates.id(it))
                .collect(),
            tokens,
            price,
            gateway,
            is_logged: self.logged,
            lacks_response_id: self.lacks_response_id,
            is_remainder: self.remainder,
        };
        let cited = Cited {
            id: self.cited.0,
            proof: self.proof,
        };
        (!known.ids.is_empty() && (known.is_logged || gateway.is_some())).then_some((cited, known))
    }
}

/// `<provider>:<model>`, if that is what the text is.
pub fn model_name(text: &str) -> Option<String> {
    let (provider, model) = text.split_once(':')?;
    let provider: conduct_substrate::Provider = provider.parse().ok()?;
    Some(format!(
        "{provider}:{}",
        names::stored_model(&model.parse().ok()?)
    ))
}
