"""The sentences that a record can hold, whatever its fields are (spec/claims.md)."""

from .reading import Json, Object
from .shapes import MMU, NODE, TOOL, matching

COUNT = r"(?:0|[1-9][0-9]{0,15})"

# CLAIM-PATTERN, with the texts of CLAIM-OLDER.
FIXED_PATTERNS = {
    "cost.model": f"model cost {MMU} mmu",
    "cost.mu": rf"µ {MMU} mmu|µ pending|≈ {MMU} mmu \(pending\)|µ not charged|not charged",
    "goal.mode": "not checked|implicit goal|sealed contract",
    "goal.node": f"Canon node pending|Canon node {NODE}",
    "goal.verdict": f"{COUNT} of {COUNT} judged turns on goal, {COUNT} of {COUNT} turns judged",
    "protection.mode": "off|not checked",
    "people.messages": f"{COUNT} messages from a person|messages from a person: unclassified",
    "context.compactions": f"{COUNT} compactions",
}
ACT_PATTERN = f"flagged|flagged, agent nudged|stopped|stopped {TOOL}"

FIXED_KEYS = tuple(FIXED_PATTERNS)
is_claim_text = matching("|".join([*FIXED_PATTERNS.values(), ACT_PATTERN]))


def class_of(key: str) -> str:
    return "measured" if key in FIXED_KEYS and key != "goal.verdict" else "verdict"


def fits_fixed_key(line: Object) -> bool:
    key = line["key"]
    return line["class"] == class_of(key) and matching(FIXED_PATTERNS[key])(line["text"])


def verb(mode: str, verdict: str) -> str | None:
    """CLAIM-VERB"""
    if mode == "off" or verdict == "pass":
        return None
    if mode == "enforce" and verdict in ("quarantine", "block"):
        return "stopped"
    return "flagged, agent nudged" if mode == verdict == "nudge" else "flagged"


def act_text(act: Json) -> str | None:
    """CLAIM-TABLE: the text for an act or a row, if it has a verb."""
    text = verb(act["mode"], act["verdict"])
    if text == "stopped" and isinstance(act["tool_name"], str):
        return f"stopped {act['tool_name']}"
    return text
