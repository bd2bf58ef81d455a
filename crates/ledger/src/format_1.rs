//! Migrating the SQLite ledger of release 0.1.0, whose tables are read here and nowhere else.

use std::collections::HashMap;

use conduct_events::{ConversationId, Naming, ReportedCommit, Tokens, Usage};
use conduct_record_model::{Digest, Id};
use conduct_substrate::Fingerprint;

use crate::chain::Additions;
use crate::error::{Error, Result};
use crate::location::Identity;
use crate::rows::Rows;
use crate::rows::build::Packer;
use crate::rows::call::{CallRow, Cited, Known, Price, Proof, Role};
use crate::rows::conversation::{ChainHead, ConversationRow, Follows, Whose};
use crate::rows::evidence::Piece;
use crate::rows::note::{Note, NoteRow};
use crate::rows::substrate::{Substrate, Substrates};
use crate::session::Session;
use crate::store::tables::Table;
use crate::store::{Row, Select, Store};
use crate::{bookmarks, names, rules};

macro_rules! tables {
    ($($constant:ident = $name:literal),*) => {
        $(static $constant: Table = Table { name: $name, columns: &[] };)*
    };
}

tables! {
    SETTINGS = "settings", LINEAGES = "lineages", SUBSTRATES = "substrates",
    CHECKPOINTS = "checkpoints", ACTS = "acts", EVENTS = "events", COMMITS = "commits",
    BUILDS = "builds", READ_POSITIONS = "read_positions"
}

struct Migration<'a> {
    session: Session<'a>,
    org_id: Id,
    fingerprints: HashMap<i64, Fingerprint>,
}

/// Copies everything to the new tables, and gives the next unused row number.
pub fn migrate(store: &mut dyn Store, me: &Identity) -> Result<i64> {
    let mut session = Session {
        store,
        me,
        next_number: 1,
    };
    let fingerprints = session.all(&Select::from(&SUBSTRATES), |row| {
        let fingerprint = Fingerprint {
            provider: row.parsed(1)?,
            model: row.parsed(2)?,
            sdk: row.parsed_or_null(3)?,
            lockfile_hash: row.array_or_null::<32>(4)?.map(Into::into),
        };
        Ok((row.int(0)?, fingerprint))
    })?;
    let org_id = Select::from(&SETTINGS).by("name", ["org_id"]);
    let org_id = session.all(&org_id, |row| row.parsed(1))?.pop();
    let bookmarks = session.all(&Select::from(&READ_POSITIONS), |row| {
        Ok((Digest::from_bytes(row.array(0)?), row.bytes(1)?.to_vec()))
    })?;
    bookmarks::set(&mut session, &bookmarks)?;

    let lineages = session.all(&Select::from(&LINEAGES).order("id"), |row| {
        let name = ConversationId::new(&row.parsed::<String>(2)?);
        let shown = names::conversation(&name);
        let mut conversation = ConversationRow::new(row.parsed(1)?, shown, Whose::mine(me));
        conversation.reports_messages = row.int(3)? != 0;
        Ok((row.int(0)?, name, conversation, row.int(4)? != 0))
    })?;
    let mut migration = Migration {
        session,
        org_id: org_id.ok_or(Error::NotALedger)?,
        fingerprints: fingerprints.into_iter().collect(),
    };
    for (id, name, conversation, is_changed) in lineages {
        migration.copy(id, &name, conversation, is_changed)?;
    }
    Ok(migration.session.next_number)
}

impl Migration<'_> {
    fn copy(
        &mut self,
        id: i64,
        name: &ConversationId,
        new: ConversationRow,
        is_changed: bool,
    ) -> Result<()> {
        let of = |table| Select::from(table).by("lineage", [id]).order("seq");
        let mut rows = self.session.rows();
        let number = rows.number();
        rows.conversations.put(number, new);

        let (mut builds, mut head, mut keys) = (Packer::default(), None, Vec::new());
        self.session.each(&of(&BUILDS).order("seq DESC"), |row| {
            let (digest, built_at) = (Digest::from_bytes(row.array(1)?), row.int(3)?);
            builds.push(digest, built_at, row.bytes(7)?);
            keys.extend(row.parsed::<Id>(4).ok());
            head = head.or(Some((digest, built_at, row.int(5)?, row.int(6)?)));
            Ok(())
        })?;
        let (cited, listed) = head.map_or((0, 0), |it| (it.2, it.3));
        let (mut last_call, mut last_act) = (0, 0);
        self.session.each(&of(&CHECKPOINTS), |row| {
            let call = call(row, number, name, &self.fingerprints, &mut rows.substrates)?;
            let known = call.known.as_ref().map(|it| (it.gateway, it.is_logged));
            rows.edit(number, |it| {
                it.is_day |= known.is_some_and(|it| it.0 == Some(Naming::Day));
                it.has_log |= known.is_some_and(|it| it.1);
            });
            let added = rows.push_call(call);
            last_call = if row.int(0)? <= cited {
                added
            } else {
                last_call
            };
            Ok(())
        })?;
        self.session.each(&of(&ACTS), |row| {
            let act = Note::Act {
                decision_ref: Digest::from_bytes(row.array(4)?),
                mode: row.parsed(5)?,
                verdict: row.parsed(6)?,
                tool_name: row.parsed_or_null(7)?,
                tool_withheld: row.int(8)? != 0,
            };
            let added = push_note(&mut rows, number, row, 3, act)?;
            last_act = if row.int(0)? <= listed {
                added
            } else {
                last_act
            };
            Ok(())
        })?;
        self.session.each(&of(&EVENTS), |row| {
            push_note(&mut rows, number, row, 4, note(row)?).map(drop)
        })?;
        self.session.each(&of(&COMMITS), |row| {
            let commit = ReportedCommit {
                repository: row.array_or_null(3)?.map(Digest::from_bytes),
                sha: row.parsed(4)?,
                patch_id: row.array_or_null(5)?.map(Digest::from_bytes),
            };
            rules::add_evidence(&mut rows, number, row.time(2)?, &Piece::new(&commit)).map(drop)
        })?;

        let mut additions = Additions::default();
        if let Some((digest, built_at, ..)) = head {
            let head = ChainHead {
                number: None,
                digest,
                built_at,
                org_id: self.org_id.clone(),
                last_call,
                last_act,
                next_follows: Follows::Head,
            };
            additions.extend(&mut rows, number, &builds.builds, None, head);
        }
        rows.edit(number, |it| {
            it.built_revision = it.revision;
            it.revision += u64::from(is_changed);
            it.signing_keys.extend(keys);
        });
        additions.save(&mut self.session)?;
        self.session.save(&mut rows)
    }
}

