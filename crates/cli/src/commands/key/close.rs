//! `conduct key close`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use conduct_record_model::KeySet;
use conduct_render::Style;
use conduct_signer::{close_keys, keys_of};

use crate::{clock, key_set, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A key's id, or a name in the key set, which stands for all its keys
    #[arg(value_name = "KID|NAME", allow_hyphen_values = true)]
    who: String,
    /// The key set to change, such as .mnemom/jwks.json
    #[arg(long = "in", value_name = "FILE")]
    file: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let (who, file) = (&args.who, args.file.display());
    ensure!(args.file.exists(), "there is no key set at {file}");
    let now = clock::now()?;
    let notes = key_set::update(&args.file, |before, _| {
        let keys = KeySet::parse(before)?;
        let kids = keys_of(&keys, who);
        ensure!(
            !kids.is_empty(),
            "no key in it has the id or the name {who}"
        );
        let closed = close_keys(before, &kids, &now)?;
        let notes = notes(&keys, &kids, &closed.changed);
        let is_changed = !closed.changed.is_empty();
        Ok((
            if is_changed {
                closed.text
            } else {
                before.into()
            },
            notes,
        ))
    })?;
    notes.iter().for_each(output::note);
    output::note(format_args!(
        "this takes effect once {file} is on the base branch"
    ));
    Ok(())
}

/// What became of the keys that were `meant`, and of their owner's other keys.
fn notes(keys: &KeySet, meant: &[&str], closed: &[String]) -> Vec<String> {
    let owner = meant.first().and_then(|kid| keys.name(kid));
    let notes = keys.iter().filter_map(|(kid, _)| {
        let key = Style::Text.key(kid, keys);
        if closed.iter().any(|closed| closed == kid) {
            Some(format!("closed key {key}"))
        } else if meant.contains(&kid) {
            Some(format!("key {key} was closed already"))
        } else {
            let is_open = owner.is_some() && keys.name(kid) == owner && !keys.is_closed(kid);
            is_open.then(|| format!("key {key} is still open; give the name to close them all"))
        }
    });
    notes.collect()
}
