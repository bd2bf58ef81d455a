//! The switch to v2, folding, and lists pages.

use conduct_signer::model::StatementType::{ConductRecordV1 as V1, ConductRecordV2 as V2};
use conduct_signer::model::parts::CheckpointRow;
use conduct_signer::model::summary::{MAX_BYTES_WRITTEN, SIGNATURE_BYTES};
use conduct_signer::model::{ActTuple, Citation, Digest, Mode, Verdict};
use conduct_signer::{Lists, Pages, PagesError, Previous, Signed};
use serde_json::json;

use crate::sample::{act, build, citation, empty_v2, facts, key, lists, value, verified};

/// A citation whose checkpoint id has this length, and whose other members are at their longest.
fn long_citation(id_length: usize) -> Citation {
    let long = "a".repeat(512);
    let row = CheckpointRow {
        checkpoint_id: &long[..id_length],
        commitment: Some(&long),
        signature: Some(&long),
        key_id: Some(&long[..256]),
        card_hash: Some(&long[..64]),
    };
    Citation::from_row(row).unwrap()
}

fn long_tool(index: usize) -> ActTuple {
    let tool = format!("{index:0>128}");
    ActTuple::new(&tool, Mode::Enforce, Verdict::Quarantine, Some(&tool))
}

fn pages(
    record: &Signed,
    (citations, acts): (usize, usize),
    max_bytes: usize,
) -> Result<Vec<String>, PagesError> {
    let (mut writer, mut pages) = (Pages::new(record, max_bytes)?, Vec::new());
    pages.extend((0..citations).filter_map(|index| writer.push_citation(citation(index))));
    pages.extend((0..acts).filter_map(|index| writer.push_act(act(index))));
    pages.push(writer.finish()?);
    Ok(pages)
}

#[test]
fn it_switches_above_2_000_citations_or_10_000_acts() {
    let typ = |lists| build(&facts(0), lists, None).typ();
    assert_eq!(typ(lists(2_000, 0)), V1);
    assert_eq!(typ(lists(2_001, 0)), V2);

    let passes = |count| {
        let mut lists = Lists::default();
        lists.extend(vec![
            ActTuple::new("d", Mode::Observe, Verdict::Pass, None);
            count
        ]);
        lists
    };
    assert_eq!(typ(passes(10_000)), V1);
    assert_eq!(typ(passes(10_001)), V2);
}

#[test]
fn it_switches_above_one_mebibyte_unless_nothing_changed() {
    // Each byte of padding lengthens one checkpoint id by one.
    let padded = |padding: usize| {
        let mut lists = Lists::default();
        let lengths = (0..700).map(|index| 1 + padding.saturating_sub(index * 255).min(255));
        lists.extend(lengths.map(long_citation));
        lists
    };
    let signed_bytes = |record: &Signed| record.json().len() - SIGNATURE_BYTES;
    let room = (1 << 20) - signed_bytes(&build(&facts(0), padded(0), None));

    let full = build(&facts(0), padded(room), None);
    assert_eq!((full.typ(), signed_bytes(&full)), (V1, 1 << 20));
    assert_eq!(build(&facts(0), padded(room + 1), None).typ(), V2);

    let again = key(1)
        .signer()
        .conduct_record(&facts(1), padded(room), Previous::Build(&full));
    assert_eq!(again.unwrap(), None);
}

#[test]
fn it_stays_on_v2() {
    assert_eq!(build(&facts(1), lists(1, 0), Some(&empty_v2())).typ(), V2);
}

#[test]
fn the_largest_v2_fits_without_a_shorter_tail() {
    let mut facts = facts(0);
    facts.org_id = "o".repeat(256).parse().unwrap();
    facts.lineage_key = facts.org_id.clone();
    let mut lists = Lists::default();
    lists.extend(vec![long_citation(256); 2_001]);
    lists.extend((0..64).map(long_tool));

    let signer = key(1).with_id(facts.org_id.clone()).signer();
    let record = signer.conduct_record(&facts, lists, Previous::Digest(Digest::of("")));
    let record = record.unwrap().unwrap();
    assert_eq!(
        value(&record)["checkpoints"]["tail"]
            .as_array()
            .unwrap()
            .len(),
        32
    );
    assert!(record.json().len() < MAX_BYTES_WRITTEN * 3 / 4);
}

#[test]
fn resuming_gives_the_bytes_of_starting_over() {
    let first = build(&facts(0), lists(2_001, 50), None);
    let mut resumed = Lists::resume(&first).unwrap();
    assert_eq!((resumed.citation_count(), resumed.act_count()), (2_001, 50));
    resumed.extend((2_001..2_010).map(citation));
    resumed.extend((50..90).map(act));
    let whole = build(&facts(1), lists(2_010, 90), Some(&first));
    assert_eq!(build(&facts(1), resumed, Some(&first)), whole);
}

#[test]
fn a_v1_or_folded_tools_cannot_be_resumed() {
    assert!(Lists::resume(&build(&facts(0), lists(1, 1), None)).is_none());
    let mut many_tools = lists(2_001, 0);
    many_tools.extend((0..65).map(long_tool));
    assert!(Lists::resume(&build(&facts(0), many_tools, None)).is_none());
}

#[test]
fn pages_keep_their_size_and_check_out_though_the_lists_have_grown_since() {
    for acts in [0, 300] {
        let record = build(&facts(0), lists(2_001, acts), None);
        let pages = pages(&record, (2_100, 400), 50_000).unwrap();
        assert!(pages.len() > 5 && pages.iter().all(|page| page.len() <= 50_000));

        let checked =
            |part| json!({ "statement_digest": record.digest(), "part": part, "ok": true });
        let expected = json!([checked("checkpoints"), checked("acts")]);
        assert_eq!(
            verified(record.json(), &[1], &pages)["lists_checked"],
            expected
        );
    }
}

#[test]
fn pages_of_other_lists_are_refused() {
    let v1 = build(&facts(0), lists(1, 1), None);
    let v2 = build(&facts(0), lists(2_001, 2), None);
    let pages = |record, counts| pages(record, counts, usize::MAX);
    assert_eq!(pages(&v1, (1, 1)), Err(PagesError::NotV2));
    assert_eq!(pages(&v2, (2_000, 2)), Err(PagesError::CitationsDiffer));
    assert_eq!(pages(&v2, (2_001, 1)), Err(PagesError::ActsDiffer));
}

#[test]
fn a_long_list_holds_no_more_than_a_short_one() {
    // `Debug` prints all that the lists hold.
    let held = |count| format!("{:?}", lists(count, count)).len();
    assert!(held(30_000) < held(2_001) * 11 / 10);
    assert!(held(2_001) < held(2_000) / 20);
}
