//! Canonicalizing and verifying, beside the peer and the floor.
//!
//! The peer is `serde_json` and `serde_jcs`, then `verify_strict` and SHA-256; it checks no rule.
//! The floor is those last two alone, on ready bytes. Our side reads every flag and warning. The
//! small bundle is a production one; the others are generated in production's layout.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::process::Stdio;

use conduct_canonical_json::canonicalize;
use conduct_test_support::bench::Target::{self, AtLeast, AtMost};
use conduct_test_support::bench::{Table, conduct_binary, time};
use conduct_test_support::records::{self, as_stored, floor_verifies, peer_verifies, pr_bundle};
use conduct_test_support::{Sandbox, test_data};
use conduct_verifier::{KeySet, Verifier};
use ed25519_dalek::VerifyingKey;
use serde_json::Value;

fn main() {
    let read = |path| fs::read_to_string(test_data(path)).unwrap();
    let (small, production_keys) = (
        read("production/docs-688.json"),
        read("production/jwks.json"),
    );
    let large = as_stored(&pr_bundle(1, (0..20).map(|build| 1430 + 10 * build)));
    let mut table = Table::default();

    for (name, text, target) in [
        ("a 13 KB bundle", &small, 10.0),
        ("a 9 MB bundle", &large, 10.0),
        ("citm_catalog.json", &read("bench/citm_catalog.json"), 10.0),
        ("canada.json", &read("bench/canada.json"), 2.0),
    ] {
        let work = format!("Canonicalize {name}");
        let ours = time(&format!("{work}: ours"), || canonicalize(text).unwrap());
        let peer = time(&format!("{work}: peer"), || {
            serde_jcs::to_vec(&serde_json::from_str::<Value>(text).unwrap()).unwrap()
        });
        table.against_peer(&work, ours, peer, AtLeast(target));
    }

    let targets = [(1, AtLeast(2.0), AtMost(1.15))];
    verify(
        &mut table,
        "a 13 KB bundle",
        &small,
        &production_keys,
        &targets,
    );
    let targets = [
        (1, AtLeast(3.5), AtMost(1.35)),
        (2, AtLeast(6.0), Target::None),
    ];
    verify(
        &mut table,
        "a 9 MB bundle of 20 builds",
        &large,
        &records::jwks(),
        &targets,
    );
    let targets = [(1, Target::None, AtMost(1.3))];
    verify(
        &mut table,
        "a 15 KB v2 bundle",
        &read("production/aip-295.json"),
        &production_keys,
        &targets,
    );
    command(&mut table);
    folder(&mut table);
    table.print();
}

/// Each target is a number of threads, then the ratios to the peer and to the floor.
fn verify(
    table: &mut Table,
    name: &str,
    bundle: &str,
    jwks: &str,
    targets: &[(usize, Target, Target)],
) {
    let keys = KeySet::parse(jwks).unwrap();
    let key = VerifyingKey::from_bytes(keys.iter().next().unwrap().1.unwrap().as_bytes()).unwrap();
    let parsed: Value = serde_json::from_str(bundle).unwrap();
    let ready = |statement| {
        (
            records::signed_bytes(statement),
            records::signature(&statement["signature"]),
        )
    };
    let ready: Vec<_> = parsed["statements"]
        .as_array()
        .unwrap()
        .iter()
        .map(ready)
        .collect();

    let peer = time(&format!("Verify {name}: peer"), || {
        assert!(peer_verifies(bundle.as_bytes(), &key));
    });
    let floor = time(&format!("Verify {name}: floor"), || {
        assert!(
            ready
                .iter()
                .all(|(bytes, signature)| floor_verifies(bytes, signature, &key))
        );
    });
    let verifier = Verifier::new(&keys);
    for &(threads, against_peer, against_floor) in targets {
        let work = format!(
            "Verify {name}, {}",
            ["one thread", "two threads"][threads - 1]
        );
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let ours = pool.install(|| {
            time(&work, || {
                let report = verifier.verify(bundle).unwrap();
                assert!(report.is_valid() && report.flags().count() > 0);
                assert_eq!(report.warnings().count(), 0);
            })
        });
        table.against_peer(&work, ours, peer, against_peer);
        table.against_floor(&work, ours, floor, against_floor);
    }
}

/// What the command adds to reading the file and calling the library, both on every core.
fn command(table: &mut Table) {
    let (sandbox, binary) = (Sandbox::new(), conduct_binary());
    sandbox.write("jwks.json", records::jwks());
    let bundle = pr_bundle(1, (0..55).map(|build| 1400 + 10 * build));
    sandbox.write("bundle.json", as_stored(&bundle));
    let ours = time("Verify a 27 MB file: ours", || {
        let mut command = sandbox.command(&binary);
        command
            .args(["verify", "bundle.json", "--jwks", "jwks.json"])
            .stdout(Stdio::null());
        assert!(command.status().unwrap().success());
    });
    let verifier = Verifier::new(&KeySet::parse(&records::jwks()).unwrap());
    let floor = time("Verify a 27 MB file: the library", || {
        let bytes = fs::read(sandbox.path("bundle.json")).unwrap();
        let report = verifier.verify(&bytes).unwrap();
        assert!(report.is_valid() && report.flags().count() > 0);
        assert_eq!(report.warnings().count(), 0);
    });
    table.against_floor(
        "`conduct verify` on a 27 MB bundle",
        ours,
        floor,
        AtMost(1.2),
    );
}

fn folder(table: &mut Table) {
    let (sandbox, binary) = (Sandbox::new(), conduct_binary());
    sandbox.write("jwks.json", records::jwks());
    for (lineage, citations) in (0..2000).zip((20..=55).cycle()) {
        sandbox.write(
            format!("records/{lineage}.json"),
            as_stored(&pr_bundle(lineage, [citations])),
        );
    }
    let ours = time("Verify a folder: ours", || {
        let mut command = sandbox.command(&binary);
        command
            .args(["verify", "records", "--jwks", "jwks.json"])
            .stdout(Stdio::null());
        assert!(command.status().unwrap().success());
    });
    let key = records::key().verifying_key();
    let peer = time("Verify a folder: peer", || {
        for file in fs::read_dir(sandbox.path("records")).unwrap() {
            assert!(peer_verifies(
                &fs::read(file.unwrap().path()).unwrap(),
                &key
            ));
        }
    });
    table.against_peer(
        "`conduct verify` on 2,000 small bundles",
        ours,
        peer,
        AtLeast(3.0),
    );
}
