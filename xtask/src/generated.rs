//! Keeping a folder of generated files equal to what their generator gives.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use conduct_test_support::repository;
use walkdir::WalkDir;

/// Contents by path inside the folder.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if a file is missing, different or left over
    #[arg(long)]
    check: bool,
}

impl Args {
    /// Brings a folder of the repository up to date or, with `--check`, gives whether it is.
    pub fn apply(&self, folder: &str, files: &Files) -> Result<bool> {
        let root = repository(folder);
        let stale = stale_files(&root, files)?;
        if self.check && !stale.is_empty() {
            for path in &stale {
                println!("out of date: {}", path.display());
            }
            println!("Run this again without --check, and commit {folder}.");
            return Ok(false);
        }
        update(&root, files, &stale)?;
        println!("{folder}: {} files, {} changed", files.len(), stale.len());
        Ok(true)
    }

    /// The same for one file.
    pub fn apply_to_file(&self, file: &str, text: &str) -> Result<bool> {
        let path = repository(file);
        if !self.check {
            fs::write(&path, text)?;
        }
        let is_fresh = fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes());
        if !is_fresh {
            println!("out of date: {file}\nRun this again without --check, and commit it.");
        }
        Ok(is_fresh)
    }
}

/// The paths inside `root` that are missing, different or left over.
fn stale_files(root: &Path, files: &Files) -> Result<Vec<PathBuf>> {
    let mut wanted: BTreeMap<_, _> = files
        .iter()
        .map(|(p, bytes)| (Path::new(p), bytes))
        .collect();
    let mut stale = Vec::new();
    for entry in root
        .exists()
        .then(|| WalkDir::new(root))
        .into_iter()
        .flatten()
    {
        let entry = entry?;
        let path = entry.path().strip_prefix(root)?;
        if !entry.file_type().is_dir() && wanted.remove(path) != Some(&fs::read(entry.path())?) {
            stale.push(path.to_owned());
        }
    }
    stale.extend(wanted.into_keys().map(Path::to_owned));
    stale.sort();
    Ok(stale)
}

fn update(root: &Path, files: &Files, stale: &[PathBuf]) -> Result<()> {
    let wanted: BTreeMap<_, _> = files
        .iter()
        .map(|(p, bytes)| (Path::new(p), bytes))
        .collect();
    for name in stale {
        let path = root.join(name);
        let folder = path.parent().unwrap_or(root);
        if let Some(bytes) = wanted.get(name.as_path()) {
            fs::create_dir_all(folder)?;
            fs::write(&path, bytes)?;
        } else {
            fs::remove_file(&path)?;
            if fs::read_dir(folder)?.next().is_none() {
                fs::remove_dir(folder)?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(entries: [(&str, &str); 3]) -> Files {
        entries
            .map(|(path, text)| (path.into(), text.into()))
            .into()
    }

    #[test]
    fn missing_different_and_left_over_files_are_found_and_mended() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().join("cases");
        let old = files([("a/same", "1"), ("a/changed", "1"), ("b/dropped", "1")]);
        update(&root, &old, &stale_files(&root, &old).unwrap()).unwrap();

        let new = files([("a/same", "1"), ("a/changed", "2"), ("c/added", "1")]);
        let stale = stale_files(&root, &new).unwrap();
        assert_eq!(stale, ["a/changed", "b/dropped", "c/added"].map(Path::new));

        update(&root, &new, &stale).unwrap();
        assert!(stale_files(&root, &new).unwrap().is_empty());
        assert!(!root.join("b").exists());
    }
}
