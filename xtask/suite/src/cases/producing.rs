//! Facts in; a signed v1 or PR record, or a refusal, out.

use crate::authoring::*;
use crate::{Outcome, Profile, Request};

pub fn add(area: &mut Area) {
    signing(area);
    wording(area);
    stored_rows(area);
    contradictions(area);
    later_builds(area);
    pr_records(area);
}

/// The facts behind `v1()`.
pub fn facts() -> Value {
    let record = v1();
    let facts = json!({
        "lists_as_of": NOON,
        "checkpoints": [stored_checkpoint()],
        "decisions": [{"id": "d-1", "mode": "enforce", "verdict": "block", "tool": "Bash"}],
    });
    let copied = [
        "org_id",
        "lineage_key",
        "built_at",
        "cost",
        "goal",
        "people",
    ];
    (copied.into_iter()).fold(facts, |facts, name| facts.with(name, &record[name]))
}

/// The stored form of `citation(1)`.
pub fn stored_checkpoint() -> Value {
    json!({
        "id": "ic-1", "commitment": "Y29t", "signature": "c2ln", "key_id": "issuer-1",
        "card_hash": hex64('c'),
    })
}

/// The stored form of each of these acts or act tuples.
pub fn stored_decisions(acts: &[Value]) -> Vec<Value> {
    let stored = |(act, number): (&Value, u32)| {
        let id = format!("d-{number}");
        let decision = json!({"id": id, "mode": act["mode"], "verdict": act["verdict"]});
        match &act["tool_name"] {
            _ if act["tool_withheld"] == true => decision.with("tool", "rm -rf /"),
            Value::Null => decision,
            tool => decision.with("tool", tool),
        }
    };
    acts.iter().zip(1..).map(stored).collect()
}

impl Draft {
    fn producing(&mut self, request: impl FnOnce(String) -> Request) -> &mut Self {
        let private = jwk(1).with("d", base64url(key(1).as_bytes()));
        self.profile(Profile::Producer)
            .file("key.json", json_file(&private))
            .asks(request("key.json".to_owned()))
    }

    pub(super) fn build(&mut self, facts: &Value, previous: Option<&Value>) -> &mut Self {
        if let Some(previous) = previous {
            self.file("previous.json", json_file(&signed(previous)));
        }
        self.file("facts.json", json_file(facts))
            .producing(|key| Request::BuildConductRecord {
                key,
                facts: "facts.json".to_owned(),
                previous: previous.map(|_| "previous.json".to_owned()),
            })
    }

    /// Expects this statement, or a refusal. A long one is stated by its digest alone.
    pub(super) fn gives(&mut self, statement: Option<&Value>) {
        let Some(statement) = statement else {
            self.expects(Outcome::Invalid, json!({}));
            return;
        };
        let mut members = json!({"digest": digest(statement)});
        let output = canonical(&signed(statement));
        if output.len() < 16 << 10 {
            members["output"] = json!(output);
        }
        self.expects(Outcome::Valid, members);
    }

    pub(super) fn gives_no_build(&mut self) {
        self.expects(Outcome::Valid, json!({"output": null, "digest": null}));
    }
}

