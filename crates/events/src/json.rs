//! Reading an event from one line of JSON.

use std::fmt::Display;
use std::str::FromStr;

use conduct_canonical_json::{Document, ErrorKind, Object, Value};
use conduct_record_model::{ActTuple, Count, DecisionId, MuStatus, Problem, Shaped};
use conduct_substrate::{Fingerprint, Sdk};
use jiff::Timestamp;

use crate::{
    Billing, Binding, Call, Commit, Conversation, Event, EventId, EventKind, Tokens, Usage,
};

/// Far above the longest event, which is under 3 KB without spaces.
const MAX_BYTES: usize = 1 << 16;

pub(crate) const COMMON: &[&str] = &["type", "conversation", "id", "at"];
pub(crate) const USAGE: [&str; 5] = [
    "input",
    "cache_read",
    "cache_write_5m",
    "cache_write_1h",
    "output",
];
pub(crate) const BINDING: &[&str] = &["commitment", "signature", "key_id"];

/// Each `type`, with the members that it has besides the common ones.
pub(crate) const TYPES: [(&str, &[&str]); 8] = [
    (
        "call",
        &[
            "provider",
            "model",
            "sdk_version",
            "lockfile_hash",
            "usage",
            "refused",
            "agent",
            "response_id",
            "checkpoint_id",
            "binding",
            "card_hash",
            "reports_messages",
        ],
    ),
    ("act", &["mode", "verdict", "tool_name"]),
    ("goal_seal", &["contract_sha256"]),
    ("goal_verdict", &["on_goal"]),
    ("person_message", &[]),
    ("compaction", &[]),
    ("commit", &["repository", "sha", "patch_id"]),
    ("billing", &["mu_status", "mu_charged_mmu"]),
];

/// Why a line is no event. No message repeats any of the line, which could be content.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EventError {
    /// The line is far longer than any event.
    #[error("an event is at most {MAX_BYTES} bytes")]
    TooLarge,
    /// The line is not JSON.
    #[error("{kind} at column {column}; an event is one JSON object on one line")]
    Json {
        /// What is wrong.
        kind: ErrorKind,
        /// The character, from 1.
        column: usize,
    },
    /// The line is JSON, but no object.
    #[error("an event is a JSON object")]
    NotAnObject,
    /// A member is missing.
    #[error("`{0}` is missing")]
    Missing(&'static str),
    /// A member's value is outside its shape.
    #[error("`{member}`: {problem}")]
    Invalid {
        /// The member.
        member: &'static str,
        /// What its value must be.
        problem: String,
    },
    /// The event, or an object in it, has a member that it may not have.
    #[error("member {position} of {within} is none of `{}`", allowed.join("`, `"))]
    UnknownMember {
        /// The object.
        within: &'static str,
        /// Which member it is, from 1.
        position: usize,
        /// The members that the object may have.
        allowed: Vec<&'static str>,
    },
}

type Result<T> = std::result::Result<T, EventError>;

impl Event {
    /// Reads one line of an event file. An event that names no conversation gets `default`.
    pub fn from_json(line: &str, default: Option<&Conversation>) -> Result<Self> {
        if line.len() > MAX_BYTES {
            return Err(EventError::TooLarge);
        }
        let document = Document::parse(line).map_err(|error| EventError::Json {
            kind: error.kind,
            column: error.position.column,
        })?;
        let event = Members(document.root().as_object().ok_or(EventError::NotAnObject)?);

        let typ = event.required("type", text)?;
        let own = TYPES.iter().find(|(name, _)| *name == typ);
        let (_, own) = own.ok_or_else(unknown_type)?;
        event.only("the event", &[COMMON, own])?;

        let named = event
            .optional("conversation", not_blank)?
            .map(Conversation::new);
        let conversation = named.or_else(|| default.cloned());
        let conversation = conversation.ok_or(EventError::Missing("conversation"))?;
        let at = event.required("at", time)?;
        let mut kind = kind(typ, event)?;
        let id = id(event, &conversation, &mut kind)?;
        Ok(Self {
            conversation,
            id,
            at,
            kind,
        })
    }
}

