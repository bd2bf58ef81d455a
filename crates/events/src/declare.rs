//! One declaration gives an object's struct, its parser and its JSON Schema.
//!
//! serde is not used for what users write, because its errors repeat the input, which could be
//! content.

use std::fmt::Display;

use conduct_canonical_json::{ErrorKind, Object, Value};
#[cfg(feature = "schemars")]
use schemars::{Schema, SchemaGenerator, json_schema};

/// Far above the longest event, which is under 3 KB without spaces and parts.
pub const MAX_BYTES: usize = 1 << 16;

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

pub type Result<T> = std::result::Result<T, EventError>;

pub fn invalid(member: &'static str, problem: impl Display) -> EventError {
    let problem = problem.to_string();
    EventError::Invalid { member, problem }
}

/// The value of a member.
pub trait MemberValue: Sized {
    /// What it is when it is absent or null, if it may be.
    const ABSENT: Option<Self> = None;

    /// Reads the value of the member called `name`.
    fn read(value: Value<'_>, name: &'static str) -> Result<Self>;

    #[cfg(feature = "schemars")]
    fn schema(generator: &mut SchemaGenerator) -> Schema;
}

/// An object whose members are declared with [`object!`].
pub trait Declared: Sized {
    const NAMES: &[&str];

    /// Reads its own members, whatever others `object` has.
    fn read_members(object: Object<'_>) -> Result<Self>;

    /// Adds its members to the schema of an object.
    #[cfg(feature = "schemars")]
    fn describe(object: &mut Schema, generator: &mut SchemaGenerator);
}

/// The member called `name`, or else what stands for an `absent` one.
pub fn member<T: MemberValue>(
    object: Object<'_>,
    name: &'static str,
    absent: Option<T>,
) -> Result<T> {
    match object.get(name).filter(|value| !value.is_null()) {
        Some(value) => T::read(value, name),
        None => absent.ok_or(EventError::Missing(name)),
    }
}

/// Refuses an object with a member that is in none of the `allowed` lists.
pub fn only(object: Object<'_>, within: &'static str, allowed: &[&[&'static str]]) -> Result<()> {
    let is_allowed = |name| allowed.iter().any(|names| names.contains(&name));
    match object.members().position(|(name, _)| !is_allowed(name)) {
        Some(index) => Err(EventError::UnknownMember {
            within,
            position: index + 1,
            allowed: allowed.concat(),
        }),
        None => Ok(()),
    }
}

/// The schema of an object that may have no member yet.
#[cfg(feature = "schemars")]
pub fn empty_object() -> Schema {
    json_schema!({"type": "object", "properties": {}, "required": [], "additionalProperties": false})
}

#[cfg(feature = "schemars")]
pub fn add_member(
    object: &mut Schema,
    name: &str,
    doc: &str,
    mut value: Schema,
    is_optional: bool,
) {
    if is_optional {
        value = json_schema!({"anyOf": [value, {"type": "null"}]});
    } else if let Some(serde_json::Value::Array(required)) = object.get_mut("required") {
        required.push(name.into());
    }
    if !doc.is_empty() {
        value.insert("description".into(), doc.trim().into());
    }
    if let Some(properties) = object.get_mut("properties") {
        properties[name] = value.into();
    }
}

/// The text of an attribute, if it is a doc comment.
#[cfg(feature = "schemars")]
macro_rules! doc_of {
    (doc = $text:literal) => {
        $text
    };
    ($($other:tt)*) => {
        ""
    };
}

/// Declares a struct that is a JSON object. A member may be absent or null if its type is an
/// `Option`, or if `= value` follows it. With `in "name"`, the object can itself be a member.
///
/// ```text
/// object! { pub struct Sample { model: Model, refused: bool = false, } }
/// ```
///
/// expands to this, and to a `describe` that adds the same members to a schema:
///
/// ```text
/// pub struct Sample { model: Model, refused: bool }
///
/// impl Declared for Sample {
///     const NAMES: &[&str] = &["model", "refused"];
///
///     fn read_members(object: Object<'_>) -> Result<Self> {
///         Ok(Self {
///             model: member(object, "model", None)?,
///             refused: member(object, "refused", Some(false))?,
///         })
///     }
/// }
/// ```
macro_rules! object {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(in $within:literal)? {$(
            $(#[$($field_attribute:tt)*])*
            $field_visibility:vis $field:ident: $type:ty $(= $absent:expr)?,
        )*}
    ) => {
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[$($field_attribute)*])* $field_visibility $field: $type,)*
        }

        #[allow(unused_variables, reason = "an object may have no members")]
        impl $crate::declare::Declared for $name {
            const NAMES: &[&str] = &[$(stringify!($field)),*];

            fn read_members(object: conduct_canonical_json::Object<'_>) -> $crate::declare::Result<Self> {
                Ok(Self {$(
                    $field: {
                        let absent = <$type as $crate::declare::MemberValue>::ABSENT$(.or(Some($absent)))?;
                        $crate::declare::member(object, stringify!($field), absent)?
                    },
                )*})
            }

            #[cfg(feature = "schemars")]
            fn describe(object: &mut schemars::Schema, generator: &mut schemars::SchemaGenerator) {
                $(
                    let absent = <$type as $crate::declare::MemberValue>::ABSENT$(.or(Some($absent)))?;
                    $crate::declare::add_member(
                        object,
                        stringify!($field),
                        concat!($(doc_of!($($field_attribute)*)),*),
                        <$type as $crate::declare::MemberValue>::schema(generator),
                        absent.is_some(),
                    );
                )*
            }
        }

        $(nested!($name in $within);)?
    };
}

macro_rules! nested {
    ($name:ident in $within:literal) => {
        impl $crate::declare::MemberValue for $name {
            fn read(
                value: conduct_canonical_json::Value<'_>,
                name: &'static str,
            ) -> $crate::declare::Result<Self> {
                use $crate::declare::{Declared, invalid, only};

                let object = value.as_object();
                let object = object.ok_or_else(|| invalid(name, "must be an object"))?;
                only(object, concat!("`", $within, "`"), &[Self::NAMES])?;
                Self::read_members(object)
            }

            #[cfg(feature = "schemars")]
            fn schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                generator.subschema_for::<Self>()
            }
        }

        #[cfg(feature = "schemars")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let mut object = $crate::declare::empty_object();
                <Self as $crate::declare::Declared>::describe(&mut object, generator);
                object
            }
        }
    };
}
