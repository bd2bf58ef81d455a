use std::time::{Duration, UNIX_EPOCH};

use conduct_record_model::read::unix_millis;
use conduct_record_model::{Count, Digest, Mmu, Time};

use crate::decode;

#[test]
fn a_count_is_judged_by_its_value() {
    for (text, value) in [
        ("3.0", 3),
        ("3e0", 3),
        ("-0", 0),
        ("9007199254740991", Count::MAX.get()),
    ] {
        assert_eq!(decode::<Count>(text).unwrap().get(), value);
    }
    for text in ["-1", "0.5", "9007199254740992", "1e300", "\"3\"", "null"] {
        assert!(decode::<Count>(text).is_err(), "{text}");
    }
}

#[test]
fn an_amount_has_one_spelling() {
    assert_eq!("9999999999999999999".parse(), Ok(Mmu::MAX));
    assert!(Mmu::try_from(Mmu::MAX.get() + 1).is_err());
    for text in ["", "01", "+1", "1.0", "10000000000000000000"] {
        assert!(text.parse::<Mmu>().is_err(), "{text}");
    }
}

#[test]
fn a_digest_has_one_spelling() {
    let empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    assert_eq!(Digest::of("").to_string(), empty);
    assert_eq!(empty.parse(), Ok(Digest::of("")));
    assert!(empty.to_uppercase().parse::<Digest>().is_err());
    assert!(format!("0x{empty}").parse::<Digest>().is_err());
}

#[test]
fn a_time_is_a_shape_and_an_instant_is_on_the_calendar() {
    assert_eq!(
        Time::from_unix_millis(1000).unwrap().as_str(),
        "1970-01-01T00:00:01.000Z"
    );
    assert!(Time::from_unix_millis(-(1 << 46)).is_err());
    assert!("2026-02-30T25:00:00.000Z".parse::<Time>().is_ok());
    for (text, millis) in [
        ("1970-01-01T00:00:01.5Z", Some(1500)),
        ("1970-01-01t00:00:00.0019999999999z", Some(1)),
        ("1970-01-01T01:30:00+01:30", Some(0)),
        ("1969-12-31T23:59:60-00:01", Some(59_000)),
        ("9999-12-31T23:59:59Z", Some(253_402_300_799_000)),
        ("2026-02-30T00:00:00Z", None),
        ("2026-01-01T00:00:00+24:00", None),
        ("2026-01-01T00:00:00", None),
        ("2026-01-01 00:00:00Z", None),
    ] {
        assert_eq!(unix_millis(text), millis, "{text}");
    }
}

#[test]
fn a_time_comes_from_the_clock_or_from_any_rfc_3339_spelling() {
    let clock = Time::try_from(UNIX_EPOCH + Duration::from_nanos(86_400_123_999_999)).unwrap();
    assert_eq!(clock.as_str(), "1970-01-02T00:00:00.123Z");
    assert_eq!(
        Time::from_rfc3339("1970-01-01t18:30:00.123999-05:30"),
        Ok(clock)
    );
    assert!(Time::from_rfc3339("2027-02-30T00:00:00Z").is_err());
    assert!(Time::try_from(UNIX_EPOCH - Duration::from_secs(1)).is_err());
}
