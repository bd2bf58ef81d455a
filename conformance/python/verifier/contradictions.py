"""WARN-LINE: whether a record's lines are those that CLAIM-TABLE gives for its fields."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from . import claims, shapes
from .reading import Json, Object
from .shapes import MMU, NODE, TOOL, Shape, is_array, is_count, is_mmu, is_object

_GOAL_TEXTS = {"off": "not checked", "implicit": "implicit goal", "sealed": "sealed contract"}


def has_contradicting_line(record: Object) -> bool:
    lines = record.get("lines")
    return isinstance(lines, list) and not all(map(_ClaimTable(record).agrees, lines))


class _ClaimTable:
    def __init__(self, record: Object) -> None:
        self._record = record
        is_v2 = record["typ"] == shapes.V2_RECORD
        self._act_prefix = "protection.group." if is_v2 else "protection.act."
        self._acts_name = "by" if is_v2 else "acts"
        self._is_act_key = shapes.matching(re.escape(self._act_prefix) + claims.COUNT)
        self._texts = cache(self._possible_texts)

    def agrees(self, line: Json) -> bool:
        return is_object(line) and any(self._agrees_under(key, line) for key in self._keys(line))

    def _keys(self, line: Object) -> list[str]:
        if "key" not in line:
            acts = self._acts()
            positions = range(len(acts) if acts is not None else 1)
            return [*claims.FIXED_KEYS, *(f"{self._act_prefix}{i}" for i in positions)]
        key = line["key"]
        return [key] if key in claims.FIXED_KEYS or self._is_act_key(key) else []

    def _agrees_under(self, key: str, line: Object) -> bool:
        return line.get("class", claims.class_of(key)) == claims.class_of(key) and any(
            "text" not in line or shapes.matching(text)(line["text"]) for text in self._texts(key)
        )

    def _possible_texts(self, key: str) -> list[str]:
        """WARN-TEXTS, as patterns."""
        if key in _FROM_BLOCKS:
            name, texts = _FROM_BLOCKS[key]
            if name not in self._record:
                return [claims.FIXED_PATTERNS[key]]
            return list(texts(self._record[name])) if is_object(self._record[name]) else []
        acts = self._acts()
        if key == "protection.mode":
            modes = (act.get("mode", "off") for act in acts or [] if is_object(act))
            is_off = self._has_no_misshapen_list() and all(mode == "off" for mode in modes)
            return [claims.FIXED_PATTERNS[key]] if is_off else []
        if acts is None:
            return [claims.ACT_PATTERN]
        position = int(key.removeprefix(self._act_prefix))
        return list(_act_texts(acts[position])) if position < len(acts) else []

    def _has_no_misshapen_list(self) -> bool:
        protection = self._record.get("protection", {})
        return is_object(protection) and is_array(protection.get(self._acts_name, []))

    def _acts(self) -> Json:
        """The list: None if it is absent, and empty if it is misshapen."""
        if self._has_no_misshapen_list():
            return shapes.member(self._record, "protection", self._acts_name)
        return []


def _choices(holder: Object, name: str, *allowed: str) -> list[str]:
    return [one for one in allowed if holder.get(name, one) == one]


def _hole(holder: Object, name: str, shape: Shape, pattern: str) -> list[str]:
    """What may stand for a member in a text: one pattern, or none if it is null or misshapen."""
    if name not in holder:
        return [pattern]
    value = holder[name]
    if not shape(value):
        return []
    return [re.escape(value) if isinstance(value, str) else str(int(value))]


def _amount(cost: Object, name: str) -> list[str]:
    return _hole(cost, name, is_mmu, MMU)


def _count(holder: Object, name: str) -> list[str]:
    return _hole(holder, name, is_count, claims.COUNT)


def _model_cost_texts(cost: Object) -> Iterator[str]:
    return (f"model cost {amount} mmu" for amount in _amount(cost, "model_cost_mmu"))


def _charge_texts(cost: Object) -> Iterator[str]:
    for status in _choices(cost, "mu_status", "final", "pending", "none"):
        if status == "final":
            yield from (f"µ {amount} mmu" for amount in _amount(cost, "mu_charged_mmu"))
        elif status == "none":
            yield "µ not charged|not charged"
        elif cost.get("mu_provisional_mmu") is None:
            yield "µ pending"
        else:
            amounts = _amount(cost, "mu_provisional_mmu")
            yield from (rf"≈ {amount} mmu \(pending\)" for amount in amounts)


def _mode_texts(goal: Object) -> Iterator[str]:
    return (_GOAL_TEXTS[mode] for mode in _choices(goal, "mode", *_GOAL_TEXTS))


def _node_texts(goal: Object) -> Iterator[str]:
    if "canon_node_status" not in goal and "canon_node_id" not in goal:
        return
    if _choices(goal, "canon_node_status", "pending"):
        yield "Canon node pending"
    if _choices(goal, "canon_node_status", "written"):
        nodes = _hole(goal, "canon_node_id", shapes.is_node, NODE)
        yield from (f"Canon node {node}" for node in nodes)


def _verdict_texts(goal: Object) -> Iterator[str]:
    return (
        f"{on_goal} of {judged} judged turns on goal, {judged} of {turns} turns judged"
        for _ in _choices(goal, "mode", "implicit", "sealed")
        for on_goal in _count(goal, "on_goal")
        for judged in _count(goal, "judged")
        for turns in _count(goal, "turns")
    )


def _message_texts(people: Object) -> Iterator[str]:
    if people.get("messages_from_person") is None:
        yield "messages from a person: unclassified"
    yield from (f"{n} messages from a person" for n in _count(people, "messages_from_person"))


def _compaction_texts(people: Object) -> Iterator[str]:
    return (f"{n} compactions" for n in _count(people, "compactions"))


def _act_texts(act: Json) -> Iterator[str]:
    if not is_object(act):
        return
    tools: list[str | None] = [*_hole(act, "tool_name", shapes.is_tool, TOOL)]
    if act.get("tool_name") is None:
        tools.append(None)
    texts = (
        claims.act_text({"mode": mode, "verdict": verdict, "tool_name": tool})
        for mode in _choices(act, "mode", *shapes.MODES)
        for verdict in _choices(act, "verdict", *shapes.VERDICTS)
        for tool in tools
    )
    yield from filter(None, texts)


_FROM_BLOCKS: dict[str, tuple[str, Callable[[Object], Iterator[str]]]] = {
    "cost.model": ("cost", _model_cost_texts),
    "cost.mu": ("cost", _charge_texts),
    "goal.mode": ("goal", _mode_texts),
    "goal.node": ("goal", _node_texts),
    "goal.verdict": ("goal", _verdict_texts),
    "people.messages": ("people", _message_texts),
    "context.compactions": ("people", _compaction_texts),
}
