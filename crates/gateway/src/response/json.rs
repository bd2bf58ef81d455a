//! Finding the last bracket of a JSON body while it arrives.

/// A JSON body so far.
#[derive(Debug, Default)]
pub struct Document {
    bytes: Vec<u8>,
    depth: usize,
    place: Place,
}

#[derive(Clone, Copy, Debug, Default)]
enum Place {
    #[default]
    OutsideString,
    InString,
    AfterBackslash,
}

impl Document {
    /// Takes the next bytes, and tells whether they close the outermost object or array.
    pub fn push(&mut self, chunk: &[u8]) -> bool {
        self.bytes.extend_from_slice(chunk);
        let mut closes = false;
        for byte in chunk {
            match (self.place, byte) {
                (Place::InString, b'\\') => self.place = Place::AfterBackslash,
                (Place::InString, b'"') => self.place = Place::OutsideString,
                (Place::AfterBackslash, _) | (Place::OutsideString, b'"') => {
                    self.place = Place::InString;
                }
                (Place::OutsideString, b'{' | b'[') => self.depth += 1,
                (Place::OutsideString, b'}' | b']') if self.depth > 0 => {
                    self.depth -= 1;
                    closes |= self.depth == 0;
                }
                _ => {}
            }
        }
        closes
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_bracket_closes() {
        let text = br#" [{"a":"]}\"]\\"},{"b":[]}]"#;
        let mut document = Document::default();
        let closing = text.iter().position(|&byte| document.push(&[byte]));
        assert_eq!(closing, Some(text.len() - 1));
    }
}
