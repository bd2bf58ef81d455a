//! Checking the two full lists against a v2 record.

use std::ops::RangeInclusive;

use super::list_pages::MISMATCH;
use crate::authoring::*;

pub fn add(area: &mut Area) {
    citation_lists(area);
    tails(area);
    act_lists(area);
    decision_ids(area);
    lowercasing(area);
    groups(area);
    #[rustfmt::skip]
    area.unsettled(&[
        "checkpoints-null", "acts-null", "acts-id-null", "acts-id-empty", "acts-id-257-units",
        "acts-id-257-units-in-pairs", "acts-id-lowercased-in-full",
    ]);
}

/// Checks one list against a record that has one citation before its tail.
fn check(case: &mut Draft, record: &Value, part: &str, list: &Value, result: &str) {
    let entries = match part {
        "checkpoints" => parts(record, result, "not_supplied"),
        _ => parts(record, "not_supplied", result),
    };
    case.bare(record)
        .lists(&page(record).with(part, list))
        .reasons(if result == "ok" { &[] } else { &[MISMATCH] })
        .summarized(record, 1)
        .lists_checked(&entries);
}

fn citation_lists(area: &mut Area) {
    let good = json!(citations(3));
    let [a, b, c] = [1, 2, 3].map(citation);
    #[rustfmt::skip]
    let cases = [
        ("null", json!(null), "list_malformed"),
        ("an-object", json!({}), "list_malformed"),
        ("entry-null", json!([null, b, c]), "list_malformed"),
        ("entry-with-content", good.with("0.prompt", "Fix the bug"), "list_malformed"),
        ("entry-half-bound", good.with("0.commitment_signature", ()), "list_malformed"),
        ("too-long-then-malformed", json!([a, b, c, a, 7]), "list_malformed"),
        ("one-short", json!([b, c]), "count_mismatch"),
        ("one-more", json!([a, a, b, c]), "count_mismatch"),
        ("one-unbound", json!([unbound(&a), b, c]), "binding_count_mismatch"),
        ("one-unhashed", json!([unhashed(&a), b, c]), "binding_count_mismatch"),
        ("unbound-in-the-tail", json!([a, b, unbound(&c)]), "binding_count_mismatch"),
        ("first-of-tail-changed", good.with("1.checkpoint_id", "ic-9"), "tail_mismatch"),
        ("last-of-tail-changed", good.with("2.card_hash", hex64('d')), "tail_mismatch"),
        ("tail-reordered", json!([a, c, b]), "tail_mismatch"),
        ("changed-before-the-tail", good.with("0.checkpoint_id", "ic-9"), "digest_mismatch"),
    ];
    for (name, list, result) in cases {
        let description = format!("The first thing wrong with the citations is `{result}`.");
        let case = area.case(
            &format!("checkpoints-{name}"),
            "LISTS-CHECKPOINTS",
            &description,
        );
        check(case, &v2(), "checkpoints", &list, result);
    }
}

fn tails(area: &mut Area) {
    let mixed = [
        unbound(&citation(1)),
        unhashed(&citation(2)),
        unhashed(&citation(3)),
    ];
    let record = v2().citing(&mixed, 3);
    let fold = fold(citation_seed(), &mixed);
    area.case(
        "checkpoints-mixed",
        "LISTS-CHECKPOINTS",
        "Some citations are unbound or unhashed.",
    )
    .bare(&record)
    .lists(&page(&record).with("checkpoints", &mixed))
    .valid()
    .summarized(&record, 0)
    .counted_flag("card hash not recorded", &fold, 2)
    .counted_flag("card not bound", &fold, 1)
    .lists_checked(&parts(&record, "ok", "not_supplied"));

    for (name, count, tail) in [
        ("checkpoints-no-tail", 1, 0),
        ("checkpoints-full-tail", 33, 32),
    ] {
        let case = area.case(
            name,
            "LISTS-CHECKPOINTS",
            &format!("The tail has {tail} citations."),
        );
        let list = citations(count);
        check(
            case,
            &v2().citing(&list, tail),
            "checkpoints",
            &json!(list),
            "ok",
        );
    }
    let empty = v2().citing(&[], 0).summing(&[], &[]);
    area.case(
        "both-empty",
        "LISTS-CHECKPOINTS LISTS-ACTS",
        "Empty lists fold to their seeds.",
    )
    .bare(&empty)
    .lists(
        &page(&empty)
            .with("checkpoints", json!([]))
            .with("acts", json!([])),
    )
    .valid()
    .summarized(&empty, 0)
    .lists_checked(&parts(&empty, "ok", "ok"));
}

