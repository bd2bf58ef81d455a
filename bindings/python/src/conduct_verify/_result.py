"""What a check found. Strings come from the input, so escape them before showing them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from ._native import Report


@dataclass
class Flagged:
    """Something that a record does not cover. `count` says for how many calls, where it counts."""

    flag: str
    subject: str
    count: int | None


@dataclass
class Warned:
    """Something that could mislead a reader."""

    warning: str
    subject: str


@dataclass
class ToolCount:
    """How often guardrails did one thing about one tool."""

    tool_name: str | None
    count: int


@dataclass
class Cost:
    """What `row_count` model calls cost, in mmu. 100,000 mmu are one US dollar."""

    model_cost_mmu: int
    row_count: int
    mu_status: str
    mu_charged_mmu: int | None
    as_of: str

    @property
    def usd(self) -> Decimal:
        """The model calls' cost in US dollars."""
        return Decimal(f"{self.model_cost_mmu}e-5")


@dataclass
class Conversation:
    """A conversation as its newest build tells it. `None` is what is missing or misshapen.

    If `calls_without_cost` is above 0, the cost is a lower bound.
    """

    lineage_key: str | None
    org_id: str | None
    digest: str
    typ: str
    signing_key_id: str
    built_at: str | None
    earlier_builds: int
    reaches_first_build: bool
    in_pull_request: bool
    calls: int | None
    calls_without_cost: int
    cost: Cost | None
    goal: dict[str, Any] | None
    people: dict[str, Any] | None
    stopped: list[ToolCount] | None
    nudged: list[ToolCount] | None
    flagged: list[ToolCount] | None


class Result:
    """The verdict on an input. It is true exactly when the input is valid."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._reasons = report.reasons()

    @property
    def valid(self) -> bool:
        """Whether the trusted keys signed these exact statements, and their links hold."""
        return not self._reasons

    @property
    def reasons(self) -> list[str]:
        """Why not. A statement's reasons have its index in front: `0:signature_invalid`."""
        return list(self._reasons)

    @cached_property
    def flags(self) -> list[Flagged]:
        """What the records do not cover. Flags never change the verdict."""
        return [Flagged(*found) for found in self._report.flags()]

    @cached_property
    def warnings(self) -> list[Warned]:
        """What could mislead a reader. An honest bundle has none."""
        return [Warned(*found) for found in self._report.warnings()]

    @cached_property
    def conversations(self) -> list[Conversation]:
        """Each conversation once. There are none unless the input is valid."""
        return [_conversation(found) for found in json.loads(self._report.conversations_json())]

    def to_dict(self) -> dict[str, Any]:
        """The result as `conduct verify --json` prints it, with `statements` and any lists."""
        result: dict[str, Any] = json.loads(self._report.result_json())
        return result

    def __bool__(self) -> bool:
        return self.valid

    def __repr__(self) -> str:
        return f"Result(valid={self.valid}, reasons={self._reasons})"


def _conversation(found: dict[str, Any]) -> Conversation:
    if (cost := found["cost"]) is not None:
        charged = cost["mu_charged_mmu"]
        found["cost"] = Cost(
            model_cost_mmu=int(cost["model_cost_mmu"]),
            row_count=cost["row_count"],
            mu_status=cost["mu_status"],
            mu_charged_mmu=None if charged is None else int(charged),
            as_of=cost["as_of"],
        )
    for verb in ("stopped", "nudged", "flagged"):
        if found[verb]:
            found[verb] = [ToolCount(**tool) for tool in found[verb]]
    return Conversation(**found)
