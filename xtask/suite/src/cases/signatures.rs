//! What a signature covers, how it is spelled, and the edge cases of Ed25519.

use base64ct::{Base64UrlUnpadded, Encoding};
use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, Scalar};
use sha2::{Digest, Sha512};

use crate::authoring::*;

const INVALID: &str = "0:signature_invalid";
/// y = 2, for which the curve has no x.
const NO_POINT: [u8; 32] = encoding(0x02, 0x00, 0x00);
/// The neutral point, with y = p + 1.
const UNREDUCED_NEUTRAL: [u8; 32] = encoding(0xee, 0xff, 0x7f);

pub fn add(area: &mut Area) {
    signed_members(area);
    spellings(area);
    scalars(area);
    weak_keys(area);
    weak_r(area);
    cofactor(area);
}

fn signed_members(area: &mut Area) {
    let extended = root().with(
        "extra",
        json!({"signature": "inner", "list": [1, 2], "é": 0.5}),
    );
    let genuine = signed(&extended);
    area.case(
        "unknown-members",
        "SIG-BYTES",
        "Unknown members are signed with the rest.",
    )
    .input(&genuine)
    .valid();
    #[rustfmt::skip]
    let tampered = [
        ("member-added", genuine.with("note", "added")),
        ("null-member-added", genuine.with("note", ())),
        ("alg-added", genuine.with("alg", "EdDSA")),
        ("unknown-member-removed", genuine.without("extra")),
        ("inner-signature-changed", genuine.with("extra.signature", "other")),
        ("array-reordered", genuine.with("extra.list", [2, 1])),
        ("number-made-a-string", genuine.with("tree_size", "3")),
        ("type-changed", genuine.with("typ", "AAP-Outcome/v1")),
    ];
    for (name, statement) in tampered {
        area.case(
            name,
            "SIG-BYTES STEP-SIGNATURE",
            "The statement was changed after signing.",
        )
        .input(&statement)
        .invalid(INVALID);
    }

    let signature = &genuine["signature"];
    let respelled = format!(
        "{{\r\n\t\"typ\" : \"AAP-TransparencyRoot\\/v1\", \"sign\\u0061ture\": {signature},\r\n\
         \t\"tree_size\": 0.30e1, \"signing_key_id\": \"conformance\\u002D1\",\r\n\
         \t\"extra\": {{\"\\u00e9\": 5E-1, \"signature\": \"inner\", \"list\": [ 1.0, 2 ]}},\r\n\
         \t\"root_hash\": \"{}\", \"published_at\": \"{NOON}\"\r\n}}\r\n",
        hex64('7'),
    );
    area.case(
        "respelled",
        "SIG-BYTES SIG-DIGEST",
        "Layout, order and spelling are not signed.",
    )
    .text(respelled)
    .expected_digest(&digest(&extended))
    .valid();
    area.case(
        "another-key",
        "SIG-EQUATION",
        "The signature is by a key other than the one named.",
    )
    .input(&signed_by(&key(2), &root()))
    .keys(&[jwk(1), jwk(2)])
    .invalid(INVALID);
}

fn spellings(area: &mut Area) {
    // A signature with both of the characters that standard base64 writes differently.
    let candidates = (0..1000).map(|size| signed(&root().with("tree_size", size)));
    let has_both = |it: &Value| {
        ['-', '_']
            .iter()
            .all(|&c| text_of(&it["signature"]).contains(c))
    };
    let Some(statement) = { candidates }.find(has_both) else {
        unreachable!("half of all signatures have both");
    };
    let good = text_of(&statement["signature"]);
    // The spare bits are the first four of what would be a 65th byte.
    let spare = |bits: u8| {
        let mut bytes = Base64UrlUnpadded::decode_vec(good).unwrap_or_default();
        bytes.push(bits << 4);
        base64url(&bytes)[..86].to_owned()
    };

    #[rustfmt::skip]
    let outside_alphabet = [
        ("85-characters", good[1..].to_owned()),
        ("87-characters", format!("{good}A")),
        ("88-characters", format!("{good}AA")),
        ("63-bytes", good[..84].to_owned()),
        ("plus-for-minus", good.replace('-', "+")),
        ("slash-for-underscore", good.replace('_', "/")),
        ("inner-space", format!("{} {}", &good[..40], &good[41..])),
        ("not-ascii", format!("é{}", &good[2..])),
        ("hex", hex64('a').repeat(2)),
    ];
    for (name, signature) in outside_alphabet {
        let description = "The signature is not 86 characters of base64url.";
        area.case(name, "SIG-ALPHABET STEP-SIGNATURE-FORM", description)
            .input(&statement.with("signature", signature))
            .invalid("0:signature_malformed");
    }
    for (name, signature) in [
        ("padded", format!("{good}==")),
        ("half-padded", format!("{good}=")),
        ("lowest-spare-bit", spare(1)),
        ("highest-spare-bit", spare(8)),
        ("final-line-feed", format!("{good}\n")),
    ] {
        let description = "The right 64 bytes, in another spelling.";
        area.case(name, "SIG-SPELLING STEP-SIGNATURE-FORM", description)
            .input(&statement.with("signature", signature))
            .invalid("0:signature_malformed")
            .strict();
    }
}

