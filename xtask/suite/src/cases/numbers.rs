//! Numbers that libraries read or write in different ways: ties, long digits and long exponents.

use crate::authoring::*;
use crate::{Outcome, Request};

/// Where some parsers stop reading an exponent.
const LONG: usize = 65_536;

pub fn canonical_forms(area: &mut Area) {
    let half = "9007199254740993";
    #[rustfmt::skip]
    let cases: [(_, _, &[(&str, usize)], _); 14] = [
        ("tie-rounded-down", "Two shortest spellings are equally close, and the even one is the lower.",
            &[("[1125899906842624.25,1125899906842624.3,2.98023223876953125e-8]", 1)], Some("[1125899906842624.2,1125899906842624.2,2.9802322387695312e-8]")),
        ("tie-rounded-up", "Two shortest spellings are equally close, and the even one is the higher.",
            &[("[1125899906842624.75,1125899906842624.7]", 1)], Some("[1125899906842624.8,1125899906842624.8]")),
        ("closest-of-the-shortest", "Of several shortest spellings, the closest is written.",
            &[("[7e-324,9e-324,9.999999999999999e22,5.960464477539063e-8,2.2250738585072011e-308]", 1)], Some("[5e-324,1e-323,1e+23,5.960464477539063e-8,2.225073858507201e-308]")),
        ("each-layout", "Several digits in each layout, with either sign.",
            &[("[-1.5e21,123e18,-123e-2,0.5,-123e-8,123e-9,1e100,-1.5e-100]", 1)], Some("[-1.5e+21,123000000000000000000,-1.23,0.5,-0.00000123,1.23e-7,1e+100,-1.5e-100]")),
        ("largest-before-overflow", "It rounds down to the largest double.", &[("1.7976931348623158e308", 1)], Some("1.7976931348623157e+308")),
        ("tie-broken-far-out", "The last of 2,000 digits decides the rounding.", &[(half, 1), (".", 1), ("0", 2000), ("1", 1)], Some("9007199254740994")),
        ("tie-with-long-zeros", "Zeros do not break a tie.", &[(half, 1), (".", 1), ("0", 2000)], Some("9007199254740992")),
        ("long-exponent-cancels-zeros", "A long exponent is read to its end.", &[("3", 1), ("0", 10 * LONG), ("e-655360", 1)], Some("3")),
        ("long-exponent-cancels-fraction", "A long exponent is read to its end.", &[("0.", 1), ("0", 10 * LONG - 1), ("3e655360", 1)], Some("3")),
        ("long-exponent-underflows", "Its first five digits would cancel the zeros.", &[("3", 1), ("0", LONG), ("e-655360", 1)], Some("0")),
        ("long-exponent-overflows", "Its first five digits would cancel the zeros.", &[("0.", 1), ("0", LONG - 1), ("3e655360", 1)], None),
        ("exponent-with-leading-zeros", "An exponent may begin with any number of zeros.", &[("3e", 1), ("0", 5000), ("2", 1)], Some("300")),
        ("exponent-past-64-bits", "The exponent must not wrap around.", &[("[3e-4294967296,3e-18446744073709551616,0e18446744073709551616]", 1)], Some("[0,0,0]")),
        ("exponent-past-32-bits-overflows", "The exponent must not wrap around.", &[("3e4294967296", 1)], None),
    ];
    for (name, description, pieces, output) in cases {
        let case = area.case(&format!("number-{name}"), "JSON-NUMBER", description);
        let input = "input.json".to_owned();
        given(case, pieces).asks(Request::Canonicalize { input });
        match output {
            Some(output) => case.expects(Outcome::Valid, json!({"output": output})),
            None => case.error(),
        };
    }
}

fn given<'a>(case: &'a mut Draft, pieces: &[(&str, usize)]) -> &'a mut Draft {
    if pieces.iter().any(|(_, times)| *times > 1) {
        return case.described("input.json", pieces);
    }
    let text: String = pieces.iter().map(|(text, _)| *text).collect();
    case.file("input.json", text)
}

pub fn exactness(area: &mut Area) {
    let tie = json!(1_125_899_906_842_624.2);
    #[rustfmt::skip]
    let cases: [(_, _, &[(&str, usize)], _); 17] = [
        ("exact-even-side-of-a-tie", tie.clone(), &[("1125899906842624.2", 1)], true),
        ("number-odd-side-of-a-tie", tie, &[("1125899906842624.3", 1)], false),
        ("exact-long-zeros", json!(3), &[("3", 1), ("0", LONG), ("e-65536", 1)], true),
        ("exact-long-exponent", json!(3), &[("3", 1), ("0", 10 * LONG), ("e-655360", 1)], true),
        ("exact-long-fraction", json!(3), &[("0.", 1), ("0", 10 * LONG - 1), ("3e655360", 1)], true),
        ("exact-exponent-with-leading-zeros", json!(300), &[("3e+", 1), ("0", 5000), ("2", 1)], true),
        ("exact-zero-with-long-exponent", json!(0), &[("-0.0E-", 1), ("9", 5000)], true),
        ("exact-smallest", json!(5e-324), &[("0.5e-323", 1)], true),
        ("number-exponent-cut-short", json!(3), &[("3", 1), ("0", LONG), ("e-655360", 1)], false),
        ("number-exponent-cut-short-upward", json!(3), &[("0.", 1), ("0", LONG - 1), ("3e655360", 1)], false),
        ("number-exponent-wraps-32-bits", json!(3), &[("3e4294967296", 1)], false),
        ("number-exponent-wraps-64-bits", json!(3), &[("3e-18446744073709551616", 1)], false),
        ("number-overflow-with-long-exponent", json!(null), &[("1e", 1), ("9", 5000)], false),
        ("number-last-digit-far-out", json!(3), &[("3.", 1), ("0", LONG), ("1", 1)], false),
        ("number-negative-underflow", json!(0), &[("-1E-400", 1)], false),
        ("number-underflow-without-exponent", json!(0), &[("0.", 1), ("0", 400), ("1", 1)], false),
        ("number-subnormal", json!(5e-324), &[("4.9e-324", 1)], false),
    ];
    for (name, value, spelling, is_exact) in cases {
        let statement = signed(&root().with("tree_size", &value));
        let text = json_file(&statement.with("tree_size", "#"));
        let (before, after) = text.split_once("\"#\"").unwrap_or_default();
        let description = format!(
            "`{}` was signed, and the number in its place is {}.",
            canonical(&value),
            if is_exact { "the same" } else { "another" },
        );
        let case = area.case(name, "INPUT-NUMBER JSON-EXACT", &description);
        let pieces = [&[(before, 1)], spelling, &[(after, 1)]].concat();
        given(case.input(&statement), &pieces);
        if is_exact {
            case.valid();
        } else {
            case.invalid("number_not_exact").strict();
        }
    }
    let text = json_file(&bundle(&[&root()])).replacen('{', r#"{"a":[{"b":1e-999},1],"#, 1);
    let description = "A number that nothing signs or reads has to be exact too.";
    area.case("number-in-unsigned-member", "INPUT-NUMBER", description)
        .text(text)
        .invalid("number_not_exact")
        .strict();
}
