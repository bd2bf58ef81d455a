"""The warnings that compare a build with the one before it (spec/warnings.md)."""

from collections.abc import Callable, Iterator

from .shapes import CONDUCT_RECORDS, PR_RECORD, V2_RECORD, is_array, is_mmu, is_string, member
from .statement import Statement


def _steps(statements: list[Statement]) -> Iterator[tuple[Statement, Statement]]:
    """WARN-STEP"""
    for later in statements:
        earlier = later.previous
        if earlier and earlier.is_sound and later.is_sound_and(*CONDUCT_RECORDS):
            yield earlier, later


def superseded(statements: list[Statement]) -> list[str]:
    """WARN-SUPERSEDED"""
    replaced = {earlier.digest for earlier, _ in _steps(statements)}
    return [
        digest
        for each in statements
        if each.is_sound_and(PR_RECORD)
        for digest in each.body.get("conduct_digests", [])
        if digest in replaced
    ]


def shrunk(statements: list[Statement], measure: Callable[[Statement], int | None]) -> list[str]:
    figures = ((measure(a), measure(b), b.digest) for a, b in _steps(statements))
    return [
        digest
        for before, after, digest in figures
        if before is not None and after is not None and after < before
    ]


def calls(record: Statement) -> int | None:
    """WARN-FEWER-CALLS"""
    checkpoints = member(record.body, "checkpoints")
    if record.typ == V2_RECORD:
        return int(checkpoints["count"])
    return len(checkpoints) if is_array(checkpoints) else None


def acts(record: Statement) -> int | None:
    """WARN-FEWER-ACTS"""
    if record.typ == V2_RECORD:
        return int(record.body["protection"]["acts_total"])
    listed = member(record.body, "protection", "acts")
    return len(listed) if is_array(listed) else None


def cost(record: Statement) -> int | None:
    """WARN-LOWER-COST"""
    amount = member(record.body, "cost", "model_cost_mmu")
    return int(amount) if is_mmu(amount) else None


def moved(statements: list[Statement]) -> list[str]:
    """WARN-ORGANIZATION"""
    names = ((a.body.get("org_id"), b.body.get("org_id"), b.digest) for a, b in _steps(statements))
    return [
        digest
        for before, after, digest in names
        if is_string(before) and is_string(after) and before != after
    ]
