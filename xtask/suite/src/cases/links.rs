//! Links from one statement of a bundle to another.

use crate::authoring::*;

const MISSING: &str = "linked statement not in bundle";
const WRONG: &str = "1:linked_statement_wrong_typ";

pub fn add(area: &mut Area) {
    each_target(area);
    bad_links(area);
    missing_links(area);
}

fn each_target(area: &mut Area) {
    let targets = [
        ("v1", v1()),
        ("v2", v2()),
        ("pr-record", pr(&[])),
        ("outcome", outcome(&root()).without("pr_record_digest")),
        ("share-card", card(&root()).without("source_digest")),
        ("transparency-root", root()),
    ];
    for (kind, target) in &targets {
        // Without a predecessor, this PR record shares no chain with a target that is one.
        let naming = pr(&[target])
            .without("prev_digest")
            .without("previous_digest");
        for (member, source, allowed) in [
            ("conduct_digests", naming, &["v1", "v2"][..]),
            ("pr_record_digest", outcome(target), &["pr-record"]),
            (
                "source_digest",
                card(target),
                &["v1", "v2", "pr-record", "outcome"],
            ),
        ] {
            let description = format!("`{member}` names an {}.", text_of(&target["typ"]));
            let case = area.case(
                &format!("{member}-to-{kind}"),
                "LINK-TARGETS LINK-BAD",
                &description,
            );
            let reasons: &[_] = if allowed.contains(kind) {
                &[]
            } else {
                &[WRONG]
            };
            case.bundle(&[target, &source]).reasons(reasons);
            if *kind == "v2" {
                case.summarized(target, 1);
            }
        }
    }
}

fn bad_links(area: &mut Area) {
    let (record, root, untyped) = (v1(), root(), json!({"note": "no type"}));
    let naming = pr(&[&record]);
    let merged = outcome(&naming);
    area.case(
        "forward",
        "LINK-TARGETS",
        "Every link points at a later statement.",
    )
    .bundle(&[&card(&merged), &merged, &naming, &record])
    .valid();
    area.case(
        "two-bad-links",
        "LINK-BAD",
        "Each bad link gives a reason, repeats included.",
    )
    .bundle(&[&root, &pr(&[&root, &record, &root]), &record])
    .reasons(&[WRONG, WRONG]);
    area.case(
        "forged-target-of-right-type",
        "LINK-BAD BUNDLE-LOOKUP",
        "Only its type matters.",
    )
    .bundle(&[&forged(&record), &naming])
    .invalid("0:signature_invalid");
    area.case(
        "forged-target-of-wrong-type",
        "LINK-BAD BUNDLE-LOOKUP",
        "Only its type matters.",
    )
    .bundle(&[&forged(&root), &pr(&[&root])])
    .reasons(&["0:signature_invalid", WRONG]);
    area.case(
        "target-without-a-type",
        "LINK-BAD",
        "Any object in the bundle has a digest.",
    )
    .bundle(&[&untyped, &pr(&[&untyped])])
    .reasons(&["0:unknown_typ", WRONG]);
    area.case(
        "forged-source",
        "LINK-TARGETS",
        "The links of an unsound statement are ignored.",
    )
    .bundle(&[&root, &forged(&pr(&[&root, &record]))])
    .invalid("1:signature_invalid");
    area.case(
        "link-from-another-type",
        "LINK-TARGETS",
        "A statement of any type can have links.",
    )
    .bundle(&[&record, &root.with("pr_record_digest", digest(&record))])
    .invalid(WRONG);
}

fn missing_links(area: &mut Area) {
    let (record, naming) = (v1(), pr(&[]));
    for (name, source, target) in [
        ("missing-conduct-record", pr(&[&record]), &record),
        ("missing-pr-record", outcome(&naming), &naming),
        ("missing-source", card(&record), &record),
    ] {
        area.case(
            name,
            "LINK-MISSING",
            "The target was left out of the bundle.",
        )
        .bundle(&[&source])
        .valid()
        .flag(MISSING, &digest(target));
    }
    let [a, b, c, d] = ['a', 'b', 'c', 'd'].map(hex64);
    let source = root()
        .with("previous_digest", hex64('e'))
        .with("conduct_digests", [&d, &c, &d])
        .with("pr_record_digest", &b)
        .with("source_digest", &a);
    let description = "Links are flagged in their order, repeats too, after the chain's flag.";
    let case = area.case(
        "order-of-flags",
        "LINK-TARGETS LINK-MISSING INPUT-ORDER",
        description,
    );
    case.bundle(&[&source])
        .valid()
        .flag("lineage truncated", &hex64('e'));
    for target in [&d, &c, &d, &b, &a] {
        case.flag(MISSING, target);
    }
}
