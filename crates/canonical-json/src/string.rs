//! Strings: unescaping them, and their canonical form (RFC 8785, 3.2.2.2).

use crate::error::{ErrorKind, Fault};
use crate::scan::plain_run_end;

/// Appends the contents of the string that opens at `quote`, and gives the offset after it.
pub(crate) fn unescape(text: &str, quote: usize, out: &mut String) -> Result<usize, Fault> {
    let bytes = text.as_bytes();
    let mut at = quote + 1;
    loop {
        let end = plain_run_end(bytes, at);
        out.push_str(&text[at..end]);
        match bytes.get(end) {
            Some(b'"') => return Ok(end + 1),
            Some(b'\\') => {
                let (character, length) = escape(&bytes[end..]).map_err(|kind| Fault(kind, end))?;
                out.push(character);
                at = end + length;
            }
            Some(_) => return Err(Fault(ErrorKind::ControlCharacter, end)),
            None => return Err(Fault(ErrorKind::UnexpectedEnd, end)),
        }
    }
}

/// The character that the escape at the start of `bytes` stands for, and the escape's length.
fn escape(bytes: &[u8]) -> Result<(char, usize), ErrorKind> {
    let character = match bytes.get(1) {
        Some(&byte @ (b'"' | b'\\' | b'/')) => byte.into(),
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        _ => {
            let first = code_unit(bytes).ok_or(ErrorKind::MalformedEscape)?;
            let units = [first].into_iter().chain(code_unit(&bytes[6..]));
            let decoded = char::decode_utf16(units).next().and_then(Result::ok);
            let character = decoded.ok_or(ErrorKind::LoneSurrogate)?;
            return Ok((character, 6 * character.len_utf16()));
        }
    };
    Ok((character, 2))
}

fn code_unit(bytes: &[u8]) -> Option<u16> {
    let digits = bytes.strip_prefix(b"\\u")?.first_chunk::<4>()?;
    digits.iter().try_fold(0, |unit, &digit| {
        let digit = char::from(digit).to_digit(16)?;
        Some(unit << 4 | u16::try_from(digit).ok()?)
    })
}

pub(crate) fn write(mut rest: &str, out: &mut String) {
    out.push('"');
    loop {
        let end = plain_run_end(rest.as_bytes(), 0);
        out.push_str(&rest[..end]);
        let Some(&byte) = rest.as_bytes().get(end) else {
            break;
        };
        write_escape(byte, out);
        rest = &rest[end + 1..];
    }
    out.push('"');
}

fn write_escape(byte: u8, out: &mut String) {
    out.push('\\');
    match byte {
        b'"' | b'\\' => out.push(byte.into()),
        0x08 => out.push('b'),
        0x0c => out.push('f'),
        b'\n' => out.push('n'),
        b'\r' => out.push('r'),
        b'\t' => out.push('t'),
        _ => {
            out.push_str("u00");
            out.extend(char::from_digit((byte >> 4).into(), 16));
            out.extend(char::from_digit((byte & 0xf).into(), 16));
        }
    }
}