fn kind(typ: &str, event: Members<'_>) -> Result<EventKind> {
    Ok(match typ {
        "call" => EventKind::Call(call(event)?),
        "act" => EventKind::Act(ActTuple::new(
            event.required("id", shaped::<DecisionId>)?.as_str(),
            event.required("mode", shaped)?,
            event.required("verdict", shaped)?,
            event.optional("tool_name", text)?,
        )),
        "goal_seal" => EventKind::GoalSeal(event.required("contract_sha256", hex)?),
        "goal_verdict" => EventKind::GoalVerdict {
            on_goal: event.required("on_goal", boolean)?,
        },
        "person_message" => EventKind::PersonMessage,
        "compaction" => EventKind::Compaction,
        "commit" => EventKind::Commit(Commit {
            repository: event.optional("repository", hex)?,
            sha: event.required("sha", hex)?,
            patch_id: event.optional("patch_id", hex)?,
        }),
        "billing" => EventKind::Billing(billing(event)?),
        _ => return Err(unknown_type()),
    })
}

fn unknown_type() -> EventError {
    let types = TYPES.map(|(name, _)| name).join("`, `");
    invalid("type", format_args!("must be one of `{types}`"))
}

fn id(event: Members<'_>, conversation: &Conversation, kind: &mut EventKind) -> Result<EventId> {
    let own = event.optional("id", shaped::<DecisionId>)?;
    let own = own.map(|id| EventId::within(conversation, id.as_str()));
    let id = match kind {
        EventKind::Call(call) => {
            let response = event
                .optional("response_id", not_blank)?
                .map(EventId::global);
            call.local_id = response.and(own);
            response.or(own).or(call.checkpoint_id.map(EventId::from))
        }
        EventKind::Commit(commit) => Some(EventId::within(conversation, commit.sha.as_str())),
        _ => own,
    };
    id.ok_or(EventError::Missing("id"))
}

fn call(event: Members<'_>) -> Result<Call> {
    let substrate = Fingerprint {
        provider: event.required("provider", parsed)?,
        model: event.required("model", parsed)?,
        sdk: event
            .optional("sdk_version", text)?
            .and_then(Sdk::from_header),
        lockfile_hash: event.optional("lockfile_hash", parsed)?,
    };
    let usage = event.optional("usage", object)?.map(usage).transpose()?;
    let tokens = match (event.optional("refused", boolean)?, usage) {
        (Some(true), Some(_)) => return Err(invalid("usage", "a refused call has none")),
        (Some(true), None) => Tokens::Refused,
        (_, usage) => usage.into(),
    };
    Ok(Call {
        substrate,
        served_by: None,
        lacks_response_id: false,
        is_remainder: false,
        former_id: None,
        local_id: None,
        naming: crate::Naming::Own,
        tokens,
        agent: event.optional("agent", parsed)?,
        checkpoint_id: event.optional("checkpoint_id", parsed)?,
        binding: event
            .optional("binding", object)?
            .map(binding)
            .transpose()?,
        card_hash: event.optional("card_hash", hex)?,
        reports_messages: event
            .optional("reports_messages", boolean)?
            .unwrap_or(false),
    })
}

fn usage(usage: Members<'_>) -> Result<Usage> {
    usage.only("`usage`", &[&USAGE])?;
    // Were these optional too, `{}` would pass for a free call.
    usage.required("input", tokens)?;
    usage.required("output", tokens)?;
    let mut counts = [0; 5];
    for (count, name) in counts.iter_mut().zip(USAGE) {
        *count = usage.optional(name, tokens)?.unwrap_or(0);
    }
    Ok(Usage::from_counts(counts))
}

fn binding(binding: Members<'_>) -> Result<Box<Binding>> {
    binding.only("`binding`", &[BINDING])?;
    Ok(Box::new(Binding {
        commitment: binding.required("commitment", shaped)?,
        signature: binding.required("signature", shaped)?,
        key_id: binding.optional("key_id", shaped)?,
    }))
}

