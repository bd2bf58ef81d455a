//! `conduct lists`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use conduct_ledger::Ledger;
use conduct_record_model::Digest;
use conduct_render::escape;

use crate::status::Status;
use crate::{ledger, output};

/// A quarter of the most that a verifier reads by default.
const PAGE_BYTES: usize = 16 << 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The digest of a v2 conduct record in the ledger, or its start as `conduct log` shows it
    #[arg(value_parser = digest_start)]
    digest: String,
    /// The folder for the pages, made if need be. Their names sort in the order to verify them in
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
}

fn digest_start(text: &str) -> Result<String, &'static str> {
    let hex = text.trim();
    if !(8..=64).contains(&hex.len()) || !hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err("give 8 to 64 hex digits of a digest");
    }
    Ok(hex.into())
}

pub fn run(args: &Args) -> Result<Status> {
    let ledger = ledger::open_existing()?.context("nothing is recorded yet")?;
    let digest = find(&ledger, &args.digest)?;
    let cannot_write = || format!("cannot write in {}", args.output.display());

    // Pages get their names only once all of them are known to be the record's.
    let mut drafts = Vec::new();
    let listed = ledger.list_pages(&digest, PAGE_BYTES, |page| {
        let draft = || {
            fs::create_dir_all(&args.output)?;
            let folder = tempfile::tempdir_in(&args.output)?;
            fs::write(folder.path().join("page"), page).map(|()| folder)
        };
        drafts.push(draft().with_context(cannot_write)?);
        anyhow::Ok(())
    });
    let listed = listed.map_err(|error| match error.downcast_ref() {
        Some(conduct_ledger::Error::DamagedBuild(_)) => {
            anyhow!("{error}; {}", ledger::AFTER_DAMAGE)
        }
        _ => error,
    });
    listed.with_context(|| format!("cannot give the lists of {digest:.12}"))?;

    for (number, draft) in (1_u32..).zip(drafts) {
        let name = format!("lists-{digest:.12}-{number:04}.json");
        let path = args.output.join(name);
        fs::rename(draft.path().join("page"), &path).with_context(cannot_write)?;
        let path = path.to_string_lossy();
        output::print(format_args!("{}\n", escape::message(&path)))?;
    }
    Ok(Status::Success)
}

fn find(ledger: &Ledger, start: &str) -> Result<Digest> {
    match ledger.digests_starting_with(start)?[..] {
        [digest] => Ok(digest),
        [] => bail!("the ledger holds no build {start}; `conduct log` shows the newest ones"),
        _ => bail!("several digests start with {start}; give more of it"),
    }
}