fn signing(area: &mut Area) {
    let (sign, allow, text) = ("PRODUCE-SIGN", "PRODUCE-ALLOWLIST", "Fix the bug");
    let unsigned_pr = pr(&[&v1()]);
    #[rustfmt::skip]
    let cases = [
        ("sign-v1", sign, "The key id is filled in.", v1().without("signing_key_id"), Some(v1())),
        ("sign-v2", sign, "Another key id is replaced.", v2().with("signing_key_id", KID_2), Some(v2())),
        ("sign-pr-record", sign, "A PR record is signed too.", unsigned_pr.clone(), Some(unsigned_pr.clone())),
        ("sign-share-card", sign, "Other types are not produced.", card(&v1()), None),
        ("sign-signed", sign, "The statement has a signature already.", signed(&v1()), None),
        ("sign-unknown-member", allow, "A member is not in the allowlist.", v1().with("prompt", text), None),
        ("sign-text-as-id", allow, "A string is not in the allowlist.", v1().with("org_id", text), None),
        ("sign-text-in-pr-record", allow, "A member is not in the allowlist.", unsigned_pr.with("commits.0.message", text), None),
        ("sign-own-sentence", allow, "A line is not from the claim table.", v1().saying("goal.mode", text), None),
        ("sign-false-line", allow, "A line contradicts the fields.", v1().saying("cost.model", "model cost 1 mmu"), None),
        ("sign-member-missing", allow, "A required member is missing.", v1().without("people"), None),
        ("sign-inconsistent-v2", allow, "The summaries do not add up.", v2().with("protection.acts_total", 4), None),
        ("sign-word-outside-its-list", allow, "Producers are held to more than the blocks' table.", v1().with("goal.seal_reason", "other"), None),
    ];
    for (name, rules, description, statement, output) in cases {
        let input = "input.json".to_owned();
        area.case(name, rules, description)
            .file(&input, json_file(&statement))
            .producing(|key| Request::Sign { key, input })
            .gives(output.as_ref());
    }
}

fn wording(area: &mut Area) {
    let pending = v1().with("cost.mu_status", "pending");
    let provisional = pending
        .with("cost.mu_rate_bps", 500)
        .with("cost.mu_provisional_mmu", "625");
    let charged = v1()
        .with("cost.mu_status", "final")
        .with("cost.mu_charged_mmu", "625");
    let sealed = v1()
        .judged()
        .with("goal.mode", "sealed")
        .with("goal.contract_sha256", hex64('5'))
        .with("goal.seal_version", 1)
        .with("goal.seal_reason", "first_seal")
        .saying("goal.mode", "sealed contract");
    let node = |status, id: Option<&str>| {
        sealed
            .with("goal.canon_node_status", status)
            .with("goal.canon_node_id", id)
    };
    let people = |messages: Option<u8>| v1().with("people.messages_from_person", messages);
    let singular = people(Some(1))
        .with("people.compactions", 1)
        .saying("context.compactions", "1 compactions");
    let all_on_goal = v1().judged().with("goal.on_goal", 5).with("goal.judged", 5);
    #[rustfmt::skip]
    let cases = [
        ("v1-usual", v1()),
        ("v1-pending", pending.saying("cost.mu", "µ pending")),
        ("v1-provisional", provisional.saying("cost.mu", "≈ 625 mmu (pending)")),
        ("v1-final", charged.saying("cost.mu", "µ 625 mmu")),
        ("v1-implicit-goal", v1().judged()),
        ("v1-all-turns-on-goal", all_on_goal.saying("goal.verdict", "5 of 5 judged turns on goal, 5 of 5 turns judged")),
        ("v1-sealed-goal", sealed.clone()),
        ("v1-node-pending", node("pending", None).saying("goal.node", "Canon node pending")),
        ("v1-node-written", node("written", Some("mn-abc123")).saying("goal.node", "Canon node mn-abc123")),
        ("v1-unclassified", people(None).saying("people.messages", "messages from a person: unclassified")),
        ("v1-no-singular", singular.saying("people.messages", "1 messages from a person")),
        ("v1-no-acts", v1().acting(&[])),
        ("v1-acts-all-off", v1().acting(&[act("off", "block", Some("Bash"))])),
        ("v1-acts-all-passed", v1().acting(&[act("observe", "pass", None)])),
        ("v1-every-verb", v1().acting(&every_act(None))),
        ("v1-every-verb-with-a-tool", v1().acting(&every_act(Some("safe-shell")))),
    ];
    for (name, record) in cases {
        let acts = record["protection"]["acts"]
            .as_array()
            .map_or(&[][..], Vec::as_slice);
        let facts = facts().with("decisions", stored_decisions(acts));
        let copy = |facts: Value, name| facts.with(name, &record[name]);
        area.case(
            name,
            "PRODUCE-V1 CLAIM-TABLE CLAIM-VERB",
            "The lines follow from the facts.",
        )
        .build(
            &["cost", "goal", "people"].into_iter().fold(facts, copy),
            None,
        )
        .gives(Some(&record));
    }
}

