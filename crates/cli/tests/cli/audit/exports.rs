//! The pages that exports lack.

use std::ops::Range;

use conduct_substrate::LockfileHash;
use conduct_test_support::Sandbox;
use serde_json::{Value, json};

use super::{BAD, lockfile, report};

/// What `gateway` answers when it has `total` calls, numbered from the oldest, for these offsets.
fn page(gateway: &str, total: u64, offsets: Range<u64>) -> String {
    let rows = offsets.clone().map(|offset| {
        json!({
            "checkpoint_id": format!("{gateway}-{}", total - offset), "agent_id": "default",
            "timestamp": "2025-09-08T12:00:00Z", "provider": "anthropic", "model": "m",
            "lockfile_hash": LockfileHash::of(lockfile("5.6.0")),
        })
    });
    let rows: Value = rows.collect();
    json!({"checkpoints": rows, "total": total, "limit": 20, "offset": offsets.start}).to_string()
}

#[test]
fn one_gateways_pages_do_not_make_up_for_anothers() {
    for (pages, held, missing) in [
        (vec![page("a", 4, 0..4), page("b", 3, 0..3)], 7, 0),
        (vec![page("a", 4, 0..4), page("b", 3, 0..1)], 5, 2),
        (vec![page("a", 4, 0..2), page("b", 3, 0..3)], 5, 2),
        (vec![page("a", 4, 0..4), page("b", 4, 0..4)], 8, 0),
        (vec![page("a", 4, 0..4), page("b", 4, 0..1)], 5, 3),
        (vec![page("a", 4, 0..2), page("b", 4, 0..2)], 4, 4),
        (vec![page("a", 4, 0..4), page("b", 3, 3..3)], 4, 3),
        // One gateway, which grew meanwhile.
        (vec![page("a", 4, 0..2), page("a", 5, 2..5)], 4, 1),
        (vec![page("a", 4, 0..4), page("a", 5, 0..2)], 5, 0),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("package-lock.json", lockfile("5.6.0"));
        sandbox.write("pages.json", pages.concat());
        let args = ["--package", BAD, "--checkpoints", "pages.json"];
        report(&sandbox, &args, [0, held, missing]);
    }
}
