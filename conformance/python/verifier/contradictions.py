"""WARN-LINE: whether a record's lines are those that CLAIM-TABLE gives for its fields."""

import re
from functools import cached_property

from . import claims, shapes
from .reading import Json, Object
from .shapes import Shape, is_array, is_count, is_mmu, is_object, nullable, one_of

_GOAL_TEXTS = {"off": "not checked", "implicit": "implicit goal", "sealed": "sealed contract"}


class _AbsentFieldError(Exception):
    """Lets the line off."""


class _MisshapenFieldError(Exception):
    """Makes the line a contradiction."""


def has_contradicting_line(record: Object) -> bool:
    lines = record.get("lines")
    return isinstance(lines, list) and any(map(_ClaimTable(record).contradicts, lines))


def _field(holder: Object, name: str, shape: Shape) -> Json:
    if name not in holder:
        raise _AbsentFieldError
    if not shape(holder[name]):
        raise _MisshapenFieldError
    return holder[name]


def _optional_field(holder: Object, name: str, shape: Shape) -> Json:
    return _field(holder, name, nullable(shape)) if name in holder else None


class _ClaimTable:
    def __init__(self, record: Object) -> None:
        self._record = record
        kind, self._acts_name = ("act", "acts")
        if record["typ"] == shapes.V2_RECORD:
            kind, self._acts_name = ("group", "by")
        self._act_key = re.compile(rf"protection\.{kind}\.{claims.COUNT}")

    def contradicts(self, line: Json) -> bool:
        if not isinstance(line, dict):
            return True
        if "key" not in line:
            return False
        key = line["key"]
        if not (
            isinstance(key, str) and (key in claims.FIXED_KEYS or self._act_key.fullmatch(key))
        ):
            return True
        if "class" in line and line["class"] != claims.class_of(key):
            return True
        try:
            texts = self._texts(key)
        except _AbsentFieldError:
            return False
        except _MisshapenFieldError:
            return True
        return not texts or ("text" in line and line["text"] not in texts)

    def _texts(self, key: str) -> list[str]:
        """The current and older texts under `key`: none if the record gets no such line.

        The order in which fields are read matters, as the first bad one decides.
        """
        match key:
            case "cost.model":
                return [f"model cost {_field(self._part('cost'), 'model_cost_mmu', is_mmu)} mmu"]
            case "cost.mu":
                return _charge_texts(self._part("cost"))
            case "goal.mode":
                return [_GOAL_TEXTS[_field(self._part("goal"), "mode", one_of(*_GOAL_TEXTS))]]
            case "goal.node":
                return _node_texts(self._part("goal"))
            case "goal.verdict":
                return _verdict_texts(self._part("goal"))
            case "protection.mode":
                return ["off", "not checked"] if self._is_protection_off else []
            case "people.messages":
                count = _field(self._part("people"), "messages_from_person", nullable(is_count))
                if count is None:
                    return ["messages from a person: unclassified"]
                return [f"{int(count)} messages from a person"]
            case "context.compactions":
                return [f"{int(_field(self._part('people'), 'compactions', is_count))} compactions"]
            case _:
                acts, position = self._acts(), int(key.rpartition(".")[2])
                return _act_texts(acts[position]) if position < len(acts) else []

    def _part(self, name: str) -> Json:
        return _field(self._record, name, is_object)

    def _acts(self) -> Json:
        return _field(self._part("protection"), self._acts_name, is_array)

    @cached_property
    def _is_protection_off(self) -> bool:
        """Cached, since a v1 record may repeat the line as often as it has acts."""
        return all(act.get("mode", "off") == "off" for act in self._acts() if is_object(act))


def _charge_texts(cost: Object) -> list[str]:
    status = _field(cost, "mu_status", one_of("final", "pending", "none"))
    if status == "final":
        charged = _field(cost, "mu_charged_mmu", nullable(is_mmu))
        return [] if charged is None else [f"µ {charged} mmu"]
    if status == "pending":
        provisional = _optional_field(cost, "mu_provisional_mmu", is_mmu)
        return ["µ pending" if provisional is None else f"≈ {provisional} mmu (pending)"]
    return ["µ not charged", "not charged"]


def _node_texts(goal: Object) -> list[str]:
    status = _optional_field(goal, "canon_node_status", one_of("pending", "written"))
    node = _optional_field(goal, "canon_node_id", shapes.is_node)
    if status == "pending":
        return ["Canon node pending"]
    return [f"Canon node {node}"] if status and node else []


def _verdict_texts(goal: Object) -> list[str]:
    mode = _field(goal, "mode", one_of(*_GOAL_TEXTS))
    counts = [_field(goal, name, nullable(is_count)) for name in ("on_goal", "judged", "turns")]
    if mode == "off" or None in counts:
        return []
    on_goal, judged, turns = map(int, counts)
    return [f"{on_goal} of {judged} judged turns on goal, {judged} of {turns} turns judged"]


def _act_texts(act: Json) -> list[str]:
    if not is_object(act):
        raise _MisshapenFieldError
    _field(act, "tool_name", shapes.is_anything)
    _field(act, "mode", shapes.is_mode)
    _field(act, "verdict", shapes.is_verdict)
    text = claims.act_text(act)
    return [text] if text else []
