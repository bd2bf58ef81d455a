//! Where a ledger is, and who uses it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use conduct_record_model::Digest;

use crate::store::postgres::{InvalidUrl, Settings, names_a_password};

/// Where a ledger is, and how to use it. It prints without a password.
///
/// A path is a SQLite file. A `postgres://` URL is completed by the `PG*` variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub(crate) place: Address,
    pub(crate) lock_timeout: Duration,
    home: Option<String>,
    person: Option<String>,
    owner: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Address {
    File(PathBuf),
    Server(Settings),
}

/// Who is using a ledger.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    /// The ledger's own id.
    pub ledger: String,
    /// This installation, whose bookmarks are its own.
    pub home: String,
    /// Whose conversations these are. Several installations can be one person.
    pub person: String,
    /// That person's name, to show.
    pub owner: Option<String>,
}

impl Identity {
    pub fn is(&self, client: &str) -> bool {
        client == self.home || client == self.person
    }
}

impl Location {
    fn new(place: Address) -> Self {
        Self {
            place,
            // Longer than a migration holds the write lock.
            lock_timeout: Duration::from_mins(2),
            home: None,
            person: None,
            owner: None,
        }
    }

    /// The file, unless it is a server.
    pub fn path(&self) -> Option<&Path> {
        match &self.place {
            Address::File(path) => Some(path),
            Address::Server(_) => None,
        }
    }

    /// Waits this long for another writer, in place of two minutes.
    #[must_use]
    pub fn with_lock_timeout(mut self, timeout: Duration) -> Self {
        self.lock_timeout = timeout;
        self
    }

    /// Uses the ledger as the client with this id, apart from its others. Without one, the client
    /// is the ledger's only user, and has [the ledger's id](crate::Ledger::id).
    #[must_use]
    pub fn with_client(mut self, id: &str) -> Self {
        self.home = Some(id.into());
        self
    }

    /// Shows this name beside the client's conversations. Others may have the same.
    #[must_use]
    pub fn with_label(mut self, name: &str) -> Self {
        self.owner = Some(name.into());
        self
    }

    /// Records as this person or fleet. All clients that give the name own the same conversations.
    #[must_use]
    pub fn with_owner(mut self, name: &str) -> Self {
        self.person = Some(format!("{:.16}", Digest::of(name)));
        self.with_label(name)
    }

    pub(crate) fn identity(&self, ledger: String) -> Identity {
        let home = self.home.clone().unwrap_or_else(|| ledger.clone());
        Identity {
            ledger,
            person: self.person.clone().unwrap_or_else(|| home.clone()),
            home,
            owner: self.owner.clone(),
        }
    }
}

impl From<PathBuf> for Location {
    fn from(path: PathBuf) -> Self {
        Self::new(Address::File(path))
    }
}

impl From<&PathBuf> for Location {
    fn from(path: &PathBuf) -> Self {
        path.clone().into()
    }
}

impl From<&Path> for Location {
    fn from(path: &Path) -> Self {
        path.to_owned().into()
    }
}

impl From<&Self> for Location {
    fn from(location: &Self) -> Self {
        location.clone()
    }
}

impl FromStr for Location {
    type Err = InvalidUrl;

    fn from_str(text: &str) -> Result<Self, InvalidUrl> {
        if !is_for_a_server(text) {
            return Ok(Path::new(text).into());
        }
        Ok(Self::new(Address::Server(Settings::new(text)?)))
    }
}

/// A mistyped URL must not become a file that is named after a password.
fn is_for_a_server(text: &str) -> bool {
    let is_anchored = match text.as_bytes() {
        [b'/', b'/', ..] => false,
        [b'/' | b'\\', ..] | [b'.', b'/' | b'\\' | b'.', ..] => true,
        [drive, b':', b'/' | b'\\', ..] => drive.is_ascii_alphabetic(),
        _ => false,
    };
    let scheme = text.split_once("//").map(|it| it.0.to_ascii_lowercase());
    text.contains("://")
        || names_a_password(text)
        || matches!(scheme.as_deref(), Some("postgres" | "postgresql"))
        || (!is_anchored && text.contains([':', '=', '@']))
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Address::File(path) => path.display().fmt(f),
            Address::Server(settings) => settings.fmt(f),
        }
    }
}