fn act_lists(area: &mut Area) {
    let (disclosed, tuples) = (json!(v2_decisions()), undisclosed(&v2_decisions()));
    let good = json!(tuples);
    let misnamed = disclosed.with("0.decision_id", "d-9");
    #[rustfmt::skip]
    let cases = [
        ("with-ids", disclosed.clone(), "ok"),
        ("with-one-id-in-capitals", good.with("1.decision_id", "D-2"), "ok"),
        ("null", json!(null), "list_malformed"),
        ("entry-a-string", good.with("0", "Bash"), "list_malformed"),
        ("entry-with-arguments", good.with("0.arguments", "ls"), "list_malformed"),
        ("entry-without-withheld", good.without("0.tool_withheld"), "list_malformed"),
        ("entry-without-tool", good.without("1.tool_name"), "list_malformed"),
        ("ref-in-capitals", good.with("0.decision_ref", hex64('A')), "list_malformed"),
        ("mode-unknown", good.with("0.mode", "audit"), "list_malformed"),
        ("verdict-unknown", good.with("0.verdict", "allow"), "list_malformed"),
        ("tool-with-a-space", good.with("0.tool_name", "rm -rf"), "list_malformed"),
        ("withheld-a-number", good.with("1.tool_withheld", 0), "list_malformed"),
        ("withheld-with-a-tool", good.with("0.tool_withheld", true), "list_malformed"),
        ("id-null", good.with("0.decision_id", ()), "list_malformed"),
        ("id-empty", good.with("0.decision_id", ""), "list_malformed"),
        ("wrong-id-then-malformed", misnamed.with("2", 7), "list_malformed"),
        ("wrong-id", misnamed.clone(), "decision_ref_mismatch"),
        ("wrong-id-and-one-short", json!([misnamed[0], tuples[1]]), "decision_ref_mismatch"),
        ("one-short", json!(tuples[..2]), "count_mismatch"),
        ("one-more", json!([tuples[0], tuples[1], tuples[2], tuples[2]]), "count_mismatch"),
        ("reordered", json!([tuples[2], tuples[1], tuples[0]]), "digest_mismatch"),
        ("tool-changed", good.with("0.tool_name", "Read"), "digest_mismatch"),
        ("withheld-changed", good.with("1.tool_withheld", true), "digest_mismatch"),
    ];
    for (name, list, result) in cases {
        let description = format!("Checking the acts gives `{result}`.");
        let case = area.case(&format!("acts-{name}"), "LISTS-ACTS FOLD-ACT", &description);
        check(case, &v2(), "acts", &list, result);
    }
}

fn decision_ids(area: &mut Area) {
    let same = |id: String| (id.clone(), id);
    #[rustfmt::skip]
    let cases = [
        ("id-256-units", same("a".repeat(256)), "ok"),
        ("id-257-units", same("a".repeat(257)), "list_malformed"),
        ("id-256-units-in-pairs", same("\u{1f600}".repeat(128)), "ok"),
        ("id-257-units-in-pairs", same("\u{1f600}".repeat(128) + "a"), "list_malformed"),
        ("id-lowercased-in-full", ("ÉİΟΣ".to_owned(), "éi\u{307}ος".to_owned()), "ok"),
    ];
    for (name, (id, lowercase), result) in cases {
        let tuple = decision(&lowercase, &act("off", "pass", None)).with("decision_id", id);
        let list = [tuple];
        let record = v2().summing(&list, &[row("off", "pass", None, 1)]);
        let description = "An id is measured in UTF-16 code units, and hashed in lowercase.";
        let case = area.case(&format!("acts-{name}"), "LISTS-ACTS FOLD-ACT", description);
        check(case, &record, "acts", &json!(list), result);
    }
}

/// Each id, with its lowercase, is disclosed in one list.
fn lowercased(case: &mut Draft, ids: &[(String, String)], result: &str) {
    let tuple = |(id, lowercase): &(String, String)| {
        decision(lowercase, &act("off", "pass", None)).with("decision_id", id)
    };
    let list: Vec<_> = ids.iter().map(tuple).collect();
    let record = v2().summing(&list, &[row("off", "pass", None, list.len() as u64)]);
    check(case.strict(), &record, "acts", &json!(list), result);
}

