"""Whether a v2 record agrees with itself (spec/summaries.md, "Consistency")."""

from itertools import pairwise

from . import claims, shapes, summaries
from .blocks import block_shapes
from .canonical import canonical
from .reading import Json, Object
from .shapes import array_of, is_anything, is_count, is_hex64, is_string, object_of

_MAX_BYTES = 262_144
_MAX_LINES = 72
_MAX_TAIL = 32

# The three digests may be anything here: STEP-SUMMARY has another reason for a malformed one.
_is_protection = object_of(  # V2-PROTECTION, V2-ROWS
    {
        "acts_total": is_count,
        "acts_digest": is_anything,
        "by": array_of(object_of({**shapes.ACT_MEMBERS, "count": is_count})),
        "tools_folded": is_count,
        "tool_names_withheld": is_count,
    }
)
_is_checkpoints = object_of(  # V2-CHECKPOINTS, V2-TAIL
    {
        "count": is_count,
        "bound_count": is_count,
        "card_hash_count": is_count,
        "digest": is_anything,
        "tail": array_of(shapes.is_citation),
        "tail_from_digest": is_anything,
    }
)
_MEMBERS = {  # V2-MEMBERS, V2-HEADER, V2-BLOCKS
    **dict.fromkeys(("typ", "signing_key_id", "signature", "alg"), is_anything),
    **block_shapes(receipt_object=object_of),
    "unit_kind": shapes.one_of("conversation"),
    "org_id": shapes.is_id,
    "lineage_key": shapes.is_id,
    "built_at": shapes.is_time,
    "lists_as_of": shapes.is_time,
    "previous_digest": shapes.nullable(is_string),
    "protection": _is_protection,
    "checkpoints": _is_checkpoints,
    "lines": array_of(object_of({"class": is_string, "key": is_string, "text": is_string})),
}
_REQUIRED = _MEMBERS.keys() - {"alg", "runner", "door2"}


def has_malformed_summary_digest(record: Object) -> bool:
    """STEP-SUMMARY"""
    places = (
        ("protection", "acts_digest"),
        ("checkpoints", "digest"),
        ("checkpoints", "tail_from_digest"),
    )
    return any(
        isinstance(record.get(summary), dict) and not is_hex64(record[summary].get(name))
        for summary, name in places
    )


def is_consistent(record: Object) -> bool:
    return (
        shapes.object_within(_MEMBERS)(record)
        and record.keys() >= _REQUIRED
        and record["lists_as_of"] <= record["built_at"]  # V2-TIMES
        and len(canonical(record)) <= _MAX_BYTES  # V2-SIZE
        and _lines_agree(record["lines"], record["protection"]["by"])
        and _protection_agrees(record["protection"])
        and _checkpoints_agree(record["checkpoints"])
    )


def _lines_agree(lines: list[Object], rows: list[Object]) -> bool:
    fixed = [line for line in lines if line["key"] in claims.FIXED_KEYS]
    others = {
        line["key"]: (line["class"], line["text"])
        for line in lines
        if line["key"] not in claims.FIXED_KEYS
    }
    group_lines = {
        f"protection.group.{position}": ("verdict", text)
        for position, row in enumerate(rows)
        if (text := claims.act_text(row))
    }
    return (
        len({line["key"] for line in lines}) == len(lines) <= _MAX_LINES  # V2-LINES
        and all(map(claims.fits_fixed_key, fixed))  # V2-FIXED-LINES
        and others == group_lines  # V2-GROUP-LINES
    )


def _protection_agrees(protection: Object) -> bool:
    rows = protection["by"]
    # Sums are taken as `int`, since those of floats round above 2**53.
    total, folded, withheld = (
        int(protection[name]) for name in ("acts_total", "tools_folded", "tool_names_withheld")
    )
    counts = [int(row["count"]) for row in rows]
    unnamed = [int(row["count"]) for row in rows if row["tool_name"] is None]
    order = [summaries.Group.of(row).row_order() for row in rows]
    return (
        # V2-ROWS
        len(rows) <= summaries.MAX_ROWS
        and 0 not in counts
        and all(before < after for before, after in pairwise(order))
        # V2-ROW-SUMS
        and sum(counts) == total
        and sum(unnamed) >= folded + withheld
        and (folded == 0 or len(rows) - len(unnamed) == summaries.NAMED_ROWS_AFTER_OVERFLOW)
        # V2-ACTS-SEED
        and _is_seed_just_when(total == 0, protection["acts_digest"], summaries.ACT_SEED)
    )


def _checkpoints_agree(checkpoints: Object) -> bool:
    count, tail = checkpoints["count"], checkpoints["tail"]
    digest, tail_from = checkpoints["digest"], checkpoints["tail_from_digest"]
    before_tail = count - len(tail)
    bound_before_tail = checkpoints["bound_count"] - sum(map(shapes.is_bound, tail))
    hashed_before_tail = checkpoints["card_hash_count"] - sum(map(shapes.is_hashed, tail))
    can_fold = is_hex64(digest) and is_hex64(tail_from)
    return (
        len(tail) <= _MAX_TAIL  # V2-TAIL
        # V2-TAIL-COUNTS, which implies that neither the tail nor the other counts pass `count`.
        and 0 <= bound_before_tail <= before_tail
        and 0 <= hashed_before_tail <= before_tail
        # V2-CITATION-SEED
        and _is_seed_just_when(count == 0, digest, summaries.CITATION_SEED)
        and _is_seed_just_when(before_tail == 0, tail_from, summaries.CITATION_SEED)
        and (not can_fold or summaries.fold(tail_from, tail) == digest)  # V2-TAIL-FOLD
    )


def _is_seed_just_when(nothing_folded: bool, digest: Json, seed: str) -> bool:
    return not is_hex64(digest) or (digest == seed) == nothing_folded
