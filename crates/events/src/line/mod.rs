//! An event as one line of JSON: reading it, and its schema.

mod types;
mod values;

use conduct_canonical_json::{Document, Object};
#[cfg(feature = "schemars")]
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use self::types::{Common, EventLine, LineSource};
use crate::declare::{Declared, EventError, MAX_BYTES, Result, invalid, member, only};
use crate::{ConversationId, Event};

const TYPES: [LineType; 8] = [
    LineType::of::<types::CallLine>(),
    LineType::of::<types::ActLine>(),
    LineType::of::<types::GoalSealLine>(),
    LineType::of::<types::GoalVerdictLine>(),
    LineType::of::<types::PersonMessageLine>(),
    LineType::of::<types::CompactionLine>(),
    LineType::of::<types::CommitLine>(),
    LineType::of::<types::BillingLine>(),
];

struct LineType {
    name: &'static str,
    read: fn(Object<'_>, Option<&ConversationId>) -> Result<Event>,
    #[cfg(feature = "schemars")]
    schema: fn(&mut SchemaGenerator) -> Schema,
}

impl LineType {
    const fn of<L: EventLine>() -> Self {
        Self {
            name: L::TYPE,
            read: read::<L>,
            #[cfg(feature = "schemars")]
            schema: schema::<L>,
        }
    }
}

impl Event {
    /// Reads one line of an event file. An event that names no conversation gets `default`.
    ///
    /// ```
    /// use conduct_events::{Event, EventKind};
    ///
    /// let line = r#"{"type":"compaction","conversation":"c1","id":"1",
    ///     "at":"2026-03-02T10:00:00Z"}"#;
    /// assert_eq!(Event::from_json(line, None)?.kind, EventKind::Compaction);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_json(line: &str, default: Option<&ConversationId>) -> Result<Self> {
        if line.len() > MAX_BYTES {
            return Err(EventError::TooLarge);
        }
        let document = Document::parse(line).map_err(|error| EventError::Json {
            kind: error.kind,
            column: error.position.column,
        })?;
        let object = document.root().as_object().ok_or(EventError::NotAnObject)?;
        let name: String = member(object, "type", None)?;
        let Some(found) = TYPES.iter().find(|it| it.name == name) else {
            let names = TYPES.map(|it| it.name).join("`, `");
            return Err(invalid("type", format_args!("must be one of `{names}`")));
        };
        (found.read)(object, default)
    }
}

fn read<L: EventLine>(object: Object<'_>, default: Option<&ConversationId>) -> Result<Event> {
    only(object, "the event", &[&["type"], Common::NAMES, L::NAMES])?;
    let common = Common::read_members(object)?;
    let named = common.conversation.map(|id| ConversationId::new(&id.0));
    let conversation = named.or_else(|| default.cloned());
    let conversation = conversation.ok_or(EventError::Missing("conversation"))?;
    let (id, kind) = L::read_members(object)?.into_event(&LineSource {
        conversation: &conversation,
        id: common.id,
    })?;
    Ok(Event {
        conversation,
        id,
        at: common.at,
        kind,
    })
}

#[cfg(feature = "schemars")]
fn schema<L: EventLine>(generator: &mut SchemaGenerator) -> Schema {
    use crate::declare::{add_member, empty_object};

    let mut object = empty_object();
    object.insert("title".into(), L::TYPE.into());
    add_member(
        &mut object,
        "type",
        "",
        json_schema!({"const": L::TYPE}),
        false,
    );
    Common::describe(&mut object, generator);
    L::describe(&mut object, generator);
    object.insert("allOf".into(), [L::rules()].into());
    object
}

#[cfg(feature = "schemars")]
impl JsonSchema for Event {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Event".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "One thing that happened in a conversation, without any of its content.",
            "oneOf": TYPES.map(|it| (it.schema)(generator)),
        })
    }
}
