//! One conversation of an export, read and checked before any of it is stored.

use std::collections::HashMap;

use conduct_canonical_json::{Document, Value};
use conduct_record_model::allowlist::{self, Purpose};
use conduct_record_model::read::unix_millis;
use conduct_record_model::{ConductRecordV1, ConductRecordV2, Digest, Id, Shaped, StatementType};
use conduct_signer::Signed;
use jiff::Timestamp;

use super::lines::{ExportLine, Header, Record, model_name};
use crate::rows::build::Packer;
use crate::rows::call::{Cited, Known};
use crate::rows::evidence::Piece;
use crate::rows::note::NoteRow;
use crate::rows::substrate::Substrates;

pub struct Section {
    pub header: Box<Header>,
    pub calls: Vec<(Cited, Option<Known>)>,
    pub notes: Vec<NoteRow>,
    pub evidence: Vec<(Timestamp, Piece)>,
    pub substrates: Substrates,
    pub chain: Packer,
    pub signing_keys: Vec<Id>,
    /// The end of its chain, which is ahead of `chain` if that build is lost.
    pub newest: Option<Record>,
    /// The newest build under each lineage key.
    pub ends: HashMap<Id, Digest>,
    /// The build that the oldest one here follows.
    pub follows: Option<Digest>,
}

impl Section {
    /// Nothing, if the header could hold content.
    pub fn new(header: Box<Header>) -> Option<Self> {
        let is_sound = |it: &Header| {
            let is_a_name = |it: &String| it.len() <= 128 && !it.contains(char::is_control);
            let is_a_time = |at| Timestamp::from_microsecond(at).is_ok();
            it.owner.iter().all(is_a_name)
                && it.span.is_none_or(|it| is_a_time(it.0) && is_a_time(it.1))
                && it
                    .without_price
                    .iter()
                    .all(|it| model_name(it).as_ref() == Some(it))
        };
        (is_sound(&header) && header.joined.as_deref().is_none_or(is_sound)).then(|| Self {
            header,
            calls: Vec::new(),
            notes: Vec::new(),
            evidence: Vec::new(),
            substrates: Substrates::default(),
            chain: Packer::default(),
            signing_keys: Vec::new(),
            newest: None,
            ends: HashMap::new(),
            follows: None,
        })
    }

    /// Nothing, if the line is out of place or outside its shape.
    pub fn add(&mut self, line: ExportLine) -> Option<()> {
        let time = |at| Timestamp::from_microsecond(at).ok();
        match line {
            ExportLine::Call(call) => {
                let (cited, known) = call.into_parts(&mut self.substrates)?;
                self.calls.push((cited, Some(known)));
            }
            ExportLine::Citation { cited, proof } => {
                self.calls.push((Cited { id: cited.0, proof }, None));
            }
            ExportLine::Note { id, at, is } => self.notes.push(NoteRow {
                conversation: 0,
                id: id.map(|id| is.id(id.0)),
                at: time(at)?,
                note: Some(is).filter(|it| id.is_some() || it.is_act())?,
            }),
            ExportLine::Evidence { kind, at, is } => {
                let piece = Piece::parse(&kind, is.get().as_bytes()).ok()?;
                self.evidence.push((time(at)?, piece));
            }
            ExportLine::Build(json) => self.add_build(json.get())?,
            ExportLine::LostBuild(record) => {
                self.ends.insert(record.lineage_key.clone(), record.digest);
                self.end_with(*record)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn add_build(&mut self, json: &str) -> Option<()> {
        let signed = Signed::parse(json).ok()?;
        let (record, previous) = Record::of(&signed)?;
        self.chain
            .push(record.digest, record.built_at, signed.json().as_bytes());
        self.signing_keys.push(signed.key_id().clone());
        self.follows = previous;
        self.ends
            .entry(record.lineage_key.clone())
            .or_insert(record.digest);
        if self.newest.is_none() {
            self.end_with(record)?;
        }
        Some(())
    }

    /// Nothing, if the record lists more than is here.
    fn end_with(&mut self, record: Record) -> Option<()> {
        let acts = self.notes.iter().filter(|it| it.note.is_act()).count();
        let fits = record.calls <= self.calls.len() && record.acts <= acts;
        fits.then(|| self.newest = Some(record))
    }
}

impl Record {
    /// With the digest that it follows. Nothing, unless it is a conduct record that holds no content.
    fn of(signed: &Signed) -> Option<(Self, Option<Digest>)> {
        let document = Document::parse(signed.json()).ok()?;
        let root = document.root();
        let (checkpoints, protection) = (root.get("checkpoints")?, root.get("protection")?);
        let count = |it: Value<'_>| {
            conduct_record_model::Count::decode(it)
                .ok()?
                .get()
                .try_into()
                .ok()
        };
        let (calls, acts) = match signed.typ() {
            StatementType::ConductRecordV1 => {
                allowlist::check::<ConductRecordV1>(root, Purpose::Write).ok()?;
                (
                    checkpoints.as_array()?.len(),
                    protection.get("acts")?.as_array()?.len(),
                )
            }
            StatementType::ConductRecordV2 => {
                allowlist::check::<ConductRecordV2>(root, Purpose::Write).ok()?;
                (
                    count(checkpoints.get("count")?)?,
                    count(protection.get("acts_total")?)?,
                )
            }
            _ => return None,
        };
        let record = Self {
            digest: *signed.digest(),
            lineage_key: Shaped::decode(root.get("lineage_key")?).ok()?,
            org_id: Shaped::decode(root.get("org_id")?).ok()?,
            built_at: unix_millis(root.get("built_at")?.as_str()?)?.checked_mul(1000)?,
            calls,
            acts,
        };
        Some((record, Shaped::decode(root.get("previous_digest")?).ok()?))
    }
}
