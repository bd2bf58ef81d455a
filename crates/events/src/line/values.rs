//! How each kind of value is read from an event line, beside its schema.

use std::fmt::Display;
use std::str::FromStr;

use conduct_canonical_json::Value;
use conduct_record_model::values::{Commitment, CommitmentSignature, DecisionId};
use conduct_record_model::{
    CommitId, Count, Digest, Id, Mmu, Mode, MuStatus, Problem, ShapeError, Shaped, Verdict,
};
use conduct_substrate::{LockfileHash, Model, Provider};
use jiff::Timestamp;
#[cfg(feature = "schemars")]
use schemars::{Schema, SchemaGenerator, json_schema};

use crate::declare::{MemberValue, Result, invalid};
use crate::usage::Term;
use crate::{AgentName, CheckpointId};

/// Text with more than white space in it.
pub struct NotBlank(pub String);

/// A value, or what it must be.
type ValueOrProblem<T> = std::result::Result<T, String>;

/// `Type: reader => schema`. Without a schema, the type has its own.
macro_rules! values {
    ($($type:ty: $read:expr $(=> $schema:tt)?;)*) => {$(
        impl MemberValue for $type {
            fn read(value: Value<'_>, name: &'static str) -> Result<Self> {
                let read: fn(Value<'_>) -> ValueOrProblem<Self> = $read;
                read(value).map_err(|problem| invalid(name, problem))
            }

            #[cfg(feature = "schemars")]
            fn schema(#[allow(unused)] generator: &mut SchemaGenerator) -> Schema {
                values!(@schema generator $($schema)?)
            }
        }
    )*};
    (@schema $generator:ident) => { $generator.subschema_for::<Self>() };
    (@schema $generator:ident $pattern:literal) => { json_schema!({"type": "string", "pattern": $pattern}) };
    (@schema $generator:ident $schema:tt) => { json_schema!($schema) };
}

values! {
    bool: shaped => {"type": "boolean"};
    u32: count => {"type": "integer", "minimum": 0, "maximum": u32::MAX};
    String: parsed => {"type": "string"};
    NotBlank: not_blank => r"\S";
    Timestamp: time => {"type": "string", "format": "date-time"};
    AgentName: parsed => "^[!-~]([ -~]{0,126}[!-~])?$";
    CheckpointId: parsed => "^ic-[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$";
    Term: term => "^[A-Za-z0-9_-]{1,32}$";
    CommitId: hex => "^[0-9a-fA-F]{40}([0-9a-fA-F]{24})?$";
    Digest: hex => "^[0-9a-fA-F]{64}$";
    LockfileHash: parsed => "^[0-9a-fA-F]{64}$";
    Provider: parsed;
    Model: parsed;
    Commitment: shaped;
    CommitmentSignature: shaped;
    DecisionId: shaped;
    Id: shaped;
    Mmu: shaped;
    Mode: shaped;
    MuStatus: shaped;
    Verdict: shaped;
}

impl<T: MemberValue> MemberValue for Option<T> {
    const ABSENT: Option<Self> = Some(None);

    fn read(value: Value<'_>, name: &'static str) -> Result<Self> {
        T::read(value, name).map(Some)
    }

    #[cfg(feature = "schemars")]
    fn schema(generator: &mut SchemaGenerator) -> Schema {
        T::schema(generator)
    }
}

impl<T: MemberValue> MemberValue for Box<T> {
    fn read(value: Value<'_>, name: &'static str) -> Result<Self> {
        T::read(value, name).map(Box::new)
    }

    #[cfg(feature = "schemars")]
    fn schema(generator: &mut SchemaGenerator) -> Schema {
        T::schema(generator)
    }
}

impl<T: MemberValue> MemberValue for Vec<T> {
    fn read(value: Value<'_>, name: &'static str) -> Result<Self> {
        let items = value.as_array();
        let items = items.ok_or_else(|| invalid(name, must_be("an array")))?;
        items.map(|item| T::read(item, name)).collect()
    }

    #[cfg(feature = "schemars")]
    fn schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "items": T::schema(generator)})
    }
}

fn must_be(what: &'static str) -> String {
    Problem::MustBe(what).to_string()
}

fn text(value: Value<'_>) -> ValueOrProblem<&str> {
    value.as_str().ok_or_else(|| must_be("a string"))
}

fn not_blank(value: Value<'_>) -> ValueOrProblem<NotBlank> {
    let text = value.as_str().filter(|text| !text.trim().is_empty());
    let text = text.ok_or_else(|| must_be("a string that is not blank"))?;
    Ok(NotBlank(text.to_owned()))
}

fn term(value: Value<'_>) -> ValueOrProblem<Term> {
    let word = value.as_str().filter(|text| Term::is_word(text));
    let word = word.ok_or_else(|| must_be("1 to 32 letters, digits, `_` and `-`"))?;
    Ok(Term::new(word))
}

fn shaped<T: Shaped>(value: Value<'_>) -> ValueOrProblem<T> {
    T::decode(value).map_err(|error| error.problem.to_string())
}

fn parsed<T: FromStr<Err: Display>>(value: Value<'_>) -> ValueOrProblem<T> {
    T::from_str(text(value)?).map_err(|error| error.to_string())
}

/// PowerShell prints hashes in upper case.
fn hex<T: FromStr<Err = ShapeError>>(value: Value<'_>) -> ValueOrProblem<T> {
    T::from_str(&text(value)?.to_ascii_lowercase()).map_err(|error| error.problem.to_string())
}

fn count(value: Value<'_>) -> ValueOrProblem<u32> {
    let count = Count::decode(value).ok();
    let count = count.and_then(|count| count.get().try_into().ok());
    count.ok_or_else(|| must_be("an integer from 0 to 2^32 − 1"))
}

fn time(value: Value<'_>) -> ValueOrProblem<Timestamp> {
    let time = value.as_str().and_then(|text| text.parse().ok());
    let time = time.filter(|time| *time >= Timestamp::UNIX_EPOCH);
    time.ok_or_else(|| must_be("an RFC 3339 time with its offset, such as 2027-01-31T12:00:00Z"))
}
