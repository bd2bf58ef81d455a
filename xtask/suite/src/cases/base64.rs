//! Each way to end a key or a signature, and what lax decoders skip.

use crate::authoring::*;

const ALPHABET: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

fn failing(case: &mut Draft, statements: &[Value], reason: &str) {
    let reasons: Vec<_> = (0..statements.len())
        .map(|index| format!("{index}:{reason}"))
        .collect();
    case.bundle(&statements.iter().collect::<Vec<_>>())
        .reasons(&reasons.iter().map(String::as_str).collect::<Vec<_>>())
        .strict();
}

/// The text with each last character that has a spare bit set, and with what a decoder may skip.
fn misspelled(text: &str, spare_bits: u32) -> Vec<String> {
    let (rest, last) = text.split_at(text.len() - 1);
    let with_spare_bits = |(index, _): &(usize, char)| index.trailing_zeros() < spare_bits;
    let endings = ALPHABET.char_indices().filter(with_spare_bits);
    let inserted = ["\n", "\r\n", " ", "=", "."].map(|stray| format!("{rest}{stray}{last}"));
    let replaced = ["\n", "=", "\u{e9}"].map(|stray| format!("{stray}{}", &text[1..]));
    let endings = endings.map(|(_, ending)| format!("{rest}{ending}"));
    endings.chain(inserted).chain(replaced).collect()
}

pub fn keys(area: &mut Area) {
    let ending_in = |ending| {
        let mut numbers = 3..=u8::MAX;
        numbers.find(|number| text_of(&jwk(*number)["x"]).ends_with(ending))
    };
    let numbers: Vec<_> = ALPHABET.chars().step_by(4).filter_map(ending_in).collect();
    assert_eq!(numbers.len(), 16);
    let signed = |number: &u8| {
        let statement = root().with("signing_key_id", &jwk(*number)["kid"]);
        signed_by(&key(*number), &statement)
    };
    let statements: Vec<_> = numbers.iter().map(signed).collect();
    let description = "Sixteen keys, one for each character that can end `x`.";
    area.case("x-every-ending", "KEY-USABLE", description)
        .bundle(&statements.iter().collect::<Vec<_>>())
        .keys(&numbers.into_iter().map(jwk).collect::<Vec<_>>())
        .valid();

    let spellings = misspelled(text_of(&jwk(1)["x"]), 2);
    let entry = |x| jwk(1).with("kid", x).with("x", x);
    let statement = |x| root().with("signing_key_id", x);
    let description = "Each other ending of `x`, and characters that a decoder may skip.";
    let case = area.case("x-every-misspelling", "KEY-USABLE", description);
    let statements: Vec<_> = spellings.iter().map(statement).collect();
    failing(case, &statements, "key_not_ed25519");
    case.keys(&spellings.iter().map(entry).collect::<Vec<_>>());

    conflicts(area);
}

fn conflicts(area: &mut Area) {
    let other = json!({"kid": "other", "x": "AA", "y": "AA", "n": "AA", "e": "AA"});
    #[rustfmt::skip]
    let cases = [
        ("y", other.clone(), other.with("y", "AQ"), true),
        ("e", other.clone(), other.with("e", "AQ"), true),
        ("k", other.with("k", "AA"), other.with("k", "AQ"), true),
        ("a-missing-string", other.clone(), other.without("n"), true),
        ("an-empty-string", other.without("n"), other.with("n", ""), true),
        ("double-padding", other.clone(), other.with("x", "AA=="), true),
        ("what-is-no-string", other.with("x", 1).without("y"), other.with("x", 2).with("y", ()), false),
        ("other-members", other.with("crv", "P-256"), other.with("kty", "RSA").with("y", "AA="), false),
    ];
    for (name, first, second, is_error) in cases {
        let description = "Two entries share an id that no statement names, and differ a little.";
        let case = area.case(
            &format!("one-id-differing-in-{name}"),
            "KEY-CONFLICT",
            description,
        );
        case.bare(&root()).keys(&[first, jwk(1), second]);
        if is_error {
            case.error();
        } else {
            case.valid().strict();
        }
    }
}

pub fn signatures(area: &mut Area) {
    let spellings = misspelled(text_of(&signed(&root())["signature"]), 4);
    let statement = |(signature, size)| root().with("tree_size", size).with("signature", signature);
    let statements: Vec<_> = spellings.iter().zip(0_u8..).map(statement).collect();
    let description = "Each other ending of a signature, and characters that a decoder may skip.";
    let case = area.case(
        "every-misspelling",
        "SIG-SPELLING SIG-ALPHABET",
        description,
    );
    failing(case, &statements, "signature_malformed");
}
