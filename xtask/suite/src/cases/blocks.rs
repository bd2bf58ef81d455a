//! The table that holds the blocks of a v2 record.

use super::v2_record::{consistent, edits, inconsistent};
use crate::authoring::*;

const UUID: &str = "0a1b2c3d-4e5f-6789-abcd-ef0123456789";

pub fn add(area: &mut Area) {
    each_block(area);
    each_name(area);
    bad_values(area);
    depth(area);
    receipts(area);
    area.unsettled(&["runner-null", "door2-null", "receipt-null"]);
    area.also_warns(LINE, 0, &["word-unknown-to-producers"]);
}

fn each_block(area: &mut Area) {
    for block in ["cost", "goal", "people", "runner", "door2"] {
        let (unknown, null) = (format!("{block}-unknown-name"), format!("{block}-null"));
        let cases = [
            (unknown.as_str(), block, json!({"note": 1})),
            (null.as_str(), block, json!(null)),
        ];
        edits(area, "V2-BLOCKS BLOCK-MEMBERS", inconsistent, cases);
    }
    #[rustfmt::skip]
    edits(area, "V2-BLOCKS BLOCK-MEMBERS", inconsistent, [
        ("block-an-array", "cost", json!([])),
        ("unknown-name-with-null", "cost.note", json!(null)),
        ("unknown-name-in-object", "runner.usage", json!({"note": 1})),
        ("unknown-name-in-array", "runner.limits", json!([{}, {"note": 1}])),
        ("name-of-a-builtin", "runner.constructor", json!(null)),
        ("array-of-strings", "runner.limits", json!(["cost"])),
        ("array-with-null", "runner.limits", json!([null])),
        ("array-of-arrays", "runner.limits", json!([[]])),
        ("object-for-array", "runner.limits", json!({})),
        ("array-for-object", "runner.usage", json!([])),
    ]);
    #[rustfmt::skip]
    edits(area, "V2-BLOCKS BLOCK-MEMBERS", consistent, [
        ("block-empty", "cost", json!({})),
        ("name-of-another-block", "people.model_cost_mmu", json!("5")),
        ("word-unknown-to-producers", "goal.mode", json!("something_new")),
    ]);
}

/// Each row of the table: its names, and values from both ends of its shape.
#[rustfmt::skip]
fn table() -> Vec<(&'static str, &'static str, Value)> {
    let long = "a".repeat(100);
    vec![
        ("mmu", "model_cost_mmu mu_charged_mmu mu_provisional_mmu", json!(["0", "9".repeat(19)])),
        ("count", "cache_read_tokens cache_write_tokens compactions cost_micro_usd input_tokens \
                   judged keepalive_tokens messages_from_person mu_rate_bps nudges on_goal \
                   output_tokens pr_number row_count seal_version turns version wake wakes",
            json!([0, MAX_COUNT])),
        ("word", "limit mode mu_status seal_reason", json!(["_", "z".repeat(32)])),
        ("loose-time", "as_of resealed_at", json!(["2026-03-01T12:00:00Z", "2026-03-01T12:00:00.1Z", NOON])),
        ("hex64", "contract_sha256 previous_contract_sha256", json!([hex64('0'), hex64('f')])),
        ("id", "batch_id cell cluster job_id resealed_by seal_id session_id", json!(["AZaz09_.:/+=@-"])),
        ("node", "canon_node_id", json!(["mn-az09az"])),
        ("node-status", "canon_node_status", json!(["written", "pending"])),
        ("kind", "kind", json!(["hosted"])),
        ("image", "image_digest", json!([format!("sha256:{}", hex64('a'))])),
        ("execution", "execution_id", json!([UUID, format!("h-{UUID}"), format!("{UUID}-0"), format!("h-{UUID}-01234")])),
        ("repo", "repo", json!(["a/b", "A_z.0-9/..", format!("{long}/{long}")])),
        ("decimal", "from to", json!(["0", "0.0", format!("{}.{}", "9".repeat(15), "0".repeat(9))])),
        ("object", "totals usage", json!([{}, {"wakes": 1}])),
        ("array", "limits per_wake reseals siblings", json!([[], [{}, {"wake": 1}]])),
    ]
}

