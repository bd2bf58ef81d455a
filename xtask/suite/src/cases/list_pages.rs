//! Lists files, the headers of their pages, and how pages join.

use crate::authoring::*;

pub const MISMATCH: &str = "summary_list_mismatch";

pub fn add(area: &mut Area) {
    joining(area);
    headers(area);
    targets(area);
    several_records(area);
    unreadable(area);
    area.unsettled(&[
        "no-pages",
        "page-an-array",
        "order-of-entries",
        "record-after-its-forgery",
    ]);
}

fn whole(record: &Value) -> Value {
    let cited = page(record).with("checkpoints", citations(3));
    cited.with("acts", undisclosed(&v2_decisions()))
}

fn joining(area: &mut Area) {
    let (record, list, acts) = (v2(), citations(3), undisclosed(&v2_decisions()));
    let citing = |run: &[Value]| page(&record).with("checkpoints", run);
    let acting = |run: &[Value]| page(&record).with("acts", run);
    let (start, end) = (citing(&list[..2]), citing(&list[2..]));
    #[rustfmt::skip]
    let cases = [
        ("one-page", "One page has both lists.", vec![whole(&record)], ["ok", "ok"]),
        ("other-members", "A page's other members are ignored.", vec![whole(&record).with("next", 2)], ["ok", "ok"]),
        ("only-checkpoints", "A list may be left out.", vec![citing(&list)], ["ok", "not_supplied"]),
        ("only-acts", "A list may be left out.", vec![acting(&acts)], ["not_supplied", "ok"]),
        ("pages-in-one-file", "Pages continue each other.", vec![json!([start, acting(&acts[..1]), citing(&[]), end, acting(&acts[1..])])], ["ok", "ok"]),
        ("pages-in-two-files", "Files continue each other.", vec![json!([start]), end.clone()], ["ok", "not_supplied"]),
        ("pages-out-of-order", "Pages are taken as they come.", vec![end, start.clone()], ["tail_mismatch", "not_supplied"]),
        ("page-missing", "Half a list is not the list.", vec![start], ["count_mismatch", "not_supplied"]),
        ("page-twice", "A repeated page is counted twice.", vec![whole(&record), whole(&record)], ["count_mismatch", "count_mismatch"]),
        ("empty-runs", "An empty run was supplied.", vec![citing(&[]).with("acts", json!([]))], ["count_mismatch", "count_mismatch"]),
        ("bad-run-then-good", "A malformed run spoils its list.", vec![page(&record).with("checkpoints", 1).with("acts", 1), whole(&record)], ["list_malformed", "list_malformed"]),
    ];
    for (name, description, files, [checkpoints, acts]) in cases {
        let case = area.case(name, "LISTS-PAGES LISTS-JOIN LISTS-RESULT", description);
        case.bare(&record);
        for file in files {
            case.lists(&file);
        }
        let is_fine = ["ok", "not_supplied"].contains(&checkpoints);
        case.reasons(if is_fine { &[] } else { &[MISMATCH] })
            .summarized(&record, 1)
            .lists_checked(&parts(&record, checkpoints, acts));
    }
    area.case(
        "no-pages",
        "LISTS-PAGES LISTS-RESULT",
        "An empty array has no pages to check.",
    )
    .bare(&root())
    .lists(&json!([]))
    .valid()
    .lists_checked(&[]);
    area.case(
        "none-given",
        "LISTS-RESULT RESULT-FORM",
        "Without a lists file, the result says nothing of lists.",
    )
    .bare(&record)
    .valid()
    .summarized(&record, 1);
}

fn headers(area: &mut Area) {
    let (record, digest) = (v2(), digest(&v2()));
    let (good, malformed) = (whole(&record), "list_malformed");
    let named = |value: Value| good.with("statement_digest", value);
    let capitals = digest.to_uppercase();
    #[rustfmt::skip]
    let cases = [
        ("page-null", json!(null), "", malformed),
        ("page-an-array", json!([[good]]), "", malformed),
        ("typ-other", good.with("typ", "AAP-RecordLists/v2"), &digest, malformed),
        ("typ-absent", good.without("typ"), &digest, malformed),
        ("neither-list", page(&record), &digest, malformed),
        ("digest-absent", good.without("statement_digest"), "", malformed),
        ("digest-empty", named(json!("")), "", malformed),
        ("digest-a-number", named(json!(7)), "", malformed),
        ("as-of-absent", good.without("lists_as_of"), &digest, malformed),
        ("as-of-null", good.with("lists_as_of", ()), &digest, malformed),
        ("malformed-and-not-found", named(json!("x")).without("typ"), "x", malformed),
        ("digest-of-nothing", named(json!(hex64('e'))), &hex64('e'), "statement_not_found"),
        ("digest-in-capitals", named(json!(capitals)), &capitals, "statement_not_found"),
        ("as-of-later", good.with("lists_as_of", LATER), &digest, "as_of_mismatch"),
        ("as-of-respelled", good.with("lists_as_of", "2026-03-01T12:00:00Z"), &digest, "as_of_mismatch"),
        ("as-of-empty", good.with("lists_as_of", ""), &digest, "as_of_mismatch"),
    ];
    for (name, file, subject, mismatch) in cases {
        area.case(
            name,
            "LISTS-HEADER",
            "The page's header fails, so its lists are not checked.",
        )
        .bare(&record)
        .lists(&file)
        .invalid(MISMATCH)
        .summarized(&record, 1)
        .lists_checked(&[checked(subject, "statement", mismatch)]);
    }
    let stale = good.with("lists_as_of", LATER);
    let late = checked(&digest, "statement", "as_of_mismatch");
    let blank = checked("", "statement", malformed);
    area.case(
        "header-fails-again",
        "LISTS-HEADER LISTS-RESULT",
        "Each page whose header fails has its own entry, even one like the last.",
    )
    .bare(&record)
    .lists(&json!([stale, stale, {}, stale]))
    .invalid(MISMATCH)
    .summarized(&record, 1)
    .lists_checked(&[&late, &late, &blank, &late].map(Value::clone));
}

