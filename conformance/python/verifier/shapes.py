"""The names and shapes of spec/statements.md. A shape is a test that any JSON value can take."""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

from .reading import Json

Shape: TypeAlias = Callable[[Json], bool]

# TYPE-NAMES. These are tuples because `in` on a set raises for an array or an object.
V1_RECORD = "AAP-ConductRecord/v1"
V2_RECORD = "AAP-ConductRecord/v2"
PR_RECORD = "AAP-PRRecord/v1"
OUTCOME = "AAP-Outcome/v1"
SHARE_CARD = "AAP-ShareCard/v1"
TRANSPARENCY_ROOT = "AAP-TransparencyRoot/v1"
CONDUCT_RECORDS = (V1_RECORD, V2_RECORD)
STATEMENT_TYPES = (*CONDUCT_RECORDS, PR_RECORD, OUTCOME, SHARE_CARD, TRANSPARENCY_ROOT)
BUNDLE = "AAP-RecordBundle/v1"

MODES = ("off", "observe", "nudge", "enforce")
VERDICTS = ("pass", "warn", "nudge", "quarantine", "block")


def member(value: Json, *path: str) -> Json:
    """The value at `path`, or null if there is none."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def string_or_empty(value: Json) -> str:
    return value if isinstance(value, str) else ""


def matching(pattern: str) -> Shape:
    compiled = re.compile(pattern)
    return lambda value: isinstance(value, str) and compiled.fullmatch(value) is not None


def one_of(*texts: str) -> Shape:
    return lambda value: value in texts


def nullable(shape: Shape) -> Shape:
    return lambda value: value is None or shape(value)


def array_of(shape: Shape) -> Shape:
    return lambda value: isinstance(value, list) and all(map(shape, value))


def object_within(members: Mapping[str, Shape]) -> Shape:
    """An object with any of these members, and no others."""
    return lambda value: (
        isinstance(value, dict)
        and all(name in members and members[name](inner) for name, inner in value.items())
    )


def object_of(members: Mapping[str, Shape]) -> Shape:
    """An object with exactly these members."""
    is_within = object_within(members)
    return lambda value: is_within(value) and len(value) == len(members)


def is_anything(_: Json) -> bool:
    return True


def is_null(value: Json) -> bool:
    return value is None


def is_object(value: Json) -> bool:
    return isinstance(value, dict)


def is_array(value: Json) -> bool:
    return isinstance(value, list)


def is_boolean(value: Json) -> bool:
    return isinstance(value, bool)


def is_string(value: Json) -> bool:
    return isinstance(value, str)


def is_filled_string(value: Json) -> bool:
    return isinstance(value, str) and value != ""


def is_integer(value: Json) -> bool:
    return isinstance(value, float) and value.is_integer()


def is_count(value: Json) -> bool:
    """SHAPE-COUNT"""
    return is_integer(value) and 0 <= value < 2**53


# SHAPE-STRINGS. The patterns with names also stand inside the texts of lines.
TOOL = r"[A-Za-z0-9_.:-]{1,128}"
MMU = r"(?:0|[1-9][0-9]{0,18})"
NODE = r"mn-[a-z0-9]{6}"
_TO_THE_SECOND = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}"

is_id = matching(r"[A-Za-z0-9_.:/+=@-]{1,256}")
is_tool = matching(TOOL)
is_hex64 = matching(r"[0-9a-f]{64}")
is_commit = matching(r"[0-9a-f]{40}|[0-9a-f]{64}")
is_mmu = matching(MMU)
is_time = matching(_TO_THE_SECOND + r"\.[0-9]{3}Z")
is_loose_time = matching(_TO_THE_SECOND + r"(\.[0-9]{1,3})?Z")
is_span_time = matching(_TO_THE_SECOND + r"(\.[0-9]{1,6})?(Z|[+-][0-9]{2}:[0-9]{2})")
is_word = matching(r"[a-z_]{1,32}")
is_node = matching(NODE)
is_mode = one_of(*MODES)
is_verdict = one_of(*VERDICTS)

ACT_MEMBERS = {"mode": is_mode, "verdict": is_verdict, "tool_name": nullable(is_tool)}
CITATION_MEMBERS = {
    "checkpoint_id": is_id,
    "combined_commitment": nullable(matching(r"[A-Za-z0-9_=-]{1,512}")),
    "commitment_signature": nullable(matching(r"[A-Za-z0-9+/_=-]{1,512}")),
    "commitment_key_id": nullable(is_id),
    "card_hash": nullable(is_hex64),
}
_has_citation_members = object_of(CITATION_MEMBERS)


def is_citation(value: Json) -> bool:
    """CITATION-SHAPE, CITATION-BINDING"""
    binding = ("combined_commitment", "commitment_signature", "commitment_key_id")
    return _has_citation_members(value) and (
        is_bound(value) or all(value[name] is None for name in binding)
    )


def is_bound(citation: Json) -> bool:
    return all(
        is_filled_string(citation.get(name))
        for name in ("combined_commitment", "commitment_signature")
    )


def is_hashed(citation: Json) -> bool:
    return is_filled_string(citation.get("card_hash"))