fn stored_rows(area: &mut Area) {
    let (stored, cited) = (stored_checkpoint(), citation(1));
    let (longest, too_long) = ("c".repeat(512), "c".repeat(513));
    #[rustfmt::skip]
    let cases = [
        ("checkpoint-id-alone", json!({"id": "ic-1"}), Some(unhashed(&unbound(&cited)))),
        ("checkpoint-no-signature", stored.without("signature"), Some(unbound(&cited))),
        ("checkpoint-bad-signature", stored.with("signature", "a b"), Some(unbound(&cited))),
        ("checkpoint-longest-commitment", stored.with("commitment", &longest), Some(cited.with("combined_commitment", &longest))),
        ("checkpoint-long-commitment", stored.with("commitment", too_long), Some(unbound(&cited))),
        ("checkpoint-bad-key-id", stored.with("key_id", "key 1"), Some(cited.with("commitment_key_id", ()))),
        ("checkpoint-bad-card-hash", stored.with("card_hash", hex64('C')), Some(unhashed(&cited))),
        ("checkpoint-bad-id", stored.with("id", "ic 1"), None),
    ];
    for (name, stored, citation) in cases {
        let description = "What lacks its shape is left out, and a bad id is refused.";
        area.case(name, "PRODUCE-CITATION", description)
            .build(&facts().with("checkpoints.0", stored), None)
            .gives(citation.map(|it| v1().with("checkpoints.0", it)).as_ref());
    }
    for (name, tool, is_kept) in [
        ("tool-128-characters", "t".repeat(128), true),
        ("tool-129-characters", "t".repeat(129), false),
        ("tool-a-command", "rm -rf /".to_owned(), false),
        ("tool-empty", String::new(), false),
    ] {
        area.case(
            name,
            "PRODUCE-TOOL",
            "A name without the tool shape is withheld.",
        )
        .build(&facts().with("decisions.0.tool", &tool), None)
        .gives(Some(&v1().acting(&[act(
            "enforce",
            "block",
            is_kept.then_some(&tool),
        )])));
    }
}

fn contradictions(area: &mut Area) {
    let judged = facts().with("goal", &v1().judged()["goal"]);
    let charged = facts().with("cost.mu_charged_mmu", "625");
    let rated = facts().with("cost.mu_rate_bps", 500);
    #[rustfmt::skip]
    let cases = [
        ("more-on-goal-than-judged", judged.with("goal.on_goal", 5)),
        ("more-judged-than-turns", judged.with("goal.judged", 6)),
        ("turns-while-off", judged.with("goal.mode", "off")),
        ("no-turns-while-on", facts().with("goal.mode", "implicit")),
        ("contract-while-unsealed", judged.with("goal.contract_sha256", hex64('5'))),
        ("node-written-without-id", judged.with("goal.canon_node_status", "written").with("goal.canon_node_id", ())),
        ("charge-while-pending", charged.with("cost.mu_status", "pending")),
        ("charge-while-none", charged.clone()),
        ("provisional-while-none", rated.with("cost.mu_provisional_mmu", "625")),
        ("provisional-miscalculated", rated.with("cost.mu_status", "pending").with("cost.mu_provisional_mmu", "626")),
        ("final-without-charge", facts().with("cost.mu_status", "final")),
    ];
    for (name, facts) in cases {
        area.case(name, "PRODUCE-FACTS", "The facts contradict each other.")
            .build(&facts, None)
            .gives(None);
    }
    area.case(
        "text-as-lineage",
        "PRODUCE-ALLOWLIST",
        "A fact is free text.",
    )
    .build(&facts().with("lineage_key", "Fix the bug"), None)
    .gives(None);
}

