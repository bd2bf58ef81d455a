//! A client's request gives the same members however it is cut into chunks, and they are those that
//! a whole parse finds. Asking for usage changes nothing else in it.
#![no_main]

// These modules are private, and the rest of their crate is sockets and SQLite.
#[path = "../../crates/gateway/src/failure.rs"]
#[allow(dead_code)]
mod failure;
#[path = "../../crates/gateway/src/request/form.rs"]
mod form;
#[path = "../../crates/gateway/src/held.rs"]
mod held;
#[path = "../../crates/gateway/src/request/members.rs"]
mod members;
#[path = "../../crates/gateway/src/skim.rs"]
#[allow(dead_code)]
mod skim;

use bytes::Bytes;
use form::Form;
use http::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use members::{MemberReader, Members};
use serde_json::Value;

fn read(form: Option<Form>, body: &[u8], chunk_size: usize) -> Members {
    let mut reader = MemberReader::new(form);
    body.chunks(chunk_size).for_each(|chunk| reader.push(chunk));
    reader.members
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [size, body @ ..] = input else {
        return;
    };
    let size = usize::from(*size) + 1;
    let kind = HeaderValue::from_static("multipart/form-data; boundary=b");
    for form in [
        Form::of(&HeaderMap::from_iter([(CONTENT_TYPE, kind)])),
        None,
    ] {
        let [whole, cut] = [usize::MAX, size].map(|size| read(form.clone(), body, size));
        assert_eq!(format!("{whole:?}"), format!("{cut:?}"));
    }

    let Ok(mut parsed @ Value::Object(_)) = serde_json::from_slice(body) else {
        return;
    };
    let members = read(None, body, size);
    assert_eq!(members.streams, parsed["stream"] == true);
    if let Some(model) = parsed["model"].as_str() {
        assert_eq!(members.model.as_deref(), Some(model));
    }
    if let Some(change) = members.ask_for_usage() {
        let held = body.chunks(size).map(Bytes::copy_from_slice).collect();
        let changed: Value = serde_json::from_reader(change.apply(&held).unwrap()).unwrap();
        parsed["stream_options"]["include_usage"] = true.into();
        assert_eq!(changed, parsed);
    }
});
