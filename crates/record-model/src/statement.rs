//! Statements of any type, and the unsigned documents that go with them.

use conduct_canonical_json::Value;

use crate::hosted::{Outcome, ShareCard, TransparencyRoot};
use crate::shape::{self, Shape};
use crate::{
    ActTuple, Citation, ConductRecordV1, ConductRecordV2, Digest, PrRecord, ShapeError, Shaped,
    StatementType, Time,
};

macro_rules! statement_types {
    ($($name:ident,)*) => {
        /// A statement of any of the six types.
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
        #[serde(untagged)]
        pub enum Statement {
            $(#[doc = concat!("A [`", stringify!($name), "`].")] $name($name),)*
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
    ConductRecordV1,
    ConductRecordV2,
    PrRecord,
    Outcome,
    ShareCard,
    TransparencyRoot,
}

has_schema!(Statement);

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
    /// Where a repository keeps the bundles of its pull requests, from its top.
    pub const FOLDER: &'static str = ".mnemom/records";

    /// The file name, without `.json`, of a path from a repository's top that is a place for a bundle.
    pub fn name_at(path: &str) -> Option<&str> {
        let file = path.strip_prefix(Self::FOLDER)?.strip_prefix('/')?;
        file.strip_suffix(".json").filter(|it| !it.contains('/'))
    }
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
