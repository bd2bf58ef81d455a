//! The `org_id` of a conversation's records. Each client may set its own.

use std::collections::HashMap;

use conduct_record_model::Id;

use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::rows::conversation::Whose;
use crate::session::Session;
use crate::store::tables::{CLIENTS, STATE};
use crate::store::{Access, Select, Taken, Value};

pub struct Organizations {
    default: Id,
    by_client: HashMap<String, Id>,
}

impl Organizations {
    pub fn load<'a>(
        session: &mut Session<'_>,
        of: impl Iterator<Item = &'a Whose>,
    ) -> Result<Self> {
        let default = session.all(&Select::from(&STATE).columns("org_id"), |row| row.parsed(0));
        let clients = Select::from(&CLIENTS).by("id", of.map(|it| it.client.as_str()));
        let clients = session.all(&clients, |row| Ok((row.parsed(0)?, row.parsed(1)?)))?;
        Ok(Self {
            default: default?.pop().ok_or(Error::NotALedger)?,
            by_client: clients.into_iter().collect(),
        })
    }

    /// It depends on whose the conversation is, and not on who signs it.
    pub fn of<'a>(&'a self, whose: &'a Whose) -> &'a Id {
        let set = self.by_client.get(&whose.client);
        set.or(whose.org_id.as_ref()).unwrap_or(&self.default)
    }
}

impl Ledger {
    /// The `org_id` of this client's records. It is the ledger's random one unless it was set.
    pub fn org_id(&self) -> Result<Id> {
        self.read(|session| {
            let whose = Whose::mine(session.me);
            let organizations = Organizations::load(session, [&whose].into_iter())?;
            Ok(organizations.of(&whose).clone())
        })
    }

    /// Sets the `org_id` of this client's conversations, from their next builds on.
    pub fn set_org_id(&mut self, id: &Id) -> Result<()> {
        if self.org_id()? == *id {
            return Ok(());
        }
        self.write(Access::Durable, |session| {
            let mut clients = vec![&session.me.home, &session.me.person];
            clients.dedup();
            let rows = clients.iter().flat_map(|it| [it.as_str(), id.as_str()]);
            let values: Vec<_> = rows.map(Value::from).collect();
            session.insert(&CLIENTS, Taken::Replace, &values)
        })
    }
}
