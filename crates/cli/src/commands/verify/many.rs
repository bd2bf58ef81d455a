//! Verifying many files at once.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use conduct_render::{Style, escape};
use conduct_verifier::{Report, VerificationResult};
use rayon::prelude::*;
use serde::Serialize;
use walkdir::WalkDir;

use super::Verification;
use crate::status::Status;
use crate::{input, output, progress, trust};

/// How many results wait to be printed in order.
const BATCH: usize = 128;

/// The files that `inputs` stand for.
pub fn files(inputs: &[PathBuf], key_file: Option<&Path>) -> Result<Vec<PathBuf>> {
    let key_file = key_file.and_then(|file| fs::canonicalize(file).ok());
    let mut files = Vec::new();
    for path in inputs {
        if input::is_stdin(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut found = json_files_under(path)?;
        found.retain(|file| !is_key_set(file, key_file.as_deref()));
        ensure!(
            !found.is_empty(),
            "there is no .json file to verify under {}",
            path.display()
        );
        files.append(&mut found);
    }
    Ok(files)
}

fn json_files_under(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let entry = entry.with_context(|| format!("cannot list {}", dir.display()))?;
        let extension = entry.path().extension().unwrap_or_default();
        if !entry.file_type().is_dir() && extension.eq_ignore_ascii_case("json") {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn is_key_set(file: &Path, in_use: Option<&Path>) -> bool {
    if in_use.is_some_and(|keys| {
        keys.file_name() == file.file_name()
            && fs::canonicalize(file).is_ok_and(|path| path == keys)
    }) {
        return true;
    }
    let unused = file.ends_with("jwks.json") && trust::read(file, input::MAX_BYTES).is_ok();
    if unused {
        output::note(format_args!(
            "left out {}: a key set, which was not used",
            file.display()
        ));
    }
    unused
}

pub fn run(check: &Verification<'_>, files: &[PathBuf]) -> Result<Status> {
    let bar = progress::bar("verifying", files.len() as u64);
    let mut statuses = Vec::with_capacity(files.len());
    for batch in files.chunks(BATCH) {
        let results = batch
            .par_iter()
            .map(|file| one(check, file))
            .inspect(|_| bar.inc(1));
        let (batch_statuses, texts): (Vec<_>, Vec<_>) = results.collect::<Result<_>>()?;
        statuses.extend(batch_statuses);
        bar.suspend(|| output::write(|out| out.write_all(&texts.concat())))?;
    }
    drop(bar);

    let count = |wanted| statuses.iter().filter(|status| **status == wanted).count();
    let summary = format!(
        "files: {} valid, {} invalid, {} not checked",
        count(Status::Success),
        count(Status::Negative),
        count(Status::Failed)
    );
    if check.args.json {
        output::note(summary);
    } else {
        output::print(format_args!("{summary}\n"))?;
    }
    Ok(statuses.into_iter().max().unwrap_or(Status::Failed))
}

#[derive(Serialize)]
struct FileResult<'r> {
    file: &'r str,
    #[serde(flatten)]
    result: Option<VerificationResult<'r>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'r str>,
}

/// A file's status, and what to print for it.
fn one(check: &Verification<'_>, file: &Path) -> Result<(Status, Vec<u8>)> {
    let (name, mut text) = (input::name(file), Vec::new());
    let checked = check.file(file, |report| describe(check, &name, Ok(report), &mut text));
    let status = checked.or_else(|error| {
        describe(check, &name, Err(&format!("{error:#}")), &mut text).map(|()| Status::Failed)
    })?;
    Ok((status, text))
}

fn describe(
    check: &Verification<'_>,
    file: &str,
    found: Result<&Report<'_>, &str>,
    out: &mut Vec<u8>,
) -> Result<()> {
    if check.args.json {
        let result = found.ok().map(|report| report.result(&check.now));
        let error = found.err();
        return Ok(output::write_json(
            out,
            &FileResult {
                file,
                result,
                error,
            },
        )?);
    }
    let file = escape::message(file);
    match found {
        _ if check.args.quiet => {}
        Ok(report) => {
            writeln!(out, "{file}: {}", conduct_render::verdict(report))?;
            let problems = conduct_render::problems(report, Style::Text);
            for line in problems.to_string().lines() {
                writeln!(out, "    {line}")?;
            }
        }
        Err(error) => writeln!(out, "{file}: error: {}", escape::message(error))?,
    }
    Ok(())
}
