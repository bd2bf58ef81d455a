//! The operations of the `producer` profile.

use anyhow::Result;
use conduct_canonical_json::{Document, Object};
use conduct_signer::model::parts::CheckpointRow;
use conduct_signer::model::read::{as_object, required};
use conduct_signer::model::{ActTuple, Citation, Count, ShapeError, Shaped};
use conduct_signer::{Facts, Lists, PrivateKey, Signed, Signer};
use conduct_suite::Outcome;
use serde_json::{Value, json};

use crate::Folder;

pub fn sign(folder: Folder<'_>, key: &str, input: &str) -> Result<Value> {
    let signed = signer(folder, key)?.sign(&folder.text(input)?);
    Ok(answer(signed.map(Some).map_err(Into::into)))
}

pub fn conduct_record(
    folder: Folder<'_>,
    key: &str,
    facts: &str,
    previous: Option<&str>,
) -> Result<Value> {
    let signer = signer(folder, key)?;
    let previous = previous.map(|name| stored(folder, name)).transpose()?;
    with_facts(folder, facts, |facts| {
        let (facts, lists) = (conduct_facts(facts)?, lists(facts)?);
        Ok(signer.conduct_record(&facts, lists, previous.as_ref().into())?)
    })
}

pub fn pr_record(folder: Folder<'_>, key: &str, facts: &str, records: &[String]) -> Result<Value> {
    let signer = signer(folder, key)?;
    let records = records.iter().map(|name| stored(folder, name));
    let records = records.collect::<Result<Vec<_>>>()?;
    with_facts(folder, facts, |facts| {
        let cost = facts.get("cost").map(Shaped::decode).transpose()?;
        Ok(Some(signer.pr_record(
            &records,
            required(facts, "commits")?,
            cost,
        )?))
    })
}

fn signer(folder: Folder<'_>, key: &str) -> Result<Signer> {
    Ok(PrivateKey::parse(&folder.text(key)?)?.signer())
}

fn stored(folder: Folder<'_>, name: &str) -> Result<Signed> {
    Ok(Signed::parse(&folder.text(name)?)?)
}

/// Whatever `build` fails with is a refusal.
fn with_facts(
    folder: Folder<'_>,
    name: &str,
    build: impl FnOnce(Object<'_>) -> Result<Option<Signed>>,
) -> Result<Value> {
    let text = folder.text(name)?;
    let document = Document::parse(&text)?;
    Ok(answer(build(
        as_object(document.root()).map_err(ShapeError::from)?,
    )))
}

fn answer(built: Result<Option<Signed>>) -> Value {
    match built {
        Ok(signed) => json!({
            "outcome": Outcome::Valid,
            "output": signed.as_ref().map(Signed::json),
            "digest": signed.as_ref().map(Signed::digest),
        }),
        Err(refusal) => crate::failed(Outcome::Invalid, refusal),
    }
}

fn conduct_facts(facts: Object<'_>) -> Result<Facts, ShapeError> {
    Ok(Facts {
        org_id: required(facts, "org_id")?,
        lineage_key: required(facts, "lineage_key")?,
        built_at: required(facts, "built_at")?,
        lists_as_of: required(facts, "lists_as_of")?,
        cost: required(facts, "cost")?,
        goal: required(facts, "goal")?,
        people: required(facts, "people")?,
    })
}

fn lists(facts: Object<'_>) -> Result<Lists, ShapeError> {
    let mut lists = Lists::default();
    for (id, row) in rows(facts, "checkpoints")? {
        lists.push_citation(Citation::from_row(CheckpointRow {
            checkpoint_id: &id,
            commitment: row.get_str("commitment"),
            signature: row.get_str("signature"),
            key_id: row.get_str("key_id"),
            card_hash: row.get_str("card_hash"),
        })?);
    }
    for (id, row) in rows(facts, "decisions")? {
        let (mode, verdict) = (required(row, "mode")?, required(row, "verdict")?);
        lists.push_act(ActTuple::new(&id, mode, verdict, row.get_str("tool")));
    }
    Ok(lists)
}

/// The stored rows with their ids, each as often as its `repeat` says.
fn rows<'d>(facts: Object<'d>, list: &str) -> Result<Vec<(String, Object<'d>)>, ShapeError> {
    let mut rows = Vec::new();
    for entry in facts
        .get(list)
        .and_then(conduct_canonical_json::Value::as_array)
        .into_iter()
        .flatten()
    {
        let row = as_object(entry)?;
        let id = row.get_str("id").unwrap_or_default();
        match row.get("repeat").map(Count::decode).transpose()? {
            Some(times) => rows.extend((1..=times.get()).map(|n| (format!("{id}{n}"), row))),
            None => rows.push((id.to_owned(), row)),
        }
    }
    Ok(rows)
}
