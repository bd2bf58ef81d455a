//! What every statement says of itself.

/// The one member of a statement that is not signed.
pub const SIGNATURE: &str = "signature";

string_enums! {
    /// How statements are signed.
    Algorithm {
        EdDsa = "EdDSA",
    }

    /// A statement's `typ`.
    StatementType {
        ConductRecordV1 = "AAP-ConductRecord/v1",
        ConductRecordV2 = "AAP-ConductRecord/v2",
        PrRecord = "AAP-PRRecord/v1",
        Outcome = "AAP-Outcome/v1",
        ShareCard = "AAP-ShareCard/v1",
        TransparencyRoot = "AAP-TransparencyRoot/v1",
    }
}

impl StatementType {
    /// Whether this is either version of the conduct record.
    pub fn is_conduct_record(self) -> bool {
        matches!(self, Self::ConductRecordV1 | Self::ConductRecordV2)
    }
}
