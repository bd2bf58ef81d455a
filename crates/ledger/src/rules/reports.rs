//! Events in the form that the rules take, from whichever source.

use conduct_events::{Call, ConversationId, Event, EventId, EventKind, Naming, Prices, Tokens};
use conduct_record_model::Id;
use conduct_substrate::{Fingerprint, Model};
use foldhash::{HashMap, HashMapExt};
use jiff::Timestamp;

use crate::location::Identity;
use crate::names;
use crate::rows::Uuid;
use crate::rows::call::{Cited, Known, Price, Proof, Role};
use crate::rows::conversation::Whose;
use crate::rows::evidence::Piece;
use crate::rows::note::{Note, NoteId};
use crate::rows::substrate::{Substrate, Substrates};

#[derive(Debug, Default)]
pub struct Reports {
    /// In order of mention.
    pub names: Vec<Name>,
    pub list: Vec<EventReport>,
    pub substrates: Substrates,
    /// Whether they are another ledger's, and so are no news of a call that was just made.
    pub are_imported: bool,
}

/// Whether a name stands for an agent's day, which each client has its own of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Day {
    No,
    /// It reads as one, and is one unless the ledger has it as another kind of conversation.
    Likely,
    Certain,
}

impl Day {
    fn of(event: &Event) -> Self {
        match &event.kind {
            EventKind::Call(call) if call.naming == Naming::Day => Self::Certain,
            EventKind::Call(call) if is_at_gateway(call) => Self::No,
            _ if names::reads_as_a_day(&event.conversation) => Self::Likely,
            _ => Self::No,
        }
    }
}

fn is_at_gateway(call: &Call) -> bool {
    call.naming != Naming::Own || (call.agent.is_some() && call.checkpoint_id.is_some())
}

/// How a report names its conversation.
#[derive(Clone, Debug)]
pub struct Name {
    pub key: Id,
    /// The key of the reporter's own conversation of that name, which comes first if there is one.
    pub own_key: Option<Id>,
    pub shown: String,
    pub day: Day,
    pub whose: Whose,
}

#[derive(Debug)]
pub struct EventReport {
    /// A position among the names.
    pub name: usize,
    pub at: Timestamp,
    pub what: What,
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "most are calls")]
pub enum What {
    Call(CallReport),
    Note(NoteId, Note),
    Evidence(Piece),
}

#[derive(Debug)]
pub struct CallReport {
    pub cited: Cited,
    pub known: Known,
    /// An id that it may be stored under, and need not be kept.
    pub former_id: Option<Uuid>,
    pub reports_messages: bool,
}

impl Name {
    /// The keys that it may be stored under, the likelier first.
    pub fn keys(&self) -> impl Iterator<Item = &Id> {
        self.own_key.iter().chain([&self.key])
    }

    /// A day is its client's own. The plain key is for the one who made the ledger.
    pub fn new(conversation: &ConversationId, day: Day, whose: Whose, me: &Identity) -> Self {
        let key = conversation.lineage_key();
        let scoped = (whose.client != me.ledger).then(|| names::scoped(&key, &whose.client));
        let (key, own_key) = match scoped {
            Some(scoped) if day == Day::Certain => (scoped, None),
            scoped => (key, scoped),
        };
        Self {
            key,
            own_key,
            shown: names::conversation(conversation),
            day,
            whose,
        }
    }
}

impl Reports {
    pub fn of(events: &[&Event], me: &Identity, prices: &Prices) -> Self {
        let (mut reports, mut places) = (Self::default(), HashMap::new());
        for event in events {
            let day = Day::of(event);
            let place = places.entry((&event.conversation, day));
            let name = *place.or_insert_with(|| {
                let name = Name::new(&event.conversation, day, Whose::mine(me), me);
                reports.names.push(name);
                reports.names.len() - 1
            });
            // Times are stored to the microsecond, and must compare alike before and after.
            let at = Timestamp::from_microsecond(event.at.as_microsecond()).unwrap_or(event.at);
            let what = if let EventKind::Call(call) = &event.kind {
                Some(What::Call(reports.call(event.id, at, call, prices)))
            } else if let Some(note) = Note::of(&event.kind) {
                Some(What::Note(note.id(event.id.to_bytes()), note))
            } else {
                Piece::of_event(&event.kind).map(What::Evidence)
            };
            reports
                .list
                .extend(what.map(|what| EventReport { name, at, what }));
        }
        reports
    }

    fn call(&mut self, id: EventId, at: Timestamp, call: &Call, prices: &Prices) -> CallReport {
        let is_at_gateway = is_at_gateway(call);
        let checkpoint = call
            .checkpoint_id
            .map(|it| (it.to_bytes(), Role::Checkpoint));
        let has_two_ids = call.local_id.or(call.former_id).is_some() || is_at_gateway;
        let role = if has_two_ids && !call.lacks_response_id {
            Role::Response
        } else {
            Role::Other
        };
        let own = Some((id.to_bytes(), role)).filter(|it| checkpoint.is_none_or(|c| c.0 != it.0));
        let local = call.local_id.map(|it| (it.to_bytes(), Role::Other));
        let binding = call.binding.as_deref();
        let binding = binding.map(|it| {
            (
                it.commitment.clone(),
                it.signature.clone(),
                it.key_id.clone(),
            )
        });
        let served_by = call.served_by.as_ref();
        CallReport {
            cited: Cited {
                id: checkpoint.map_or(id.to_bytes(), |it| it.0),
                proof: Proof::new(call.card_hash, binding),
            },
            known: Known {
                ids: [checkpoint, own, local].into_iter().flatten().collect(),
                at,
                substrate: self.substrates.id(Substrate {
                    fingerprint: call.substrate.clone(),
                    served_by: call.served_by.clone(),
                    agent: call.agent.clone(),
                }),
                also: Vec::new(),
                tokens: call.tokens.clone(),
                price: price(prices, &call.substrate, served_by, at, &call.tokens),
                gateway: is_at_gateway.then_some(call.naming),
                is_logged: !is_at_gateway,
                lacks_response_id: call.lacks_response_id,
                is_remainder: call.is_remainder,
            },
            former_id: call.former_id.map(EventId::to_bytes),
            reports_messages: call.reports_messages,
        }
    }
}

pub fn price(
    prices: &Prices,
    ran_on: &Fingerprint,
    served_by: Option<&Model>,
    at: Timestamp,
    tokens: &Tokens,
) -> Price {
    match tokens
        .usage()
        .map(|it| prices.of(ran_on, served_by, at, it))
    {
        None => Price::None,
        Some(Ok(nanos)) => Price::Nanos(nanos),
        Some(Err(unpriced)) => Price::Missing(format!(
            "{}:{}",
            ran_on.provider,
            names::stored_model(&unpriced.model)
        )),
    }
}
