//! `yarn.lock`: Yarn 1's own syntax, and YAML since Yarn 2.

use super::packages::{Error, Lockfile, require_at_most};
use super::{javascript, yaml};
use crate::registry::split_name;

/// A very large monorepo has some 30,000.
const MAX_RANGES: usize = 300_000;
/// Each range of an entry repeats the name in its URL.
const LONGEST_URL: usize = 2048;

pub(super) fn read(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    if text.lines().any(|line| line.starts_with("__metadata:")) {
        berry(text, lockfile)
    } else {
        classic(text, lockfile)
    }
}

fn classic(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    // Yarn ignores comments and blank lines, but the parser needs its usual layout: without a
    // blank line before it, an entry would silently replace the one above.
    let mut laid_out = String::from("#\n# yarn lockfile v1\n");
    let mut entries = 0;
    for line in text.lines().map(str::trim_end) {
        if line.is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        if !line.starts_with(char::is_whitespace) {
            entries += 1;
            laid_out.push('\n');
        } else if entries == 0 {
            return Err(Error::Malformed);
        }
        laid_out.extend([line, "\n"]);
    }
    require_at_most(MAX_RANGES, "ranges", entries + text.matches(',').count())?;
    let parsed = yarn_lock_parser::parse_str(&laid_out).map_err(|_| Error::Malformed)?;
    if parsed.entries.len() != entries {
        return Err(Error::Malformed);
    }
    for entry in &parsed.entries {
        let longest = entry.resolved.len().max(entry.version.len());
        require_at_most(LONGEST_URL, "bytes in a URL or version", longest)?;
        for &(name, range) in &entry.descriptors {
            let name = javascript::alias(range).map_or(name, |(real, _)| real);
            let source = if entry.resolved.is_empty() {
                range
            } else {
                entry.resolved
            };
            javascript::add(lockfile, name, Some(entry.version), source);
        }
    }
    Ok(())
}

fn berry(text: &str, lockfile: &mut Lockfile) -> Result<(), Error> {
    let mut entries: Vec<[Option<String>; 2]> = Vec::new();
    yaml::walk(text, |path, value, _| {
        match (path, value, entries.last_mut()) {
            (["__metadata", ..], ..) => {}
            ([_], None, _) => entries.push([None, None]),
            ([_, "version"], Some(value), Some([version, _])) => *version = Some(value.to_owned()),
            ([_, "resolution"], Some(value), Some([_, locator])) => {
                *locator = Some(value.to_owned());
            }
            _ => {}
        }
    })?;
    for [version, locator] in &entries {
        // The resolution has the real name, where the key has an alias.
        let (name, source) = split_name(locator.as_deref().ok_or(Error::Malformed)?);
        let source = source.ok_or(Error::Malformed)?;
        javascript::add(lockfile, name, version.as_deref(), source);
    }
    Ok(())
}
