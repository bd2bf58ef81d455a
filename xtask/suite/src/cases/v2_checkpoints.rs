//! The summary of a v2 record's citations.

use super::v2_record::{edits, inconsistent, required};
use crate::authoring::*;

pub fn add(area: &mut Area) {
    members(area);
    tail_lengths(area);
    citation_shapes(area);
    tail_counts(area);
    folds(area);
}

fn members(area: &mut Area) {
    #[rustfmt::skip]
    required(area, "V2-CHECKPOINTS", &[
        "checkpoints.count", "checkpoints.bound_count", "checkpoints.card_hash_count",
        "checkpoints.tail",
    ]);
    #[rustfmt::skip]
    edits(area, "V2-CHECKPOINTS", inconsistent, [
        ("an-array", "checkpoints", json!([])),
        ("null", "checkpoints", json!(null)),
        ("with-more", "checkpoints.head", json!([])),
        ("count-a-fraction", "checkpoints.count", json!(3.5)),
        ("bound-count-a-string", "checkpoints.bound_count", json!("3")),
        ("card-hash-count-null", "checkpoints.card_hash_count", json!(null)),
        ("bound-above-count", "checkpoints.bound_count", json!(4)),
        ("hashed-above-count", "checkpoints.card_hash_count", json!(4)),
        ("tail-an-object", "checkpoints.tail", json!({})),
    ]);
}

fn tail_lengths(area: &mut Area) {
    for (name, count, tail, hidden) in [
        ("no-citations", 0, 0, 0),
        ("tail-is-the-list", 2, 2, 0),
        ("tail-empty", 5, 0, 5),
        ("tail-of-32", 40, 32, 8),
    ] {
        let record = v2().citing(&citations(count), tail);
        let description = format!("The tail has {tail} of {count} citations.");
        area.case(
            name,
            "V2-TAIL V2-CITATION-SEED V2-TAIL-FOLD FOLD-STEP FLAG-V2",
            &description,
        )
        .bare(&record)
        .valid()
        .summarized(&record, hidden);
    }
    let case = area.case("tail-of-33", "V2-TAIL", "The tail has 33 of 40 citations.");
    inconsistent(case, &v2().citing(&citations(40), 33));

    let counted = |count: u64| {
        let names = ["count", "bound_count", "card_hash_count"];
        let set = |record: Value, name| record.with(&format!("checkpoints.{name}"), count);
        names.into_iter().fold(v2(), set)
    };
    let case = area.case(
        "tail-above-count",
        "V2-TAIL",
        "The tail has 2 of 1 citations.",
    );
    inconsistent(case, &counted(1));
    area.case(
        "largest-count",
        "SHAPE-COUNT FLAG-V2",
        "There are 2^53 - 1 citations.",
    )
    .bare(&counted(MAX_COUNT))
    .valid()
    .summarized(&counted(MAX_COUNT), MAX_COUNT - 2);
}