fn push_note(
    rows: &mut Rows,
    conversation: i64,
    row: &dyn Row,
    at: usize,
    note: Note,
) -> Result<i64> {
    Ok(rows.push_note(NoteRow {
        conversation,
        id: Some(note.id(row.array(1)?)),
        at: row.time(at)?,
        note,
    }))
}

fn note(row: &dyn Row) -> Result<Note> {
    Ok(match (row.bytes(2)?, row.bytes_or_null(5)?) {
        (b"goal_seal", _) => Note::GoalSeal(row.parsed(5)?),
        (b"goal_verdict", value) => Note::OnGoal(value == Some(b"on_goal")),
        (b"billing", Some(b"none")) => Note::NotCharged,
        (b"billing", Some(b"pending")) => Note::ChargePending,
        (b"billing", _) => Note::Charged(row.parsed(5)?),
        (b"person_message", _) => Note::PersonMessage,
        (b"compaction", _) => Note::Compaction,
        _ => return Err(Error::damaged("an event is of no known kind")),
    })
}

fn call(
    row: &dyn Row,
    conversation: i64,
    name: &ConversationId,
    fingerprints: &HashMap<i64, Fingerprint>,
    substrates: &mut Substrates,
) -> Result<CallRow> {
    let fingerprint = fingerprints.get(&row.int(4)?).cloned();
    let substrate = Substrate {
        fingerprint: fingerprint.ok_or_else(|| Error::damaged("a substrate is missing"))?,
        served_by: None,
        agent: row.parsed_or_null(6)?,
    };
    let (id, alias, twin) = (row.array(1)?, row.array_or_null(2)?, row.array_or_null(18)?);
    // An event's id is a UUID of version 8, and a checkpoint's that the gateway gave out is not.
    let role = |id: [u8; 16]| match (id[6] >> 4, alias) {
        (8, None) => Role::Other,
        (8, Some(_)) => Role::Response,
        _ => Role::Checkpoint,
    };
    let ids = [id].into_iter().chain(alias).map(|it| (it, role(it)));
    let ids: Vec<_> = ids.chain(twin.map(|it| (it, Role::Other))).collect();
    let has_checkpoint = ids.iter().any(|it| it.1 == Role::Checkpoint);
    let gateway = substrate.agent.as_ref().filter(|_| has_checkpoint);
    let gateway = gateway.map(|agent| naming(name.as_str(), agent.as_str()));

    let counts = (8..13)
        .map(|it| row.int_or_null(it))
        .collect::<Result<Option<Vec<_>>>>()?;
    let tokens = match counts {
        Some(counts) => Tokens::Known(Usage::from_counts(std::array::from_fn(|it| {
            counts[it].try_into().unwrap_or(u32::MAX)
        }))),
        None if row.int(7)? == 0 => Tokens::Unknown,
        None => Tokens::Refused,
    };
    let ran_on = &substrate.fingerprint;
    let price = match (row.int_or_null(13)?, tokens.usage()) {
        (Some(nanos), _) => Price::Nanos(nanos.unsigned_abs()),
        (None, Some(_)) => Price::Missing(format!(
            "{}:{}",
            ran_on.provider,
            names::stored_model(&ran_on.model)
        )),
        (None, None) => Price::None,
    };
    let binding = row.parsed_or_null(15)?.zip(row.parsed_or_null(16)?);
    let (card_hash, key_id) = (
        row.array_or_null(14)?.map(Digest::from_bytes),
        row.parsed_or_null(17)?,
    );
    let binding = binding.map(|(commitment, signature)| (commitment, signature, key_id));
    Ok(CallRow {
        conversation,
        cited: Cited {
            id,
            proof: Proof::new(card_hash, binding),
        },
        known: Some(Known {
            is_logged: gateway.is_none() || twin.is_some() || role(id) != Role::Checkpoint,
            ids,
            at: row.time(5)?,
            substrate: substrates.id(substrate),
            also: Vec::new(),
            tokens,
            price,
            gateway,
            lacks_response_id: false,
            is_remainder: false,
        }),
    })
}

/// Where the gateway must have got a name. Both agents of the time used a UUID.
fn naming(name: &str, agent: &str) -> Naming {
    let day = name.strip_prefix(agent).and_then(|it| it.strip_prefix(':'));
    if day.is_some_and(|day| day.parse::<jiff::civil::Date>().is_ok()) {
        Naming::Day
    } else if name.split('-').map(str::len).eq([8, 4, 4, 4, 12]) {
        Naming::Own
    } else {
        Naming::Label
    }
}
