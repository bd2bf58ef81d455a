//! Reading the cases from disk.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Case, Question};

/// A case on disk.
#[derive(Clone, Debug)]
pub struct Stored {
    /// `area/name`.
    pub name: String,
    /// Its folder.
    pub folder: PathBuf,
    /// Its `case.json`.
    pub case: Case,
}

impl Stored {
    /// Puts the request to `answer`. Files that the case only describes exist until it returns.
    pub fn ask(&self, answer: impl FnOnce(&Question) -> Result<Value>) -> Result<Value> {
        let question = |folder: &Path| Question {
            folder: folder.to_owned(),
            request: self.case.request.clone(),
        };
        if self.case.described.is_empty() {
            return answer(&question(&self.folder));
        }
        let folder = tempfile::tempdir()?;
        for stored in fs::read_dir(&self.folder)? {
            let stored = stored?;
            fs::copy(stored.path(), folder.path().join(stored.file_name()))?;
        }
        for (name, pieces) in &self.case.described {
            let runs = pieces.iter().map(|piece| piece.text.repeat(piece.times));
            fs::write(folder.path().join(name), runs.collect::<String>())?;
        }
        answer(&question(folder.path()))
    }
}

/// Reads every case that the manifest in `root` lists.
pub fn load(root: &Path) -> Result<Vec<Stored>> {
    #[derive(Deserialize)]
    struct Manifest {
        cases: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        name: String,
    }

    let manifest: Manifest = read(&root.join("manifest.json"))?;
    let stored = manifest.cases.into_iter().map(|Entry { name }| {
        let folder = root.join(&name);
        let case = read(&folder.join("case.json"))?;
        Ok(Stored { name, folder, case })
    });
    stored.collect()
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let context = || format!("cannot read {}", path.display());
    serde_json::from_slice(&fs::read(path).with_context(context)?).with_context(context)
}
