//! JSON text in, canonical bytes or an error out.

use crate::authoring::*;
use crate::{Outcome, Request};

pub fn add(area: &mut Area) {
    for (rule, description, cases) in WRITTEN {
        for (name, input, output) in *cases {
            canonicalize(area.case(name, rule, description), input.as_bytes())
                .expects(Outcome::Valid, json!({"output": output}));
        }
    }
    for (rule, description, cases) in REFUSED {
        for (name, input) in *cases {
            let case = canonicalize(area.case(name, rule, description), input).error();
            if matches!(*name, "byte-order-mark" | "utf-16") {
                case.raw_bytes();
            }
        }
    }
}

/// The same texts as inputs, since a verifier may read those by other code.
pub fn as_inputs(area: &mut Area) {
    let (mut texts, mut statements) = (Vec::new(), Vec::new());
    let groups = WRITTEN.iter().filter(|(rule, ..)| *rule != "JSON-NUMBER");
    for (name, input, output) in groups.flat_map(|(.., cases)| *cases) {
        let value: Value = serde_json::from_str(output).unwrap_or_default();
        assert_eq!(canonical(&value), *output);
        let statement = signed(&root().with(name, value));
        let rest = canonical(&statement.without(name));
        texts.push(format!("{{\"{name}\":{input},{}", &rest[1..]));
        statements.push(statement);
    }
    let description = "Each text that has a canonical form, in a statement signed in that form.";
    area.case(
        "every-spelling",
        "SIG-BYTES JSON-ORDER JSON-STRING",
        description,
    )
    .text(format!(
        r#"{{"typ":"{BUNDLE}","statements":[{}]}}"#,
        texts.join(",")
    ))
    .meaning(&bundle(&statements.iter().collect::<Vec<_>>()))
    .valid();

    for (rule, description, cases) in &REFUSED[..3] {
        for (name, input) in cases.iter().filter(|(name, _)| !REPEATED.contains(name)) {
            let case = area.case(
                &format!("text-{name}"),
                &format!("ERROR-TEXT {rule}"),
                description,
            );
            case.text(input).error();
            if *name == "utf-16" {
                case.raw_bytes();
            }
        }
    }
}

/// Other inputs have these already.
const REPEATED: [&str; 2] = ["empty-text", "byte-order-mark"];

fn canonicalize<'a>(case: &'a mut Draft, bytes: &[u8]) -> &'a mut Draft {
    let input = "input.json".to_owned();
    case.file(&input, bytes)
        .asks(Request::Canonicalize { input })
}

