//! Reading a v1 record's `built_at` as an instant, to the millisecond.

use crate::authoring::*;

pub fn add(area: &mut Area) {
    exact(area);
    refused(area);
}

/// A v1 record built at `time`, and then a v2 record with this cut-off.
fn pair(area: &mut Area, name: &str, time: &str, cut_off: &str, is_checked: bool) {
    let earlier = v1().with("built_at", time);
    let later = v2().with("built_at", cut_off).with("lists_as_of", cut_off);
    let later = later.after(&earlier);
    let description = format!("A cut-off of `{cut_off}` follows one of `{}`.", json!(time));
    let case = area.case(&format!("instant-{name}"), "EXTEND-INSTANT", &description);
    case.bundle(&[&earlier, &later]).valid().strict();
    case.summarized(&later, 1);
    if !is_checked {
        case.flag("extension not checked", &digest(&later));
    }
    if !TIME.fits(&json!(time)) {
        case.also_warns(CONTENT, 0);
    }
}

/// Each instant, the same in UTC, and the millisecond before it.
fn exact(area: &mut Area) {
    #[rustfmt::skip]
    let instants = [
        ("west-into-march", "2026-02-28T23:30:00-00:30", "2026-03-01T00:00:00.000Z", "2026-02-28T23:59:59.999Z"),
        ("far-east", "2026-03-01T23:58:07.25+23:59", "2026-02-28T23:59:07.250Z", "2026-02-28T23:59:07.249Z"),
        ("far-west", "2026-03-01T19:00:30.5-12:45", "2026-03-02T07:45:30.500Z", "2026-03-02T07:45:30.499Z"),
        ("minus-zero", "2026-03-01T12:00:01-00:00", "2026-03-01T12:00:01.000Z", "2026-03-01T12:00:00.999Z"),
        ("leap-second", "2026-03-01T11:07:60.5Z", "2026-03-01T11:07:59.500Z", "2026-03-01T11:07:59.499Z"),
        ("long-fraction", "2026-03-01T12:00:00.12399999999999999999Z", "2026-03-01T12:00:00.123Z", "2026-03-01T12:00:00.122Z"),
        ("into-2000", "1999-12-31T23:00:00-01:00", "2000-01-01T00:00:00.000Z", "1999-12-31T23:59:59.999Z"),
        ("out-of-2000", "2000-01-01T00:00:00+00:01", "1999-12-31T23:59:00.000Z", "1999-12-31T23:58:59.999Z"),
        ("second-59", "2026-03-01T12:00:59Z", "2026-03-01T12:00:59.000Z", "2026-03-01T12:00:58.999Z"),
        ("leap-century", "2000-03-01T00:00:00+00:01", "2000-02-29T23:59:00.000Z", "2000-02-29T23:58:59.999Z"),
        ("plain-century", "2100-03-01T00:00:00+00:01", "2100-02-28T23:59:00.000Z", "2100-02-28T23:58:59.999Z"),
        ("before-1970", "1969-12-31T23:59:59.9999Z", "1969-12-31T23:59:59.999Z", "1969-12-31T23:59:59.998Z"),
        ("year-0", "0000-02-29T00:00:00Z", "0000-02-29T00:00:00.000Z", "0000-02-28T23:59:59.999Z"),
        ("year-100", "0099-12-31T23:59:00-00:01", "0100-01-01T00:00:00.000Z", "0099-12-31T23:59:59.999Z"),
        ("year-9999", "9999-12-31T23:59:59.999z", "9999-12-31T23:59:59.999Z", "9999-12-31T23:59:59.998Z"),
    ];
    for (name, time, same, before) in instants {
        pair(area, &format!("{name}-reached"), time, same, true);
        pair(area, &format!("{name}-missed"), time, before, false);
    }
    let (first, last) = ("0000-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999Z");
    pair(area, "earliest", "0000-01-01T00:00:00+23:59", first, true);
    pair(area, "latest", "9999-12-31T23:59:59-23:59", last, false);
    pair(area, "widest-gap", first, last, true);
}

/// A lax reader would take each for a time before the later cut-off.
fn refused(area: &mut Area) {
    for (name, time) in [
        ("minute-60", "2020-01-01T00:60:00Z"),
        ("second-61", "2020-01-01T00:00:61Z"),
        ("month-0", "2020-00-01T00:00:00Z"),
        ("day-0", "2020-01-00T00:00:00Z"),
        ("april-31", "2020-04-31T00:00:00Z"),
        ("leap-day-of-1900", "1900-02-29T00:00:00Z"),
        ("offset-minute-60", "2020-01-01T00:00:00+00:60"),
        ("offset-without-colon", "2020-01-01T00:00:00+0100"),
        ("offset-in-hours", "2020-01-01T00:00:00+01"),
        ("offset-in-seconds", "2020-01-01T00:00:00+01:00:00"),
        ("offset-without-sign", "2020-01-01T00:00:00 01:00"),
        ("other-zone-letter", "2020-01-01T00:00:00A"),
        ("zone-name-after", "2020-01-01T00:00:00Z[UTC]"),
        ("final-line-feed", "2020-01-01T00:00:00Z\n"),
        ("leading-space", " 2020-01-01T00:00:00Z"),
        ("comma-fraction", "2020-01-01T00:00:00,5Z"),
        ("empty-fraction", "2020-01-01T00:00:00.Z"),
        ("one-digit-hour", "2020-01-01T1:00:00Z"),
        ("without-seconds", "2020-01-01T00:00Z"),
        ("without-dashes", "20200101T000000Z"),
        ("signed-year", "+002020-01-01T00:00:00Z"),
        ("other-digits", "2020-01-0\u{661}T00:00:00Z"),
    ] {
        pair(area, name, time, NOON, false);
    }
}
