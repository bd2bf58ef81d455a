"""Folds and grouping: how a v2 record sums up its two lists (spec/summaries.md)."""

from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple, Self

from .canonical import canonical
from .claims import verb
from .lowercase import lowercase
from .reading import Json, Object
from .shapes import MODES, VERDICTS

CITATION_SEED = sha256(b"AAP-ConductRecord/v2/checkpoints").hexdigest()
ACT_SEED = sha256(b"AAP-ConductRecord/v2/acts").hexdigest()
MAX_ROWS = 64
NAMED_ROWS_AFTER_OVERFLOW = 44


def fold(start: str, entries: Iterable[Json]) -> str:
    """FOLD-STEP"""
    state = bytes.fromhex(start)
    for entry in entries:
        state = sha256(state + canonical(entry)).digest()
    return state.hex()


def decision_ref(decision_id: str) -> str:
    """FOLD-ACT"""
    return sha256(f"AAP-DecisionRef/v1\n{lowercase(decision_id)}".encode()).hexdigest()


class Group(NamedTuple):
    """What the acts of one row have in common."""

    mode: str
    verdict: str
    tool_name: str | None

    @classmethod
    def of(cls, act: Object) -> Self:
        return cls(act["mode"], act["verdict"], act["tool_name"])

    def row_order(self) -> tuple[int, int, str]:
        # No tool's name is empty, so a null one comes first.
        return MODES.index(self.mode), VERDICTS.index(self.verdict), self.tool_name or ""


def grouped(acts: list[Object]) -> Object:
    """GROUP-ROWS: the members of `protection` that grouping gives."""
    counts = Counter(map(Group.of, acts))
    tools_folded = 0
    if len(counts) > MAX_ROWS:  # GROUP-OVERFLOW
        ranked = sorted(
            (group for group in counts if group.tool_name is not None),
            key=lambda g: (verb(g.mode, g.verdict) is None, -counts[g], g.row_order()),
        )
        for group in ranked[NAMED_ROWS_AFTER_OVERFLOW:]:
            count = counts.pop(group)
            counts[group._replace(tool_name=None)] += count
            tools_folded += count
    return {
        "by": [{**g._asdict(), "count": counts[g]} for g in sorted(counts, key=Group.row_order)],
        "tools_folded": tools_folded,
        "tool_names_withheld": sum(act["tool_withheld"] for act in acts),
    }
