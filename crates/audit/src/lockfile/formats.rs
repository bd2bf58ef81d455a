//! Choosing the reader.

use conduct_events::checkout::LockfileFormat;

use super::packages::{Error, Lockfile, require_at_most};
use super::{cargo, npm, pnpm, python, requirements, yarn};

/// A `package-lock.json` of 64 MiB has about two million.
const MAX_LINES: usize = 2_000_000;

impl Lockfile {
    /// Reads a lockfile of this format.
    pub fn parse(format: LockfileFormat, text: &str) -> Result<Self, Error> {
        // The hash of nothing is what a failed `cat | sha256sum` records.
        if text.trim().is_empty() {
            return Err(Error::Empty);
        }
        let read = match format {
            LockfileFormat::Npm => npm::package_lock,
            LockfileFormat::Bun => npm::bun_lock,
            LockfileFormat::Pnpm => pnpm::read,
            LockfileFormat::Yarn => yarn::read,
            LockfileFormat::Pipenv => python::pipfile_lock,
            LockfileFormat::Uv => python::uv_lock,
            LockfileFormat::Poetry => python::poetry_lock,
            LockfileFormat::Pylock => python::pylock,
            LockfileFormat::Requirements => requirements::read,
            LockfileFormat::Cargo => cargo::read,
        };
        // Were a lone CR no line break, a comment at the top would swallow the whole file.
        let converted =
            (text.contains('\r')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"));
        let text = converted.as_deref().unwrap_or(text);
        if text.len() > MAX_LINES {
            require_at_most(MAX_LINES, "lines", text.lines().count())?;
        }
        let mut lockfile = Self {
            ecosystem: format.ecosystem(),
            packages: Vec::new(),
            opaque_line: None,
            includes: Vec::new(),
        };
        read(text, &mut lockfile)?;
        Ok(lockfile)
    }

    /// Reads a lockfile saved under a name of the user's choosing, in the first format that
    /// accepts it and finds a pinned package in it.
    pub fn parse_any(text: &str) -> Result<Self, Error> {
        LockfileFormat::ALL
            .into_iter()
            .filter_map(|format| Self::parse(format, text).ok())
            .find(|lockfile| lockfile.packages.iter().any(|p| p.version.is_some()))
            .ok_or(Error::UnknownFormat)
    }
}