const fn encoding(first: u8, middle: u8, last: u8) -> [u8; 32] {
    let mut bytes = [middle; 32];
    (bytes[0], bytes[31]) = (first, last);
    bytes
}

fn encode(point: EdwardsPoint) -> [u8; 32] {
    point.compress().to_bytes()
}

/// A signature of `root()` with a chosen R and key, and S = nonce + k × secret.
struct Crafted {
    r: [u8; 32],
    s: [u8; 32],
    /// k mod 8, which decides what becomes of a key's small-order part.
    k_residue: u8,
    /// The same for the hash before it is reduced mod L.
    hash_residue: u8,
}

impl Crafted {
    fn new(public: [u8; 32], secret: Scalar, r: [u8; 32], nonce: Scalar) -> Self {
        let message = signed_bytes(&root());
        let hash: [u8; 64] = Sha512::digest([&r, &public, message.as_bytes()].concat()).into();
        let k = Scalar::from_bytes_mod_order_wide(&hash);
        Self {
            r,
            s: (nonce + k * secret).to_bytes(),
            k_residue: k.as_bytes()[0] % 8,
            hash_residue: hash[0] % 8,
        }
    }

    /// Tries nonces until k has this residue. R is the nonce's point plus `offset`.
    fn with_residue(public: [u8; 32], secret: Scalar, offset: EdwardsPoint, residue: u8) -> Self {
        let mut nonce = Scalar::ZERO;
        loop {
            nonce += Scalar::ONE;
            let r = encode(EdwardsPoint::mul_base(&nonce) + offset);
            let crafted = Self::new(public, secret, r, nonce);
            if crafted.k_residue == residue && crafted.hash_residue != residue {
                return crafted;
            }
        }
    }

    fn statement(&self) -> Value {
        root().with("signature", base64url(&[self.r, self.s].concat()))
    }
}

fn first_key() -> ([u8; 32], Scalar) {
    (key(1).verifying_key().to_bytes(), key(1).to_scalar())
}

fn scalars(area: &mut Area) {
    let (public, secret) = first_key();
    let good = Crafted::with_residue(public, secret, EIGHT_TORSION[0], 0);
    area.case(
        "chosen-nonce",
        "SIG-SCALAR SIG-EQUATION",
        "Any nonce gives a good signature.",
    )
    .input(&good.statement())
    .valid();

    let plus_order = |s: [u8; 32]| {
        // -1 is L - 1, so the first carry makes it L.
        let (order_less_one, mut carry) = ((-Scalar::ONE).to_bytes(), true);
        std::array::from_fn(|index| {
            let sum;
            (sum, carry) = s[index].carrying_add(order_less_one[index], carry);
            sum
        })
    };
    let with_bits = |index: usize, bits: u8| {
        let mut s = good.s;
        s[index] ^= bits;
        s
    };
    #[rustfmt::skip]
    let cases = [
        ("s-plus-order", "SIG-SCALAR", "S + L satisfies the equation too.", plus_order(good.s)),
        ("s-plus-twice-order", "SIG-SCALAR", "S + 2L satisfies the equation too.", plus_order(plus_order(good.s))),
        ("s-top-bit", "SIG-SCALAR", "Bit 255 of S is set, and must not be masked.", with_bits(31, 0x80)),
        ("s-equal-to-order", "SIG-SCALAR", "S is L.", plus_order([0; 32])),
        ("s-zero", "SIG-EQUATION", "S is in range and wrong.", [0; 32]),
        ("s-one-bit-off", "SIG-EQUATION", "S is in range and wrong.", with_bits(0, 1)),
    ];
    for (name, rules, description, s) in cases {
        area.case(name, rules, description)
            .input(&Crafted { s, ..good }.statement())
            .invalid(INVALID);
    }
}

