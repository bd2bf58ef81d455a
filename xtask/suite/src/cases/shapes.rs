//! Each shape at its edges, and each member with values of other shapes.

use crate::authoring::*;

/// What a member may hold.
#[derive(Clone, Copy)]
enum Kind {
    Text(Shape),
    OneOf(&'static [&'static str]),
    Count,
    Boolean,
    Object,
    /// Of objects.
    Array,
}
use Kind::{Array, Boolean, Count, Object, OneOf, Text};

const MODES: Kind = OneOf(&["off", "observe", "nudge", "enforce"]);
const STATUSES: Kind = OneOf(&["pending", "final", "none"]);

impl Kind {
    /// Values of each JSON type and of neighbouring shapes, each with whether it is of this kind.
    fn probes(self, is_nullable: bool) -> Vec<(Value, bool)> {
        let wrong = |values: Value| values.as_array().cloned().unwrap_or_default();
        let (right, wrong) = match self {
            Text(shape) => {
                let (right, rivals): (Vec<_>, Vec<_>) =
                    shape.rivals().into_iter().partition(|(_, fits)| *fits);
                let values = |texts: Vec<(String, _)>| texts.into_iter().map(|it| json!(it.0));
                let others = wrong(json!([17, [shape.example]]));
                (
                    values(right).collect(),
                    values(rivals).chain(others).collect(),
                )
            }
            OneOf(words) => (
                words.iter().map(|word| json!(word)).collect(),
                wrong(json!(["other", "", words[0].to_uppercase(), [words[0]]])),
            ),
            Count => (
                vec![json!(0), json!(MAX_COUNT)],
                wrong(json!([-1, 0.5, MAX_COUNT + 1, "1", true])),
            ),
            Boolean => (vec![json!(true), json!(false)], wrong(json!([0, "true"]))),
            Object => (vec![json!({})], wrong(json!([[], "", {"note": null}]))),
            Array => (vec![json!([])], wrong(json!([{}, "", [null], [[]]]))),
        };
        let right = right.into_iter().map(|value| (value, true));
        let wrong = wrong.into_iter().map(|value| (value, false));
        let null = (Value::Null, is_nullable);
        right.chain(wrong).chain([null]).collect()
    }
}

pub fn add(area: &mut Area) {
    edges(area);
    members(area);
    block_names(area);
    v2_members(area);
}

fn content(typ: &str, path: &str, (value, fits): (Value, bool)) -> (Value, Warned) {
    (holding(&least(typ), path, &value), Warned::of(!fits, false))
}

fn consistent_if(record: Value, fits: bool) -> (Value, Option<Warned>) {
    (record, fits.then_some(Warned::No))
}

fn citing(member: &str, value: &Value) -> Value {
    least_v2().citing(&[citation(1).with(member, value)], 1)
}

fn edges(area: &mut Area) {
    type Place = fn(&Value) -> Value;
    let described = |shape: Shape| {
        let name = shape.name.replace('-', " ");
        format!("Strings that are one edit away from the shape \"{name}\".")
    };
    #[rustfmt::skip]
    let in_v2: [(Shape, Place); 14] = [
        (ID, |it| least_v2().with("org_id", it)),
        (TOOL, |it| least_v2().summing(&v2_decisions(), &[row("nudge", "pass", it.as_str(), 1)])),
        (HEX64, |it| least_v2().with("goal.contract_sha256", it)),
        (MMU, |it| least_v2().with("cost.model_cost_mmu", it)),
        (TIME, |it| least_v2().with("built_at", it).with("lists_as_of", it)),
        (LOOSE_TIME, |it| least_v2().with("cost.as_of", it)),
        (WORD, |it| least_v2().with("goal.mode", it)),
        (NODE, |it| least_v2().with("goal.canon_node_id", it)),
        (COMMITMENT, |it| citing("combined_commitment", it)),
        (COMMITMENT_SIGNATURE, |it| citing("commitment_signature", it)),
        (IMAGE, |it| least_v2().with("runner.image_digest", it)),
        (EXECUTION, |it| least_v2().with("runner.execution_id", it)),
        (REPO, |it| least_v2().with("runner.repo", it)),
        (DECIMAL, |it| least_v2().with("runner.from", it)),
    ];
    for (shape, place) in in_v2 {
        let probes = shape.probes().into_iter();
        area.case(shape.name, "SHAPE-STRINGS", &described(shape))
            .sweep_v2(probes.map(|(text, fits)| consistent_if(place(&json!(text)), fits)));
    }
    let span = "cost.lineages.0.spans.0.up_to";
    for (shape, path) in [
        (COMMIT, "head_sha"),
        (LONG_COMMIT, "commits.0.sha"),
        (SPAN_TIME, span),
    ] {
        let probes = shape.probes().into_iter();
        area.case(shape.name, "SHAPE-STRINGS ALLOW-RECORD", &described(shape))
            .sweep(probes.map(|(text, fits)| content(PR, path, (json!(text), fits))));
    }
}

