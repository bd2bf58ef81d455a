//! The workflow that runs the check.

/// Where a repository keeps it.
pub const WORKFLOW_PATH: &str = ".github/workflows/conduct.yml";

/// The workflow's text.
pub const WORKFLOW: &str = include_str!("workflow.yml");

/// What it calls the action, for its user to replace with a commit of their copy of conduct.
pub const ACTION_PLACEHOLDER: &str = "OWNER/conduct@COMMIT";
