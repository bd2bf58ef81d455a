//! Reading conversations in. Their events go by the same rules as any others.

use std::io::{BufRead, Read};

use conduct_events::ConversationId;
use conduct_record_model::Id;
use sha2::{Digest as _, Sha256};

use super::adopting::{Adopted, adopt};
use super::lines::{ExportLine, Header, VERSION};
use super::section::Section;
use crate::applying::{self, Stored};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::location::Identity;
use crate::rows::conversation::Whose;
use crate::rules::reports::{CallReport, Day, EventReport, Name, Reports, What};
use crate::rules::{self, joining};
use crate::session::Session;
use crate::store::Access;
use crate::storing::{STEP, refuse_conflicts};

/// Far above the longest line, which is a record of 1 MiB.
const MAX_LINE_BYTES: u64 = 8 << 20;

/// What an import came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// Conversations that were read.
    pub conversations: u64,
    /// What became of their events.
    pub events: Stored,
    /// Builds that were new.
    pub builds: usize,
    /// The keys of conversations whose builds were left out, because they do not extend the chain
    /// that the ledger has. Their events were stored.
    pub diverged: Vec<Id>,
    /// The keys of conversations that were left out, because an event of theirs has the id of a
    /// different one in the ledger.
    pub conflicting: Vec<Id>,
}

struct ImportReader<'a> {
    input: &'a mut dyn BufRead,
    number: u64,
    hash: Sha256,
}

impl ImportReader<'_> {
    fn bad(&self, problem: &'static str) -> Error {
        let line = self.number.max(1);
        Error::BadExport { line, problem }
    }

    /// The next line that is not blank. No error repeats any of it, since it could be content.
    fn next(&mut self) -> Result<Option<ExportLine>> {
        let mut bytes = Vec::new();
        while bytes.trim_ascii().is_empty() {
            bytes.clear();
            let read = self
                .input
                .take(MAX_LINE_BYTES)
                .read_until(b'\n', &mut bytes);
            if read.map_err(Error::Io)? == 0 {
                return Ok(None);
            }
            self.number += 1;
        }
        let line = serde_json::from_slice(&bytes).map_err(|_| self.bad(NO_LINE))?;
        if !matches!(line, ExportLine::EndOfConversation { .. }) {
            if matches!(line, ExportLine::Conversation(_)) {
                self.hash = Sha256::new();
            }
            self.hash.update(bytes.trim_ascii());
        }
        Ok(Some(line))
    }

    fn expect(&mut self) -> Result<ExportLine> {
        self.next()?
            .ok_or_else(|| self.bad("the export ends too soon"))
    }

    fn section(&mut self, header: Box<Header>) -> Result<Section> {
        let mut section = Section::new(header).ok_or_else(|| self.bad(NO_LINE))?;
        loop {
            match self.expect()? {
                ExportLine::EndOfConversation { sha256 }
                    if self.hash.finalize_reset()[..] == *sha256.as_bytes() =>
                {
                    return Ok(section);
                }
                ExportLine::EndOfConversation { .. } => {
                    return Err(
                        self.bad("the conversation that ends here was changed after its export")
                    );
                }
                line => section.add(line).ok_or_else(|| self.bad(NO_LINE))?,
            }
        }
    }
}

const NO_LINE: &str = "it is not from an export, or was changed after it was written";

impl Ledger {
    /// Stores the conversations of one export, or of several in a row. Doing it again changes
    /// nothing. After a bad line, the conversations before its own stay stored.
    pub fn import(&mut self, input: &mut dyn BufRead) -> Result<Imported> {
        let mut reader = ImportReader {
            input,
            number: 0,
            hash: Sha256::new(),
        };
        let mut imported = Imported::default();
        let mut next = Some(reader.expect()?);
        while let Some(first) = next {
            match first {
                ExportLine::ConductExport { version: VERSION } => {}
                ExportLine::ConductExport { .. } => {
                    return Err(reader.bad("the export is from a newer release"));
                }
                _ => return Err(reader.bad(NO_LINE)),
            }
            for count in 0.. {
                match reader.expect()? {
                    ExportLine::Conversation(header) => {
                        match self.store_section(&reader.section(header)?, &mut imported) {
                            Err(Error::Conflict { lineage, .. }) => {
                                imported.conflicting.push(lineage);
                            }
                            outcome => outcome?,
                        }
                    }
                    ExportLine::EndOfExport { conversations } if conversations == count => break,
                    ExportLine::EndOfExport { .. } => {
                        return Err(reader.bad("the export lacks some conversations"));
                    }
                    _ => return Err(reader.bad(NO_LINE)),
                }
            }
            next = reader.next()?;
        }
        // One wait for the disk makes all of it survive a power cut.
        self.check_writable()?;
        imported.events = imported.events.without_repeats();
        Ok(imported)
    }

