//! Numbers: their grammar, their canonical form (RFC 8785, 3.2.2.3), and whether it loses anything.

use crate::error::{ErrorKind, Fault};
use crate::scan;

/// Every integer of this many digits fits a double, and so prints as it was written.
const PLAIN_DIGITS: usize = 15;
/// No number with this few digits before its point, and no exponent, overflows a double.
const FINITE_DIGITS: usize = 308;
/// A point halfway between two doubles has at most 768 significant digits. Of those after these,
/// rounding depends only on whether there are any.
const DECIDING_DIGITS: usize = 800;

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
    // The standard parser stops reading an exponent past 65,535. That gives the right zero or
    // infinity only for a number with too few digits to cancel it.
    let parsed = if text.len() <= DECIDING_DIGITS {
        text.parse()
    } else {
        Decimal::of(text).shortened().parse()
    };
    parsed.unwrap_or(f64::NAN)
}

/// The value of an integer whose spelling is [`Spelling::Canonical`].
#[inline]
#[allow(clippy::cast_precision_loss, reason = "it has at most 15 digits")]
pub(crate) fn plain_value(text: &str) -> f64 {
    text.parse::<i64>()
        .map_or(f64::NAN, |integer| integer as f64)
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
    value.is_finite()
        && Decimal::of(text) == Decimal::of(ryu_js::Buffer::new().format_finite(value))
}

/// A JSON number as `0.digits` times ten to the `power`.
struct Decimal<'t> {
    sign: &'t str,
    /// From the first digit that is not zero to the last. The point may stand among them.
    significant: &'t str,
    power: i64,
}

impl<'t> Decimal<'t> {
    fn of(number: &'t str) -> Self {
        let (sign, unsigned) = number.split_at(usize::from(number.starts_with('-')));
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let exponent = exponent.parse().unwrap_or(if exponent.starts_with('-') {
            i64::MIN
        } else {
            i64::MAX
        });
        let from_first = mantissa.trim_start_matches(['0', '.']);
        let first = mantissa.len() - from_first.len();
        let point = mantissa.find('.').unwrap_or(mantissa.len());
        let places = (point + usize::from(point < first)).wrapping_sub(first);
        Self {
            sign,
            significant: from_first.trim_end_matches(['0', '.']),
            power: exponent.saturating_add(places.cast_signed() as i64),
        }
    }

    fn digits(&self) -> impl Iterator<Item = char> {
        self.significant.chars().filter(|&digit| digit != '.')
    }

    /// A number of bounded length that rounds to the same double.
    #[cold]
    fn shortened(&self) -> String {
        let mut digits = self.digits();
        let deciding: String = digits.by_ref().take(DECIDING_DIGITS).collect();
        let has_more = u8::from(digits.next().is_some());
        let power = self.power.clamp(-9999, 9999);
        format!("{}0.{deciding}{has_more}e{power}", self.sign)
    }
}

impl PartialEq for Decimal<'_> {
    fn eq(&self, other: &Self) -> bool {
        let is_zero = self.significant.is_empty();
        self.digits().eq(other.digits())
            && (is_zero || (self.sign, self.power) == (other.sign, other.power))
    }
}