fn each_name(area: &mut Area) {
    for (shape, names, values) in table() {
        let values = values
            .as_array()
            .into_iter()
            .flatten()
            .chain([&Value::Null]);
        let all_set_to = |value: &Value| {
            let members = names.split_whitespace().map(|name| (name, value.clone()));
            members.collect::<Value>()
        };
        let objects: Vec<_> = values.map(all_set_to).collect();
        let description = "Every name of one shape, with values at its bounds and with null.";
        let case = area.case(
            &format!("{shape}-names"),
            "BLOCK-MEMBERS SHAPE-STRINGS",
            description,
        );
        consistent(case, &v2().with("runner.siblings", objects));
    }

    let record = v2().with("runner", json!({"turns": 3, "wake": 0, "wakes": 300}));
    let respelled = json_file(&signed(&record)).replace(
        r#"{"turns":3,"wake":0,"wakes":300}"#,
        r#"{"turns":3.0,"wake":-0,"wakes":3e2}"#,
    );
    area.case(
        "count-spellings",
        "SHAPE-COUNT",
        "`3.0`, `-0` and `3e2` are counts.",
    )
    .text(respelled)
    .valid()
    .summarized(&record, 1);
}

fn bad_values(area: &mut Area) {
    #[rustfmt::skip]
    edits(area, "BLOCK-MEMBERS SHAPE-COUNT", inconsistent, [
        ("count-negative", "cost.row_count", json!(-1)),
        ("count-2-53", "cost.row_count", json!(MAX_COUNT + 1)),
        ("count-a-fraction", "cost.row_count", json!(1.5)),
        ("count-a-string", "cost.row_count", json!("1")),
        ("count-true", "cost.row_count", json!(true)),
    ]);
    let long = "a".repeat(101);
    #[rustfmt::skip]
    edits(area, "BLOCK-MEMBERS SHAPE-STRINGS", inconsistent, [
        ("mmu-a-number", "cost.model_cost_mmu", json!(12500)),
        ("mmu-empty", "cost.model_cost_mmu", json!("")),
        ("mmu-leading-zero", "cost.model_cost_mmu", json!("01")),
        ("mmu-negative", "cost.mu_charged_mmu", json!("-1")),
        ("mmu-20-digits", "cost.mu_provisional_mmu", json!("1".repeat(20))),
        ("word-empty", "goal.mode", json!("")),
        ("word-33-letters", "goal.seal_reason", json!("a".repeat(33))),
        ("word-capitalized", "cost.mu_status", json!("Final")),
        ("word-with-a-digit", "runner.limit", json!("a1")),
        ("time-point-alone", "cost.as_of", json!("2026-03-01T12:00:00.Z")),
        ("time-4-digit-fraction", "cost.as_of", json!("2026-03-01T12:00:00.1234Z")),
        ("time-with-offset", "runner.resealed_at", json!("2026-03-01T12:00:00+00:00")),
        ("hex64-in-capitals", "goal.contract_sha256", json!(hex64('A'))),
        ("hex64-short", "goal.previous_contract_sha256", json!("a".repeat(63))),
        ("id-a-sentence", "runner.session_id", json!("Fix the bug")),
        ("node-5-characters", "goal.canon_node_id", json!("mn-abcde")),
        ("node-7-characters", "goal.canon_node_id", json!("mn-abcdefg")),
        ("node-in-capitals", "goal.canon_node_id", json!("mn-ABCDEF")),
        ("node-status-other", "goal.canon_node_status", json!("failed")),
        ("kind-other", "runner.kind", json!("local")),
        ("image-without-prefix", "runner.image_digest", json!(hex64('a'))),
        ("image-short", "runner.image_digest", json!("sha256:abc")),
        ("execution-in-capitals", "runner.execution_id", json!(UUID.to_uppercase())),
        ("execution-short", "runner.execution_id", json!(UUID[1..])),
        ("execution-other-prefix", "runner.execution_id", json!(format!("x-{UUID}"))),
        ("execution-empty-suffix", "runner.execution_id", json!(format!("{UUID}-"))),
        ("execution-6-digit-suffix", "runner.execution_id", json!(format!("{UUID}-123456"))),
        ("repo-one-part", "runner.repo", json!("a")),
        ("repo-three-parts", "runner.repo", json!("a/b/c")),
        ("repo-empty-owner", "runner.repo", json!("/b")),
        ("repo-long-owner", "runner.repo", json!(format!("{long}/b"))),
        ("repo-long-name", "runner.repo", json!(format!("a/{long}"))),
        ("decimal-a-number", "runner.from", json!(1.5)),
        ("decimal-leading-zero", "runner.from", json!("01.5")),
        ("decimal-16-digits", "runner.from", json!("1".repeat(16))),
        ("decimal-point-alone", "runner.to", json!("1.")),
        ("decimal-10-places", "runner.to", json!("1.0123456789")),
    ]);
}

