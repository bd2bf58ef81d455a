//! Writing conversations out.

use std::io::Write;

use conduct_record_model::{Digest, Id};
use jiff::Timestamp;
use serde_json::value::RawValue;
use sha2::{Digest as _, Sha256};

use super::lines::{ExportLine, Header, Hex, Record, VERSION};
use crate::chain;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::organization::Organizations;
use crate::rows::Rows;
use crate::rows::call::CallRow;
use crate::rows::conversation::{ConversationRow, Follows};
use crate::rows::evidence::EvidenceRow;
use crate::rows::note::NoteRow;
use crate::rows::to_json;
use crate::session::Session;
use crate::store::Select;
use crate::store::tables::{CALLS, CONVERSATIONS, EVIDENCE, NOTES};

/// What an export came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// Conversations that were written.
    pub conversations: u64,
    /// Their calls.
    pub calls: u64,
    /// Their builds.
    pub builds: u64,
    /// The keys of those with a damaged build, which was left out.
    pub damaged: Vec<Id>,
}

struct ExportWriter<'a> {
    out: &'a mut dyn Write,
    hash: Sha256,
    exported: Exported,
}

impl ExportWriter<'_> {
    fn line(&mut self, line: &ExportLine) -> Result<()> {
        let json = to_json(line);
        self.hash.update(&json);
        writeln!(self.out, "{json}").map_err(Error::Io)
    }
}

/// Writes the export of a ledger that holds nothing.
pub fn export_nothing(out: &mut dyn Write) -> Result<()> {
    let lines = [
        ExportLine::ConductExport { version: VERSION },
        ExportLine::EndOfExport { conversations: 0 },
    ];
    let written = lines
        .iter()
        .try_for_each(|line| writeln!(out, "{}", to_json(line)));
    written.and_then(|()| out.flush()).map_err(Error::Io)
}

impl Ledger {
    /// Writes conversations with their builds, as they are at one moment: all, or `only` some, and of
    /// those the ones with an event `since` a time.
    pub fn export(
        &self,
        since: Option<Timestamp>,
        only: Option<&[Id]>,
        out: &mut dyn Write,
    ) -> Result<Exported> {
        let mut writer = ExportWriter {
            out,
            hash: Sha256::new(),
            exported: Exported::default(),
        };
        self.read(|session| {
            let mut rows = session.rows();
            match only {
                Some(keys) => drop(session.find(&mut rows, keys)?),
                None => session.load_conversations(&mut rows, &Select::from(&CONVERSATIONS))?,
            }
            let is_recent = |it: &ConversationRow| {
                let last_at = it.totals.span.map(|span| span.1);
                since.is_none_or(|since| last_at >= Some(since.as_microsecond()))
            };
            let chosen = rows
                .conversations
                .keys_where(|it| it.has_anything() && is_recent(it));
            let all = rows
                .conversations
                .iter()
                .flat_map(|it| it.1.second_names.clone());
            let second_names: Vec<_> = all.collect();
            session.load_numbers(&mut rows, second_names)?;
            let organizations =
                Organizations::load(session, rows.conversations.iter().map(|it| &it.1.whose))?;

            writer.line(&ExportLine::ConductExport { version: VERSION })?;
            let mut sections = 0;
            for number in chosen {
                let second_names = rows
                    .conversations
                    .get(number)
                    .map(|it| it.second_names.clone());
                for number in [number]
                    .into_iter()
                    .chain(second_names.into_iter().flatten())
                {
                    let header = header(session, &rows, &organizations, number)?;
                    section(session, &mut rows, number, header, &mut writer)?;
                    sections += 1;
                }
                writer.exported.conversations += 1;
            }
            writer.line(&ExportLine::EndOfExport {
                conversations: sections,
            })
        })?;
        writer.out.flush().map_err(Error::Io)?;
        Ok(writer.exported)
    }
}