fn lowercasing(area: &mut Area) {
    let (rule, wrong) = ("FOLD-LOWERCASE", "decision_ref_mismatch");
    #[rustfmt::skip]
    let cases = [
        ("sigma-after-a-changed-letter", "ʕΣ", "ʕς", "ok"),
        ("sigma-as-in-unicode-17", "ʕΣ", "ʕσ", wrong),
        ("sigma-in-each-place", "Σ ΣΑ ΑΣΑ ΑΣ-ΣΣ1Σ", "σ σα ασα ας-σς1σ", "ok"),
        ("sigma-beside-a-full-stop", "Α.Σ ΑΣ.Α", "α.σ ας.α", "ok"),
        ("sigma-after-dotted-i", "İΣ", "i\u{307}ς", "ok"),
        ("small-letters-stay", "ςßſıµ", "ςßſıµ", "ok"),
        ("newer-capitals-stay", "\u{1c89}\u{a7cb}\u{a7dc}\u{10d50}\u{16ea0}", "\u{1c89}\u{a7cb}\u{a7dc}\u{10d50}\u{16ea0}", "ok"),
        ("newer-capital-lowercased", "\u{1c89}", "\u{1c8a}", wrong),
        ("not-trimmed-or-normalized", " E\u{301}\n", " e\u{301}\n", "ok"),
    ];
    for (name, id, lowercase, result) in cases {
        let description = "Lowercasing does not follow a library's version of Unicode.";
        let case = area.case(&format!("acts-id-{name}"), rule, description);
        lowercased(case, &[(id.into(), lowercase.into())], result);
    }

    let ranges = letter_ranges();
    let is_letter = |it: &char| ranges.iter().any(|range| range.contains(it));
    let letters: Vec<_> = ranges.iter().cloned().flatten().collect();
    let each = |run: &[char]| {
        let lowercase = run.iter().flat_map(|letter| letter.to_lowercase());
        (run.iter().collect(), lowercase.collect())
    };
    let ids: Vec<_> = letters.chunks(128).map(each).collect();
    let case = area.case("acts-id-every-letter", rule, "Each letter of the ranges.");
    lowercased(case, &ids, "ok");

    let before_sigma = |range: &RangeInclusive<char>| {
        let (first, last) = (u32::from(*range.start()), u32::from(*range.end()));
        let edges = [first - 1, first, last, last + 1].into_iter();
        let pairs = edges.filter_map(char::from_u32).map(|edge| {
            let lowercase = if is_letter(&edge) {
                format!("{}ς ", edge.to_lowercase())
            } else {
                format!("{edge}σ ")
            };
            (format!("{edge}Σ "), lowercase)
        });
        pairs.collect::<(String, String)>()
    };
    let ids: Vec<_> = ranges.iter().map(before_sigma).collect();
    let description = "A sigma after each end of each range, and after what lies just outside it.";
    lowercased(
        area.case("acts-id-range-ends", rule, description),
        &ids,
        "ok",
    );
}

fn groups(area: &mut Area) {
    let (usual, withheld) = (v2_decisions(), "protection.tool_names_withheld");
    let regrouped = |unnamed, stopped, tool| {
        v2().grouped(&[
            row("observe", "pass", None, unnamed),
            row("enforce", "block", tool, stopped),
        ])
    };
    let hidden = [usual[1].with("tool_withheld", true)];
    let one_withheld = v2().summing(&hidden, &[row("observe", "pass", None, 1)]);
    let rows = tool_rows("observe", "pass", "T", 64);
    let full = decisions(&acts_of(&rows));
    let (many, folded) = overflowing();
    // Mode `off` gives no verb, so those rows rank last. Among the rest, row order decides.
    let muted = tool_rows("off", "block", "A", 19);
    let (early, late) = (
        tool_rows("nudge", "warn", "Z", 43),
        tool_rows("nudge", "block", "A", 3),
    );
    let ranked = decisions(&acts_of(&[&muted[..], &early, &late].concat()));
    let merged = [
        row("off", "block", None, 19),
        row("nudge", "block", None, 2),
    ];
    let kept = [&merged[..1], &early, &merged[1..], &late[..1]].concat();
    let by_rank = v2()
        .summing(&ranked, &kept)
        .with("protection.tools_folded", 21);
    #[rustfmt::skip]
    let cases = [
        ("groups-counts-moved", "GROUP-ROWS", regrouped(2, 1, Some("Bash")), &usual[..], "groups_mismatch"),
        ("groups-tool-renamed", "GROUP-ROWS", regrouped(1, 2, Some("Read")), &usual, "groups_mismatch"),
        ("groups-withheld-claimed", "GROUP-ROWS", v2().with(withheld, 1), &usual, "groups_mismatch"),
        ("groups-withheld-unclaimed", "GROUP-ROWS", one_withheld.clone(), &hidden, "groups_mismatch"),
        ("groups-withheld-counted", "GROUP-ROWS", one_withheld.with(withheld, 1), &hidden, "ok"),
        ("groups-64", "GROUP-OVERFLOW", v2().summing(&full, &rows), &full, "ok"),
        ("groups-65", "GROUP-OVERFLOW", folded.clone(), &many, "ok"),
        ("groups-65-by-verb-and-verdict", "GROUP-OVERFLOW", by_rank, &ranked, "ok"),
        ("groups-65-folded-miscounted", "GROUP-OVERFLOW", folded.with("protection.tools_folded", 19), &many, "groups_mismatch"),
        ("groups-65-wrong-name-kept", "GROUP-OVERFLOW", folded.with("protection.by.33.tool_name", "P33"), &many, "groups_mismatch"),
    ];
    for (name, rule, record, list, result) in cases {
        let description =
            format!("The acts fold to the digest, and grouping them gives `{result}`.");
        let case = area.case(name, &format!("LISTS-ACTS {rule}"), &description);
        check(case, &record, "acts", &json!(undisclosed(list)), result);
    }
}
