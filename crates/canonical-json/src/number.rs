//! Numbers: their grammar, their canonical form (RFC 8785, 3.2.2.3), and whether it loses anything.

use crate::error::{ErrorKind, Fault};
use crate::scan;

/// Every integer of this many digits fits a double, and so prints as it was written.
const PLAIN_DIGITS: usize = 15;
/// No number with this few digits before its point, and no exponent, overflows a double.
const FINITE_DIGITS: usize = 308;

/// What the spelling of a number tells without working out its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    Canonical,
    Finite,
    MayOverflow,
}

/// The spelling of the number that starts at `start`, and the offset after it.
#[inline]
pub(crate) fn scan(bytes: &[u8], start: usize) -> Result<(Spelling, usize), Fault> {
    let malformed = Fault(ErrorKind::MalformedNumber, start);
    let digits_end = |from: usize| {
        let end = scan::digits_end(bytes, from);
        if end > from { Ok(end) } else { Err(malformed) }
    };

    let first_digit = start + usize::from(bytes[start] == b'-');
    let mut end = digits_end(first_digit)?;
    let digits = end - first_digit;
    let opens_with_zero = bytes[first_digit] == b'0';
    if opens_with_zero && digits > 1 {
        return Err(malformed);
    }
    let negative_zero = opens_with_zero && first_digit > start;
    let mut spelling = match digits {
        ..=PLAIN_DIGITS if !negative_zero => Spelling::Canonical,
        ..=FINITE_DIGITS => Spelling::Finite,
        _ => Spelling::MayOverflow,
    };
    if bytes.get(end) == Some(&b'.') {
        end = digits_end(end + 1)?;
        if spelling == Spelling::Canonical {
            spelling = Spelling::Finite;
        }
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let signed = matches!(bytes.get(end + 1), Some(b'+' | b'-'));
        end = digits_end(end + 1 + usize::from(signed))?;
        spelling = Spelling::MayOverflow;
    }
    Ok((spelling, end))
}

/// The nearest double to a JSON number; infinite on overflow.
#[inline]
pub(crate) fn value(text: &str) -> f64 {
    text.parse().unwrap_or(f64::NAN)
}

/// Writes what `JSON.stringify` does.
pub(crate) fn write(value: f64, out: &mut String) {
    if value.is_finite() {
        out.push_str(ryu_js::Buffer::new().format_finite(value));
    } else {
        out.push_str("null");
    }
}

/// Whether a JSON number and its canonical form are equal as decimals.
pub(crate) fn is_exact(text: &str) -> bool {
    let value = value(text);
    // The two round to one double, so unless that is zero or infinite they are less than a factor
    // of ten apart, and equal digits mean equal values.
    value.is_finite()
        && significant_digits(text).eq(significant_digits(
            ryu_js::Buffer::new().format_finite(value),
        ))
}

fn significant_digits(number: &str) -> impl Iterator<Item = u8> {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    let digits = mantissa.trim_matches(['-', '0', '.']);
    digits.bytes().filter(|&byte| byte != b'.')
}
