//! The lineages that a batch's events name, and what the batch has done to each.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use conduct_events::Conversation;
use conduct_record_model::Id;
use rusqlite::{Connection, Result};

/// In order of mention.
#[derive(Debug, Default)]
pub struct NamedLineages {
    list: Vec<Named>,
    places: HashMap<Conversation, usize>,
}

#[derive(Debug)]
pub struct Named {
    key: Id,
    /// Its reporter's id for it, unless it was only named by its key.
    id: Option<Conversation>,
    /// Its row, which is made only when there is something to put in it.
    pub lineage: Option<i64>,
    pub changed: bool,
    pub reports_messages: bool,
}

impl NamedLineages {
    /// The index of `conversation`. Its id and its key give the same one.
    pub fn place(&mut self, connection: &Connection, conversation: &Conversation) -> Result<usize> {
        if let Some(&place) = self.places.get(conversation) {
            return Ok(place);
        }
        let key = conversation.lineage_key();
        let place = if conversation.is_key() {
            self.list.push(Named {
                lineage: super::lineages::find(connection, &key)?,
                key,
                id: None,
                changed: false,
                reports_messages: false,
            });
            self.list.len() - 1
        } else {
            let place = self.place(connection, &Conversation::new(key.as_str()))?;
            self.list[place].id = Some(conversation.clone());
            place
        };
        self.places.insert(conversation.clone(), place);
        Ok(place)
    }

    /// Brings their rows up to date, and gives the keys of those that have one.
    pub fn finish(self, connection: &Connection) -> Result<Vec<Id>> {
        let mut update = connection.prepare_cached(
            "UPDATE lineages SET changed = 1, reports_messages = reports_messages OR ?2,
                 conversation = ifnull(?3, conversation)
             WHERE id = ?4 AND (?1 > changed OR ?2 > reports_messages OR ?3 != conversation)",
        )?;
        let mut keys = Vec::new();
        for named in self.list.into_iter().filter(|it| it.lineage.is_some()) {
            let id = named.id.as_ref().map(Conversation::as_str);
            update.execute((named.changed, named.reports_messages, id, named.lineage))?;
            keys.push(named.key);
        }
        Ok(keys)
    }
}

impl Named {
    /// Its row, made if need be.
    pub fn row(&mut self, connection: &Connection) -> Result<i64> {
        if let Some(lineage) = self.lineage {
            return Ok(lineage);
        }
        let insert = "INSERT OR FAIL INTO lineages (key, conversation) VALUES (?1, ifnull(?2, ?1))";
        let row = (
            self.key.as_str(),
            self.id.as_ref().map(Conversation::as_str),
        );
        Ok(*self
            .lineage
            .insert(connection.prepare_cached(insert)?.insert(row)?))
    }
}

impl Index<usize> for NamedLineages {
    type Output = Named;

    fn index(&self, place: usize) -> &Named {
        &self.list[place]
    }
}

impl IndexMut<usize> for NamedLineages {
    fn index_mut(&mut self, place: usize) -> &mut Named {
        &mut self.list[place]
    }
}