fn citation_shapes(area: &mut Area) {
    let ending_in = |last: Value| v2().citing(&[citation(1), last], 1);
    let good = citation(2);
    let set = |name, value: &str| good.with(name, value);
    let widest = set("checkpoint_id", &"i".repeat(256))
        .with("combined_commitment", "Az09_=-c".repeat(64))
        .with("commitment_signature", "A9+/_=-s".repeat(64))
        .with("commitment_key_id", "k".repeat(256));
    for (name, description, last) in [
        (
            "citation-widest",
            "Each string of a citation is as long as it may be.",
            widest,
        ),
        (
            "bound-without-key-id",
            "A bound citation needs no key id.",
            good.with("commitment_key_id", ()),
        ),
    ] {
        let record = ending_in(last);
        area.case(name, "CITATION-SHAPE CITATION-BINDING", description)
            .bare(&record)
            .valid()
            .summarized(&record, 1);
    }

    #[rustfmt::skip]
    let groups = [
        ("CITATION-SHAPE", vec![
            ("citation-a-string", json!("ic-2")),
            ("citation-with-content", set("prompt", "Fix the bug")),
            ("citation-without-id", good.without("checkpoint_id")),
            ("citation-without-key-id", good.without("commitment_key_id")),
            ("citation-without-card-hash", good.without("card_hash")),
            ("citation-id-null", good.with("checkpoint_id", ())),
            ("citation-id-with-a-space", set("checkpoint_id", "ic 2")),
            ("commitment-empty", set("combined_commitment", "")),
            ("commitment-with-plus", set("combined_commitment", "a+b")),
            ("commitment-513-characters", set("combined_commitment", &"c".repeat(513))),
            ("signature-with-a-dot", set("commitment_signature", "a.b")),
            ("signature-513-characters", set("commitment_signature", &"s".repeat(513))),
            ("key-id-with-a-space", set("commitment_key_id", "key 1")),
            ("card-hash-in-capitals", set("card_hash", &hex64('C'))),
        ]),
        ("CITATION-BINDING", vec![
            ("commitment-alone", unbound(&good).with("combined_commitment", "Y29t")),
            ("signature-alone", unbound(&good).with("commitment_signature", "c2ln")),
            ("key-id-alone", unbound(&good).with("commitment_key_id", "issuer-1")),
        ]),
    ];
    for (rule, cases) in groups {
        for (name, last) in cases {
            let description = "The tail holds what is no citation. The folds cover it as it is.";
            inconsistent(
                area.case(name, &format!("V2-TAIL {rule}"), description),
                &ending_in(last),
            );
        }
    }
}

fn tail_counts(area: &mut Area) {
    type Strip = fn(&Value) -> Value;
    for (kind, strip, flag) in [
        ("bound_count", unbound as Strip, "card not bound"),
        ("card_hash_count", unhashed, "card hash not recorded"),
    ] {
        // Of six citations the tail shows five: three that count, and two that do not.
        let mut list = citations(6);
        (list[2], list[4]) = (strip(&list[2]), strip(&list[4]));
        for (count, lacking) in [(2, None), (3, Some(3)), (4, Some(2)), (5, None)] {
            let record = v2()
                .citing(&list, 5)
                .with(&format!("checkpoints.{kind}"), count);
            let description = format!("`{kind}` is {count}, and the tail allows only 3 or 4.");
            let case = area.case(&format!("{kind}-{count}"), "V2-TAIL-COUNTS", &description);
            let Some(lacking) = lacking else {
                inconsistent(case, &record);
                continue;
            };
            case.bare(&record)
                .valid()
                .summarized(&record, 1)
                .counted_flag(flag, &fold(citation_seed(), &list), lacking);
        }
    }
}

fn folds(area: &mut Area) {
    let list = citations(3);
    let starting = |record: Value, from: String, tail: &[Value]| {
        record
            .with("checkpoints.digest", fold(from.clone(), tail))
            .with("checkpoints.tail_from_digest", from)
    };
    #[rustfmt::skip]
    let seeds = [
        ("whole-list-not-from-seed", starting(v2().citing(&list, 3), hex64('a'), &list)),
        ("whole-list-from-act-seed", starting(v2().citing(&list, 3), act_seed(), &list)),
        ("part-of-list-from-seed", starting(v2(), citation_seed(), &list[1..])),
        ("no-citations-without-seed", starting(v2().citing(&[], 0), hex64('a'), &[])),
        ("citations-with-seed", starting(v2().citing(&list, 0), citation_seed(), &[])),
    ];
    for (name, record) in seeds {
        let description = "The tail folds to the digest, but the seed is in the wrong place.";
        inconsistent(area.case(name, "V2-CITATION-SEED", description), &record);
    }
    #[rustfmt::skip]
    edits(area, "V2-TAIL-FOLD", inconsistent, [
        ("digest-other", "checkpoints.digest", json!(hex64('a'))),
        ("tail-from-other", "checkpoints.tail_from_digest", json!(hex64('a'))),
        ("tail-entry-changed", "checkpoints.tail.0.checkpoint_id", json!("ic-9")),
        ("tail-reordered", "checkpoints.tail", json!([list[2], list[1]])),
        ("tail-shortened", "checkpoints.tail", json!([list[2]])),
        ("tail-emptied", "checkpoints.tail", json!([])),
    ]);
}
