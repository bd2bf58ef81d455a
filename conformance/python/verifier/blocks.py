"""What the five blocks of a conduct record may hold (spec/allowlist.md)."""

from collections.abc import Callable, Mapping
from functools import partial

from . import shapes
from .reading import Json
from .shapes import Shape, array_of, matching, one_of

_COUNTS = (
    "cache_read_tokens cache_write_tokens compactions cost_micro_usd input_tokens judged "
    "keepalive_tokens messages_from_person mu_rate_bps nudges on_goal output_tokens pr_number "
    "row_count seal_version turns version wake wakes"
)
_NAMES_BY_SHAPE: list[tuple[Shape, str]] = [
    (shapes.is_mmu, "model_cost_mmu mu_charged_mmu mu_provisional_mmu"),
    (shapes.is_count, _COUNTS),
    (shapes.is_word, "limit mode mu_status seal_reason"),
    (shapes.is_loose_time, "as_of resealed_at"),
    (shapes.is_hex64, "contract_sha256 previous_contract_sha256"),
    (shapes.is_id, "batch_id cell cluster job_id resealed_by seal_id session_id"),
    (shapes.is_node, "canon_node_id"),
    (one_of("written", "pending"), "canon_node_status"),
    (one_of("hosted"), "kind"),
    (matching(r"sha256:[0-9a-f]{64}"), "image_digest"),
    (matching(r"(h-)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(-[0-9]{1,5})?"), "execution_id"),
    (matching(r"[A-Za-z0-9_.-]{1,100}/[A-Za-z0-9_.-]{1,100}"), "repo"),
    (matching(r"(0|[1-9][0-9]{0,14})(\.[0-9]{1,9})?"), "from to"),
]
_SCALARS = {name: shape for shape, names in _NAMES_BY_SHAPE for name in names.split()}
_OBJECTS = ("totals", "usage")
_ARRAYS = ("limits", "per_wake", "reseals", "siblings")
_DEEPEST_LEVEL = 8  # BLOCK-DEPTH


def _object_passes(value: Json, level: int = 0) -> bool:
    """BLOCK-MEMBERS"""
    return (
        isinstance(value, dict)
        and level <= _DEEPEST_LEVEL
        and all(_member_passes(name, inner, level + 1) for name, inner in value.items())
    )


def _member_passes(name: str, value: Json, level: int) -> bool:
    if name in _SCALARS:
        return value is None or _SCALARS[name](value)
    if name in _OBJECTS:
        return value is None or _object_passes(value, level)
    if name in _ARRAYS:
        entries_pass = array_of(partial(_object_passes, level=level + 1))
        return value is None or (level <= _DEEPEST_LEVEL and entries_pass(value))
    return False


def block_shapes(receipt_object: Callable[[Mapping[str, Shape]], Shape]) -> dict[str, Shape]:
    """The shape of each block. `receipt_object` says whether a receipt may lack members."""
    is_receipt_node = receipt_object(
        {
            "node_id": shapes.is_node,
            "node_role": one_of("contract", "canon"),
            "version": shapes.is_count,
            "sha256": shapes.is_hex64,
        }
    )
    is_receipt = receipt_object(  # BLOCK-RECEIPT
        {
            "context_status": one_of("pinned", "none", "unavailable", "drifted"),
            "digest": shapes.is_hex64,
            "pinned_at": shapes.is_loose_time,
            "omitted": shapes.is_count,
            "nodes": array_of(is_receipt_node),
        }
    )

    def door2_passes(value: Json) -> bool:
        return isinstance(value, dict) and all(
            is_receipt(inner) if name == "context_receipt" else _member_passes(name, inner, 1)
            for name, inner in value.items()
        )

    others = dict.fromkeys(("goal", "cost", "people", "runner"), _object_passes)
    return {**others, "door2": door2_passes}