fn billing(event: Members<'_>) -> Result<Billing> {
    const CHARGED: &str = "mu_charged_mmu";
    match (
        event.required("mu_status", shaped)?,
        event.optional(CHARGED, shaped)?,
    ) {
        (MuStatus::Final, Some(charged)) => Ok(Billing::Final(charged)),
        (MuStatus::Final, None) => Err(EventError::Missing(CHARGED)),
        (_, Some(_)) => Err(invalid(CHARGED, "only a final charge has an amount")),
        (MuStatus::Pending, None) => Ok(Billing::Pending),
        (MuStatus::NotCharged, None) => Ok(Billing::NotCharged),
    }
}

/// An object's members. One that is null counts as absent.
#[derive(Clone, Copy)]
struct Members<'d>(Object<'d>);

/// A member's value, or what it must be.
type Read<T> = std::result::Result<T, String>;

impl<'d> Members<'d> {
    fn optional<T>(self, name: &'static str, read: fn(Value<'d>) -> Read<T>) -> Result<Option<T>> {
        let value = self.0.get(name).filter(|value| !value.is_null());
        value
            .map(read)
            .transpose()
            .map_err(|problem| invalid(name, problem))
    }

    fn required<T>(self, name: &'static str, read: fn(Value<'d>) -> Read<T>) -> Result<T> {
        self.optional(name, read)?.ok_or(EventError::Missing(name))
    }

    fn only(self, within: &'static str, allowed: &[&[&'static str]]) -> Result<()> {
        let is_allowed = |name| allowed.iter().any(|names| names.contains(&name));
        match self.0.members().position(|(name, _)| !is_allowed(name)) {
            Some(index) => Err(EventError::UnknownMember {
                within,
                position: index + 1,
                allowed: allowed.concat(),
            }),
            None => Ok(()),
        }
    }
}

fn invalid(member: &'static str, problem: impl Display) -> EventError {
    let problem = problem.to_string();
    EventError::Invalid { member, problem }
}

fn must_be(what: &'static str) -> String {
    Problem::MustBe(what).to_string()
}

fn text(value: Value<'_>) -> Read<&str> {
    value.as_str().ok_or_else(|| must_be("a string"))
}

fn not_blank(value: Value<'_>) -> Read<&str> {
    let text = value.as_str().filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| must_be("a string that is not blank"))
}

fn boolean(value: Value<'_>) -> Read<bool> {
    value.as_bool().ok_or_else(|| must_be("true or false"))
}

fn object(value: Value<'_>) -> Read<Members<'_>> {
    value
        .as_object()
        .map(Members)
        .ok_or_else(|| must_be("an object"))
}

fn shaped<T: Shaped>(value: Value<'_>) -> Read<T> {
    T::decode(value).map_err(|error| error.problem.to_string())
}

fn parsed<T: FromStr<Err: Display>>(value: Value<'_>) -> Read<T> {
    text(value)?
        .parse()
        .map_err(|error: T::Err| error.to_string())
}

/// PowerShell prints hashes in upper case.
fn hex<T: FromStr<Err = conduct_record_model::ShapeError>>(value: Value<'_>) -> Read<T> {
    let hex = text(value)?.to_ascii_lowercase();
    hex.parse()
        .map_err(|error: T::Err| error.problem.to_string())
}

fn tokens(value: Value<'_>) -> Read<u32> {
    let count = Count::decode(value)
        .ok()
        .and_then(|count| count.get().try_into().ok());
    count.ok_or_else(|| must_be("an integer from 0 to 2^32 − 1"))
}

fn time(value: Value<'_>) -> Read<Timestamp> {
    let time = value.as_str().and_then(|text| text.parse().ok());
    let time = time.filter(|time| *time >= Timestamp::UNIX_EPOCH);
    time.ok_or_else(|| must_be("an RFC 3339 time with its offset, such as 2027-01-31T12:00:00Z"))
}
