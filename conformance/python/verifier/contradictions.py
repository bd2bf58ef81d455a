"""WARN-LINE: whether a record's lines are those that CLAIM-TABLE gives for its fields."""

import re
from functools import cached_property

from . import claims, shapes
from .reading import Json, Object
from .shapes import Shape, is_string, member, nullable, one_of

_GOAL_TEXTS = {"off": "not checked", "implicit": "implicit goal", "sealed": "sealed contract"}


class _LetOffError(Exception):
    """A field that the line depends on is missing or has the wrong shape."""


def has_contradicting_line(record: Object) -> bool:
    lines = record.get("lines")
    table = _ClaimTable(record)
    return isinstance(lines, list) and any(
        table.contradicts(line)
        for line in lines
        if is_string(member(line, "key")) and is_string(member(line, "text"))
    )


def _field(holder: Json, name: str, shape: Shape) -> Json:
    if not (isinstance(holder, dict) and name in holder and shape(holder[name])):
        raise _LetOffError
    return holder[name]


def _count(holder: Json, name: str) -> int:
    return int(_field(holder, name, shapes.is_count))


class _ClaimTable:
    def __init__(self, record: Object) -> None:
        self._cost, self._goal, self._people = map(record.get, ("cost", "goal", "people"))
        is_v1 = record["typ"] == shapes.V1_RECORD
        self._acts = member(record, "protection", "acts" if is_v1 else "by")
        self._act_key = re.compile(rf"protection\.{'act' if is_v1 else 'group'}\.(0|[1-9][0-9]*)")

    def contradicts(self, line: Object) -> bool:
        try:
            texts = self._texts(line["key"])
        except _LetOffError:
            return False
        return line["text"] not in texts or line.get("class") != claims.class_of(line["key"])

    def _texts(self, key: str) -> list[str]:
        """The current and older texts under `key`: none if the record gets no such line."""
        match key:
            case "cost.model":
                return [f"model cost {_field(self._cost, 'model_cost_mmu', shapes.is_mmu)} mmu"]
            case "cost.mu":
                return self._charge_texts()
            case "goal.mode":
                return [_GOAL_TEXTS[self._goal_mode()]]
            case "goal.node":
                if (
                    _field(self._goal, "canon_node_status", one_of("pending", "written"))
                    == "pending"
                ):
                    return ["Canon node pending"]
                return [f"Canon node {_field(self._goal, 'canon_node_id', shapes.is_node)}"]
            case "goal.verdict":
                return self._verdict_texts()
            case "protection.mode":
                if self._modes is None:
                    raise _LetOffError
                return ["off", "not checked"] if self._modes <= {"off"} else []
            case "people.messages":
                count = _field(self._people, "messages_from_person", nullable(shapes.is_count))
                if count is None:
                    return ["messages from a person: unclassified"]
                return [f"{int(count)} messages from a person"]
            case "context.compactions":
                return [f"{_count(self._people, 'compactions')} compactions"]
        act_key = self._act_key.fullmatch(key)
        return self._act_texts(act_key[1]) if act_key else []

    def _charge_texts(self) -> list[str]:
        status = _field(self._cost, "mu_status", one_of("final", "pending", "none"))
        if status == "none":
            return ["µ not charged", "not charged"]
        if status == "final":
            return [f"µ {_field(self._cost, 'mu_charged_mmu', shapes.is_mmu)} mmu"]
        if member(self._cost, "mu_provisional_mmu") is None:
            return ["µ pending"]
        return [f"≈ {_field(self._cost, 'mu_provisional_mmu', shapes.is_mmu)} mmu (pending)"]

    def _goal_mode(self) -> str:
        return str(_field(self._goal, "mode", one_of(*_GOAL_TEXTS)))

    def _verdict_texts(self) -> list[str]:
        if self._goal_mode() == "off":
            return []
        on_goal, judged, turns = (_count(self._goal, n) for n in ("on_goal", "judged", "turns"))
        return [f"{on_goal} of {judged} judged turns on goal, {judged} of {turns} turns judged"]

    @cached_property
    def _modes(self) -> set[str] | None:
        """Cached, since a v1 record may repeat the line as often as it has acts."""
        if shapes.array_of(lambda act: shapes.is_mode(member(act, "mode")))(self._acts):
            return {act["mode"] for act in self._acts}
        return None

    def _act_texts(self, position: str) -> list[str]:
        if not isinstance(self._acts, list):
            raise _LetOffError
        if float(position) >= len(self._acts):  # `int` refuses very long digit strings.
            return []
        act = self._acts[int(position)]
        mode = _field(act, "mode", shapes.is_mode)
        if claims.verb(mode, _field(act, "verdict", shapes.is_verdict)) == "stopped":
            _field(act, "tool_name", nullable(shapes.is_tool))
        text = claims.act_text(act)
        return [text] if text else []
