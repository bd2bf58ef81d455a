//! Reading and replacing small files that belong to someone else.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;

/// Far above any settings file or key set.
const MAX_BYTES: u64 = 16 << 20;

/// The file's text, if there is such a file.
pub fn read(path: &Path) -> Result<Option<String>, Error> {
    let text = fs::metadata(path).and_then(|found| {
        if !found.is_file() || found.len() > MAX_BYTES {
            return Err(io::Error::other("it is not a file of at most 16 MiB"));
        }
        let mut text = String::new();
        File::open(path)?.read_to_string(&mut text)?;
        Ok(text)
    });
    match text {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(source) => Err(Error::Read {
            path: path.into(),
            source,
        }),
    }
}

/// Gives the file this text, whole or not at all. With no text, removes it and the folders that
/// this leaves empty, up to `top`.
pub fn put(path: &Path, text: Option<&str>, top: &Path) -> Result<(), Error> {
    let done = match text {
        Some(text) => replace(path, text),
        None => remove(path, top),
    };
    done.map_err(|source| Error::Write {
        path: path.into(),
        source,
    })
}

/// Where `path` leads, as far as it exists. A link to nothing is an error.
pub fn real(path: &Path) -> io::Result<PathBuf> {
    match (path.symlink_metadata(), path.parent(), path.file_name()) {
        (Err(_), Some(parent), Some(name)) => Ok(real(parent)?.join(name)),
        _ => path.canonicalize(),
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    // Renaming onto a link would replace the link.
    let path = real(&std::path::absolute(path)?)?;
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    // Unlike a default temporary file, this one gets the permissions of any new file.
    let mut staged = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(before) = fs::metadata(&path) {
        if before.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        staged.as_file().set_permissions(before.permissions())?;
    }
    staged.write_all(text.as_bytes())?;
    staged.as_file().sync_all()?;
    staged.persist(path)?;
    Ok(())
}

fn remove(path: &Path, top: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    for folder in path.ancestors().skip(1).take_while(|&folder| folder != top) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
