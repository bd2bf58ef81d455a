//! The flags that a conduct record raises by itself.

use crate::authoring::*;

const UNHASHED: &str = "card hash not recorded";
const UNBOUND: &str = "card not bound";

pub fn add(area: &mut Area) {
    one_citation(area);
    whole_v1(area);
    summaries(area);
    #[rustfmt::skip]
    area.also_warns(CONTENT, 0, &[
        "any-strings-will-do", "card-hash-a-number", "card-hash-empty",
        "combined-commitment-a-number", "combined-commitment-empty",
        "commitment-signature-a-number", "commitment-signature-empty", "id-a-number", "id-empty",
        "id-with-escapes", "in-list-order", "list-not-an-array",
    ]);
}

fn one_citation(area: &mut Area) {
    for (member, flag) in [
        ("card_hash", UNHASHED),
        ("combined_commitment", UNBOUND),
        ("commitment_signature", UNBOUND),
    ] {
        for (name, citation) in [
            ("null", citation(1).with(member, ())),
            ("empty", citation(1).with(member, "")),
            ("a-number", citation(1).with(member, 1)),
            ("absent", citation(1).without(member)),
        ] {
            let description = format!("A v1 citation's `{member}` is no non-empty string.");
            area.case(&format!("{member}-{name}"), "FLAG-V1", &description)
                .bare(&v1().with("checkpoints.0", citation))
                .valid()
                .flag(flag, "ic-1");
        }
    }
    let loose = json!({"card_hash": "x", "combined_commitment": " ", "commitment_signature": "?"});
    area.case(
        "any-strings-will-do",
        "FLAG-V1",
        "Shapes and the key id do not matter to a flag.",
    )
    .bare(&v1().with("checkpoints.0", loose))
    .valid();
    for (name, entry, subject) in [
        ("id-absent", json!({}), "<no checkpoint_id>"),
        (
            "id-a-number",
            json!({"checkpoint_id": 1}),
            "<no checkpoint_id>",
        ),
        ("id-empty", json!({"checkpoint_id": ""}), ""),
        (
            "id-with-escapes",
            json!({"checkpoint_id": "a\n\"é"}),
            "a\n\"é",
        ),
    ] {
        area.case(
            name,
            "FLAG-V1",
            "The subject is the checkpoint's id, if that is a string.",
        )
        .bare(&v1().with("checkpoints.0", entry))
        .valid()
        .flag(UNHASHED, subject)
        .flag(UNBOUND, subject);
    }
}

fn whole_v1(area: &mut Area) {
    let (first, second) = (unbound(&citation(1)), unhashed(&citation(2)));
    let list = json!([first, null, "ic-9", second, first]);
    let description = "Flags follow the objects in the list, and are not merged.";
    area.case("in-list-order", "FLAG-V1 RESULT-FORM", description)
        .bare(&v1().with("checkpoints", list))
        .valid()
        .flag(UNBOUND, "ic-1")
        .flag(UNHASHED, "ic-2")
        .flag(UNBOUND, "ic-1");
    area.case(
        "list-not-an-array",
        "FLAG-V1",
        "Only an array of citations raises flags.",
    )
    .bare(&v1().with("checkpoints", &first))
    .valid();
    area.case(
        "list-in-another-type",
        "FLAG-V1",
        "Only a v1 record raises these flags.",
    )
    .bare(&root().with("checkpoints", [&first]))
    .valid();

    let flagged = v1().with("checkpoints", [&first]);
    area.case(
        "v1-past-step-12",
        "FLAG-V1",
        "A record that fails step 13 keeps its flags.",
    )
    .bare(&flagged.with("previous_digest", "x"))
    .invalid("0:digest_malformed")
    .flag(UNBOUND, "ic-1");
    area.case(
        "v1-forged",
        "FLAG-V1",
        "A record that fails step 11 has no flags.",
    )
    .input(&forged(&flagged))
    .invalid("0:signature_invalid");
    area.case(
        "v1-unexpected",
        "FLAG-V1",
        "A record that fails step 12 has no flags.",
    )
    .bare(&flagged)
    .expected_digest(&hex64('0'))
    .invalid("0:digest_mismatch");
}

fn summaries(area: &mut Area) {
    let bare = |number| unhashed(&unbound(&citation(number)));
    #[rustfmt::skip]
    let cases = [
        ("v2-one-unhashed", [unhashed(&citation(1)), citation(2), citation(3)], 1, 0),
        ("v2-one-unbound", [citation(1), citation(2), unbound(&citation(3))], 0, 1),
        ("v2-both", [bare(1), bare(2), unhashed(&citation(3))], 3, 2),
    ];
    for (name, list, lacking_hash, lacking_binding) in cases {
        let record = v2().citing(&list, 1);
        let case = area.case(
            name,
            "FLAG-V2",
            "A v2 record's flags are counted, each once.",
        );
        case.bare(&record).valid().summarized(&record, 2);
        for (flag, count) in [(UNHASHED, lacking_hash), (UNBOUND, lacking_binding)] {
            if count > 0 {
                case.counted_flag(flag, &fold(citation_seed(), &list), count);
            }
        }
    }
    area.case(
        "v2-unsound",
        "FLAG-V2",
        "A v2 record that fails step 13 has no flags.",
    )
    .bare(&v2().citing(&[bare(1)], 1).with("previous_digest", "x"))
    .invalid("0:digest_malformed");
}
