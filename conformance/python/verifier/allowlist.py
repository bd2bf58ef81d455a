"""ALLOW-RECORD: every member that a v1 record or a PR record may have, with its shape."""

from . import claims, shapes
from .blocks import block_shapes
from .reading import Json, Object
from .shapes import Shape, array_of, nullable, object_within, one_of
from .signatures import is_signature

_is_act_key = shapes.matching(rf"protection\.(act|group)\.{claims.COUNT}")

_is_line = object_within(  # ALLOW-LINES
    {
        "class": one_of("measured", "verdict", "estimate", "benchmark", "outcome"),
        "key": lambda key: key in claims.FIXED_KEYS or _is_act_key(key),
        "text": claims.is_claim_text,
    }
)

_ENVELOPE: dict[str, Shape] = {
    "typ": one_of(*shapes.STATEMENT_TYPES),
    "signing_key_id": shapes.is_id,
    "signature": is_signature,
    "alg": one_of("EdDSA"),
}

_is_v1_record = object_within(
    {
        **_ENVELOPE,
        **block_shapes(receipt_object=object_within),  # A missing member is no fault here.
        "unit_kind": one_of("conversation"),
        "org_id": shapes.is_id,
        "lineage_key": shapes.is_id,
        "built_at": shapes.is_time,
        "previous_digest": nullable(shapes.is_hex64),
        "protection": object_within({"acts": array_of(object_within(shapes.ACT_MEMBERS))}),
        "checkpoints": array_of(object_within(shapes.CITATION_MEMBERS)),
        "lines": array_of(_is_line),
    }
)

_AMOUNTS: dict[str, Shape] = {
    "model_cost_mmu": shapes.is_mmu,
    "mu_charged_mmu": nullable(shapes.is_mmu),
    "mu_status": one_of("pending", "final", "none"),
    "row_count": shapes.is_count,
}
_is_span = object_within({"after": nullable(shapes.is_span_time), "up_to": shapes.is_span_time})
_is_lineage_cost = object_within(
    {
        **_AMOUNTS,
        "lineage_key": shapes.is_id,
        "commits": shapes.is_count,
        "spans": array_of(_is_span),
    }
)
_is_commit_list = array_of(object_within({"sha": shapes.is_commit, "bound": shapes.is_boolean}))
_is_commit_tally = object_within({"bound": shapes.is_count, "total": shapes.is_count})


def _is_commits(value: Json) -> bool:
    return _is_commit_list(value) or _is_commit_tally(value)


_is_pr_record = object_within(
    {
        **_ENVELOPE,
        "unit_kind": one_of("pull_request"),
        "head_sha": shapes.is_commit,
        "commits": _is_commits,
        "conduct_digests": array_of(shapes.is_hex64),
        "issued_at": shapes.is_time,
        "built_at": shapes.is_time,
        "prev_digest": shapes.is_null,
        "previous_digest": shapes.is_null,
        "cost": object_within({**_AMOUNTS, "lineages": array_of(_is_lineage_cost)}),
    }
)


def is_inside_allowlist(record: Object) -> bool:
    return _is_v1_record(record) if record["typ"] == shapes.V1_RECORD else _is_pr_record(record)
