//! A zip archive of advisories, as OSV's `all.zip` is.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use conduct_record_model::json;
use rayon::prelude::*;
use zip::ZipArchive;

use crate::advisory::{Advisory, AdvisoryError};

const MAX_ADVISORY_BYTES: u64 = 64 << 20;
/// OSV's JSON shrinks to about a fifth. What shrinks far more was made to fill memory.
const MAX_EXPANSION: u64 = 100;
/// A small archive may expand to this whatever its size.
const ALWAYS_ALLOWED_BYTES: u64 = 4 << 20;

/// Why an archive of advisories cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ArchiveError {
    /// It is damaged, encrypted or compressed in another way.
    #[error("it is not a zip archive that can be read")]
    Zip(#[from] io::Error),
    /// It expands to too much.
    #[error(
        "it is past the limit of {MAX_ADVISORY_BYTES} bytes for one file, \
         or of {MAX_EXPANSION} times its own size for all"
    )]
    TooLarge,
    /// Nothing in it is JSON.
    #[error("it holds no .json file")]
    Empty,
    /// A file in it is in a form that is not read, and may be an advisory.
    #[error("{0} in it is not OSV JSON")]
    Unread(String),
    /// A file in it is not an advisory.
    #[error("cannot read {0} in it")]
    Advisory(String, #[source] AdvisoryError),
}

impl Advisory {
    /// The advisories in the `.json` files of a zip archive, in no particular order.
    pub fn read_zip(mut source: impl Read + Seek + Send) -> Result<Vec<Self>, ArchiveError> {
        let size = source.seek(SeekFrom::End(0))?;
        let mut room = size.saturating_mul(MAX_EXPANSION).max(ALWAYS_ALLOWED_BYTES);
        let mut archive = ZipArchive::new(source).map_err(io::Error::from)?;
        let files = (0..archive.len()).map(|index| extract(&mut archive, index, &mut room));
        let parsed = files
            .filter_map(Result::transpose)
            .par_bridge()
            .map(|file| {
                let (name, bytes) = file?;
                let Ok(text) = json::decode(&bytes) else {
                    return Err(ArchiveError::Unread(name));
                };
                Self::parse(&text).map_err(|error| ArchiveError::Advisory(name, error))
            });
        let parsed = parsed.collect::<Result<Vec<_>, _>>()?;
        if parsed.is_empty() {
            return Err(ArchiveError::Empty);
        }
        Ok(parsed.into_iter().flatten().collect())
    }
}

/// Whether the text is an advisory in YAML, as some databases keep them.
pub fn is_yaml_advisory(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("affected:"))
}

/// The name and bytes of a file, if it is JSON.
fn extract(
    archive: &mut ZipArchive<impl Read + Seek>,
    index: usize,
    room: &mut u64,
) -> Result<Option<(String, Vec<u8>)>, ArchiveError> {
    let file = archive.by_index(index).map_err(io::Error::from)?;
    let name = String::from_utf8_lossy(file.name_raw()).into_owned();
    let extension = Path::new(&name).extension().unwrap_or_default();
    let is_json = match extension.to_ascii_lowercase().to_str() {
        // macOS keeps each file's attributes there, under that file's name.
        _ if file.is_dir() || name.starts_with("__MACOSX/") => return Ok(None),
        Some("json") => true,
        Some("yaml" | "yml") => false,
        Some("zip") => return Err(ArchiveError::Unread(name)),
        _ => return Ok(None),
    };
    let (limit, mut bytes) = (MAX_ADVISORY_BYTES.min(*room), Vec::new());
    let size = file.take(limit + 1).read_to_end(&mut bytes)? as u64;
    if size > limit {
        return Err(ArchiveError::TooLarge);
    }
    *room -= size;
    if !is_json && is_yaml_advisory(&String::from_utf8_lossy(&bytes)) {
        return Err(ArchiveError::Unread(name));
    }
    Ok(is_json.then_some((name, bytes)))
}