/// A rule, a description, and cases that share them.
type Group<T> = (&'static str, &'static str, &'static [T]);

#[rustfmt::skip]
const WRITTEN: &[Group<(&str, &str, &str)>] = &[
    ("JSON-LAYOUT JSON-SYNTAX", "White space goes, and all else keeps its place.", &[
        ("white-space", " \t\r\n{ \"a\" :\r\n[ 1 ,\t2 ] }\n", r#"{"a":[1,2]}"#),
        ("literals", "[null, true, false]", "[null,true,false]"),
        ("empty-containers", "[ { }, [ ], \"\" ]", r#"[{},[],""]"#),
        ("array-order", r#"[3, 1, "b", "a"]"#, r#"[3,1,"b","a"]"#),
        ("top-level-string", " \" a \" ", "\" a \""),
        ("top-level-number", "10", "10"),
        ("top-level-null", "null\n", "null"),
    ]),
    ("JSON-ORDER", "Members are sorted by the UTF-16 code units of their unescaped names.", &[
        ("order-ascii", r#"{"b":1,"a":2,"_":3,"B":4}"#, r#"{"B":4,"_":3,"a":2,"b":1}"#),
        ("order-digits-as-text", r#"{"2":1,"10":2,"a":3,"1":4}"#, r#"{"1":4,"10":2,"2":1,"a":3}"#),
        ("order-prefix-first", r#"{"a ":1,"a!":2,"a":3,"":4}"#, r#"{"":4,"a":3,"a ":1,"a!":2}"#),
        ("order-long-prefix", r#"{"abcdefghz":1,"abcdefgha":2}"#, r#"{"abcdefgha":2,"abcdefghz":1}"#),
        ("order-nul", r#"{"a\u0000":1,"a":2}"#, r#"{"a":2,"a\u0000":1}"#),
        ("order-unescaped", r#"{"\u007a":1,"a":2,"\n":3,"A":4}"#, r#"{"\n":3,"A":4,"a":2,"z":1}"#),
        ("order-utf-16", "{\"\u{fb33}\":1,\"\u{1f600}\":2,\"\u{d7ff}\":3}", "{\"\u{d7ff}\":3,\"\u{1f600}\":2,\"\u{fb33}\":1}"),
        ("order-within-utf-16", "{\"\u{1f601}\":1,\"\u{100}\":2,\"\u{e000}\":3,\"\u{ff}\":4,\"\u{1f600}\":5,\"z\":6}", "{\"z\":6,\"\u{ff}\":4,\"\u{100}\":2,\"\u{1f600}\":5,\"\u{1f601}\":1,\"\u{e000}\":3}"),
        ("order-nested", r#"{"b":[{"y":1,"x":2}],"a":{"d":3,"c":4}}"#, r#"{"a":{"c":4,"d":3},"b":[{"x":2,"y":1}]}"#),
        ("order-proto", r#"{"a":1,"__proto__":{"b":2}}"#, r#"{"__proto__":{"b":2},"a":1}"#),
    ]),
    ("JSON-DUPLICATE", "Names that are not equal, or not in one object, are no repeats.", &[
        ("same-name-in-two-objects", r#"{"a":{"a":1},"b":{"a":2}}"#, r#"{"a":{"a":1},"b":{"a":2}}"#),
        ("names-differ-in-case", r#"{"a":1,"A":2}"#, r#"{"A":2,"a":1}"#),
        ("names-differ-in-normal-form", r#"{"\u00e9":1,"e\u0301":2}"#, "{\"e\u{301}\":2,\"\u{e9}\":1}"),
    ]),
    ("JSON-STRING", "Only quotes, backslashes and control characters are escaped, in one way.", &[
        ("string-short-escapes", r#""\u0008\u0009\u000a\u000C\u000D""#, r#""\b\t\n\f\r""#),
        ("string-quote-and-backslash", r#""\u0022\"\u005C\\""#, r#""\"\"\\\\""#),
        ("string-other-controls", r#""\u0000\u000B\u001F\u0020""#, r#""\u0000\u000b\u001f ""#),
        ("string-solidus", r#""<\/a>&'""#, r#""</a>&'""#),
        ("string-delete-and-separators", r#""\u007f\u0080\u2028\u2029""#, "\"\u{7f}\u{80}\u{2028}\u{2029}\""),
        ("string-not-normalized", r#""A\u030a\u212b\u00b5""#, "\"A\u{30a}\u{212b}\u{b5}\""),
        ("string-noncharacters", r#""\ufeff\uffff\ufffd""#, "\"\u{feff}\u{ffff}\u{fffd}\""),
        ("string-other-invisibles", r#""\u0085\u009f\u00a0\u00ad\u200b\u202e""#, "\"\u{85}\u{9f}\u{a0}\u{ad}\u{200b}\u{202e}\""),
        ("string-raw-delete", "\"\u{7f}\u{2028}\"", "\"\u{7f}\u{2028}\""),
        ("string-more-controls", r#""\u0001\u0007\b\t\n\f\r\u000E\u0010\u001A\u001B""#, r#""\u0001\u0007\b\t\n\f\r\u000e\u0010\u001a\u001b""#),
        ("string-backslash-before-u", r#""\\ud800""#, r#""\\ud800""#),
    ]),
    ("JSON-SURROGATE", "A pair of surrogates is one character.", &[
        ("surrogate-pairs", r#""\ud800\udc00\uDBFF\uDFFF""#, "\"\u{10000}\u{10ffff}\""),
        ("each-block-of-surrogates", r#""\ud900\udd00\uDA00\uDE00""#, "\"\u{50100}\u{90200}\""),
        ("beside-the-surrogates", r#""\ud7ff\ue000""#, "\"\u{d7ff}\u{e000}\""),
    ]),
    ("JSON-NUMBER", "A number is rounded to a double, and written as ECMAScript writes it.", &[
        ("number-zeros", "[0,-0,0.0,-0e5,0E-999]", "[0,0,0,0,0]"),
        ("number-integers", "[3.0,3e0,30E-1,0.3e+1,-3.00]", "[3,3,3,3,-3]"),
        ("number-fractions", "[12.50,0.1,-0.25,1.25e1]", "[12.5,0.1,-0.25,12.5]"),
        ("number-around-1e21", "[1e20,999999999999999900000,1e21,1.5e21]", "[100000000000000000000,999999999999999900000,1e+21,1.5e+21]"),
        ("number-around-1e-6", "[1e-6,1.5e-6,0.0000001,0.00000015]", "[0.000001,0.0000015,1e-7,1.5e-7]"),
        ("number-ties-to-even", "[9007199254740991,9007199254740993,9007199254740995]", "[9007199254740991,9007199254740992,9007199254740996]"),
        ("number-past-64-bits", "[18446744073709551616,-9223372036854775809]", "[18446744073709552000,-9223372036854776000]"),
        ("number-shortest-digits", "[0.10000000000000001,0.30000000000000004,1e23]", "[0.1,0.30000000000000004,1e+23]"),
        ("number-long-fraction", "2.99999999999999999999", "3"),
        ("number-largest", "1.7976931348623157e308", "1.7976931348623157e+308"),
        ("number-smallest", "[4.9e-324,3e-324,2e-324,-9e-999]", "[5e-324,5e-324,0,0]"),
    ]),
];

#[rustfmt::skip]
const REFUSED: &[Group<(&str, &[u8])>] = &[
    ("JSON-SYNTAX", "The text is not one JSON value.", &[
        ("empty-text", b""),
        ("two-values", b"{} {}"),
        ("trailing-comma-in-array", b"[1,]"),
        ("trailing-comma-in-object", br#"{"a":1,}"#),
        ("comment", b"[1] // one"),
        ("single-quotes", b"{'a':1}"),
        ("unclosed-array", b"[1"),
        ("unclosed-string", b"\"a"),
        ("nan", b"[NaN]"),
        ("infinity", b"[-Infinity]"),
        ("capital-literal", b"True"),
        ("leading-zero", b"[01]"),
        ("leading-plus", b"[+1]"),
        ("no-digit-after-point", b"[1.]"),
        ("no-digit-before-point", b"[.5]"),
        ("no-digit-in-exponent", b"[1e]"),
        ("raw-tab-in-string", b"\"a\tb\""),
        ("unknown-escape", br#""\x41""#),
        ("short-unicode-escape", br#""\u41""#),
        ("form-feed-as-white-space", b"\x0c1"),
        ("vertical-tab-as-white-space", b"[\x0b1]"),
        ("no-break-space-as-white-space", b"[1]\xc2\xa0"),
        ("nul-after-the-value", b"[1]\0"),
        ("bracket-after-the-value", b"{}}"),
        ("crossed-brackets", b"[1}"),
        ("no-comma", b"[1 2]"),
        ("no-colon", br#"{"a" 1}"#),
        ("name-a-number", b"{1:1}"),
        ("minus-alone", b"[-]"),
        ("negative-leading-zero", b"[-01]"),
        ("sign-alone-in-exponent", b"[1e+]"),
        ("hexadecimal", b"[0x10]"),
        ("underscore-in-number", b"[1_0]"),
        ("other-digits", b"[1\xd9\xa3]"),
        ("short-literal", b"[nul]"),
        ("raw-line-feed-in-string", b"\"a\nb\""),
        ("raw-unit-separator-in-name", b"{\"\x1f\":1}"),
        ("escaped-apostrophe", br#""\'""#),
        ("signed-unicode-escape", br#""\u+041""#),
        ("capital-unicode-escape", br#""\U0041""#),
    ]),
    ("JSON-UTF8", "The bytes are not plain UTF-8.", &[
        ("byte-order-mark", b"\xef\xbb\xbf{}"),
        ("utf-16", b"{\0}\0"),
        ("latin-1", b"\"\xb5\""),
        ("overlong-utf-8", b"\"\xc0\xaf\""),
        ("surrogate-in-utf-8", b"\"\xed\xa0\x80\""),
        ("cut-utf-8", b"\"\xe2\x82\""),
        ("pair-in-utf-8", b"\"\xed\xa0\xbd\xed\xb8\x80\""),
        ("past-the-last-code-point", b"\"\xf4\x90\x80\x80\""),
    ]),
    ("JSON-SURROGATE", "A surrogate lacks its partner.", &[
        ("lone-high-surrogate", br#""\ud800""#),
        ("lone-low-surrogate", br#""\udfff""#),
        ("swapped-surrogates", br#""\udc00\ud800""#),
        ("high-surrogate-then-letter", br#""\udbff\u0041""#),
        ("lone-surrogate-in-capitals", br#""\uD9AB""#),
        ("two-high-surrogates", br#""\ud800\ud800""#),
        ("two-low-surrogates", br#""\udc00\udc00""#),
        ("pair-with-a-space-between", br#""\ud800 \udc00""#),
        ("low-surrogate-after-a-backslash", br#""\\ud800\udc00""#),
        ("lone-surrogate-in-name", br#"{"\ud800":1}"#),
    ]),
    ("JSON-DUPLICATE", "An object has one name twice.", &[
        ("repeated-name", br#"{"a":1,"b":2,"a":3}"#),
        ("repeated-name-and-value", br#"{"a":1,"a":1}"#),
        ("repeated-name-escaped", br#"{"a":1,"\u0061":2}"#),
        ("repeated-name-nested", br#"[{"x":{"a":1,"a":2}}]"#),
    ]),
    ("JSON-NUMBER", "The number rounds to an infinity.", &[
        ("number-overflow", b"1.7976931348623159e308"),
        ("number-negative-overflow", b"[-1e999]"),
    ]),
];
