//! The ASCII patterns that strings are held to.

use crate::Problem;

/// A set of strings, as code for checks and as a regular expression for schemas.
#[derive(Debug)]
pub struct Pattern {
    /// What a string must be, as in "must be …".
    pub description: &'static str,
    pub regex: fn() -> String,
    pub matches: fn(&str) -> bool,
}

impl Pattern {
    #[inline]
    pub fn check(&self, text: &str) -> Result<(), Problem> {
        if (self.matches)(text) {
            Ok(())
        } else {
            Err(Problem::MustBe(self.description))
        }
    }
}

macro_rules! patterns {
    ($($name:ident: $description:literal, $regex:literal, $matches:expr;)*) => {
        $(pub const $name: Pattern = Pattern {
            description: $description,
            regex: || $regex.into(),
            matches: $matches,
        };)*

        #[cfg(test)]
        const ALL: &[Pattern] = &[$($name),*];
    };
}

patterns! {
    ID: "1 to 256 letters, digits or characters of `_.:/+=@-`", "[A-Za-z0-9_.:/+=@-]{1,256}",
        |text| ID_BYTES.run(text, 1, 256);
    TOOL: "1 to 128 letters, digits or characters of `_.:-`", "[A-Za-z0-9_.:-]{1,128}",
        |text| TOOL_BYTES.run(text, 1, 128);
    HEX64: "64 lower-case hex digits", "[0-9a-f]{64}",
        |text| HEX.run(text, 64, 64);
    COMMIT: "40 or 64 lower-case hex digits", "[0-9a-f]{40}|[0-9a-f]{64}",
        |text| HEX.run(text, 40, 40) || HEX.run(text, 64, 64);
    MMU: "a string of 1 to 19 digits with no leading zero", "0|[1-9][0-9]{0,18}",
        |text| is_integer(text, 19);
    NUMBER: "1 to 16 digits with no leading zero", "0|[1-9][0-9]{0,15}",
        |text| is_integer(text, 16);
    WORD: "1 to 32 lower-case letters or underscores", "[a-z_]{1,32}",
        |text| WORD_BYTES.run(text, 1, 32);
    NODE: "`mn-` and 6 lower-case letters or digits", "mn-[a-z0-9]{6}",
        |text| text.strip_prefix("mn-").is_some_and(|rest| NODE_BYTES.run(rest, 6, 6));
    COMMITMENT: "1 to 512 letters, digits or characters of `_=-`", "[A-Za-z0-9_=-]{1,512}",
        |text| COMMITMENT_BYTES.run(text, 1, 512);
    COMMITMENT_SIGNATURE: "1 to 512 letters, digits or characters of `+/_=-`",
        "[A-Za-z0-9+/_=-]{1,512}",
        |text| COMMITMENT_SIGNATURE_BYTES.run(text, 1, 512);
    SIGNATURE: "64 bytes as unpadded base64url", "[A-Za-z0-9_-]{85}[AQgw]",
        |text| BASE64URL.run(text, 86, 86) && text.ends_with(['A', 'Q', 'g', 'w']);
    PUBLIC_KEY: "32 bytes as unpadded base64url", "[A-Za-z0-9_-]{42}[AEIMQUYcgkosw048]",
        |text| BASE64URL.run(text, 43, 43) && text.ends_with(|c| "AEIMQUYcgkosw048".contains(c));
    TIME: "a time like 2026-01-31T23:59:59.000Z",
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3}Z",
        |text| fits(text, "0000-00-00T00:00:00.000Z");
    LOOSE_TIME: "a UTC time with at most 3 fraction digits",
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,3})?Z",
        |text| time_parts(text).is_some_and(|(_, fraction, zone)| fraction.len() <= 3 && zone == "Z");
    SPAN_TIME: "an RFC 3339 time with at most 6 fraction digits",
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?(Z|[+-][0-9]{2}:[0-9]{2})",
        |text| time_parts(text).is_some_and(|(_, fraction, _)| fraction.len() <= 6);
    DECISION_ID: "a string of 1 to 256 UTF-16 code units", r"[\s\S]{1,256}",
        |text| (1..=256).contains(&text.encode_utf16().count());
    FREE_TEXT: "a string", r"[\s\S]*", |_| true;
    IMAGE_DIGEST: "`sha256:` and 64 lower-case hex digits", "sha256:[0-9a-f]{64}",
        |text| text.strip_prefix("sha256:").is_some_and(HEX64.matches);
    EXECUTION_ID: "a lower-case UUID, optionally with `h-` before it and a number after it",
        "(h-)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(-[0-9]{1,5})?",
        is_execution_id;
    REPOSITORY: "an owner and a name joined by `/`", "[A-Za-z0-9_.-]{1,100}/[A-Za-z0-9_.-]{1,100}",
        |text| text.split_once('/').is_some_and(|(owner, name)| {
            REPOSITORY_BYTES.run(owner, 1, 100) && REPOSITORY_BYTES.run(name, 1, 100)
        });
    DECIMAL: "a decimal of at most 15 digits and 9 places", r"(0|[1-9][0-9]{0,14})(\.[0-9]{1,9})?",
        |text| {
            let (whole, places) = text.split_once('.').unwrap_or((text, "0"));
            is_integer(whole, 15) && DIGITS.run(places, 1, 9)
        };
}

