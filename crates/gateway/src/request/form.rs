//! Picking the short fields out of `multipart/form-data` while it goes by, in constant memory.

use std::mem;

use http::header::{CONTENT_TYPE, HeaderMap};
use memchr::memmem;

/// A longer part is content.
const MAX_PART_BYTES: usize = 1 << 10;
/// RFC 2046 allows 70.
const MAX_BOUNDARY_BYTES: usize = 256;

#[derive(Clone, Debug)]
pub struct Form {
    delimiter: Vec<u8>,
    /// The part that is arriving or, of a long one, what may be the start of a delimiter.
    rest: Vec<u8>,
    is_long: bool,
}

impl Form {
    /// None if the body is no form.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let boundary = parameter(headers.get(CONTENT_TYPE)?.to_str().ok()?, "boundary")?;
        (boundary.len() <= MAX_BOUNDARY_BYTES).then(|| Self {
            delimiter: format!("\r\n--{boundary}").into(),
            // The first delimiter has no line before it.
            rest: b"\r\n".into(),
            is_long: false,
        })
    }

    /// Takes the next bytes, hands over each field's name and value, and tells whether they held
    /// a delimiter.
    pub fn push(&mut self, chunk: &[u8], mut on_field: impl FnMut(&str, &str)) -> bool {
        self.rest.extend_from_slice(chunk);
        let mut start = 0;
        for end in memmem::find_iter(&self.rest, &self.delimiter) {
            let is_long = mem::take(&mut self.is_long) || end - start > MAX_PART_BYTES;
            if !is_long && let Some((name, value)) = field(&self.rest[start..end]) {
                on_field(name, value);
            }
            start = end + self.delimiter.len();
        }
        let has_delimiter = start > 0;
        if self.rest.len() - start > MAX_PART_BYTES + self.delimiter.len() {
            self.is_long = true;
            start = self.rest.len() - self.delimiter.len();
        }
        self.rest = self.rest.split_off(start);
        has_delimiter
    }
}

fn field(part: &[u8]) -> Option<(&str, &str)> {
    let (headers, value) = str::from_utf8(part).ok()?.split_once("\r\n\r\n")?;
    let disposition = headers.lines().find_map(|line| {
        let (name, value) = line.split_once(':')?;
        name.eq_ignore_ascii_case("content-disposition")
            .then_some(value)
    })?;
    Some((parameter(disposition, "name")?, value))
}

fn parameter<'a>(header: &'a str, wanted: &str) -> Option<&'a str> {
    let mut parameters = header.split(';').filter_map(|it| it.split_once('='));
    let (_, value) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))?;
    Some(value.trim().trim_matches('"'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_of_any_size_give_the_same_fields() {
        let part = |parameters, value| {
            format!("--b\r\nContent-Disposition: form-data; {parameters}\r\n\r\n{value}\r\n")
        };
        let lookalike = "x".repeat(2000) + "\r\nContent-Disposition: ; name=model\r\n\r\nSECRET";
        let body = part(r#"name="model""#, "m")
            + &part(r#"filename="model"; name="file""#, &lookalike)
            + &part("name=stream", "true")
            + "--b--\r\n";
        let kind = r#"multipart/form-data; Boundary="b""#.parse().unwrap();
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, kind)]);
        for size in 1..=body.len() {
            let (mut form, mut found) = (Form::of(&headers).unwrap(), Vec::new());
            for chunk in body.as_bytes().chunks(size) {
                form.push(chunk, |name, value| found.push(format!("{name}={value}")));
                assert!(form.rest.len() < 2 * MAX_PART_BYTES);
            }
            assert_eq!(found, ["model=m", "stream=true"], "{size}");
        }
    }
}
