//! What a caller holds an input to.

/// What a caller knows about an input beforehand. Each is compared exactly as it is given.
#[derive(Clone, Copy, Debug, Default)]
pub struct Expected<'a> {
    /// The `typ` of every statement.
    pub typ: Option<&'a str>,
    /// The digest of every statement.
    pub digest: Option<&'a str>,
    /// The commit that the PR record speaks of.
    pub head: Option<&'a str>,
}
