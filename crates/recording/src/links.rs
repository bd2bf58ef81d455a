//! Resolving the links in a path that may be gone in part.

use std::path::{Path, PathBuf};

/// `path` with its links resolved, and how many of its last parts no longer exist.
pub(crate) fn resolve(path: &Path) -> (PathBuf, usize) {
    let mut ancestors = path.ancestors().enumerate();
    let found = ancestors.find_map(|(missing, ancestor)| {
        let real = ancestor.canonicalize().ok()?;
        let rest = path.strip_prefix(ancestor).ok()?.components();
        Some((real.components().chain(rest).collect(), missing))
    });
    found.unwrap_or_else(|| (path.components().collect(), path.components().count()))
}
