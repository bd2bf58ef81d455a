//! Valid v1 and PR records, inside the allowlist and outside it.

use crate::authoring::*;

pub fn add(area: &mut Area) {
    inside(area);
    outside_v1(area);
    outside_pr(area);
    envelope(area);
}

fn inside(area: &mut Area) {
    let older = v1()
        .with("cost.mu_rate_bps", 500)
        .with("cost.mu_provisional_mmu", ());
    let counted = pr(&[]).with("commits", json!({"bound": 1, "total": 2}));
    #[rustfmt::skip]
    let cases = [
        ("v1", "A usual v1 record.", v1()),
        ("v1-with-alg", "`alg` is optional.", v1().with("alg", "EdDSA")),
        ("v1-older-cost", "Older records have two more members.", older),
        ("v1-hosted", "Blocks are held to the looser table.", v1().with("runner.kind", "hosted").with("people.wakes", 1)),
        ("v1-members-missing", "A missing member is no content.", v1().without("org_id").without("protection.acts.0.tool_name").without("lines")),
        ("v1-receipt-members-missing", "A missing member is no content.", v1().with("door2.context_receipt.omitted", 0)),
        ("v1-members-disagree", "A disagreement is no content.", v1().with("goal.contract_sha256", hex64('5'))),
        ("line-members-missing", "A missing member is no content.", v1().without("lines.0.class").without("lines.1.key").without("lines.2.text")),
        ("pr-record", "A usual PR record.", pr(&[])),
        ("pr-record-with-cost", "A PR record with its share of the cost.", pr(&[]).with("cost", pr_cost())),
        ("pr-record-counting-commits", "Early PR records count their commits.", counted),
        ("other-type", "Only two types are held to the allowlist.", root().with("prompt", "Fix the bug")),
    ];
    for (name, description, statement) in cases {
        area.case(name, "ALLOW-RECORD WARN-CONTENT", description)
            .bare(&statement)
            .valid()
            .warnings(&[TEST_KEY]);
    }
    area.case(
        "unsound",
        "WARN-CONTENT",
        "Only a sound record is warned of.",
    )
    .bare(
        &v1()
            .with("prompt", "Fix the bug")
            .with("previous_digest", "x"),
    )
    .invalid("0:digest_malformed")
    .warnings(&[TEST_KEY]);
}

fn outside(area: &mut Area, rule: &str, usual: &Value, edits: &[(&str, &str, Value)]) {
    for (name, path, value) in edits {
        let statement = usual.with(path, value);
        area.case(
            name,
            &format!("{rule} WARN-CONTENT"),
            &changed("A record", path, value),
        )
        .bare(&statement)
        .valid()
        .warnings(&[(CONTENT, &digest(&statement)), TEST_KEY]);
    }
}

fn outside_v1(area: &mut Area) {
    // Without lines, no edit can contradict one.
    let lineless = v1().with("lines", json!([]));
    let text = json!("Fix the bug");
    #[rustfmt::skip]
    outside(area, "ALLOW-RECORD", &lineless, &[
        ("v1-unknown-member", "prompt", text.clone()),
        ("v1-member-of-v2", "lists_as_of", json!(NOON)),
        ("v1-prev-digest", "prev_digest", json!(null)),
        ("v1-unit-kind-other", "unit_kind", json!("pull_request")),
        ("v1-text-as-id", "org_id", text.clone()),
        ("v1-text-as-time", "built_at", text.clone()),
        ("v1-null-id", "lineage_key", json!(null)),
        ("v1-text-in-block", "goal.mode", text.clone()),
        ("v1-unknown-name-in-block", "cost.currency", json!("usd")),
        ("v1-unknown-name-in-protection", "protection.note", json!(1)),
        ("v1-act-with-arguments", "protection.acts.0.arguments", json!("ls")),
        ("v1-text-as-tool", "protection.acts.0.tool_name", text.clone()),
        ("v1-text-as-citation", "checkpoints.0", text.clone()),
        ("v1-citation-with-content", "checkpoints.0.response", text.clone()),
        ("v1-text-as-commitment", "checkpoints.0.combined_commitment", text.clone()),
        ("v1-text-as-list", "checkpoints", text.clone()),
    ]);
    #[rustfmt::skip]
    outside(area, "ALLOW-LINES", &v1(), &[
        ("line-with-more", "lines.0.note", text.clone()),
    ]);
}

fn outside_pr(area: &mut Area) {
    let span = "cost.lineages.0.spans.0.up_to";
    #[rustfmt::skip]
    outside(area, "ALLOW-RECORD", &pr(&[]).with("cost", pr_cost()), &[
        ("pr-unknown-member", "title", json!("Fix the bug")),
        ("pr-lineage-key", "lineage_key", json!(LINEAGE)),
        ("pr-head-a-branch", "head_sha", json!("main")),
        ("pr-commit-with-message", "commits.0.message", json!("Fix the bug")),
        ("pr-bound-a-string", "commits.0.bound", json!("yes")),
        ("pr-cost-with-block-member", "cost.as_of", json!(NOON)),
        ("pr-status-unknown", "cost.lineages.0.mu_status", json!("waived")),
        ("pr-span-7-digit-fraction", span, json!("2026-03-01T12:00:00.1234567Z")),
        ("pr-span-without-zone", span, json!("2026-03-01T12:00:00")),
    ]);
}

fn envelope(area: &mut Area) {
    for (name, typ) in [("v1", V1), ("pr", PR)] {
        let statement = least(typ).with("signing_key_id", "Fix the bug");
        let description = "A key's id can carry content too.";
        area.case(
            &format!("{name}-text-as-key-id"),
            "ALLOW-RECORD",
            description,
        )
        .bare(&statement)
        .keys(&[jwk(1).with("kid", "Fix the bug")])
        .valid()
        .warnings(&[(CONTENT, &digest(&statement)), (TEST_KEY.0, "Fix the bug")]);
    }
    #[rustfmt::skip]
    outside(area, "ALLOW-RECORD", &least(PR), &[
        ("pr-prev-digest-set", "prev_digest", json!(hex64('e'))),
        ("pr-previous-digest-set", "previous_digest", json!(hex64('e'))),
    ]);
}
