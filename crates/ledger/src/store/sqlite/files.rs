//! The ledger's file and those beside it.

use std::fs::{self, DirBuilder, File, OpenOptions};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// A device and an inode.
type FileId = (u64, u64);

/// Which files a connection has open. It would go on writing to them after they were deleted.
pub struct Files([(PathBuf, Option<FileId>); 3]);

impl Files {
    pub fn of(ledger: &Path) -> Self {
        Self(["", "-wal", "-shm"].map(|suffix| {
            let path = beside(ledger, suffix);
            let identity = identity(&path);
            (path, identity)
        }))
    }

    pub fn ledger(&self) -> &Path {
        &self.0[0].0
    }

    pub fn are_in_place(&self) -> bool {
        self.0.iter().all(|(path, then)| identity(path) == *then)
    }

    /// Whether the ledger's own file is still the one that was opened.
    pub fn has_same_file(&self) -> bool {
        let (path, then) = &self.0[0];
        identity(path) == *then
    }

    /// Whether someone else has started a new write-ahead log.
    pub fn has_another_log(&self) -> bool {
        let (path, then) = &self.0[1];
        identity(path).is_some_and(|now| Some(now) != *then)
    }
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<FileId> {
    fs::metadata(path).ok().map(|it| (it.dev(), it.ino()))
}

/// Elsewhere, a file that is open cannot be deleted or replaced.
#[cfg(not(unix))]
fn identity(_: &Path) -> Option<FileId> {
    None
}

pub fn beside(ledger: &Path, suffix: &str) -> PathBuf {
    let mut name = ledger.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Options that make a file for its owner alone.
pub fn private() -> OpenOptions {
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    #[cfg(unix)]
    options.mode(0o600);
    options
}

pub fn make_folder_of(ledger: &Path) -> Result<()> {
    let folder = ledger.parent().unwrap_or(Path::new(""));
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    let made = builder.recursive(true).create(folder);
    made.map_err(|source| Error::Create {
        path: folder.into(),
        source,
    })
}

/// Takes away others' access, which a copy put back from a backup has. Only the owner can.
pub fn keep_private(ledger: &Path) {
    #[cfg(unix)]
    for path in ["", "-wal", "-shm"].map(|suffix| beside(ledger, suffix)) {
        let mode = fs::metadata(&path).map_or(0, |it| it.mode());
        if mode & 0o077 != 0 {
            let _ = fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o700));
        }
    }
}
