//! Statements of any type, and the unsigned documents that go with them.

use conduct_canonical_json::Value;

use crate::shape::{self, Shape};
use crate::{
    ActTuple, Citation, ConductRecordV1, ConductRecordV2, Digest, Outcome, PrRecord, ShapeError,
    Shaped, ShareCard, Time, TransparencyRoot,
};

/// The one member of a statement that is not signed.
pub const SIGNATURE: &str = "signature";

string_enums! {
    /// How statements are signed.
    Algorithm {
        EdDsa = "EdDSA",
    }
}

macro_rules! statement_types {
    ($($name:ident = $typ:literal,)*) => {
        string_enums! {
            /// A statement's `typ`.
            StatementType { $($name = $typ,)* }
        }

        /// A statement of any of the six types.
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
        #[serde(untagged)]
        pub enum Statement {
            $(#[doc = concat!("`", $typ, "`")] $name($name),)*
        }

        impl StatementType {
            pub(crate) fn shape(self) -> &'static Shape {
                match self {
                    $(Self::$name => $name::SHAPE,)*
                }
            }
        }

        impl Shaped for Statement {
            const SHAPE: &'static Shape = &Shape::Either(&[$($name::SHAPE),*]);

            fn decode(value: Value<'_>) -> Result<Self, ShapeError> {
                match shape::required(shape::as_object(value)?, "typ")? {
                    $(StatementType::$name => $name::decode(value).map(Self::$name),)*
                }
            }
        }
    };
}

statement_types! {
    ConductRecordV1 = "AAP-ConductRecord/v1",
    ConductRecordV2 = "AAP-ConductRecord/v2",
    PrRecord = "AAP-PRRecord/v1",
    Outcome = "AAP-Outcome/v1",
    ShareCard = "AAP-ShareCard/v1",
    TransparencyRoot = "AAP-TransparencyRoot/v1",
}

has_schema!(Statement);

impl StatementType {
    /// Whether this is either version of the conduct record.
    pub fn is_conduct_record(self) -> bool {
        matches!(self, Self::ConductRecordV1 | Self::ConductRecordV2)
    }
}

object! {
    /// Signed statements in one file. The bundle itself is not signed.
    Bundle {
        fixed { "typ" = Bundle::TYP, }
        required {
            /// The statements, each build after its predecessor.
            statements: Vec<Statement>,
        }
    }
}

impl Bundle {
    /// A bundle's `typ`.
    pub const TYP: &'static str = "AAP-RecordBundle/v1";
}

object! {
    /// Part of the full lists behind a v2 record, with at least one of the two. Pages for one
    /// record continue each other. A page is not signed: the record's folds vouch for it.
    ListsPage {
        fixed { "typ" = ListsPage::TYP, }
        required {
            /// The record's own `lists_as_of`.
            lists_as_of: Time,
            /// The record's digest.
            statement_digest: Digest,
        }
        optional {
            /// The next citations.
            checkpoints: Vec<Citation>,
            /// The next acts.
            acts: Vec<ActTuple>,
        }
    }
}

impl ListsPage {
    /// A page's `typ`.
    pub const TYP: &'static str = "AAP-RecordLists/v1";
}
