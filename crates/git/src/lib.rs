//! The git operations behind commit binding and audits.
