//! From Rust values to canonical text.
//!
//! This writes JSON as `serde_json` lays it out, with canonical strings and numbers. Member order
//! is left to the text path, which is skipped when every struct's fields were in order already.

use serde_core::ser::{self, Serialize};

use crate::document::{Document, MAX_DEPTH, canonicalize};
use crate::error::{ErrorKind, SerializeError};
use crate::{number, order, string};

type Result<T = ()> = std::result::Result<T, SerializeError>;

/// With some features on, `serde_json` passes JSON text as the one field of these structs.
const SERDE_JSON_NUMBER: &str = "$serde_json::private::Number";
const SERDE_JSON_RAW_VALUE: &str = "$serde_json::private::RawValue";

/// The canonical form of a Rust value.
///
/// Unlike text, a value is never rounded: an integer that a double cannot hold is an error.
///
/// ```
/// use conduct_canonical_json::{SerializeError, to_string};
///
/// assert_eq!(to_string(&("a", 2.0))?, r#"["a",2]"#);
/// assert_eq!(to_string(&u64::MAX), Err(SerializeError::InexactInteger));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn to_string<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    let mut writer = ValueWriter {
        out: String::with_capacity(512),
        depth: 0,
        is_canonical: true,
    };
    value.serialize(&mut writer)?;
    if writer.is_canonical {
        return Ok(writer.out);
    }
    canonicalize(&writer.out).map_err(|error| SerializeError::Json(error.kind))
}

struct ValueWriter {
    out: String,
    depth: u8,
    is_canonical: bool,
}

impl ValueWriter {
    #[allow(clippy::cast_precision_loss, reason = "checked to lose nothing")]
    fn integer(&mut self, negative: bool, magnitude: u128) -> Result {
        let unused_bits = magnitude.leading_zeros() + magnitude.trailing_zeros();
        if unused_bits < u128::BITS - f64::MANTISSA_DIGITS {
            return Err(SerializeError::InexactInteger);
        }
        let sign = if negative { -1.0 } else { 1.0 };
        self.float(sign * magnitude as f64)
    }

    fn float(&mut self, value: f64) -> Result {
        if !value.is_finite() {
            return Err(SerializeError::NotFinite);
        }
        number::write(value, &mut self.out);
        Ok(())
    }

    fn literal(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn descend(&mut self, opener: char) -> Result {
        if self.depth == MAX_DEPTH {
            return Err(SerializeError::Json(ErrorKind::TooDeep(MAX_DEPTH)));
        }
        self.depth += 1;
        self.out.push(opener);
        Ok(())
    }

    /// Opens `{"variant":`, which the closer of the variant's contents also closes.
    fn variant(&mut self, name: &str) -> Result<&mut Self> {
        self.descend('{')?;
        string::write(name, &mut self.out);
        self.out.push(':');
        Ok(self)
    }

    fn open(&mut self, opener: char, closers: &'static str) -> Result<Compound<'_>> {
        self.descend(opener)?;
        Ok(Compound::new(self, closers))
    }

    fn close(&mut self, closers: &str) {
        for closer in closers.chars() {
            self.depth -= 1;
            self.out.push(closer);
        }
    }

    /// Writes a map key, quoting a number or a boolean as `serde_json` does.
    fn key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        let start = self.out.len();
        key.serialize(&mut *self)?;
        match self.out.as_bytes().get(start) {
            Some(b'"') => {}
            Some(b'-' | b'0'..=b'9' | b't' | b'f') => {
                let bare = self.out.split_off(start);
                string::write(&bare, &mut self.out);
            }
            _ => return Err(SerializeError::KeyNotAString),
        }
        Ok(())
    }

    /// Writes the JSON text that a `serde_json` number or raw value holds.
    fn embedded<T: Serialize + ?Sized>(&mut self, wrapper: &str, text: &T) -> Result {
        let quoted = to_string(text)?;
        let quoted = Document::parse(&quoted).map_err(|error| SerializeError::Json(error.kind))?;
        let text = quoted.root().as_str().unwrap_or_default();
        if wrapper == SERDE_JSON_RAW_VALUE {
            self.is_canonical = false;
            self.literal(text);
            return Ok(());
        }
        // Without `arbitrary_precision`, exactly these would have arrived as integers.
        match (text.parse::<u64>(), text.parse::<i64>()) {
            (Ok(integer), _) => integer.serialize(self),
            (_, Ok(integer)) => integer.serialize(self),
            _ => self.float(number::value(text)),
        }
    }
}

macro_rules! integers {
    ($($signed:ident: $i:ty, $unsigned:ident: $u:ty;)*) => {$(
        fn $signed(self, value: $i) -> Result {
            self.integer(value < 0, value.unsigned_abs().into())
        }
        fn $unsigned(self, value: $u) -> Result {
            self.integer(false, value.into())
        }
    )*};
}

impl<'w> ser::Serializer for &'w mut ValueWriter {
    type Ok = ();
    type Error = SerializeError;
    type SerializeSeq = Compound<'w>;
    type SerializeTuple = Compound<'w>;
    type SerializeTupleStruct = Compound<'w>;
    type SerializeTupleVariant = Compound<'w>;
    type SerializeMap = Compound<'w>;
    type SerializeStruct = Compound<'w>;
    type SerializeStructVariant = Compound<'w>;

