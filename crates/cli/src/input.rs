//! Reading the files that users bring.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

/// The default size limit of a file that is read whole.
pub const MAX_BYTES: u64 = 64 << 20;

/// Whether `path` is `-`, which stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call `path`.
pub fn name(path: &Path) -> Cow<'_, str> {
    if is_stdin(path) {
        "standard input".into()
    } else {
        path.to_string_lossy()
    }
}

/// The text of a file or of standard input.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let text = if is_stdin(path) {
        read_all(io::stdin().lock(), 0, max_bytes)
    } else {
        read_file(path, max_bytes)
    };
    text.with_context(|| format!("cannot read {}", name(path)))
}

fn read_file(path: &Path, max_bytes: u64) -> Result<String> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_all(file, size, max_bytes)
}

/// The text of `source`, which says that it holds `size` bytes (0 if it cannot tell).
pub fn read_all(source: impl Read, size: u64, max_bytes: u64) -> Result<String> {
    let too_large = || format!("it is larger than the limit of {max_bytes} bytes");
    ensure!(size <= max_bytes, too_large());
    let mut bytes = Vec::with_capacity(usize::try_from(size)?);
    let read = source
        .take(max_bytes.saturating_add(1))
        .read_to_end(&mut bytes)?;
    ensure!(read as u64 <= max_bytes, too_large());

    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next();
        let line = before.unwrap_or_default().split('\n').count();
        bail!("line {line} is not valid {}", encoding.name());
    }
    Ok(text.into_owned())
}

/// The files under `dir` with this extension, sorted.
pub fn files_under(dir: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let entry = entry.with_context(|| format!("cannot list {}", dir.display()))?;
        let found = entry.path().extension().unwrap_or_default();
        if !entry.file_type().is_dir() && found.eq_ignore_ascii_case(extension) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}
