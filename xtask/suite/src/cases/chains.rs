//! Chains of builds inside a bundle.

use crate::authoring::*;

const TRUNCATED: &str = "lineage truncated";

pub fn add(area: &mut Area) {
    successors(area);
    roots(area);
    truncation(area);
    identity(area);
    unsound_members(area);
    area.unsettled(&["predecessor-takes-no-part"]);
    #[rustfmt::skip]
    area.also_warns(CONTENT, 1, &[
        "by-prev-digest", "key-absent-and-a-number", "key-absent-and-empty",
    ]);
    area.also_warns(CONTENT, 2, &["fork-by-prev-digest"]);
}

/// A v1 record with only what a chain looks at, and a number to tell it from others.
fn build(number: u8) -> Value {
    json!({
        "typ": V1, "signing_key_id": KID_1, "lineage_key": LINEAGE, "previous_digest": null,
        "cost": {"row_count": number},
    })
}

fn three_builds() -> [Value; 3] {
    let second = build(2).after(&build(1));
    let third = build(3).after(&second);
    [build(1), second, third]
}

/// Each case is its name, its description, its statements and its reasons.
fn add_all(area: &mut Area, rules: &str, cases: &[(&str, &str, &[&Value], &[&str])]) {
    for (name, description, statements, reasons) in cases {
        let case = area.case(name, rules, description);
        case.bundle(statements).reasons(reasons);
    }
}

fn successors(area: &mut Area) {
    let [a, b, c] = &three_builds();
    let (fork, other) = (
        build(4).after(a),
        build(5).with("lineage_key", OTHER_LINEAGE),
    );
    let (other_next, intruder) = (other.after(&other), other.after(a));
    let (old_name, unchained) = (b.without("previous_digest"), a.without("previous_digest"));
    let old_name = old_name.with("prev_digest", digest(a));
    #[rustfmt::skip]
    add_all(area, "CHAIN-SUCCESSOR CHAIN-MEMBERS", &[
        ("three-builds", "Each build names the one before.", &[a, b, c], &[]),
        ("interleaved", "Two lineages alternate.", &[a, &other, b, &root(), &other_next], &[]),
        ("by-prev-digest", "`prev_digest` names a predecessor too.", &[a, &old_name], &[]),
        ("fork", "Two builds name one predecessor.", &[a, b, &fork], &["2:chain_broken"]),
        ("fork-by-prev-digest", "The fork uses the other name.", &[a, b, &old_name], &["2:chain_broken"]),
        ("after-a-fork", "A broken build can have a successor.", &[a, b, &fork, &build(6).after(&fork)], &["2:chain_broken"]),
        ("repeated-build", "The same build comes twice.", &[a, b, b], &["2:chain_broken"]),
        ("reversed", "A build comes before its predecessor.", &[b, a], &["0:chain_broken"]),
        ("last-two-swapped", "A build comes before its predecessor.", &[a, c, b], &["1:chain_broken"]),
        ("broken-link-takes-no-place", "Only an unbroken link makes a successor.", &[&fork, a, b], &["0:chain_broken"]),
        ("intruder-takes-no-place", "Only an unbroken link makes a successor.", &[a, &intruder, b], &["1:chain_broken"]),
        ("predecessor-takes-no-part", "A predecessor need have none itself.", &[&unchained, &build(2).after(&unchained)], &[]),
    ]);
}

fn roots(area: &mut Area) {
    let [a, b, _] = &three_builds();
    let (first_pr, second_pr) = (pr(&[]), pr(&[]).with("built_at", LATER));
    let unchained = [1, 2].map(|number| build(number).without("previous_digest"));
    #[rustfmt::skip]
    add_all(area, "CHAIN-ROOT", &[
        ("two-roots", "Two builds of a lineage have a null predecessor.", &[a, &build(2)], &["1:chain_broken"]),
        ("three-roots", "Every root after the first is broken.", &[a, b, &build(3), &build(4)], &["2:chain_broken", "3:chain_broken"]),
        ("repeated-root", "A repeat inside a chain is a second root.", &[a, a], &["1:chain_broken"]),
        ("two-pr-records", "PR records share one chain.", &[&first_pr, &second_pr], &["1:chain_broken"]),
        ("root-by-prev-digest", "A null `prev_digest` makes a root too.", &[&first_pr.without("previous_digest"), &second_pr], &["1:chain_broken"]),
        ("no-predecessor-is-no-root", "An absent predecessor is not a null one.", &[&unchained[0], &unchained[1], a], &[]),
    ]);
}

fn truncation(area: &mut Area) {
    let [a, b, c] = &three_builds();
    let stray = build(4).with("previous_digest", hex64('e'));
    let unchained = build(5).without("previous_digest");
    #[rustfmt::skip]
    let cases: [(_, _, &[_], &[_]); 4] = [
        ("truncated", "The first build is gone.", &[b, c], &[]),
        ("truncated-after-a-bystander", "What takes no part is not a first member.", &[&unchained, b], &[]),
        ("truncated-twice", "Only a chain's first member may lack its predecessor.", &[b, &stray], &["1:chain_broken"]),
        ("root-after-truncation", "A truncated build is the chain's root.", &[b, &build(6)], &["1:chain_broken"]),
    ];
    for (name, description, statements, reasons) in cases {
        area.case(name, "CHAIN-TRUNCATED", description)
            .bundle(statements)
            .reasons(reasons)
            .flag(TRUNCATED, &digest(a));
    }
    #[rustfmt::skip]
    add_all(area, "CHAIN-TRUNCATED", &[
        ("gap", "A build in the middle is gone.", &[a, c], &["1:chain_broken"]),
        ("truncated-and-forged", "Only a sound build is flagged.", &[&forged(b), c], &["0:signature_invalid"]),
    ]);
    area.case(
        "gap-after-a-broken-first",
        "CHAIN-TRUNCATED",
        "A broken build has taken part too.",
    )
    .bundle(&[c, b])
    .reasons(&["0:chain_broken", "1:chain_broken"]);
    area.case(
        "two-truncated-lineages",
        "CHAIN-TRUNCATED",
        "Each chain may be truncated.",
    )
    .bundle(&[b, &stray.with("lineage_key", OTHER_LINEAGE)])
    .valid()
    .flag(TRUNCATED, &digest(a))
    .flag(TRUNCATED, &hex64('e'));
    area.case(
        "bare-build",
        "INPUT-BARE",
        "A bare statement's chain is not looked at.",
    )
    .bare(b)
    .valid();
}

