//! One declaration gives a type, its table, its decoding, its JSON and its schema.

/// The schema of a [`Shaped`](crate::Shaped) type.
macro_rules! has_schema {
    ($name:ident) => {
        #[cfg(feature = "schemars")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $crate::schema::of(<Self as $crate::Shaped>::SHAPE, generator)
            }
        }
    };
}

/// The rest of a type that JSON holds as a string, given its `FromStr` and `Display`.
macro_rules! string_in_json {
    ($name:ident, $shape:expr) => {
        impl $crate::Shaped for $name {
            const SHAPE: &'static $crate::shape::Shape = &$shape;

            fn decode(
                value: conduct_canonical_json::Value<'_>,
            ) -> Result<Self, $crate::ShapeError> {
                let text = value.as_str().ok_or($crate::Problem::MustBe("a string"))?;
                text.parse()
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(input)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }

        has_schema!($name);
    };
}

/// `Display` and `Serialize`, given `as_str`.
macro_rules! prints_as_str {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.serialize_str(self.as_str())
            }
        }
    };
}

/// Strings that always match a pattern.
macro_rules! text_types {
    ($($(#[$doc:meta])* $name:ident: $pattern:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Box<str>);

        impl $name {
            /// The text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::ShapeError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $pattern.check(text)?;
                Ok(Self(text.into()))
            }
        }

        prints_as_str!($name);
        string_in_json!($name, $crate::shape::Shape::Text(&$pattern));
    )*};
}

/// Enums that are written as exact strings, and ordered as declared.
macro_rules! string_enums {
    ($(
        $(#[$attribute:meta])*
        $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$doc])* #[doc = concat!("\n\n`", $text, "`")] $variant,)*
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The exact string.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::ShapeError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text {
                    $($text => Ok(Self::$variant),)*
                    _ => Err($crate::Problem::MustBeOneOf(&[$($text),*]).into()),
                }
            }
        }

        prints_as_str!($name);
        string_in_json!($name, $crate::shape::Shape::OneOf(&[$($text),*]));
    )*};
}

/// A JSON object. `fixed` members have one value and no field; `optional` ones may be absent, and
/// their fields are wrapped in `Option`. After `=>` comes a method of `Member`.
///
/// Objects that come in long lists declare their members in canonical order, which spares a pass.
///
/// ```text
/// object! {
///     /// One commit.
///     Commit {
///         required { sha: CommitId, }
///         optional { bound: bool, }
///     }
/// }
/// ```
///
/// expands to this, and to a `JsonSchema` that reads `SHAPE`, as the allowlist does:
///
/// ```text
/// pub struct Commit { pub sha: CommitId, pub bound: Option<bool> }
///
/// impl Shaped for Commit {
///     const SHAPE: &Shape = &Shape::Object(&Table {
///         name: "Commit",
///         description: " One commit.",
///         members: &[
///             Member::new("sha", "", Presence::Required, CommitId::SHAPE),
///             Member::new("bound", "", Presence::Optional, bool::SHAPE),
///         ],
///         rule: None,
///     });
///
///     fn decode(value: Value<'_>) -> Result<Self, ShapeError> {
///         let object = as_object(value)?;
///         Ok(Self { sha: required(object, "sha")?, bound: optional(object, "bound")? })
///     }
/// }
///
/// impl Serialize for Commit { /* `sha`, then `bound` unless it is `None` */ }
/// ```
macro_rules! object {
    (
        $(#[doc = $doc:literal])*
        $name:ident $(where $rule:path)? {
            $(fixed { $($fixed:literal = $constant:expr,)* })?
            required {$(
                $(#[doc = $field_doc:literal])*
                $field:ident: $type:ty $(=> $option:ident($argument:expr))?,
            )*}
            $(optional {$(
                $(#[doc = $optional_doc:literal])*
                $optional:ident: $optional_type:ty,
            )*})?
            $(read_only { $($read_only:ident: $read_only_shape:expr,)* })?
        }
    ) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name {
            $($(#[doc = $field_doc])* pub $field: $type,)*
            $($($(#[doc = $optional_doc])* pub $optional: Option<$optional_type>,)*)?
        }

        const _: () = {
            use $crate::Shaped;
            use $crate::shape::{self, Member, Presence, Rule, Shape, Table};

            const RULES: &[Rule] = &[$($rule)?];
            const MEMBERS: &[Member] = &[
                $($(Member::new($fixed, "", Presence::Required, &Shape::OneOf(&[$constant])),)*)?
                $(Member::new(
                    stringify!($field),
                    concat!($($field_doc),*),
                    Presence::Required,
                    <$type>::SHAPE,
                )$(.$option($argument))?,)*
                $($(Member::new(
                    stringify!($optional),
                    concat!($($optional_doc),*),
                    Presence::Optional,
                    <$optional_type>::SHAPE,
                ),)*)?
                $($(
                    Member::new(stringify!($read_only), "", Presence::ReadOnly, $read_only_shape),
                )*)?
            ];
            const _: () = assert!(MEMBERS.len() <= u32::BITS as usize);

            impl Shaped for $name {
                const SHAPE: &'static Shape = &Shape::Object(&Table {
                    name: stringify!($name),
                    description: concat!($($doc),*),
                    members: MEMBERS,
                    rule: RULES.first().copied(),
                });

                fn decode(
                    value: conduct_canonical_json::Value<'_>,
                ) -> Result<Self, $crate::ShapeError> {
                    let object = shape::as_object(value)?;
                    $($(shape::fixed(object, $fixed, const { &[$constant] })?;)*)?
                    Ok(Self {
                        $($field: shape::required(object, stringify!($field))?,)*
                        $($($optional: shape::optional(object, stringify!($optional))?,)*)?
                    })
                }
            }

            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                    use serde::ser::SerializeStruct;
                    let mut out = out.serialize_struct(stringify!($name), MEMBERS.len())?;
                    $($(out.serialize_field($fixed, $constant)?;)*)?
                    $(out.serialize_field(stringify!($field), &self.$field)?;)*
                    $($(if let Some(value) = &self.$optional {
                        out.serialize_field(stringify!($optional), value)?;
                    })*)?
                    out.end()
                }
            }
        };

        has_schema!($name);
    };
}

/// An [`object`] with the members that every statement has.
macro_rules! statement {
    (
        $(#[doc = $doc:literal])*
        $name:ident $(where $rule:path)? {
            $(fixed { $($fixed:tt)* })?
            required { $($required:tt)* }
            $(optional { $($optional:tt)* })?
            $(read_only { $($read_only:tt)* })?
        }
    ) => {
        object! {
            $(#[doc = $doc])*
            $name $(where $rule)? {
                fixed {
                    "typ" = $crate::StatementType::$name.as_str(),
                    $($($fixed)*)?
                }
                required { $($required)* }
                optional {
                    $($($optional)*)?
                    /// The signature's algorithm, which goes without saying.
                    alg: $crate::statement_type::Algorithm,
                    /// Ed25519 over the canonical JSON of every other member. Only a statement that
                    /// is about to be signed lacks it.
                    signature: $crate::bytes::Signature,
                }
                $(read_only { $($read_only)* })?
            }
        }
    };
}