    fn store_section(&self, section: &Section, imported: &mut Imported) -> Result<()> {
        if let Some(first) = section
            .header
            .joined
            .as_ref()
            .filter(|_| !imported.conflicting.is_empty())
            && imported
                .conflicting
                .contains(&self.read(|it| Ok(name(first, it.me).key))?)
        {
            return Ok(());
        }
        if section.calls.len() + section.notes.len() > STEP {
            self.read(|session| {
                let key = name(&section.header, session.me).key;
                let notes = section.notes.iter();
                let notes =
                    notes.filter_map(|it| Some((it.id?, it.at, it.note.clone(), key.clone())));
                refuse_conflicts(session, notes.collect())
            })?;
        }
        let mut reports = reports(section).peekable();
        loop {
            let mut step = Reports {
                names: Vec::new(),
                list: reports.by_ref().take(STEP).collect(),
                substrates: section.substrates.clone(),
                are_imported: true,
            };
            let is_last = reports.peek().is_none();
            let (stored, adopted) = self.write(Access::Write, |session| {
                step.names = vec![name(&section.header, session.me)];
                let stored = applying::apply(session, &step)?;
                Ok((
                    stored,
                    is_last.then(|| finish(session, section)).transpose()?,
                ))
            })?;
            imported.events.add(stored);
            match adopted {
                None => continue,
                Some((_, Adopted::Builds(count))) => imported.builds += count,
                Some((key, Adopted::Diverged)) => imported.diverged.push(key),
            }
            imported.conversations += u64::from(section.header.joined.is_none());
            return Ok(());
        }
    }
}

fn name(header: &Header, me: &Identity) -> Name {
    let whose = Whose {
        client: header.client.to_string(),
        owner: header.owner.clone(),
        origin: Some(header.origin.to_string()).filter(|origin| *origin != me.ledger),
        org_id: Some(header.org_id.clone()),
    };
    Name::new(
        &ConversationId::new(header.name.as_str()),
        if header.is_day { Day::Certain } else { Day::No },
        whose,
        me,
    )
}

fn reports(section: &Section) -> impl Iterator<Item = EventReport> {
    let report = |at, what| EventReport { name: 0, at, what };
    let calls = section.calls.iter().filter_map(move |(cited, known)| {
        let call = CallReport {
            cited: cited.clone(),
            known: known.clone()?,
            former_id: None,
            reports_messages: section.header.reports_messages,
        };
        Some(report(call.known.at, What::Call(call)))
    });
    let notes = section.notes.iter();
    let notes =
        notes.filter_map(move |it| Some(report(it.at, What::Note(it.id?, it.note.clone()))));
    let evidence = section.evidence.iter();
    calls
        .chain(notes)
        .chain(evidence.map(move |(at, it)| report(*at, What::Evidence(it.clone()))))
}

/// Stores what a conversation has besides its events.
fn finish(session: &mut Session<'_>, section: &Section) -> Result<(Id, Adopted)> {
    let header = &section.header;
    let (own, joined) = (
        name(header, session.me),
        header.joined.as_ref().map(|it| name(it, session.me)),
    );
    let mut rows = session.rows();
    session.load_keys(&mut rows, joined.iter().chain([&own]).flat_map(Name::keys))?;
    let number = rules::conversation(&mut rows, &own);
    let joined = joined.map(|name| rules::conversation(&mut rows, &name));
    let is_forgotten = |number| {
        let conversation = rows.conversations.get(rows.resolve(number));
        conversation.is_some_and(|it| it.forgotten_at.is_some())
    };
    if joined.into_iter().chain([number]).any(is_forgotten) {
        return Ok((own.key, Adopted::Builds(0)));
    }

    let adopted = adopt(session, &mut rows, number, section)?;
    rows.edit(rows.resolve(number), |it| {
        it.totals.span = it.totals.span.or(header.span);
        it.without_price
            .extend(header.without_price.iter().cloned());
    });
    if let Some(first) = joined {
        joining::join(&mut rows, number, first);
        applying::finish_joins(session, &mut rows)?;
    }
    session.save(&mut rows)?;
    Ok((own.key, adopted))
}
