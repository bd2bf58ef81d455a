//! RFC 8785 canonical JSON from text or any Serialize value.
