//! The no-content allowlist: one walk over a parsed value, driven by the tables.

use conduct_canonical_json::{Object, Value};

use crate::loose::{self, Holds};
use crate::shape::{Member, Presence, Shape, Table, as_object};
use crate::{Count, Problem, ShapeError, Shaped, pattern};

/// Why a value is being checked, which decides how strictly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// We are about to sign it. It has exactly what this project writes.
    Write,
    /// Someone else wrote it. Blocks are held to the looser table.
    Read,
    /// As `Read`, but only what is there counts: no member is required, and none is compared with
    /// another.
    FindContent,
}

/// Checks that a value has the shape of `T`, with no other member and no other string.
pub fn check<T: Shaped>(value: Value<'_>, purpose: Purpose) -> Result<(), ShapeError> {
    check_shape(value, T::SHAPE, purpose)
}

#[inline]
fn check_shape(value: Value<'_>, mut shape: &Shape, purpose: Purpose) -> Result<(), ShapeError> {
    // Nearly every value is a string or null, and is settled here without a call.
    if let Shape::Nullable(inner) = shape {
        if value.is_null() {
            return Ok(());
        }
        shape = inner;
    }
    if let Shape::Text(pattern) = shape {
        let text = value.as_str().ok_or(Problem::MustBe(pattern.description))?;
        return Ok(pattern.check(text)?);
    }
    check_other(value, shape, purpose)
}

fn check_other(value: Value<'_>, shape: &Shape, purpose: Purpose) -> Result<(), ShapeError> {
    match shape {
        Shape::Text(_) | Shape::Nullable(_) => check_shape(value, shape, purpose),
        Shape::OneOf(allowed) => match value.as_str() {
            Some(text) if allowed.contains(&text) => Ok(()),
            _ => Err(Problem::MustBeOneOf(allowed).into()),
        },
        Shape::Count => Count::decode(value).map(drop),
        Shape::Bool => bool::decode(value).map(drop),
        Shape::Null => <()>::decode(value),
        Shape::Array(item) => each_item(value, |value| check_shape(value, item, purpose)),
        Shape::Object(table) => check_object(as_object(value)?, table, purpose),
        Shape::Either(shapes) => {
            let mut results = shapes.iter().map(|one| check_shape(value, one, purpose));
            let usual = results.next().unwrap_or(Ok(()));
            usual.or_else(|error| results.find(Result::is_ok).unwrap_or(Err(error)))
        }
        Shape::LooseBlock(receipt) => check_block(value, *receipt, purpose),
        Shape::Any => Ok(()),
    }
}

fn each_item(
    value: Value<'_>,
    mut check: impl FnMut(Value<'_>) -> Result<(), ShapeError>,
) -> Result<(), ShapeError> {
    let items = value.as_array().ok_or(Problem::MustBe("an array"))?;
    let check = |(index, item)| check(item).map_err(|error| error.at(index));
    items.enumerate().try_for_each(check)
}

fn check_object(object: Object<'_>, table: &Table, purpose: Purpose) -> Result<(), ShapeError> {
    let mut seen = 0_u32;
    for (name, value) in object.members() {
        let mut members = table.members.iter().enumerate();
        let (index, member) = members
            .find(|(_, member)| member.name == name)
            .filter(|(_, member)| {
                (member.presence, purpose) != (Presence::ReadOnly, Purpose::Write)
            })
            .ok_or_else(|| not_allowed(name))?;
        check_member(value, member, purpose).map_err(|error| error.under(name))?;
        seen |= 1 << index;
    }
    if purpose == Purpose::FindContent {
        return Ok(());
    }
    for (index, member) in table.members.iter().enumerate() {
        if member.presence == Presence::Required && seen & (1 << index) == 0 {
            return Err(Problem::Missing.under(member.name));
        }
    }
    table.rule.map_or(Ok(()), |rule| rule(object))
}

#[inline]
fn check_member(value: Value<'_>, member: &Member, purpose: Purpose) -> Result<(), ShapeError> {
    let shape = match purpose {
        Purpose::Write => member.written,
        Purpose::Read | Purpose::FindContent => member.read,
    };
    check_shape(value, shape, purpose)?;
    match (member.min, member.max) {
        (Some(min), _) if Count::decode(value)?.get() < min => Err(Problem::TooSmall(min).into()),
        (_, Some(max)) if value.as_array().is_some_and(|items| items.len() > max) => {
            Err(Problem::TooMany(max).into())
        }
        _ => Ok(()),
    }
}

fn check_block(
    block: Value<'_>,
    receipt: Option<&Shape>,
    purpose: Purpose,
) -> Result<(), ShapeError> {
    for (name, value) in as_object(block)?.members() {
        match receipt.filter(|_| name == "context_receipt") {
            Some(receipt) => check_shape(value, receipt, purpose).map_err(|e| e.under(name))?,
            None => check_loose_member(name, value, 1)?,
        }
    }
    Ok(())
}

/// `level` is the one that the member's value is at, if that is an object or array.
fn check_loose_member(name: &str, value: Value<'_>, level: u8) -> Result<(), ShapeError> {
    let result = match loose::holds(name).ok_or_else(|| not_allowed(name))? {
        _ if value.is_null() => Ok(()),
        Holds::Scalar(shape) => check_shape(value, shape, Purpose::Read),
        Holds::Object => check_loose_object(value, level),
        Holds::Objects if level > loose::MAX_LEVEL => Err(Problem::TooDeep.into()),
        Holds::Objects => each_item(value, |item| check_loose_object(item, level + 1)),
    };
    result.map_err(|error| error.under(name))
}

fn check_loose_object(value: Value<'_>, level: u8) -> Result<(), ShapeError> {
    if level > loose::MAX_LEVEL {
        return Err(Problem::TooDeep.into());
    }
    let mut members = as_object(value)?.members();
    members.try_for_each(|(name, value)| check_loose_member(name, value, level + 1))
}

/// A name can be content too, so it is repeated only when it looks like a field's.
#[cold]
fn not_allowed(name: &str) -> ShapeError {
    let shown = pattern::WORD
        .check(name)
        .map_or("<name withheld>", |()| name);
    Problem::NotAllowed.under(shown)
}
