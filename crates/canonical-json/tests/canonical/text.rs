use conduct_canonical_json::ErrorKind::{self, *};
use conduct_canonical_json::{Document, MAX_DEPTH, canonicalize, utf8};

fn refusal(text: &str) -> (ErrorKind, usize, usize) {
    let error = canonicalize(text).unwrap_err();
    (error.kind, error.position.line, error.position.column)
}

#[test]
fn refusals_name_the_cause_the_line_and_the_column() {
    for (text, expected) in [
        ("", (UnexpectedEnd, 1, 1)),
        ("\u{feff}{}", (ExpectedValue, 1, 1)),
        ("[1,]", (ExpectedValue, 1, 4)),
        ("[NaN]", (ExpectedValue, 1, 2)),
        ("[1 2]", (ExpectedCommaOrBracket, 1, 4)),
        ("{\"a\":1,}", (ExpectedName, 1, 8)),
        ("{\"a\" 1}", (ExpectedColon, 1, 6)),
        ("{\"a\":1]", (ExpectedCommaOrBrace, 1, 7)),
        ("{} {}", (TrailingText, 1, 4)),
        ("[01]", (MalformedNumber, 1, 2)),
        ("[1.]", (MalformedNumber, 1, 2)),
        ("[\r\n\"é\", -1e999]", (NumberOverflow, 2, 6)),
        ("\"a\tb\"", (ControlCharacter, 1, 3)),
        (r#""\x41""#, (MalformedEscape, 1, 2)),
        (r#""\u+041""#, (MalformedEscape, 1, 2)),
        (r#""\ud83d""#, (LoneSurrogate, 1, 2)),
        (r#""\ude00\ud83d""#, (LoneSurrogate, 1, 2)),
        (r#""\ud83d\u0041""#, (LoneSurrogate, 1, 2)),
        (
            "{\"b\":1,\n\"a\":2,\n\"\\u0062\":3,\n\"a\":4}",
            (DuplicateKey, 3, 1),
        ),
        (r#"[{"a":{"":1,"":1}}]"#, (DuplicateKey, 1, 13)),
    ] {
        assert_eq!(refusal(text), expected, "{text}");
    }
    let error = utf8(b"[\n\"a\xff\"]").unwrap_err();
    assert_eq!(
        error.to_string(),
        "the bytes are not UTF-8 at line 2, column 3"
    );
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
    assert_eq!(canonicalize(&nested(128)).unwrap(), nested(128));
    assert_eq!(refusal(&nested(129)), (TooDeep(128), 1, 129));
    assert_eq!(refusal(&r#"{"a":"#.repeat(1_000_000)).0, TooDeep(128));
}

#[test]
fn numbers_are_rounded_and_a_caller_can_learn_of_it() {
    for (text, canonical, exact) in [
        ("0.1", "0.1", true),
        ("3.0", "3", true),
        ("30e-1", "3", true),
        ("-0", "0", true),
        ("0e999", "0", true),
        ("1e21", "1e+21", true),
        ("1e20", "100000000000000000000", true),
        ("0.0000001", "1e-7", true),
        ("5e-324", "5e-324", true),
        ("9007199254740992", "9007199254740992", true),
        ("9007199254740993", "9007199254740992", false),
        ("2.99999999999999999999", "3", false),
        ("0.10000000000000001", "0.1", false),
        ("4e-324", "5e-324", false),
        ("9e-999", "0", false),
    ] {
        assert_eq!(canonicalize(text).unwrap(), canonical);
        assert_eq!(
            Document::parse_exact(text, MAX_DEPTH).is_ok(),
            exact,
            "{text}"
        );
    }
    assert_eq!(
        Document::parse_exact("1e999", MAX_DEPTH).unwrap_err().kind,
        NumberNotExact
    );
}

#[test]
fn a_long_number_is_read_to_its_end() {
    let zeros = "0".repeat(65_536);
    for (text, canonical, exact) in [
        (format!("7{zeros}e-655360"), "0", false),
        (format!("7{zeros}e-65536"), "7", true),
        (format!("7{zeros}{zeros}e-131073"), "0.7", true),
        (format!("-0.{zeros}{zeros}7e131074"), "-70", true),
        (format!("7e-{zeros}1"), "0.7", true),
        (format!("7e-1{zeros}"), "0", false),
        (format!("-0.{zeros}e1{zeros}"), "0", true),
        // Just above and exactly at the midpoint of two doubles.
        (
            format!("9007199254740993.{zeros}1"),
            "9007199254740994",
            false,
        ),
        (
            format!("9007199254740993.{zeros}"),
            "9007199254740992",
            false,
        ),
    ] {
        assert_eq!(canonicalize(&text).unwrap(), canonical);
        assert_eq!(Document::parse_exact(&text, MAX_DEPTH).is_ok(), exact);
    }
    assert_eq!(refusal(&format!("0.{zeros}7e655370")).0, NumberOverflow);
}

#[test]
fn names_are_ordered_by_utf16_code_unit() {
    let canonical =
        canonicalize("{\"\u{e000}\":0,\"😀\":0,\"a\\u0000\":0,\"a\":0,\"B\":0}").unwrap();
    assert_eq!(
        canonical,
        "{\"B\":0,\"a\":0,\"a\\u0000\":0,\"😀\":0,\"\u{e000}\":0}"
    );
}

#[test]
fn a_file_gives_the_same_text_however_it_was_saved() {
    use conduct_canonical_json::decode_owned;

    let (text, marked) = ("{\n\"é😀\":1}", "\u{feff}{\n\"é😀\":1}");
    let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let (little, big) = (utf16(u16::to_le_bytes), utf16(u16::to_be_bytes));
    for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
        assert_eq!(decode_owned(bytes.into()).unwrap(), text);
    }
    // Half of a code unit, half of a surrogate pair, and Latin-1.
    for bytes in [&little[..11], &big[..12], b"{\n\"\xe9\xe9"] {
        assert_eq!(decode_owned(bytes.into()).unwrap_err().position.line, 2);
    }
}
