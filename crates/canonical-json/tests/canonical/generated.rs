//! Arbitrary JSON, and the many ways to spell it.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Json {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

pub fn number() -> impl Strategy<Value = f64> {
    prop_oneof![
        any::<u64>()
            .prop_map(f64::from_bits)
            .prop_filter("finite", |n| n.is_finite()),
        any::<i32>().prop_map(f64::from),
        (any::<i32>(), -30..30).prop_map(|(digits, power)| f64::from(digits) * 10_f64.powi(power)),
        (-1074..1024).prop_map(|power| f64::from(power).exp2()),
        Just(-0.0),
    ]
}

/// A double, spelled exactly, with up to a million zeros that its exponent cancels.
pub fn padded_number() -> impl Strategy<Value = (f64, String)> {
    let zeros = prop_oneof![0..2000_usize, 65_000..66_000_usize, 0..1_000_000_usize];
    (number(), zeros, any::<bool>(), 0..30_usize).prop_map(|(number, zeros, leading, pad)| {
        let plain = ryu_js::Buffer::new().format(number.abs()).to_owned();
        let (mantissa, power) = plain.split_once('e').unwrap_or((&plain, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let (padding, digits) = ("0".repeat(zeros), format!("{whole}{fraction}"));
        let places = |count: usize| i64::try_from(count).unwrap();
        let (mantissa, shift) = if leading || number == 0.0 {
            (format!("0.{padding}{digits}"), places(zeros + whole.len()))
        } else {
            let digits = digits.trim_start_matches('0');
            (
                format!("{digits}{padding}"),
                -places(zeros + fraction.len()),
            )
        };
        let sign = if number < 0.0 { "-" } else { "" };
        let power = power.parse::<i64>().unwrap() + shift;
        (number, format!("{sign}{mantissa}e{power:+0pad$}"))
    })
}

/// Long numbers that are seldom exact: one with a digit added to its exponent, or to its digits.
pub fn long_number() -> impl Strategy<Value = String> {
    (padded_number(), 0..10_u8, 0..3).prop_map(|((_, text), digit, place)| match place {
        0 => format!("{text}{digit}"),
        1 => text.replace('e', &format!("{digit}e")),
        _ => text,
    })
}

/// Strings that share long prefixes, and characters on which UTF-8 and UTF-16 order differ.
fn text() -> impl Strategy<Value = String> {
    let awkward = vec![
        'a', 'b', '"', '\\', '/', '\0', '\n', '\u{1f}', '\u{7f}', 'é', '\u{d7ff}', '\u{e000}',
        '\u{ffff}', '😀',
    ];
    let character = prop_oneof![3 => prop::sample::select(awkward), 1 => any::<char>()];
    (0..10_usize, vec(character, 0..5))
        .prop_map(|(shared, rest)| "k".repeat(shared) + &String::from_iter(rest))
}

pub fn json() -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::Bool),
        number().prop_map(Json::Number),
        text().prop_map(Json::Text),
    ];
    scalar.prop_recursive(4, 40, 6, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..6).prop_map(Json::Array),
            btree_map(text(), inner, 0..6).prop_map(Json::Object),
        ]
    })
}

/// Writes a value with random whitespace, member order, escapes and number forms.
pub struct Speller {
    rng: Rng,
    /// One choice in this many strays from the plainest spelling.
    odds: u32,
}

pub fn spell(value: &Json, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let odds = rng.choice([2, 10, 100]).unwrap();
    Speller { rng, odds }.value(value)
}

impl Speller {
    fn strays(&mut self) -> bool {
        self.rng.u32(..self.odds) == 0
    }

    fn spaced(&mut self, token: &str) -> String {
        let [before, after] = [(); 2].map(|()| {
            if self.strays() {
                self.rng
                    .choice([" ", "\t", "\r\n", "\n           "])
                    .unwrap()
            } else {
                ""
            }
        });
        format!("{before}{token}{after}")
    }

    fn value(&mut self, value: &Json) -> String {
        let token = match value {
            Json::Null => "null".into(),
            Json::Bool(value) => value.to_string(),
            Json::Number(number) if self.strays() => format!("{number:E}"),
            Json::Number(number) if self.strays() => format!("{number:.25e}"),
            Json::Number(number) => number.to_string(),
            Json::Text(text) => self.text(text),
            Json::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| self.value(item)).collect();
                format!("[{}]", self.spaced(&items.join(",")))
            }
            Json::Object(members) => {
                let member = |(name, value): (&String, _)| {
                    let name = self.text(name);
                    format!("{}:{}", self.spaced(&name), self.value(value))
                };
                let mut members: Vec<_> = members.iter().map(member).collect();
                if self.rng.bool() {
                    self.rng.shuffle(&mut members);
                }
                format!("{{{}}}", self.spaced(&members.join(",")))
            }
        };
        self.spaced(&token)
    }

    fn text(&mut self, text: &str) -> String {
        let mut out = String::from('"');
        for character in text.chars() {
            if self.strays() {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    write!(out, "\\u{unit:04X}").unwrap();
                }
            } else if character == '/' && self.rng.bool() {
                out += "\\/";
            } else {
                let quoted = serde_json::to_string(&character).unwrap();
                out += &quoted[1..quoted.len() - 1];
            }
        }
        out + "\""
    }
}
