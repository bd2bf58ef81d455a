//! Every case, area by area.
#![allow(clippy::wildcard_imports, reason = "`authoring` is the cases' prelude")]

mod allowlist;
mod base64;
mod blocks;
mod canonicalization;
mod chains;
mod extension;
mod flags;
mod habits;
mod heads;
mod inputs;
mod instants;
mod keys;
mod limits;
mod lines;
mod links;
mod list_pages;
mod list_parts;
mod numbers;
mod producing;
mod producing_summaries;
mod shapes;
mod share_cards;
mod signatures;
mod statements;
mod substrate;
mod v2_checkpoints;
mod v2_protection;
mod v2_record;
mod warning_lines;
mod warning_steps;
mod warnings;
mod wording;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::authoring::{Area, canonical};
use crate::{Case, SPECIFICATION, SUITE};

type AddCases = fn(&mut Area);

/// Each area's folder, and the code that fills it.
const AREAS: &[(&str, &[AddCases])] = &[
    ("allowlist", &[allowlist::add]),
    ("blocks", &[blocks::add]),
    (
        "canonicalization",
        &[canonicalization::add, numbers::canonical_forms],
    ),
    ("chains", &[chains::add]),
    ("extension", &[extension::add, instants::add]),
    ("flags", &[flags::add]),
    ("habits", &[habits::add]),
    ("heads", &[heads::add]),
    (
        "inputs",
        &[inputs::add, canonicalization::as_inputs, numbers::exactness],
    ),
    ("keys", &[keys::add, base64::keys]),
    ("limits", &[limits::add]),
    ("lines", &[lines::add]),
    ("links", &[links::add]),
    ("lists", &[list_pages::add, list_parts::add]),
    ("producing", &[producing::add, producing_summaries::add]),
    ("shapes", &[shapes::add]),
    ("share-cards", &[share_cards::add]),
    ("signatures", &[signatures::add, base64::signatures]),
    ("statements", &[statements::add]),
    ("substrate", &[substrate::add]),
    ("v2-checkpoints", &[v2_checkpoints::add]),
    ("v2-protection", &[v2_protection::add]),
    ("v2-record", &[v2_record::add]),
    (
        "warnings",
        &[warning_lines::add, warning_steps::add, warnings::add],
    ),
    ("wording", &[wording::add]),
];

/// Indented JSON in which an entry of a result's list takes one line, so that long lists stay
/// readable.
fn laid_out(case: &Case) -> Result<String> {
    let mut text = String::new();
    for line in serde_json::to_string_pretty(case)?.lines() {
        let content = line.trim_start();
        let level = (line.len() - content.len()) / 2;
        let continues_entry = level > 3 || (level == 3 && content.starts_with(['}', ']']));
        if continues_entry {
            text.pop();
            text += if text.ends_with(',') { " " } else { "" };
        }
        text += if continues_entry { content } else { line };
        text.push('\n');
    }
    Ok(text)
}

/// Every file of the suite, by its path inside the suite's folder.
pub fn generate() -> Result<BTreeMap<String, Vec<u8>>> {
    let mut files = BTreeMap::new();
    let mut manifest = BTreeMap::new();
    for (folder, authors) in AREAS {
        let mut area = Area::default();
        for add in *authors {
            add(&mut area);
        }
        for (name, draft) in area.drafts {
            let name = format!("{folder}/{}", name.replace(['_', '.'], "-"));
            let (case, mut inputs) = draft.finish().with_context(|| name.clone())?;
            let entry = json!({"name": name, "profile": case.profile, "rules": case.rules});
            let is_new = manifest.insert(name.clone(), canonical(&entry)).is_none();
            ensure!(is_new, "two cases are called {name}");

            let text = laid_out(&case)?;
            inputs.insert("case.json".to_owned(), text.into_bytes());
            for (file, bytes) in inputs {
                files.insert(format!("{name}/{file}"), bytes);
            }
        }
    }
    let entries: Vec<_> = manifest.into_values().collect();
    let manifest = format!(
        "{{\"specification\": \"{SPECIFICATION}\", \"suite\": \"{SUITE}\", \"cases\": [\n{}\n]}}\n",
        entries.join(",\n")
    );
    files.insert("manifest.json".to_owned(), manifest.into_bytes());
    Ok(files)
}
