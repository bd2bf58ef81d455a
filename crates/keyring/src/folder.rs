//! The keyring's folder, and the order of writes that keeps it whole.
//!
//! A key file is written once and never changed or removed. The index is replaced by a rename, and
//! only after the key files that it names are durable. So readers need no lock, and a writer that
//! dies leaves at worst a key that nothing names, or a draft, which the next use removes.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use conduct_signer::{KeyStates, PrivateKey, PublicKey};
use tempfile::NamedTempFile;
use zeroize::Zeroizing;

use crate::{Error, index};

/// How the name of a file starts while it is written. It may hold a private key.
const DRAFT: &str = ".tmp";

#[derive(Clone, Debug)]
pub struct KeyFolder {
    pub path: PathBuf,
}

impl KeyFolder {
    fn index_file(&self) -> PathBuf {
        self.path.join("keyring.json")
    }

    /// Named by the public key in hex, since an id may hold `/`, or differ only by case.
    pub fn key_file(&self, key: &PublicKey) -> PathBuf {
        let name = const_hex::encode(key.as_bytes());
        self.path.join(name).with_extension("jwk")
    }

    pub fn read_index(&self) -> Result<KeyStates, Error> {
        let path = self.index_file();
        match fs::read(&path) {
            Ok(bytes) => index::decode(&bytes, &path),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(KeyStates::default()),
            Err(error) => Err(Error::io("read", &path)(error)),
        }
    }

    pub fn read_key(&self, public: &PublicKey) -> Result<PrivateKey, Error> {
        let path = self.key_file(public);
        let text = Zeroizing::new(fs::read_to_string(&path).map_err(Error::io("read", &path))?);
        match PrivateKey::parse(&text) {
            Ok(key) if key.public_key().as_bytes() == public.as_bytes() => {
                Ok(key.with_id(public.id().clone()))
            }
            Ok(_) => Err(Error::WrongKey(path)),
            Err(source) => Err(Error::DamagedKey { path, source }),
        }
    }

    /// Removes what a killed writer left, unless one is at work or the folder is read-only.
    pub fn tidy(&self) {
        if self.drafts().is_ok_and(|drafts| !drafts.is_empty())
            && let Ok(lock) = File::open(self.path.join("lock"))
            && lock.try_lock().is_ok()
        {
            let _ = self.remove_drafts();
        }
    }

    fn drafts(&self) -> io::Result<Vec<PathBuf>> {
        let mut drafts = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            if entry
                .file_name()
                .as_encoded_bytes()
                .starts_with(DRAFT.as_bytes())
            {
                drafts.push(entry.path());
            }
        }
        Ok(drafts)
    }

    /// Only the holder of the lock may do this.
    fn remove_drafts(&self) -> io::Result<()> {
        self.drafts()?.into_iter().try_for_each(fs::remove_file)
    }

    /// Makes the folder if need be, and waits until no one else is changing it.
    pub fn lock(&self) -> Result<Locked<'_>, Error> {
        create_private_dir(&self.path).map_err(Error::io("create", &self.path))?;
        let path = self.path.join("lock");
        let mut options = File::options();
        options.write(true).create(true).truncate(false);
        #[cfg(unix)]
        options.mode(0o600);
        let file = options.open(&path).map_err(Error::io("open", &path))?;
        file.lock().map_err(Error::io("lock", &path))?;
        self.remove_drafts()
            .map_err(Error::io("clean", &self.path))?;
        Ok(Locked {
            folder: self,
            _lock: file,
        })
    }
}

/// The right to write. The system takes it back on drop, or when the process dies.
pub struct Locked<'a> {
    folder: &'a KeyFolder,
    _lock: File,
}

impl Locked<'_> {
    /// Stores a key. A file that holds it already is left as it is.
    pub fn write_key(&self, key: &PrivateKey) -> Result<(), Error> {
        let path = self.folder.key_file(key.public_key());
        let written = self
            .stage(key.to_secret_jwk().as_bytes())
            .and_then(|file| Ok(file.persist_noclobber(&path)?))
            .and_then(|_| sync_dir(&self.folder.path));
        match written {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                self.folder.read_key(key.public_key()).map(drop)
            }
            other => other.map_err(Error::io("write", &path)),
        }
    }

    pub fn write_index(&self, states: &KeyStates) -> Result<(), Error> {
        let path = self.folder.index_file();
        self.stage(index::encode(states).as_bytes())
            .and_then(|file| Ok(file.persist(&path)?))
            .and_then(|_| sync_dir(&self.folder.path))
            .map_err(Error::io("write", &path))
    }

    /// A durable file with a temporary name. `tempfile` creates it with mode 0600.
    fn stage(&self, contents: &[u8]) -> io::Result<NamedTempFile> {
        let mut file = NamedTempFile::with_prefix_in(DRAFT, &self.folder.path)?;
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}

fn create_private_dir(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let missing = path.ancestors().take_while(|dir| !dir.exists()).count();
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(&path)?;
    // A new folder survives a power cut only once its parent is synced.
    path.ancestors()
        .skip(1)
        .take(missing)
        .try_for_each(sync_dir)
}

fn sync_dir(path: &Path) -> io::Result<()> {
    // Only Unix can open a folder as a file.
    if cfg!(unix) {
        File::open(path)?.sync_all()?;
    }
    Ok(())
}