fn later_builds(area: &mut Area) {
    let (grown, next) = (
        facts().with("cost.row_count", 2),
        v1().with("cost.row_count", 2),
    );
    let next = next.after(&v1());
    let before = "2026-03-01T11:59:59.999Z";
    let older = grown.with("built_at", before).with("lists_as_of", before);
    #[rustfmt::skip]
    let cases = [
        ("next-build", "PRODUCE-V1", "A build names the one before.", grown.with("built_at", LATER), Some(next.with("built_at", LATER))),
        ("next-build-same-time", "PRODUCE-FACTS", "Two builds may share a time.", grown.clone(), Some(next)),
        ("next-build-older", "PRODUCE-FACTS", "The build is older than the one before.", older, None),
        ("next-build-fewer-citations", "PRODUCE-FACTS", "The previous build cites more.", grown.with("checkpoints", json!([])), None),
        ("next-build-fewer-acts", "PRODUCE-FACTS", "The previous build holds more acts.", grown.with("decisions", json!([])), None),
        ("next-build-other-lineage", "PRODUCE-FACTS", "The previous build is of another lineage.", grown.with("lineage_key", OTHER_LINEAGE), None),
    ];
    for (name, rules, description, facts, record) in cases {
        area.case(name, rules, description)
            .build(&facts, Some(&v1()))
            .gives(record.as_ref());
    }
    let retimed = facts().with("built_at", LATER).with("lists_as_of", LATER);
    for (name, previous) in [
        ("only-times-differ", v1()),
        (
            "only-times-and-key-differ",
            v1().with("signing_key_id", KID_2),
        ),
    ] {
        area.case(
            name,
            "PRODUCE-UNCHANGED",
            "Nothing has happened since the previous build.",
        )
        .build(&retimed.with("cost.as_of", LATER), Some(&previous))
        .gives_no_build();
    }
}

fn pr_records(area: &mut Area) {
    let (first, other) = (
        v1(),
        v2().with("lineage_key", OTHER_LINEAGE)
            .with("built_at", LATER),
    );
    let second = v1().after(&first);
    let third = v1().after(&second).with("built_at", LATER);
    let commits = json!([{"sha": "a".repeat(40), "bound": false}, {"sha": HEAD, "bound": true}]);
    let facts = json!({"commits": commits});
    let naming = |records: &[&Value]| pr(records).with("commits", &commits);
    let later = naming(&[&other, &first])
        .with("built_at", LATER)
        .with("issued_at", LATER);
    #[rustfmt::skip]
    let cases: [(_, _, _, &[_], _); 11] = [
        ("pr-record", "The head is the last commit.", facts.clone(), &[&first], Some(naming(&[&first]))),
        ("pr-record-of-two", "Its time is that of the newest record.", facts.clone(), &[&other, &first], Some(later)),
        ("pr-record-of-a-chain", "Only a lineage's last build is named.", facts.clone(), &[&first, &second], Some(naming(&[&second]))),
        ("pr-record-of-a-chain-reversed", "The chain says which is last, not the order given.", facts.clone(), &[&second, &first, &second], Some(naming(&[&second]))),
        ("pr-record-of-a-gap", "Without a link between them, the later time decides.", facts.clone(), &[&third, &first], Some(naming(&[&third]).with("built_at", LATER).with("issued_at", LATER))),
        ("pr-record-of-a-fork", "Two builds are equally new.", facts.clone(), &[&first, &second, &second.with("cost.row_count", 2)], None),
        ("pr-record-with-cost", "The cost is carried as given.", facts.with("cost", pr_cost()), &[&first], Some(naming(&[&first]).with("cost", pr_cost()))),
        ("pr-record-with-stray-cost", "The cost has a share of another lineage.", facts.with("cost", pr_cost()), &[&other], None),
        ("pr-record-without-commits", "There is no head.", json!({"commits": []}), &[&first], None),
        ("pr-record-without-records", "There is nothing to name.", facts.clone(), &[], None),
        ("pr-record-of-a-pr-record", "Only conduct records can be named.", facts, &[&pr(&[&first])], None),
    ];
    for (name, description, facts, records, output) in cases {
        let case = area.case(name, "PRODUCE-PR", description);
        let names: Vec<_> = (1..=records.len())
            .map(|n| format!("record-{n}.json"))
            .collect();
        for (name, record) in names.iter().zip(records) {
            case.file(name, json_file(&signed(record)));
        }
        case.file("facts.json", json_file(&facts))
            .producing(|key| Request::BuildPrRecord {
                key,
                facts: "facts.json".to_owned(),
                records: names,
            })
            .gives(output.as_ref());
    }
}
