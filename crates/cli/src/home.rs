//! Where keys and the ledger live.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};

/// `$CONDUCT_HOME`, or `conduct` in the platform's data folder. It may not exist yet.
pub fn dir() -> Result<PathBuf> {
    if let Some(dir) = env::var_os("CONDUCT_HOME").filter(|dir| !dir.is_empty()) {
        return Ok(dir.into());
    }
    let platform = choose_native_strategy().context("no home folder; set CONDUCT_HOME")?;
    Ok(platform.data_dir().join("conduct"))
}
