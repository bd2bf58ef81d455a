//! The body of `POST /v1/events`.

use conduct_events::Event;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::failure::Failure;

/// One or more events, each on a line or spread over several, or an array of them.
pub fn parse(body: &[u8]) -> Result<Vec<Event>, Failure> {
    let text = conduct_canonical_json::decode(body).map_err(|error| Failure::InvalidEvent {
        line: error.position.line,
        problem: error.kind.to_string(),
    })?;
    let invalid = |offset: usize, problem: String| {
        let line = text[..offset].split('\n').count();
        Failure::InvalidEvent { line, problem }
    };

    let read = |value: &str| {
        let offset = value.as_ptr().addr() - text.as_ptr().addr();
        Event::from_json(value, None).map_err(|error| invalid(offset, error.to_string()))
    };
    let events: Vec<_> = match serde_json::from_str::<Vec<&RawValue>>(&text) {
        Ok(array) => array.iter().map(|value| read(value.get())).collect(),
        Err(_) => values(&text).map(read).collect::<Result<_, _>>(),
    }?;
    if events.is_empty() {
        return Err(invalid(0, "there is no event".to_owned()));
    }
    Ok(events)
}

/// The JSON values that follow each other in `rest`.
fn values(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        // serde only finds where the value ends. Where it cannot, the event's reader says why.
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let length = match values.next() {
            Some(Ok(_)) => values.byte_offset(),
            _ => rest.find('\n').unwrap_or(rest.len()),
        };
        let value;
        (value, rest) = rest.split_at(length);
        (!value.is_empty()).then_some(value)
    })
}