fn conversation(rows: &Rows, number: i64) -> Result<&ConversationRow> {
    let found = rows.conversations.get(number);
    found.ok_or_else(|| Error::damaged("a conversation is missing"))
}

fn header(
    session: &Session<'_>,
    rows: &Rows,
    organizations: &Organizations,
    number: i64,
) -> Result<Box<Header>> {
    let (it, id) = (conversation(rows, number)?, |it: &str| {
        it.parse().map_err(Error::damaged)
    });
    let joined = Some(rows.resolve(number)).filter(|&other| other != number);
    Ok(Box::new(Header {
        name: id(&it.name)?,
        is_day: it.is_day,
        joined: joined
            .map(|other| header(session, rows, organizations, other))
            .transpose()?,
        client: id(&it.whose.client)?,
        owner: it.whose.owner.clone().or_else(|| {
            let is_mine = session.me.is(&it.whose.client);
            session.me.owner.clone().filter(|_| is_mine)
        }),
        origin: id(it.whose.origin.as_ref().unwrap_or(&session.me.ledger))?,
        org_id: organizations.of(&it.whose).clone(),
        reports_messages: it.reports_messages,
        without_price: it.without_price.clone(),
        is_current: it.revision == it.built_revision,
        span: it.totals.span,
    }))
}

fn section(
    session: &mut Session<'_>,
    rows: &mut Rows,
    number: i64,
    header: Box<Header>,
    writer: &mut ExportWriter<'_>,
) -> Result<()> {
    let it = conversation(rows, number)?.clone();
    session.load_substrates(&mut rows.substrates, it.totals.substrates.keys().copied())?;
    writer.hash = Sha256::new();
    writer.line(&ExportLine::Conversation(header))?;
    writer.exported.calls += it.totals.calls;

    let of = |table| {
        Select::from(table)
            .by("conversation", [number])
            .order("number")
    };
    let raw = |json: &str| RawValue::from_string(json.into()).map_err(Error::damaged);
    let (mut calls, mut acts) = (0, 0);
    session.each(&of(&CALLS), |row| {
        calls += usize::from(it.cites_call(row.int(0)?));
        writer.line(&ExportLine::of_call(
            CallRow::read(row)?.1,
            &rows.substrates,
        )?)
    })?;
    session.each(&of(&NOTES), |row| {
        let (number, note) = NoteRow::read(row)?;
        acts += usize::from(note.note.is_act() && it.lists_act(number));
        writer.line(&ExportLine::Note {
            id: note.id.and_then(|id| id.first_chunk().copied()).map(Hex),
            at: note.at.as_microsecond(),
            is: note.note,
        })
    })?;
    session.each(&of(&EVIDENCE), |row| {
        let evidence = EvidenceRow::read(row)?.1;
        writer.line(&ExportLine::Evidence {
            kind: evidence.piece.kind.into(),
            at: evidence.at.as_microsecond(),
            is: raw(&evidence.piece.json)?,
        })
    })?;

    let (mut has_head, mut is_damaged) = (false, false);
    chain::walk(session, number, |number, build, statement| {
        let Some(record) = build.open(statement) else {
            is_damaged = true;
            return Ok(());
        };
        has_head |= it.head.as_ref().is_some_and(|it| it.number == Some(number));
        writer.exported.builds += 1;
        writer.line(&ExportLine::Build(raw(record.json())?))
    })?;
    if let Some(head) = it.head.filter(|_| !has_head) {
        let other_key = it.signed_as.filter(|_| head.next_follows != Follows::Head);
        writer.line(&ExportLine::LostBuild(Box::new(Record {
            digest: head.digest,
            lineage_key: other_key.unwrap_or_else(|| it.key.clone()),
            org_id: head.org_id,
            built_at: head.built_at,
            calls,
            acts,
        })))?;
    }
    writer.exported.damaged.extend(is_damaged.then_some(it.key));
    let sha256 = Digest::from_bytes(writer.hash.finalize_reset().into());
    writer.line(&ExportLine::EndOfConversation { sha256 })
}