/// Each path is followed by `?` if it may be null.
#[rustfmt::skip]
const V1_MEMBERS: &[(&str, Kind)] = &[
    ("unit_kind", OneOf(&["conversation"])), ("org_id", Text(ID)), ("lineage_key", Text(ID)),
    ("built_at", Text(TIME)), ("cost", Object), ("goal", Object), ("people", Object),
    ("runner", Object), ("door2", Object), ("protection", Object), ("protection.acts", Array),
    ("protection.acts.0", Object), ("protection.acts.0.mode", MODES),
    ("protection.acts.0.verdict", OneOf(&VERDICTS)), ("protection.acts.0.tool_name?", Text(TOOL)),
    ("checkpoints", Array), ("checkpoints.0", Object), ("checkpoints.0.checkpoint_id", Text(ID)),
    ("checkpoints.0.combined_commitment?", Text(COMMITMENT)),
    ("checkpoints.0.commitment_signature?", Text(COMMITMENT_SIGNATURE)),
    ("checkpoints.0.commitment_key_id?", Text(ID)), ("checkpoints.0.card_hash?", Text(HEX64)),
];
#[rustfmt::skip]
const PR_MEMBERS: &[(&str, Kind)] = &[
    ("unit_kind", OneOf(&["pull_request"])), ("head_sha", Text(COMMIT)), ("issued_at", Text(TIME)),
    ("built_at", Text(TIME)), ("commits.0", Object), ("commits.0.sha", Text(COMMIT)),
    ("commits.0.bound", Boolean), ("commits.bound", Count), ("commits.total", Count),
    ("cost", Object), ("cost.model_cost_mmu", Text(MMU)), ("cost.mu_charged_mmu?", Text(MMU)),
    ("cost.mu_status", STATUSES), ("cost.row_count", Count), ("cost.lineages", Array),
];
/// Under `cost.lineages.0`.
#[rustfmt::skip]
const SHARE_MEMBERS: &[(&str, Kind)] = &[
    ("model_cost_mmu", Text(MMU)), ("mu_charged_mmu?", Text(MMU)), ("mu_status", STATUSES),
    ("row_count", Count), ("lineage_key", Text(ID)), ("commits", Count), ("spans", Array),
    ("spans.0", Object), ("spans.0.after?", Text(SPAN_TIME)), ("spans.0.up_to", Text(SPAN_TIME)),
];
/// Under `door2.context_receipt`.
#[rustfmt::skip]
const RECEIPT_MEMBERS: &[(&str, Kind)] = &[
    ("context_status", OneOf(&["pinned", "none", "unavailable", "drifted"])),
    ("digest", Text(HEX64)), ("pinned_at", Text(LOOSE_TIME)), ("omitted", Count), ("nodes", Array),
    ("nodes.0.node_id", Text(NODE)), ("nodes.0.node_role", OneOf(&["contract", "canon"])),
    ("nodes.0.version", Count), ("nodes.0.sha256", Text(HEX64)),
];

/// Each path with each of its probes.
fn probes<'a>(members: &[(&'a str, Kind)]) -> Vec<(&'a str, (Value, bool))> {
    let of_member = |&(path, kind): &(&'a str, Kind)| {
        let probes = kind.probes(path.ends_with('?')).into_iter();
        probes.map(move |probe| (path.trim_end_matches('?'), probe))
    };
    members.iter().flat_map(of_member).collect()
}

fn members(area: &mut Area) {
    for (name, typ, prefix, members) in [
        ("v1", V1, "", V1_MEMBERS),
        ("v1-receipt", V1, "door2.context_receipt.", RECEIPT_MEMBERS),
        ("pr-record", PR, "", PR_MEMBERS),
        ("pr-record-share", PR, "cost.lineages.0.", SHARE_MEMBERS),
    ] {
        let description = "Each member, with values of its own shape and of others.";
        let statement = |(path, probe)| content(typ, &format!("{prefix}{path}"), probe);
        area.case(&format!("members-of-{name}"), "ALLOW-RECORD", description)
            .sweep(probes(members).into_iter().map(statement));
    }
}

