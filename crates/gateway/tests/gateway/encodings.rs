//! Bodies in less usual encodings are read, or else counted.

use std::io::Read;

use conduct_test_support::loopback::{Call, Provider};
use flate2::Compression;
use flate2::read::{DeflateEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::Value;

use crate::harness::{Served, chat, counts, gzipped, usage};

const ASKED: &str = r#"{"model":"gpt-5","stream":true}"#;
const ANSWER: &str = r#"{"usage":{"prompt_tokens":9,"completion_tokens":5}}"#;

/// With zlib's header, and without.
fn deflated(text: &str) -> [Vec<u8>; 2] {
    let (mut zlib, mut bare, level) = (Vec::new(), Vec::new(), Compression::fast());
    ZlibEncoder::new(text.as_bytes(), level)
        .read_to_end(&mut zlib)
        .unwrap();
    DeflateEncoder::new(text.as_bytes(), level)
        .read_to_end(&mut bare)
        .unwrap();
    [zlib, bare]
}

fn encoded(encoding: &str, body: impl Into<Vec<u8>>) -> Call {
    Call::new("POST", "/openai/v1/chat/completions", body).header("content-encoding", encoding)
}

#[test]
fn a_request_is_read_and_asks_for_usage() {
    let served = Served::new(Provider::start(|request, out| {
        let mut request = request.clone();
        request.body.retain(u8::is_ascii);
        out.answer(&request)
    }));
    let [zlib, bare] = deflated(ASKED);
    let mut wide = compress_to_vec(ASKED.as_bytes(), CompressionLevel::Fastest);
    // The window that level 22 declares, 128 MiB.
    wide[5] = 17 << 3;
    for call in [
        encoded("deflate", zlib),
        encoded("deflate", bare),
        encoded("zstd", wide),
        encoded("identity", format!("\u{feff}{ASKED}")),
    ] {
        served.send(&call).text(200);
        let stored = served.newest();
        assert_eq!(stored["model"], "gpt-5", "{call:?}");
        assert_eq!(stored["usage"], usage(20), "{call:?}");
    }
    assert!(!served.metrics().contains("unread_bodies_total{"));
}

#[test]
fn a_response_is_read_whatever_follows_its_compressed_data() {
    let [zlib, bare] = deflated(ANSWER);
    let members = [gzipped(&ANSWER[..9]), gzipped(&ANSWER[9..])].concat();
    for (encoding, data) in [("gzip", members), ("deflate", zlib), ("deflate", bare)] {
        for (padding, size) in [("", 1), ("\r\n", 7), (&*"\0".repeat(16), 999)] {
            let body = [&data, padding.as_bytes()].concat();
            let expected = body.clone();
            let served = Served::new(Provider::start(move |_, out| {
                out.begin(200, &[("content-encoding", encoding)])?;
                body.chunks(size).try_for_each(|piece| out.chunk(piece))?;
                out.end()
            }));
            assert_eq!(served.send(&chat(false)).rest().unwrap(), expected);
            assert_eq!(counts(&served.newest()), [9, 0, 0, 0, 5]);
        }
    }
}

#[test]
fn what_cannot_be_read_passes_and_is_counted() {
    let served = Served::new(Provider::start(|request, out| {
        out.whole(200, &[("content-encoding", "br")], &request.body)
    }));
    for encoding in ["br", "gzip", "zstd", "identity"] {
        assert_eq!(
            served.send(&encoded(encoding, "opaque")).text(200),
            "opaque"
        );
        assert_eq!(served.newest()["usage"], Value::Null);
    }
    for body in ["request", "response"] {
        let line =
            format!("conduct_unread_bodies_total{{provider=\"openai\",body=\"{body}\"}} 4\n");
        assert!(served.metrics().contains(&line), "{body}");
    }
}
