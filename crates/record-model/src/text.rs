//! Names and other strings that cannot be malformed. Each is made with `str::parse`.

use crate::pattern;

text_types! {
    /// An opaque name: of an organization, a lineage, a key or a checkpoint.
    Id: pattern::ID;
    /// The name of a tool that an agent called.
    ToolName: pattern::TOOL;
    /// A git commit's full id, SHA-1 or SHA-256.
    CommitId: pattern::COMMIT;
    /// A short lower-case word from a list that may grow.
    Word: pattern::WORD;
    /// A node of Mnemom's Canon.
    NodeId: pattern::NODE;
    /// What a checkpoint's issuer committed to.
    Commitment: pattern::COMMITMENT;
    /// The issuer's signature on a [`Commitment`].
    CommitmentSignature: pattern::COMMITMENT_SIGNATURE;
    /// A guardrail's own name for a decision.
    DecisionId: pattern::DECISION_ID;
    /// Any string. Nothing that this project signs holds one.
    FreeText: pattern::FREE_TEXT;
}