fn depth(area: &mut Area) {
    let down_to = |level: usize, innermost: Value| {
        (0..level).fold(innermost, |inner, _| json!({"usage": inner}))
    };
    #[rustfmt::skip]
    edits(area, "BLOCK-DEPTH", consistent, [
        ("object-at-level-8", "runner", down_to(8, json!({"wakes": 1, "usage": null}))),
        ("array-at-level-8", "runner", down_to(7, json!({"limits": []}))),
        ("door2-at-level-8", "door2", down_to(8, json!({"wakes": 1}))),
        ("entry-at-level-8", "runner", down_to(6, json!({"limits": [{}]}))),
    ]);
    #[rustfmt::skip]
    edits(area, "BLOCK-DEPTH", inconsistent, [
        ("object-at-level-9", "runner", down_to(9, json!({}))),
        ("array-at-level-9", "runner", down_to(8, json!({"limits": []}))),
        ("door2-at-level-9", "door2", down_to(9, json!({}))),
        ("entry-at-level-9", "runner", down_to(7, json!({"limits": [{}]}))),
    ]);
}

fn receipts(area: &mut Area) {
    let node =
        json!({"node_id": "mn-abc123", "node_role": "canon", "version": 1, "sha256": hex64('b')});
    let receipt = json!({
        "context_status": "pinned",
        "digest": hex64('d'),
        "pinned_at": NOON,
        "omitted": 0,
        "nodes": [node, node.with("node_role", "contract")],
    });
    let at = "door2.context_receipt";
    let empty = |status| {
        receipt
            .with("context_status", status)
            .with("nodes", json!([]))
    };
    #[rustfmt::skip]
    edits(area, "BLOCK-RECEIPT", consistent, [
        ("receipt-pinned", at, receipt.clone()),
        ("receipt-none", at, empty("none")),
        ("receipt-unavailable", at, empty("unavailable")),
        ("receipt-drifted", at, empty("drifted")),
    ]);
    #[rustfmt::skip]
    edits(area, "BLOCK-RECEIPT", inconsistent, [
        ("receipt-in-runner", "runner.context_receipt", receipt.clone()),
        ("receipt-deeper-in-door2", "door2.usage.context_receipt", receipt.clone()),
        ("receipt-null", at, json!(null)),
        ("receipt-member-absent", at, receipt.without("omitted")),
        ("receipt-member-null", at, receipt.with("digest", ())),
        ("receipt-member-added", at, receipt.with("version", 1)),
        ("receipt-status-other", at, empty("lost")),
        ("receipt-time-malformed", at, receipt.with("pinned_at", "today")),
        ("receipt-node-role-other", at, receipt.with("nodes.1.node_role", "other")),
        ("receipt-node-member-absent", at, receipt.without("nodes.0.sha256")),
        ("receipt-node-member-added", at, receipt.with("nodes.0.title", "Rules")),
        ("receipt-node-version-null", at, receipt.with("nodes.0.version", ())),
    ]);
}
