use std::sync::Arc;

use conduct_audit::report::Status;
use conduct_audit::{Audit, Project, Watchlist};
use conduct_substrate::LockfileHash;
use conduct_test_support::{Repo, Sandbox};
use serde_json::json;

#[test]
fn a_lockfile_is_parsed_once_for_all_its_copies_and_line_endings() {
    let sandbox = Sandbox::new();
    let repo = Repo::init(&sandbox, "repo");
    let forms = ["a==1\nb==2\n", "a==1\r\nb==2\r\n", "a==1\r\nb==2\n"];
    let mut rows = Vec::new();
    for (number, text) in forms.iter().enumerate() {
        repo.commit(&format!("{number}/requirements.txt"), text, "lock");
        rows.push(json!({
            "checkpoint_id": number.to_string(), "timestamp": "2025-09-08T12:00:00Z",
            "provider": "p", "model": "m", "lockfile_hash": LockfileHash::of(text),
        }));
    }
    let mut watchlist = Watchlist::default();
    watchlist.add_package("pypi:b@2".parse().unwrap());
    let mut audit = Audit {
        watchlist: Some(watchlist),
        projects: vec![Project::repository(repo.dir()).unwrap()],
        ..Audit::default()
    };
    audit
        .exports
        .add(&json!({"checkpoints": rows}).to_string())
        .unwrap();

    let findings = audit.run(None, |_| ()).unwrap().substrates;
    assert_eq!(findings.len(), forms.len());
    for finding in &findings {
        assert_eq!(finding.status, Status::Affected);
        // Each parse makes a list of its own.
        assert!(Arc::ptr_eq(
            &finding.lockfile_matches,
            &findings[0].lockfile_matches
        ));
    }
}
