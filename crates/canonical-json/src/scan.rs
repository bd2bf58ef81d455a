//! Finding where a run of bytes ends, eight bytes at a time.
//!
//! Sums and differences here can carry into later bytes of a word. That is harmless, since only the
//! first byte that ends the run is used.

const HIGH_BITS: u64 = splat(0x80);

const fn splat(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// The offset of the first byte from `at` on in which `enders` sets a bit, or the length.
#[inline]
fn run_end(bytes: &[u8], mut at: usize, enders: impl Fn(u64) -> u64) -> usize {
    while let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let ends = enders(u64::from_le_bytes(*word));
        if ends != 0 {
            return at + (ends.trailing_zeros() / 8) as usize;
        }
        at += 8;
    }
    while bytes
        .get(at)
        .is_some_and(|&byte| enders(splat(byte)).to_le_bytes()[0] == 0)
    {
        at += 1;
    }
    at
}

/// Ends at a quote, a backslash or a control character.
#[inline]
pub(crate) fn plain_run_end(bytes: &[u8], at: usize) -> usize {
    run_end(bytes, at, |word| {
        // Flipping bit 1 makes a quote 0x20 and keeps control characters below it.
        let quote_or_control = (word ^ splat(0x02)).wrapping_sub(splat(0x21));
        let backslash = (word ^ splat(b'\\')).wrapping_sub(splat(0x01));
        (quote_or_control | backslash) & !word & HIGH_BITS
    })
}

#[inline]
pub(crate) fn digits_end(bytes: &[u8], at: usize) -> usize {
    run_end(bytes, at, |word| {
        let values = word ^ splat(b'0');
        (values.wrapping_add(splat(0x80 - 10)) | values) & HIGH_BITS
    })
}

#[inline]
pub(crate) fn spaces_end(bytes: &[u8], at: usize) -> usize {
    run_end(bytes, at, |word| word ^ splat(b' '))
}