    integers! {
        serialize_i8: i8, serialize_u8: u8;
        serialize_i16: i16, serialize_u16: u16;
        serialize_i32: i32, serialize_u32: u32;
        serialize_i64: i64, serialize_u64: u64;
        serialize_i128: i128, serialize_u128: u128;
    }

    fn serialize_bool(self, value: bool) -> Result {
        self.literal(if value { "true" } else { "false" });
        Ok(())
    }

    /// Goes by the shortest decimal, so that `0.1_f32` is `0.1`, as in its JSON text.
    fn serialize_f32(self, value: f32) -> Result {
        self.float(number::value(ryu_js::Buffer::new().format(value)))
    }

    fn serialize_f64(self, value: f64) -> Result {
        self.float(value)
    }

    fn serialize_char(self, value: char) -> Result {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Result {
        string::write(value, &mut self.out);
        Ok(())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result {
        self.collect_seq(value)
    }

    fn serialize_none(self) -> Result {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result {
        self.literal("null");
        Ok(())
    }

    fn serialize_unit_struct(self, _: &str) -> Result {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, variant: &str, value: &T) -> Result
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self.variant(variant)?)?;
        self.close("}");
        Ok(())
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'w>> {
        self.open('[', "]")
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'w>> {
        self.open('[', "]")
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Compound<'w>> {
        self.open('[', "]")
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, v: &str, _: usize) -> Result<Compound<'w>> {
        self.variant(v)?.open('[', "]}")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'w>> {
        self.is_canonical = false;
        self.open('{', "}")
    }

    fn serialize_struct(self, name: &str, _: usize) -> Result<Compound<'w>> {
        match name {
            SERDE_JSON_NUMBER | SERDE_JSON_RAW_VALUE => Ok(Compound::new(self, "")),
            _ => self.open('{', "}"),
        }
    }

    fn serialize_struct_variant(self, _: &str, _: u32, v: &str, _: usize) -> Result<Compound<'w>> {
        self.variant(v)?.open('{', "}}")
    }
}

/// An open array or object.
struct Compound<'w> {
    writer: &'w mut ValueWriter,
    /// Empty for `serde_json`'s wrappers, which are no object in the output.
    closers: &'static str,
    start: usize,
    previous_field: Option<&'static str>,
}

impl<'w> Compound<'w> {
    fn new(writer: &'w mut ValueWriter, closers: &'static str) -> Self {
        Self {
            start: writer.out.len(),
            writer,
            closers,
            previous_field: None,
        }
    }

    fn next_entry(&mut self) -> &mut ValueWriter {
        if self.writer.out.len() > self.start {
            self.writer.out.push(',');
        }
        self.writer
    }

    fn member_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.writer.out.push(':');
        value.serialize(&mut *self.writer)
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result {
        if self.closers.is_empty() {
            return self.writer.embedded(name, value);
        }
        if let Some(previous) = self.previous_field.replace(name) {
            self.writer.is_canonical &=
                order::compare(previous.as_bytes(), name.as_bytes()).is_lt();
        }
        string::write(name, &mut self.next_entry().out);
        self.member_value(value)
    }
}

macro_rules! compounds {
    ($($($trait:ident)|+ => $methods:tt)*) => {
        $($(compounds!(@one $trait $methods);)+)*
    };
    (@one $trait:ident { $($method:item)* }) => {
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = SerializeError;

            $($method)*

            fn end(self) -> Result {
                self.writer.close(self.closers);
                Ok(())
            }
        }
    };
}

compounds! {
    SerializeSeq | SerializeTuple => {
        fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
            value.serialize(self.next_entry())
        }
    }
    SerializeTupleStruct | SerializeTupleVariant => {
        fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
            value.serialize(self.next_entry())
        }
    }
    SerializeStruct | SerializeStructVariant => {
        fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result {
            self.field(name, value)
        }
    }
    SerializeMap => {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
            self.next_entry().key(key)
        }
        fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
            self.member_value(value)
        }
    }
}
