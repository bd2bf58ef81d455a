//! Amazon's binary event stream.

use flate2::Crc;
use serde_json::Value;

/// One event of this type.
pub fn bedrock_frame(event_type: &str, payload: &Value) -> Vec<u8> {
    const STRING: u8 = 7;
    let length = |bytes: usize| u32::try_from(bytes).expect("a small frame").to_be_bytes();
    let mut headers = Vec::new();
    for (name, value) in [
        (":event-type", event_type),
        (":content-type", "application/json"),
        (":message-type", "event"),
    ] {
        headers.extend([&length(name.len())[3..], name.as_bytes(), &[STRING]].concat());
        headers.extend([&length(value.len())[2..], value.as_bytes()].concat());
    }
    let payload = payload.to_string().into_bytes();
    let lengths = [
        length(16 + headers.len() + payload.len()),
        length(headers.len()),
    ];
    with_checksum([with_checksum(lengths.concat()), headers, payload].concat())
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let mut checksum = Crc::new();
    checksum.update(&bytes);
    bytes.extend(checksum.sum().to_be_bytes());
    bytes
}