fn targets(area: &mut Area) {
    let (forgery, invalid) = (Some("0:signature_invalid"), "statement_invalid");
    #[rustfmt::skip]
    let cases = [
        ("record-forged", forged(&v2()), forgery, invalid),
        ("record-inconsistent", v2().with("note", 1), Some("0:summary_inconsistent"), invalid),
        ("record-forged-v1", forged(&v1()), forgery, invalid),
        ("record-v1", v1(), None, "not_conduct_v2"),
        ("record-of-another-type", root().with("lists_as_of", NOON), None, "not_conduct_v2"),
    ];
    for (name, record, own_reason, mismatch) in cases {
        let reasons: Vec<_> = own_reason.into_iter().chain([MISMATCH]).collect();
        area.case(
            name,
            "LISTS-HEADER",
            "The page names what is no sound v2 record.",
        )
        .bundle(&[&record])
        .lists(&whole(&record))
        .reasons(&reasons)
        .lists_checked(&[checked(&digest(&record), "statement", mismatch)]);
    }
    area.case(
        "record-broken",
        "LISTS-HEADER",
        "A record with a broken chain is still sound.",
    )
    .bundle(&[&v1(), &v2()])
    .lists(&whole(&v2()))
    .invalid("1:chain_broken")
    .summarized(&v2(), 1)
    .lists_checked(&parts(&v2(), "ok", "ok"));
    area.case(
        "record-after-its-forgery",
        "LISTS-HEADER",
        "A digest means the first that has it.",
    )
    .bundle(&[&forged(&v2()), &v2()])
    .lists(&whole(&v2()))
    .reasons(&["0:signature_invalid", "1:chain_broken", MISMATCH])
    .summarized(&v2(), 1)
    .lists_checked(&[checked(&digest(&v2()), "statement", invalid)]);
    area.case(
        "empty-bundle",
        "INPUT-EMPTY",
        "A mismatch takes the place of `no_statements`.",
    )
    .bundle(&[])
    .lists(&whole(&v2()))
    .invalid(MISMATCH)
    .lists_checked(&[checked(&digest(&v2()), "statement", "statement_not_found")]);
    area.case(
        "early-end",
        "LISTS-RESULT",
        "Lists are not checked after an early end.",
    )
    .text("[]")
    .lists(&json!({}))
    .invalid("bundle_not_an_object");
}

fn several_records(area: &mut Area) {
    let [first, second, third] = ["a", "b", "c"].map(|key| v2().with("lineage_key", key));
    let stale = whole(&first).with("lists_as_of", LATER);
    let failed = [
        checked(&digest(&first), "statement", "as_of_mismatch"),
        checked("", "statement", "list_malformed"),
    ];
    let pages = json!([whole(&third), stale, whole(&first).without("acts"), {}]);
    let entries = [
        failed,
        parts(&third, "ok", "ok"),
        parts(&first, "ok", "not_supplied"),
    ];
    let description = "Failed headers come first, then the records as pages first named them.";
    area.case("order-of-entries", "LISTS-RESULT", description)
        .bundle(&[&first, &second, &third])
        .lists(&pages)
        .invalid(MISMATCH)
        .summarized(&first, 1)
        .summarized(&second, 1)
        .summarized(&third, 1)
        .lists_checked(&entries.concat());
}

fn unreadable(area: &mut Area) {
    let text = json_file(&whole(&v2()));
    for (name, rules, opening) in [
        ("file-not-json", "ERROR-TEXT", "{,"),
        ("file-repeated-name", "ERROR-AMBIGUOUS", r#"{"acts":[],"#),
        ("file-inexact-number", "ERROR-AMBIGUOUS", r#"{"a":1e999,"#),
    ] {
        area.case(
            name,
            rules,
            "The lists file cannot be read, so nothing can be checked.",
        )
        .bare(&v2())
        .lists_text(text.replacen('{', opening, 1))
        .error();
    }
    area.case(
        "file-error-before-early-end",
        "ERROR-TEXT",
        "An error comes before any verdict.",
    )
    .text("[]")
    .lists_text("{")
    .error();
}
