//! Member order: by UTF-16 code unit (RFC 8785, 3.2.3), worked out on UTF-8.

use std::cmp::Ordering;

/// UTF-8 sorts as UTF-16 does, except that U+E000 to U+FFFF (lead bytes EE and EF) come after the
/// characters that UTF-16 writes as surrogates (lead bytes F0 to F4).
#[inline]
fn rank(byte: u8) -> u8 {
    if matches!(byte, 0xee | 0xef) {
        byte + 0x10
    } else {
        byte
    }
}

#[inline]
pub(crate) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    match a.iter().zip(b).find(|(a, b)| a != b) {
        Some((&a, &b)) => rank(a).cmp(&rank(b)),
        None => a.len().cmp(&b.len()),
    }
}

/// A number that orders names as [`compare`] does, wherever two such numbers differ.
#[inline]
pub(crate) fn prefix(name: &[u8]) -> u64 {
    if let Some(first) = name.first_chunk()
        && first.is_ascii()
    {
        return u64::from_be_bytes(*first);
    }
    let shifts = (0..64).step_by(8).rev();
    let bytes = name.iter().copied().zip(shifts);
    bytes.fold(0, |sum, (byte, shift)| sum | u64::from(rank(byte)) << shift)
}
