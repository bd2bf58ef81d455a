//! The workflow that runs the check.

/// Where a repository keeps it.
pub const WORKFLOW_PATH: &str = ".github/workflows/conduct.yml";

const UNKNOWN_ACTION: &str = "OWNER/conduct@COMMIT";

/// The workflow's text. `action` is a repository that holds conduct, and a commit of it. Without
/// one, the text has `OWNER/conduct@COMMIT` for the user to replace.
pub fn workflow(action: Option<&str>) -> String {
    include_str!("workflow.yml").replace(UNKNOWN_ACTION, action.unwrap_or(UNKNOWN_ACTION))
}
