//! Building and signing a conduct record.
//!
//! The record has 1,500 bound citations of the size that Mnemom writes, and 40 acts. Ours starts
//! from facts: it copies the lists, writes the lines, runs every check, and gives the signed JSON.
//! The peer is handed the finished struct, and runs `serde_jcs`, SHA-256 and Ed25519 with no check.
//! The floor is SHA-256 and Ed25519 on ready bytes. All three must give the same signature.
//!
//! The last row folds a million citations from an iterator, beside SHA-256 over the same bytes.
#![allow(clippy::unwrap_used)]

use conduct_signer::model::json::{self, Document};
use conduct_signer::model::keys::Signature;
use conduct_signer::model::parts::CheckpointRow;
use conduct_signer::model::{ActTuple, Citation, ConductRecordV1, Digest, Mode, Shaped, Verdict};
use conduct_signer::{Facts, Lists, Previous, PrivateKey};
use conduct_test_support::bench::{Table, Target, time, time_once};
use ed25519_dalek::{Signer, SigningKey};
use sha2::{Digest as _, Sha256};

const SEED: [u8; 32] = [7; 32];

fn decode<T: Shaped>(text: &str) -> T {
    T::decode(Document::parse(text).unwrap().root()).unwrap()
}

fn facts() -> Facts {
    let now = "2027-01-05T09:30:00.000Z";
    Facts {
        org_id: "org-5d1e9b2f".parse().unwrap(),
        lineage_key: "cid:5f0c2a9e71d4b683".parse().unwrap(),
        built_at: now.parse().unwrap(),
        lists_as_of: now.parse().unwrap(),
        cost: decode(&format!(
            r#"{{"as_of":"{now}","model_cost_mmu":"6150000","row_count":1500,
                "mu_status":"pending","mu_charged_mmu":null}}"#
        )),
        goal: decode(
            r#"{"mode":"implicit","on_goal":80,"judged":84,"turns":90,"contract_sha256":null,
                "previous_contract_sha256":null,"seal_version":null,"seal_reason":null}"#,
        ),
        people: decode(r#"{"messages_from_person":31,"compactions":2}"#),
    }
}

fn citation(index: u32) -> Citation {
    let hex = Digest::of(index.to_le_bytes()).to_string();
    let row = CheckpointRow {
        checkpoint_id: &format!("ic-{hex:.36}"),
        commitment: Some(&hex),
        signature: Some(&format!("{hex}{hex:.22}==")),
        key_id: Some("key-001"),
        card_hash: None,
    };
    Citation::from_row(row).unwrap()
}

fn main() {
    let (facts, signer) = (facts(), PrivateKey::from_seed(&SEED).signer());
    let build = |lists| {
        signer
            .conduct_record(&facts, lists, Previous::None)
            .unwrap()
            .unwrap()
    };
    let citations: Vec<_> = (0..1_500).map(citation).collect();
    let act = |id: u32| ActTuple::new(&id.to_string(), Mode::Enforce, Verdict::Block, Some("Bash"));
    let mut lists = Lists::default();
    lists.extend(citations.iter().cloned());
    lists.extend((0..40).map(act));

    let ours = build(lists.clone());
    let mut record: ConductRecordV1 = decode(ours.json());
    let expected = (*ours.digest(), record.signature.take().unwrap());
    let key = SigningKey::from_bytes(&SEED);
    let floor = |bytes: &[u8]| {
        let digest = Digest::from_bytes(Sha256::digest(bytes).into());
        (digest, Signature::from_bytes(key.sign(bytes).to_bytes()))
    };
    let peer = || floor(&serde_jcs::to_vec(&record).unwrap());
    assert_eq!(peer(), expected);
    let bytes = serde_jcs::to_vec(&record).unwrap();

    let mut table = Table::default();
    let ours = time("ours", || build(lists.clone()));
    let work = "Build and sign a 1,500-citation record";
    table.against_peer(work, ours, time("peer", peer), Target::AtLeast(1.5));
    table.against_floor(work, ours, time("floor", || floor(&bytes)), Target::None);

    let ours = time_once(|| {
        let mut lists = Lists::default();
        lists.extend(citations.iter().cycle().take(1_000_000).cloned());
        build(lists)
    });
    let items: Vec<_> = citations
        .iter()
        .map(|c| json::to_string(c).unwrap())
        .collect();
    let step = |state, item| Sha256::new_with_prefix(state).chain_update(item).finalize();
    let seed = Sha256::digest("");
    let floor = time_once(|| items.iter().cycle().take(1_000_000).fold(seed, step));
    table.against_floor(
        "Fold and sign a million citations",
        ours,
        floor,
        Target::None,
    );
    table.print();
}
