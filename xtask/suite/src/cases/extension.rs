//! Whether a build cites all that the one before it did.

use crate::authoring::*;

const UNCHECKED: &str = "extension not checked";
const REMOVED: &str = "checkpoints removed since previous build";
const CHANGED: &str = "checkpoints changed since previous build";

/// An extension flag, with its count if it has one.
type Expected = Option<(&'static str, Option<u64>)>;

/// A build, and how many citations lie before its tail if it is a v2 record.
#[derive(Clone)]
struct Build(Value, Option<u64>);

fn listing(list: &[Value]) -> Build {
    Build(v1().with("checkpoints", list), None)
}

fn summarizing(list: &[Value], hidden: u8) -> Build {
    let record = v2().citing(list, list.len() - usize::from(hidden));
    Build(record, Some(hidden.into()))
}

impl Build {
    fn with(&self, path: &str, value: impl Into<Value>) -> Self {
        Self(self.0.with(path, value.into()), self.1)
    }
}

pub fn add(area: &mut Area) {
    lists(area);
    cut_offs(area);
    skipped(area);
    worked_example(area);
    #[rustfmt::skip]
    area.also_warns(CONTENT, 0, &[
        "earlier-has-no-list", "v1-entries-as-they-stand",
    ]);
    #[rustfmt::skip]
    area.also_warns(CONTENT, 1, &[
        "flag-before-links", "later-has-no-list",
    ]);
    #[rustfmt::skip]
    area.also_warns(CALLS, 1, &[
        "all-removed", "cut-off-before-removal", "flag-before-links", "one-removed",
        "removed-in-v1", "v1-to-v1",
    ]);
    #[rustfmt::skip]
    area.also_warns(ACTS, 1, &[
        "changed-in-v1", "cut-off-of-later-v1", "flag-before-links", "later-has-no-list",
        "removed-in-v1", "same-list-in-v1", "v2-to-v1",
    ]);
}

fn pair(case: &mut Draft, earlier: &Build, later: &Build, flag: Expected) {
    let later = later.with("previous_digest", digest(&earlier.0));
    case.bundle(&[&earlier.0, &later.0]).valid();
    for Build(record, hidden) in [earlier, &later] {
        if let Some(hidden) = hidden {
            case.summarized(record, *hidden);
        }
    }
    match flag {
        Some((flag, Some(count))) => case.counted_flag(flag, &digest(&later.0), count),
        Some((flag, None)) => case.flag(flag, &digest(&later.0)),
        None => case,
    };
}

fn lists(area: &mut Area) {
    let all = citations(7);
    let altered = |length: usize, index: usize| {
        let mut list = all[..length].to_vec();
        list[index] = citation(99);
        list
    };
    let (v1_of_3, v2_of_3) = (listing(&all[..3]), summarizing(&all[..3], 2));
    let (none, changed) = (summarizing(&[], 0), Some((CHANGED, None)));
    let swapped = [citation(2), citation(1), citation(3)];
    let loose = [
        citation(1).without("commitment_key_id"),
        citation(2).with("note", "kept"),
    ];
    #[rustfmt::skip]
    let groups = [
        ("EXTEND-WHEN EXTEND-CHANGED FOLD-STEP", "The later build cites all that the earlier did.", vec![
            ("v1-to-v2", v1_of_3.clone(), summarizing(&all[..4], 1), None),
            ("v2-to-v2", v2_of_3.clone(), summarizing(&all[..4], 1), None),
            ("v2-to-v1", v2_of_3.clone(), listing(&all[..4]), None),
            ("same-list", v2_of_3.clone(), summarizing(&all[..3], 0), None),
            ("same-list-in-v1", v2_of_3.clone(), listing(&all[..3]), None),
            ("from-nothing", none.clone(), summarizing(&all[..2], 0), None),
            ("tail-starts-at-the-end", v2_of_3.clone(), summarizing(&all[..5], 3), None),
            ("v1-entries-as-they-stand", listing(&loose), summarizing(&loose, 2), None),
        ]),
        ("EXTEND-REMOVED", "The later build has fewer citations.", vec![
            ("one-removed", v2_of_3.clone(), summarizing(&all[..2], 1), Some((REMOVED, Some(1)))),
            ("all-removed", v1_of_3.clone(), none.clone(), Some((REMOVED, Some(3)))),
            ("removed-in-v1", v2_of_3.clone(), listing(&all[..1]), Some((REMOVED, Some(2)))),
        ]),
        ("EXTEND-HIDDEN", "The tail starts too late to show where the earlier list ended.", vec![
            ("one-hidden", v2_of_3.clone(), summarizing(&all[..5], 4), Some((UNCHECKED, Some(1)))),
            ("four-hidden", v1_of_3.clone(), summarizing(&all, 7), Some((UNCHECKED, Some(4)))),
            ("hidden-from-nothing", none, summarizing(&all[..3], 2), Some((UNCHECKED, Some(2)))),
        ]),
        ("EXTEND-CHANGED", "One of the earlier citations is different now.", vec![
            ("changed-in-the-tail", v2_of_3.clone(), summarizing(&altered(4, 2), 1), changed),
            ("changed-before-the-tail", v1_of_3.clone(), summarizing(&altered(4, 0), 1), changed),
            ("changed-with-tail-at-the-end", v2_of_3.clone(), summarizing(&altered(4, 2), 3), changed),
            ("changed-in-v1", v2_of_3.clone(), listing(&altered(4, 2)), changed),
            ("reordered", v1_of_3, summarizing(&swapped, 0), changed),
        ]),
    ];
    for (rules, description, cases) in groups {
        for (name, earlier, later, flag) in cases {
            pair(area.case(name, rules, description), &earlier, &later, flag);
        }
    }
}

fn cut_offs(area: &mut Area) {
    let (earlier, later) = (listing(&citations(1)), summarizing(&citations(2), 1));
    let unchecked = Some((UNCHECKED, None));
    // The later build's cut-off is 2026-03-01T12:00:00.000Z. The corners of RFC 3339 are strict.
    #[rustfmt::skip]
    let times = [
        ("cut-off-a-millisecond-on", json!("2026-03-01T11:59:59.999Z"), None, false),
        ("cut-off-a-millisecond-back", json!("2026-03-01T12:00:00.001Z"), unchecked, false),
        ("cut-off-without-fraction", json!("2026-03-01T12:00:00Z"), None, false),
        ("cut-off-short-fraction", json!("2026-03-01T12:00:00.1Z"), unchecked, false),
        ("cut-off-microseconds", json!("2026-03-01T12:00:00.000999Z"), None, false),
        ("cut-off-east", json!("2026-03-01T13:30:00+01:30"), None, false),
        ("cut-off-west", json!("2026-03-01T10:31:00-01:30"), unchecked, false),
        ("cut-off-a-number", json!(0), unchecked, false),
        ("cut-off-date-only", json!("2026-01-01"), unchecked, false),
        ("cut-off-without-zone", json!("2026-01-01T00:00:00"), unchecked, false),
        ("cut-off-month-13", json!("2025-13-01T00:00:00Z"), unchecked, false),
        ("cut-off-leap-day", json!("2024-02-29T00:00:00Z"), None, false),
        ("cut-off-no-leap-day", json!("2025-02-29T00:00:00Z"), unchecked, true),
        ("cut-off-hour-24", json!("2026-01-01T24:00:00Z"), unchecked, true),
        ("cut-off-leap-second", json!("2026-03-01T11:59:60.5Z"), None, true),
        ("cut-off-offset-24", json!("2026-01-01T00:00:00+24:00"), unchecked, true),
        ("cut-off-lowercase", json!("2026-01-01t00:00:00z"), None, true),
        ("cut-off-with-a-space", json!("2026-01-01 00:00:00Z"), unchecked, true),
    ];
    for (name, time, flag, is_strict) in times {
        let description = changed("A v2 record follows a v1 record", "built_at", &time);
        let case = area.case(name, "EXTEND-CUTOFF EXTEND-INSTANT", &description);
        if !TIME.fits(&time) {
            case.also_warns(CONTENT, 0);
        }
        pair(case, &earlier.with("built_at", time), &later, flag);
        if is_strict {
            case.strict();
        }
    }

    let no_date = "2026-13-01T00:00:00.000Z";
    let (built_late, gathered_late) = (later.with("built_at", LATER), "2026-03-01T12:30:00.000Z");
    let late = built_late.with("lists_as_of", gathered_late);
    let undated = later.with("built_at", no_date).with("lists_as_of", no_date);
    #[rustfmt::skip]
    let cases = [
        ("cut-off-of-v2-is-lists-as-of", "A v2 record's `built_at` is no cut-off.", &built_late, later.clone(), None),
        ("cut-off-of-v2-went-back", "The later `lists_as_of` is the earlier time.", &late, built_late.clone(), unchecked),
        ("cut-off-later-is-no-date", "The later cut-off is a time but no instant.", &earlier, undated, unchecked),
        ("cut-off-before-removal", "The cut-off is looked at first.", &late, summarizing(&[], 0), unchecked),
        ("cut-off-of-later-v1", "A later v1 record's time does not matter.", &late, listing(&citations(2)), None),
    ];
    for (name, description, earlier, later, flag) in cases {
        pair(
            area.case(name, "EXTEND-CUTOFF", description),
            earlier,
            &later,
            flag,
        );
    }
}

/// In each case the later build has lost a citation, and is not flagged for it.
fn skipped(area: &mut Area) {
    let (full, emptied) = (summarizing(&citations(2), 1), summarizing(&[], 0));
    let listless = listing(&[]).with("checkpoints", json!({}));
    #[rustfmt::skip]
    let cases = [
        ("v1-to-v1", "Two v1 records are not compared.", listing(&citations(2)), listing(&[])),
        ("earlier-has-no-list", "The earlier build has no array to compare.", listless.with("built_at", LATER), full.clone()),
        ("later-has-no-list", "The later build has no array to compare.", full.clone(), listless),
    ];
    for (name, description, earlier, later) in cases {
        pair(
            area.case(name, "EXTEND-WHEN", description),
            &earlier,
            &later,
            None,
        );
    }

    let (earlier, later) = (&full.0, &emptied.0.after(&full.0));
    area.case(
        "earlier-forged",
        "EXTEND-WHEN",
        "An unsound build is not compared.",
    )
    .bundle(&[&forged(earlier), later])
    .invalid("0:signature_invalid")
    .summarized(later, 0);
    area.case(
        "later-forged",
        "EXTEND-WHEN",
        "An unsound build is not compared.",
    )
    .bundle(&[earlier, &forged(later)])
    .invalid("1:signature_invalid")
    .summarized(earlier, 1);
    area.case(
        "link-broken",
        "EXTEND-WHEN",
        "A broken link is not compared.",
    )
    .bundle(&[later, earlier])
    .invalid("0:chain_broken")
    .summarized(later, 0)
    .summarized(earlier, 1);

    let description = "A build that is broken is still sound, so it is compared with the next.";
    area.case("earlier-broken", "EXTEND-WHEN", description)
        .bundle(&[&v1(), earlier, later])
        .invalid("1:chain_broken")
        .summarized(earlier, 1)
        .summarized(later, 0)
        .counted_flag(REMOVED, &digest(later), 2)
        .also_warns(CALLS, 2);

    let strays = v1().with("checkpoints", json!([7, null]));
    let description = "A v1 record's length counts entries that are no citations.";
    let after_strays = emptied.0.after(&strays);
    area.case(
        "earlier-has-strays",
        "EXTEND-WHEN EXTEND-REMOVED",
        description,
    )
    .bundle(&[&strays, &after_strays])
    .valid()
    .summarized(&after_strays, 0)
    .counted_flag(REMOVED, &digest(&after_strays), 2)
    .also_warns(CONTENT, 0)
    .also_warns(CALLS, 1);

    let linking = v1().after(earlier).with("source_digest", hex64('e'));
    area.case(
        "flag-before-links",
        "INPUT-ORDER",
        "An extension flag comes before those of links.",
    )
    .bundle(&[earlier, &linking])
    .valid()
    .summarized(earlier, 1)
    .counted_flag(REMOVED, &digest(&linking), 1)
    .flag("linked statement not in bundle", &hex64('e'));
}

/// The bundle that `spec/example.md` follows.
fn worked_example(area: &mut Area) {
    let a = listing(&citations(2)).0.with("previous_digest", hex64('e'));
    let b = summarizing(&citations(4), 1).0.after(&a);
    let c = summarizing(&citations(7), 5).0.after(&b);
    let fork = summarizing(&citations(3), 0).0.after(&b);
    let rules = "CHAIN-TRUNCATED CHAIN-SUCCESSOR EXTEND-CHANGED EXTEND-HIDDEN INPUT-ORDER";
    area.case("worked-example", rules, "The chain in the specification.")
        .bundle(&[&a, &b, &c, &fork, &pr(&[&b])])
        .invalid("3:chain_broken")
        .flag("lineage truncated", &hex64('e'))
        .summarized(&b, 1)
        .summarized(&c, 5)
        .counted_flag(UNCHECKED, &digest(&c), 1)
        .summarized(&fork, 0)
        .also_warns(SUPERSEDED, 1);
}