fn identity(area: &mut Area) {
    let a = &build(1);
    let keyless = build(1).without("lineage_key");
    let keyed = |key: Value| build(2).with("lineage_key", key);
    let as_root = root()
        .with("lineage_key", LINEAGE)
        .with("previous_digest", ());
    #[rustfmt::skip]
    add_all(area, "CHAIN-IDENTITY", &[
        ("another-lineage", "The predecessor is of another lineage.", &[a, &keyed(json!(OTHER_LINEAGE)).after(a)], &["1:chain_broken"]),
        ("another-type", "The predecessor is of another type.", &[&as_root, &build(2).after(&as_root)], &["1:chain_broken"]),
        ("roots-of-two-types", "Each type has chains of its own.", &[a, &as_root], &[]),
        ("chain-of-another-type", "Any type can form a chain.", &[&as_root, &as_root.after(&as_root)], &[]),
        ("key-absent-and-empty", "An absent key is the empty one.", &[&keyless, &keyed(json!("")).after(&keyless)], &[]),
        ("key-absent-and-a-number", "A key that is no string is the empty one.", &[&keyless, &keyed(json!(1))], &["1:chain_broken"]),
        ("key-in-capitals", "Keys are compared exactly.", &[a, &keyed(json!(LINEAGE.to_uppercase()))], &[]),
        ("roots-of-an-unknown-type", "Unknown types form chains too.", &[&a.with("typ", "x"), &build(2).with("typ", "x")], &["0:unknown_typ", "1:unknown_typ", "1:chain_broken"]),
        ("roots-of-two-unknown-types", "Each unknown type has its own.", &[&a.with("typ", "x"), &a.with("typ", "y")], &["0:unknown_typ", "1:unknown_typ"]),
    ]);
    area.case(
        "v1-and-v2-roots",
        "CHAIN-IDENTITY",
        "Both versions share a chain.",
    )
    .bundle(&[a, &v2()])
    .invalid("1:chain_broken")
    .summarized(&v2(), 1);
    area.case(
        "unversioned-type",
        "CHAIN-IDENTITY",
        "`AAP-ConductRecord` is no conduct record.",
    )
    .bundle(&[a, &a.with("typ", "AAP-ConductRecord")])
    .invalid("1:unknown_typ")
    .strict();
    area.case(
        "roots-without-a-type",
        "CHAIN-IDENTITY",
        "A type that is no string is the empty one.",
    )
    .bundle(&[&a.without("typ"), &a.with("typ", 1)])
    .reasons(&["0:unknown_typ", "1:unknown_typ", "1:chain_broken"])
    .strict();
}

fn unsound_members(area: &mut Area) {
    let [a, b, c] = &three_builds();
    let malformed = build(4).with("previous_digest", "x");
    let torn = build(5).with("prev_digest", hex64('e'));
    #[rustfmt::skip]
    add_all(area, "CHAIN-MEMBERS BUNDLE-LOOKUP", &[
        ("past-a-stray", "The check goes on after what is no object.", &[a, &json!(7), &build(2)], &["1:not_an_object", "2:chain_broken"]),
        ("forged-middle", "A forged build still holds its place.", &[a, &forged(b), c], &["1:signature_invalid"]),
        ("forged-root-counts", "A forged build can be the root.", &[&forged(a), &build(2)], &["0:signature_invalid", "1:chain_broken"]),
        ("forged-and-broken", "A chain's reason follows the build's own.", &[a, &forged(&build(2))], &["1:signature_invalid", "1:chain_broken"]),
        ("broken-twice-over", "`chain_broken` is given once.", &[a, &torn], &["1:chain_broken"]),
        ("digest-means-the-first", "The predecessor is the first with its digest.", &[a, b, a], &["2:chain_broken"]),
    ]);
    #[rustfmt::skip]
    add_all(area, "CHAIN-MALFORMED", &[
        ("malformed-is-not-broken", "Step 13 alone reports it.", &[a, &malformed], &["1:digest_malformed"]),
        ("malformed-is-no-root", "A later build can be the root.", &[&malformed, a], &["0:digest_malformed"]),
        ("empty-is-no-root", "An empty predecessor is not a null one.", &[&a.with("previous_digest", ""), &a.with("previous_digest", false), a], &["0:digest_malformed", "1:digest_malformed"]),
        ("malformed-is-first", "A later build cannot be truncated.", &[&malformed, b], &["0:digest_malformed", "1:chain_broken"]),
        ("malformed-twice", "It is in a chain, so it is no repeated statement.", &[&malformed, &malformed], &["0:digest_malformed", "1:digest_malformed"]),
    ]);
}
