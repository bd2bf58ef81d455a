//! Where keys and the ledger live.

use std::env;
use std::fs::DirBuilder;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use tempfile::NamedTempFile;

/// `$CONDUCT_HOME`, or `conduct` in the platform's data folder. It may not exist yet.
pub fn dir() -> Result<PathBuf> {
    if let Some(dir) = env::var_os("CONDUCT_HOME").filter(|dir| !dir.is_empty()) {
        return Ok(dir.into());
    }
    let platform = choose_native_strategy().context("no home folder; set CONDUCT_HOME")?;
    Ok(platform.data_dir().join("conduct"))
}

/// Makes the folder `home`, for its owner alone, unless it is there.
pub fn create(home: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(home)
}

/// Writes the file `name` in `home` whole, for its owner alone. If another command got there first,
/// its file stays.
pub fn write_once(home: &Path, name: &str, line: &str) -> io::Result<()> {
    create(home)?;
    let mut draft = NamedTempFile::new_in(home)?;
    writeln!(draft, "{line}")?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(home.join(name)) {
        Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => Err(failed.error),
        _ => Ok(()),
    }
}