fn block_names(area: &mut Area) {
    #[rustfmt::skip]
    let table = [
        ("mmu", Text(MMU), "model_cost_mmu mu_charged_mmu mu_provisional_mmu"),
        ("token-count", Count, "cache_read_tokens cache_write_tokens input_tokens keepalive_tokens output_tokens"),
        ("count", Count, "compactions cost_micro_usd judged messages_from_person mu_rate_bps nudges \
                          on_goal pr_number row_count seal_version turns version wake wakes"),
        ("word", Text(WORD), "limit mode mu_status seal_reason"),
        ("loose-time", Text(LOOSE_TIME), "as_of resealed_at"),
        ("hex64", Text(HEX64), "contract_sha256 previous_contract_sha256"),
        ("id", Text(ID), "batch_id cell cluster job_id resealed_by seal_id session_id"),
        ("node-status", OneOf(&["written", "pending"]), "canon_node_status"),
        ("kind", OneOf(&["hosted"]), "kind"),
        ("decimal", Text(DECIMAL), "from to"),
        ("object", Object, "totals usage"),
        ("array", Array, "limits per_wake reseals siblings"),
    ];
    for (shape, kind, names) in table {
        // Other cases have the values that fit. Each block takes a turn.
        let blocks = ["runner", "door2", "cost", "goal", "people"].iter().cycle();
        let members: Vec<_> = names.split_whitespace().map(|name| (name, kind)).collect();
        let unfit = probes(&members).into_iter();
        let unfit = unfit.filter(|(_, (value, fits))| !fits && !value.is_null());
        let record = |((name, (value, _)), block)| {
            (least_v2().with(&format!("{block}.{name}"), value), None)
        };
        let description = "Each name of one shape, with values of other shapes.";
        area.case(&format!("names-of-{shape}"), "BLOCK-MEMBERS", description)
            .sweep_v2(unfit.zip(blocks).map(record));
    }
}

fn v2_members(area: &mut Area) {
    let description = "Each member, with values of its own shape and of others.";
    let node =
        json!({"node_id": NODE.example, "node_role": "canon", "version": 1, "sha256": hex64('b')});
    let receipt = json!({
        "context_status": "none", "digest": hex64('d'), "pinned_at": NOON, "omitted": 0,
        "nodes": [node],
    });
    let with_receipt = |receipt| least_v2().with("door2.context_receipt", receipt);
    let changed = probes(RECEIPT_MEMBERS).into_iter();
    let changed = changed.map(|(path, (value, fits))| (receipt.with(path, value), fits));
    let lacking = (RECEIPT_MEMBERS.iter()).map(|(path, _)| (receipt.without(path), false));
    area.case("members-of-v2-receipt", "BLOCK-RECEIPT", description)
        .sweep_v2((changed.chain(lacking)).map(|(it, fits)| consistent_if(with_receipt(it), fits)));

    #[rustfmt::skip]
    let of_citation = probes(&[
        ("checkpoint_id", Text(ID)), ("commitment_key_id?", Text(ID)), ("card_hash?", Text(HEX64)),
        ("combined_commitment", Text(COMMITMENT)), ("commitment_signature", Text(COMMITMENT_SIGNATURE)),
    ]);
    let record = |(name, (value, fits))| consistent_if(citing(name, &value), fits);
    area.case("members-of-v2-citation", "CITATION-SHAPE", description)
        .sweep_v2(of_citation.into_iter().map(record));

    let binding = [
        "combined_commitment",
        "commitment_signature",
        "commitment_key_id",
    ];
    let record = |(set, bound_count): (u8, u8)| {
        let nulls = (0..3).zip(binding).filter(|(bit, _)| set >> bit & 1 == 0);
        let citation = nulls.fold(citation(1), |citation, (_, name)| citation.with(name, ()));
        let record = least_v2().citing(&[citation], 1);
        let fits = if bound_count == 0 {
            set == 0
        } else {
            set & 3 == 3
        };
        consistent_if(record.with("checkpoints.bound_count", bound_count), fits)
    };
    let all = "Each combination of the three members that bind a citation, counted both ways.";
    area.case("bindings-of-v2-citation", "CITATION-BINDING", all)
        .sweep_v2((0..8).flat_map(|set| [(set, 0), (set, 1)]).map(record));

    // A time that is no time still sorts on the right side of the other.
    let header = least_v2().with("built_at", "9999-01-01T00:00:00.000Z");
    let header = header.with("lists_as_of", "0000-01-01T00:00:00.000Z");
    #[rustfmt::skip]
    let of_header = probes(&[
        ("unit_kind", OneOf(&["conversation"])), ("org_id", Text(ID)), ("built_at", Text(TIME)),
        ("lists_as_of", Text(TIME)), ("lines", Array), ("protection.by", Array), ("checkpoints.tail", Array),
    ]);
    let keys = ID.rivals().into_iter();
    let keys = keys.map(|(key, fits)| ("lineage_key", (json!(key), fits)));
    let record = |(path, (value, fits))| consistent_if(header.with(path, value), fits);
    area.case("members-of-v2", "V2-HEADER V2-TIMES", description)
        .sweep_v2(of_header.into_iter().chain(keys).map(record));

    #[rustfmt::skip]
    let counts = [
        "checkpoints.count", "checkpoints.bound_count", "checkpoints.card_hash_count",
        "protection.acts_total", "protection.tools_folded", "protection.tool_names_withheld",
    ];
    let zeros = [json!(null), json!(false), json!("0"), json!(0.5), json!(-1)];
    let records = counts.iter().flat_map(|path| {
        let zeros = zeros.iter();
        zeros.map(|zero| (least_v2().with(path, zero), None))
    });
    let description = "Each count of a summary, with values that a lax reader takes for 0.";
    area.case("counts-of-v2", "V2-CHECKPOINTS V2-PROTECTION", description)
        .sweep_v2(records);
}