fn weak_keys(area: &mut Area) {
    let canonical = EIGHT_TORSION.iter().enumerate();
    let canonical = canonical.map(|(index, &point)| (index.to_string(), encode(point)));
    let non_canonical = [
        ("unreduced-neutral", UNREDUCED_NEUTRAL),
        ("unreduced-order-4", encoding(0xed, 0xff, 0x7f)),
        ("neutral-with-sign", encoding(0x01, 0x00, 0x80)),
        ("order-2-with-sign", encoding(0xec, 0xff, 0xff)),
    ];
    let non_canonical = non_canonical.map(|(name, bytes)| (name.to_owned(), bytes));
    for (name, public) in canonical.chain(non_canonical) {
        let forgery = Crafted::with_residue(public, Scalar::ZERO, EIGHT_TORSION[0], 0);
        let description = "The equation holds, as anyone can make it under a key of small order.";
        area.case(
            &format!("small-order-key-{name}"),
            "SIG-KEY-POINT",
            description,
        )
        .input(&forgery.statement())
        .keys(&[jwk_of(KID_1, &public)])
        .invalid(INVALID);
    }
    let description = "The key is usable, being 32 bytes, but they are no point.";
    area.case("key-off-curve", "SIG-KEY-POINT KEY-USABLE", description)
        .bare(&root())
        .keys(&[jwk_of(KID_1, &NO_POINT)])
        .invalid(INVALID);
}

/// Tries keys with a part of order 8 until k has the residue that turns that part into `r`.
fn holding_with_small_r(r: EdwardsPoint, residue: u8) -> ([u8; 32], Crafted) {
    let (_, mut secret) = first_key();
    loop {
        secret += Scalar::ONE;
        let public = encode(EdwardsPoint::mul_base(&secret) + EIGHT_TORSION[1]);
        let crafted = Crafted::new(public, secret, encode(r), Scalar::ZERO);
        if crafted.k_residue == residue {
            return (public, crafted);
        }
    }
}

fn weak_r(area: &mut Area) {
    let (public, secret) = first_key();
    for (name, r) in [
        ("r-neutral", encode(EIGHT_TORSION[0])),
        ("r-order-2", encode(EIGHT_TORSION[4])),
        ("r-order-4", encode(EIGHT_TORSION[2])),
        ("r-order-8", encode(EIGHT_TORSION[1])),
        ("r-unreduced-neutral", UNREDUCED_NEUTRAL),
        ("r-neutral-with-sign", encoding(0x01, 0x00, 0x80)),
    ] {
        area.case(
            name,
            "SIG-R-POINT",
            "The key's holder signed with an R of small order.",
        )
        .input(&Crafted::new(public, secret, r, Scalar::ZERO).statement())
        .invalid(INVALID)
        .strict();
    }
    for (index, &r) in (0_u8..8).zip(&EIGHT_TORSION) {
        let (public, crafted) = holding_with_small_r(r, (8 - index) % 8);
        let description = "R has small order, and so has a part of the key. The equation holds.";
        area.case(
            &format!("r-small-order-{index}-holds"),
            "SIG-R-POINT",
            description,
        )
        .input(&crafted.statement())
        .keys(&[jwk_of(KID_1, &public)])
        .invalid(INVALID)
        .strict();
    }
    area.case("r-off-curve", "SIG-R-POINT", "R is no point.")
        .input(&Crafted::new(public, secret, NO_POINT, Scalar::ONE).statement())
        .invalid(INVALID);
}

fn cofactor(area: &mut Area) {
    let (public, secret) = first_key();
    let [neutral, torsion, ..] = EIGHT_TORSION;
    let mixed = encode(EdwardsPoint::mul_base(&secret) + torsion);

    let description = "A point of order 8 was added, so the equation holds only times 8.";
    for (name, public, offset) in [("mixed-r", public, torsion), ("mixed-key", mixed, neutral)] {
        area.case(name, "SIG-EQUATION", description)
            .input(&Crafted::with_residue(public, secret, offset, 1).statement())
            .keys(&[jwk_of(KID_1, &public)])
            .invalid(INVALID)
            .strict();
    }
    let description = "The key is outside the subgroup, and with k reduced the equation holds.";
    for (name, offset, residue) in [
        ("mixed-key-holds", neutral, 0),
        ("mixed-both-hold", -torsion, 1),
    ] {
        area.case(name, "SIG-KEY-POINT SIG-EQUATION", description)
            .input(&Crafted::with_residue(mixed, secret, offset, residue).statement())
            .keys(&[jwk_of(KID_1, &mixed)])
            .valid();
    }
    let description = "The key is not one of the published three, so nothing is warned of.";
    area.case("unlisted-key", "WARN-TEST-KEY", description)
        .input(&Crafted::with_residue(mixed, secret, neutral, 0).statement())
        .keys(&[jwk_of(KID_1, &mixed)])
        .valid()
        .warnings(&[]);
}
