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

/// `a == b`. Names of the usual lengths are compared as two overlapping pieces, without a call.
#[inline]
pub(crate) fn equal(a: &[u8], b: &[u8]) -> bool {
    fn ends_equal<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            4..8 => ends_equal::<4>(a, b),
            8..16 => ends_equal::<8>(a, b),
            16..=32 => ends_equal::<16>(a, b),
            _ => a == b,
        }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_difference_at_any_place_is_seen() {
        for length in 0..40 {
            let same = vec![b'a'; length];
            assert!(super::equal(&same, &same) && !super::equal(&same, &[b'a'; 40]));
            for place in 0..length {
                let mut other = same.clone();
                other[place] = b'b';
                assert!(!super::equal(&same, &other));
            }
        }
    }
}
