//! The static tables that say what each value may be. The allowlist and the schemas read them.

use conduct_canonical_json::{Object, Value};

use crate::error::{Problem, ShapeError};
use crate::pattern::Pattern;

/// A type that the format defines.
///
/// ```
/// use conduct_record_model::json::Document;
/// use conduct_record_model::{People, Shaped};
///
/// let document = Document::parse(r#"{"messages_from_person": null, "compactions": 2}"#)?;
/// assert_eq!(People::decode(document.root())?.compactions.get(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Shaped: Sized {
    #[doc(hidden)]
    const SHAPE: &'static Shape;

    /// Reads a parsed value. Members that the type does not have are left out.
    fn decode(value: Value<'_>) -> Result<Self, ShapeError>;
}

#[derive(Debug)]
pub enum Shape {
    Text(&'static Pattern),
    OneOf(&'static [&'static str]),
    Count,
    Bool,
    Null,
    Nullable(&'static Shape),
    Array(&'static Shape),
    Object(&'static Table),
    /// Any one of these, the first being the usual one.
    Either(&'static [&'static Shape]),
    /// A block held to the looser table for reading, with the receipt that it may hold.
    LooseBlock(Option<&'static Shape>),
    /// Judged by another step of verifying.
    Any,
}

#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    pub description: &'static str,
    pub members: &'static [Member],
    pub rule: Option<Rule>,
}

/// A rule that spans an object's members. It runs once each of them has its shape.
pub type Rule = fn(Object<'_>) -> Result<(), ShapeError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// Others write it; we never do.
    ReadOnly,
}

#[derive(Debug)]
pub struct Member {
    pub name: &'static str,
    pub description: &'static str,
    pub presence: Presence,
    pub written: &'static Shape,
    pub read: &'static Shape,
    /// The least value of a count.
    pub min: Option<u64>,
    /// The most entries of an array.
    pub max: Option<usize>,
}

impl Member {
    pub const fn new(
        name: &'static str,
        description: &'static str,
        presence: Presence,
        shape: &'static Shape,
    ) -> Self {
        Self {
            name,
            description,
            presence,
            written: shape,
            read: shape,
            min: None,
            max: None,
        }
    }

    pub const fn read_as(self, read: &'static Shape) -> Self {
        Self { read, ..self }
    }

    pub const fn at_least(self, min: u64) -> Self {
        let min = Some(min);
        Self { min, ..self }
    }

    pub const fn at_most(self, max: usize) -> Self {
        let max = Some(max);
        Self { max, ..self }
    }
}

/// Decodes the member called `name`, which must be there.
pub fn required<T: Shaped>(object: Object<'_>, name: &str) -> Result<T, ShapeError> {
    optional(object, name)?.ok_or_else(|| Problem::Missing.under(name))
}

/// Decodes the member called `name`, if it is there.
pub fn optional<T: Shaped>(object: Object<'_>, name: &str) -> Result<Option<T>, ShapeError> {
    let decoded = object.get(name).map(T::decode).transpose();
    decoded.map_err(|error| error.under(name))
}

/// Fails at `path` unless `rule`, which the error quotes, holds.
pub fn ensure(holds: bool, path: &str, rule: &'static str) -> Result<(), ShapeError> {
    if holds {
        Ok(())
    } else {
        Err(Problem::Inconsistent(rule).under(path))
    }
}

/// Checks that the member called `name` is the one string of `allowed`.
pub fn fixed(
    object: Object<'_>,
    name: &str,
    allowed: &'static [&'static str; 1],
) -> Result<(), ShapeError> {
    if object.get_str(name) == Some(allowed[0]) {
        return Ok(());
    }
    Err(Problem::MustBeOneOf(allowed).under(name))
}

/// The object that a value must be.
pub fn as_object(value: Value<'_>) -> Result<Object<'_>, Problem> {
    value.as_object().ok_or(Problem::MustBe("an object"))
}

/// Decodes each item of an array.
pub fn items<T>(
    value: Value<'_>,
    mut decode: impl FnMut(Value<'_>) -> Result<T, ShapeError>,
) -> Result<Vec<T>, ShapeError> {
    let array = value.as_array().ok_or(Problem::MustBe("an array"))?;
    let decode = |(index, item)| decode(item).map_err(|error: ShapeError| error.at(index));
    array.enumerate().map(decode).collect()
}

impl Shaped for bool {
    const SHAPE: &'static Shape = &Shape::Bool;

    fn decode(value: Value<'_>) -> Result<Self, ShapeError> {
        Ok(value.as_bool().ok_or(Problem::MustBe("true or false"))?)
    }
}

impl Shaped for () {
    const SHAPE: &'static Shape = &Shape::Null;

    fn decode(value: Value<'_>) -> Result<Self, ShapeError> {
        let null = value.is_null().then_some(());
        Ok(null.ok_or(Problem::MustBe("null"))?)
    }
}

impl<T: Shaped> Shaped for Option<T> {
    const SHAPE: &'static Shape = &Shape::Nullable(T::SHAPE);

    fn decode(value: Value<'_>) -> Result<Self, ShapeError> {
        (!value.is_null()).then(|| T::decode(value)).transpose()
    }
}

impl<T: Shaped> Shaped for Vec<T> {
    const SHAPE: &'static Shape = &Shape::Array(T::SHAPE);

    fn decode(value: Value<'_>) -> Result<Self, ShapeError> {
        items(value, T::decode)
    }
}
