//! The body of `POST /v1/events`.

use conduct_ledger::Event;
use serde::de::IgnoredAny;

use crate::failure::Failure;

/// One or more events, each on a line or spread over several.
pub fn parse(body: &[u8]) -> Result<Vec<Event>, Failure> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(body);
    let invalid = |offset: usize, problem: String| {
        let line = text[..offset].split('\n').count();
        Failure::InvalidEvent { line, problem }
    };
    if let Some(offset) = malformed
        .then(|| text.find(char::REPLACEMENT_CHARACTER))
        .flatten()
    {
        return Err(invalid(
            offset,
            format!("it is not valid {}", encoding.name()),
        ));
    }

    let mut events = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        // serde only finds where the value ends. Where it cannot, the event's reader says why.
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let length = match values.next() {
            Some(Ok(_)) => values.byte_offset(),
            _ => rest.find('\n').unwrap_or(rest.len()),
        };
        let event = Event::from_json(&rest[..length], None);
        events.push(event.map_err(|error| invalid(text.len() - rest.len(), error.to_string()))?);
        rest = rest[length..].trim_start();
    }
    if events.is_empty() {
        return Err(invalid(0, "there is no event".to_owned()));
    }
    Ok(events)
}
