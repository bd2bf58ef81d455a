//! A provider's response gives the same bytes and the same report, however it is cut into chunks
//! and whether or not it is compressed.
#![no_main]

// These modules are private, and the rest of their crate is sockets and SQLite.
#[path = "../../crates/gateway/src/response/mod.rs"]
#[allow(dead_code, unused_imports)]
mod response;
#[path = "../../crates/gateway/src/skim.rs"]
#[allow(dead_code)]
mod skim;

use std::io::Write;

use bytes::Bytes;
use flate2::write::GzEncoder;
use response::{AnswerReport, Api, Compression, Reader};

const APIS: [Api; 7] = [
    Api::AnthropicMessages,
    Api::OpenAiChat,
    Api::OpenAiResponses,
    Api::Embeddings,
    Api::Gemini,
    Api::GeminiInteractions,
    Api::Bedrock,
];

fn read(
    mut reader: Reader,
    body: &[u8],
    chunk_size: usize,
) -> Option<(Vec<u8>, AnswerReport, bool)> {
    let mut passed = Vec::new();
    for chunk in body.chunks(chunk_size) {
        passed.extend(reader.push(Bytes::copy_from_slice(chunk), false).ok()?);
    }
    passed.extend(reader.push(Bytes::new(), true).ok()?);
    reader.report().usage(None);
    Some((passed, reader.report().clone(), reader.take_ending()))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, size, body @ ..] = input else {
        return;
    };
    let (choice, size) = (usize::from(*choice), usize::from(*size) + 1);
    let (api, hides) = (APIS[choice % APIS.len()], choice >= 128);
    let reader = |gzip: bool| {
        Reader::new(
            AnswerReport::new(api),
            gzip.then_some(Compression::Gzip),
            hides,
        )
    };

    let whole = read(reader(false), body, usize::MAX).unwrap();
    assert_eq!(read(reader(false), body, size).unwrap(), whole);
    assert!(whole.0 == body || (hides && whole.0.len() < body.len()));

    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(body).unwrap();
    let compressed = gzip.finish().unwrap();
    let inflated = read(reader(true), &compressed, size).unwrap();
    assert_eq!(inflated.0, if hides { whole.0 } else { compressed });
    assert_eq!((inflated.1, inflated.2), (whole.1, whole.2));

    // As gzip it is nearly always damaged, which must be an error and no panic.
    read(reader(true), body, size);
});
