//! Pages of calls, agents and conversations, and totals.

use conduct_events::{AgentName, ConversationId};
use conduct_ledger::{CheckpointFilter, Grouping, LineageFilter};
use jiff::Timestamp;
use serde_json::json;

use crate::{Scratch, call, lineage};

fn day(day: u32) -> Timestamp {
    format!("2026-03-{day:02}T00:00:00Z").parse().unwrap()
}

/// Twelve calls, two on each of six days. A day is a conversation. The output is a call's number.
fn six_days() -> Scratch {
    let each = |number: u32| {
        let more = json!({
            "conversation": format!("c{}", number / 2), "at": day(1 + number / 2).to_string(),
            "agent": (["ada", "bo"].get(number as usize % 3)),
            "model": (["claude-haiku-4-5", "unknown"][usize::from(number == 11)]),
            "usage": {"input": 0, "output": number},
        });
        call(&number.to_string(), more)
    };
    let mut scratch = Scratch::new();
    scratch.store(&(0..12).map(each).collect::<Vec<_>>());
    scratch
}

#[test]
fn pages_of_calls_follow_each_other_by_cursor_or_by_offset() {
    let (scratch, ada, c4) = (
        six_days(),
        "ada".parse::<AgentName>().unwrap(),
        ConversationId::new("c4"),
    );
    let all = CheckpointFilter::default;
    for (mut filter, expected) in [
        (all(), (0..12).rev().collect()),
        (
            CheckpointFilter {
                agent: Some(&ada),
                ..all()
            },
            vec![9, 6, 3, 0],
        ),
        (
            CheckpointFilter {
                since: Some(day(2)),
                until: Some(day(4)),
                ..all()
            },
            vec![5, 4, 3, 2],
        ),
        (
            CheckpointFilter {
                conversation: Some(&c4),
                ..all()
            },
            vec![9, 8],
        ),
        (
            CheckpointFilter {
                conversation: Some(&c4),
                agent: Some(&ada),
                ..all()
            },
            vec![9],
        ),
        (
            CheckpointFilter {
                ran_on: Some(&|it| it.model.as_str() == "unknown"),
                ..all()
            },
            vec![11],
        ),
    ] {
        let number = |it: &conduct_ledger::Checkpoint| it.tokens.usage().unwrap().output;
        assert_eq!(
            scratch.ledger.count_checkpoints(&filter).unwrap(),
            expected.len() as u64
        );
        let skipped = scratch.ledger.checkpoints(&filter, 99, 1).unwrap();
        assert_eq!(
            skipped.iter().map(number).collect::<Vec<_>>(),
            expected[1..]
        );
        let mut listed = Vec::new();
        while let page @ [.., last] = &scratch.ledger.checkpoints(&filter, 3, 0).unwrap()[..] {
            listed.extend(page.iter().map(number));
            filter.after = last.cursor.to_string().parse().ok();
        }
        assert_eq!(listed, expected);
    }
}

#[test]
fn agents_and_conversations_come_in_pages() {
    let scratch = six_days();
    let [ada, bo] = ["ada", "bo"].map(|it| it.parse::<AgentName>().unwrap());
    assert_eq!(
        scratch.ledger.agents(None, 1).unwrap(),
        [(ada.clone(), day(5))]
    );
    assert_eq!(
        scratch.ledger.agents(Some(&ada), 9).unwrap(),
        [(bo, day(6))]
    );

    let mut filter = LineageFilter {
        agent: Some(&ada),
        since: Some(day(2)),
        ..LineageFilter::default()
    };
    let mut listed = Vec::new();
    while let [only] = &scratch.ledger.lineages_page(&filter, 1).unwrap()[..] {
        listed.push(only.key.clone());
        filter.after = Some(only.cursor);
    }
    assert_eq!(listed, ["c4", "c3", "c1"].map(lineage));
}

#[test]
fn totals_count_each_call_in_its_own_group_and_time() {
    let scratch = six_days();
    let totals = |by, since: Option<u32>, only| {
        let totals = scratch
            .ledger
            .totals(by, since.map(day), None, only)
            .unwrap()
            .into_iter();
        let figures = totals.map(|it| {
            json!([
                it.name,
                it.conversations,
                it.calls,
                it.tokens[4],
                it.calls_left_out
            ])
        });
        figures.collect::<serde_json::Value>()
    };
    assert_eq!(
        totals(Grouping::Month, None, None),
        json!([["2026-03", 6, 12, 66, 1]])
    );
    assert_eq!(
        totals(Grouping::Day, Some(5), None),
        json!([["2026-03-05", 1, 2, 17, 0], ["2026-03-06", 1, 2, 21, 1]])
    );
    assert_eq!(
        totals(Grouping::Agent, None, None),
        json!([
            [null, 4, 4, 26, 1],
            ["ada", 4, 4, 18, 0],
            ["bo", 4, 4, 22, 0]
        ])
    );
    let c5 = [lineage("c5")];
    assert_eq!(
        totals(Grouping::Model, None, Some(&c5)),
        json!([
            ["anthropic:claude-haiku-4-5", 1, 1, 10, 0],
            ["anthropic:unknown", 1, 1, 11, 1]
        ])
    );
}
