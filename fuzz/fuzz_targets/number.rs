//! Numbers far longer than a fuzzer would write: moving the point must not change the value.
#![no_main]

use conduct_canonical_json::{Document, MAX_DEPTH, canonicalize};

libfuzzer_sys::fuzz_target!(|input: (u64, i32, u32)| {
    let (digits, power, zeros) = (input.0.max(1), i64::from(input.1), input.2 % 1_000_000);
    let read = |text: String| {
        let is_exact = Document::parse_exact(&text, MAX_DEPTH).is_ok();
        (canonicalize(&text).ok(), is_exact)
    };
    let (padding, zeros) = ("0".repeat(zeros as usize), i64::from(zeros));
    let places = i64::from(digits.ilog10()) + 1;
    let short = read(format!("{digits}e{power}"));
    assert_eq!(read(format!("{digits}{padding}e{}", power - zeros)), short);
    let power = power + zeros + places;
    assert_eq!(read(format!("0.{padding}{digits}e{power}")), short);
});