const DIGIT: &str = "0123456789";
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static DIGITS: Alphabet = Alphabet::of(&[DIGIT]);
static HEX: Alphabet = Alphabet::of(&[DIGIT, "abcdef"]);
static WORD_BYTES: Alphabet = Alphabet::of(&[LOWER, "_"]);
static NODE_BYTES: Alphabet = Alphabet::of(&[LOWER, DIGIT]);
static ID_BYTES: Alphabet = Alphabet::alphanumeric_and("_.:/+=@-");
static TOOL_BYTES: Alphabet = Alphabet::alphanumeric_and("_.:-");
static BASE64URL: Alphabet = Alphabet::alphanumeric_and("_-");
static COMMITMENT_BYTES: Alphabet = Alphabet::alphanumeric_and("_=-");
static COMMITMENT_SIGNATURE_BYTES: Alphabet = Alphabet::alphanumeric_and("+/_=-");
static REPOSITORY_BYTES: Alphabet = Alphabet::alphanumeric_and("_.-");

struct Alphabet([bool; 256]);

impl Alphabet {
    const fn alphanumeric_and(others: &str) -> Self {
        Self::of(&[UPPER, LOWER, DIGIT, others])
    }

    const fn of(mut parts: &[&str]) -> Self {
        let mut table = [false; 256];
        while let [part, other_parts @ ..] = parts {
            let mut bytes = part.as_bytes();
            while let [byte, other_bytes @ ..] = bytes {
                table[*byte as usize] = true;
                bytes = other_bytes;
            }
            parts = other_parts;
        }
        Self(table)
    }

    /// Whether `text` is `min` to `max` of these bytes. An early exit would cost a branch a byte.
    #[inline]
    fn run(&self, text: &str, min: usize, max: usize) -> bool {
        let and_allowed = |all, byte| all & self.0[usize::from(byte)];
        (min..=max).contains(&text.len()) && text.bytes().fold(true, and_allowed)
    }
}

fn is_integer(text: &str, max_digits: usize) -> bool {
    DIGITS.run(text, 1, max_digits) && (text == "0" || !text.starts_with('0'))
}

/// Whether `text` is `layout` with any digit in place of each `0`.
fn fits(text: &str, layout: &str) -> bool {
    let byte_fits = |(byte, wanted): (u8, u8)| match wanted {
        b'0' => byte.is_ascii_digit(),
        _ => byte == wanted,
    };
    text.len() == layout.len() && text.bytes().zip(layout.bytes()).all(byte_fits)
}

/// The date and clock, the fraction's digits, and the zone of a time laid out as in RFC 3339.
pub fn time_parts(text: &str) -> Option<(&str, &str, &str)> {
    let (clock, rest) = text.split_at_checked(19)?;
    let (fraction, zone) = rest.split_at(rest.find(['Z', '+', '-'])?);
    let digits = match fraction.strip_prefix('.') {
        Some(digits) if DIGITS.run(digits, 1, usize::MAX) => digits,
        None if fraction.is_empty() => "",
        _ => return None,
    };
    let zone_fits = zone == "Z" || fits(zone, "+00:00") || fits(zone, "-00:00");
    (zone_fits && fits(clock, "0000-00-00T00:00:00")).then_some((clock, digits, zone))
}

fn is_execution_id(text: &str) -> bool {
    let mut groups = text.strip_prefix("h-").unwrap_or(text).split('-');
    let mut next_is_hex = |digits| {
        groups
            .next()
            .is_some_and(|hex| HEX.run(hex, digits, digits))
    };
    [8, 4, 4, 4, 12].into_iter().all(&mut next_is_hex)
        && groups.next().is_none_or(|number| DIGITS.run(number, 1, 5))
        && groups.next().is_none()
}

#[cfg(test)]
mod tests {
    use conduct_test_support::seeded;
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::string::string_regex;
    use proptest::test_runner::TestRunner;

    use crate::claims::{KEY, TEXT};

    /// Schemas and checks share their tables, so this is the one place where they could differ.
    #[test]
    fn each_regex_takes_the_strings_that_its_code_does() {
        for pattern in super::ALL.iter().chain([&KEY, &TEXT]) {
            let source = (pattern.regex)();
            let regex = regex_lite::Regex::new(&format!("^({source})$")).unwrap();
            let fitting = string_regex(&source.replace(r"\s\S", " -~")).unwrap();
            let edits = (fitting, any::<Index>(), 0..3_usize, "[ -~]{0,2}|0|\n");
            let result = TestRunner::new(seeded(300)).run(&edits, |(text, place, cut, with)| {
                prop_assert!((pattern.matches)(&text));
                let mut edited: Vec<_> = text.chars().collect();
                let at = place.index(edited.len() + 1);
                edited.splice(at..edited.len().min(at + cut), with.chars());
                let edited = String::from_iter(edited);
                prop_assert_eq!(
                    (pattern.matches)(&edited),
                    regex.is_match(&edited),
                    "{}",
                    edited
                );
                Ok(())
            });
            result.unwrap_or_else(|error| panic!("{source}: {error}"));
        }
    }
}
