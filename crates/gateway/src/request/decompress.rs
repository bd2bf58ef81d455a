//! Reading compressed requests, where they hold up no other call.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::time::Duration;

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::encoding::Encoding;
use crate::failure::Failure;
use crate::held::Held;
use crate::limits::MAX_CALL_BYTES;
use crate::response::{Compression, has_zlib_header};

/// What all but a few requests come to. A few kilobytes can come to far more, and those must not
/// keep the rest waiting.
const USUAL_BYTES: u64 = 4 << 20;
/// 16 MiB, twice what RFC 9659 allows zstd in HTTP.
const MAX_WINDOW_BITS: u8 = 24;

/// A compressed body, which may be read up to a size.
#[derive(Debug)]
pub struct Compressed {
    encoding: Encoding,
    body: Held,
    max_bytes: u64,
}

impl Compressed {
    /// Hands over the plain bytes, and tells whether that was all of them. A body that cannot be
    /// decoded is left for the provider to judge.
    pub fn read(
        &self,
        mut take: impl FnMut(&[u8]) -> Result<(), Failure>,
    ) -> Result<bool, Failure> {
        let (mut source, mut length) = (BufReader::new(self.body.clone()), 0);
        let mut buffer = vec![0; 32 << 10];
        let mut frames = 0;
        while source.fill_buf().is_ok_and(|rest| !rest.is_empty()) {
            let Some(mut decoder) = decoder(self.encoding, &mut source) else {
                return Ok(false);
            };
            loop {
                match decoder.read(&mut buffer) {
                    Ok(0) => break,
                    Ok(read) if length + read as u64 > self.max_bytes => {
                        return Err(Failure::BodyTooLarge(self.max_bytes));
                    }
                    Ok(read) => {
                        length += read as u64;
                        take(&buffer[..read])?;
                    }
                    Err(_) => return Ok(false),
                }
            }
            // Each frame costs a new decoder, however little it holds.
            frames += 1;
            if frames > self.max_bytes >> 12 {
                return Err(Failure::BodyTooLarge(self.max_bytes));
            }
        }
        Ok(true)
    }
}

/// A decoder for the frame that `source` is at.
fn decoder(encoding: Encoding, source: &mut BufReader<Held>) -> Option<Box<dyn Read + '_>> {
    Some(match encoding {
        Encoding::Flate(Compression::Gzip) => Box::new(MultiGzDecoder::new(source)),
        Encoding::Flate(Compression::Deflate) if has_zlib_header(source.buffer()) => {
            Box::new(ZlibDecoder::new(source))
        }
        Encoding::Flate(Compression::Deflate) => Box::new(DeflateDecoder::new(source)),
        Encoding::Zstd => return zstd_decoder(source),
        Encoding::Unknown => return None,
    })
}

/// A streaming encoder at a high level declares a window of up to 128 MiB, however little it
/// writes, and a decoder would fill that before it gave a byte. So the declared window is cut to
/// ours, and only a body that does reach further back cannot be read.
fn zstd_decoder(source: &mut BufReader<Held>) -> Option<Box<dyn Read + '_>> {
    const HAS_NO_WINDOW: u8 = 0x20;

    let mut start = [0; 6];
    source.read_exact(&mut start).ok()?;
    if let [0x28, 0xb5, 0x2f, 0xfd, flags, window] = &mut start
        && *flags & HAS_NO_WINDOW == 0
    {
        *window = (*window).min((MAX_WINDOW_BITS - 10) << 3);
    }
    let frame = io::Cursor::new(start).chain(source);
    let decoder = StreamingDecoder::new_with_max_window_size(frame, 1 << MAX_WINDOW_BITS);
    Some(Box::new(decoder.ok()?))
}

/// Turns at decompressing: some for usual requests, and one for the very large.
#[derive(Debug)]
pub struct Decompressor {
    usual: Lane,
    large: Lane,
}

#[derive(Debug)]
struct Lane {
    turns: Arc<Semaphore>,
    max_bytes: u64,
    max_wait: Duration,
}

impl Decompressor {
    pub fn new() -> Self {
        let lane = |turns, max_bytes, seconds| Lane {
            turns: Arc::new(Semaphore::new(turns)),
            max_bytes,
            max_wait: Duration::from_secs(seconds),
        };
        Self {
            usual: lane(2, USUAL_BYTES, 10),
            large: lane(1, MAX_CALL_BYTES, 2),
        }
    }

    /// What `work` makes of `body`. It is tried again if the body turns out to be large.
    pub async fn with<T: Send + 'static>(
        &self,
        encoding: Encoding,
        body: &Held,
        work: impl FnOnce(&Compressed) -> Result<T, Failure> + Clone + Send + 'static,
    ) -> Result<T, Failure> {
        if body.len() as u64 <= USUAL_BYTES {
            match self.usual.run(encoding, body.clone(), work.clone()).await {
                Err(Failure::BodyTooLarge(_)) => {}
                outcome => return outcome,
            }
        }
        self.large.run(encoding, body.clone(), work).await
    }
}

impl Lane {
    async fn run<T: Send + 'static>(
        &self,
        encoding: Encoding,
        body: Held,
        work: impl FnOnce(&Compressed) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let turn = timeout(self.max_wait, self.turns.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| Failure::Overloaded)?;
        let compressed = Compressed {
            encoding,
            body,
            max_bytes: self.max_bytes,
        };
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&compressed)
        });
        done.await.map_err(|_stopped| Failure::Overloaded)?
    }
}
