"""Checking the full lists behind v2 records (spec/lists.md)."""

from . import shapes, summaries
from .canonical import equal, utf16
from .reading import Json, Object
from .shapes import member
from .statement import Statement, index_by_digest

_PARTS = ("checkpoints", "acts")

_has_act_tuple_members = shapes.object_of(
    {**shapes.ACT_MEMBERS, "decision_ref": shapes.is_hex64, "tool_withheld": shapes.is_boolean}
)


def check_lists(files: list[Json], statements: list[Statement]) -> list[Object]:
    """LISTS-RESULT: the entries of `lists_checked`."""
    by_digest = index_by_digest(statements)
    entries: list[Object] = []
    good_pages: dict[str, list[Object]] = {}
    for file in files:
        for page in file if isinstance(file, list) else [file]:  # LISTS-PAGES
            digest = shapes.string_or_empty(member(page, "statement_digest"))
            if mismatch := _header_mismatch(page, by_digest.get(digest)):
                entries.append(_entry(digest, "statement", mismatch))
            else:
                good_pages.setdefault(digest, []).append(page)
    for digest, pages in good_pages.items():
        entries += [_check_part(by_digest[digest], part, pages) for part in _PARTS]
    return entries


def _entry(digest: str, part: str, mismatch: str | None) -> Object:
    entry = {"statement_digest": digest, "part": part, "ok": mismatch is None}
    return {**entry, "mismatch": mismatch} if mismatch else entry


def _header_mismatch(page: Json, record: Statement | None) -> str | None:
    """LISTS-HEADER"""
    if not (
        member(page, "typ") == "AAP-RecordLists/v1"
        and shapes.is_filled_string(page.get("statement_digest"))
        and shapes.is_string(page.get("lists_as_of"))
        and any(part in page for part in _PARTS)
    ):
        return "list_malformed"
    if record is None:
        return "statement_not_found"
    if not record.is_sound:
        return "statement_invalid"
    if record.typ != shapes.V2_RECORD:
        return "not_conduct_v2"
    if page["lists_as_of"] != record.body["lists_as_of"]:
        return "as_of_mismatch"
    return None


def _check_part(record: Statement, part: str, pages: list[Object]) -> Object:
    """LISTS-JOIN"""
    runs = [page[part] for page in pages if part in page]
    if not runs:
        return {"statement_digest": record.digest, "part": part, "ok": False, "not_supplied": True}
    if not all(isinstance(run, list) for run in runs):
        return _entry(record.digest, part, "list_malformed")
    joined = [entry for run in runs for entry in run]
    if part == "acts":
        return _entry(record.digest, part, _acts_mismatch(joined, record.body["protection"]))
    return _entry(record.digest, part, _citations_mismatch(joined, record.body["checkpoints"]))


def _citations_mismatch(citations: list[Json], summary: Object) -> str | None:
    """LISTS-CHECKPOINTS"""
    if not all(map(shapes.is_citation, citations)):
        return "list_malformed"
    if len(citations) != summary["count"]:
        return "count_mismatch"
    if (
        sum(map(shapes.is_bound, citations)) != summary["bound_count"]
        or sum(map(shapes.is_hashed, citations)) != summary["card_hash_count"]
    ):
        return "binding_count_mismatch"
    if not equal(citations[len(citations) - len(summary["tail"]) :], summary["tail"]):
        return "tail_mismatch"
    if summaries.fold(summaries.CITATION_SEED, citations) != summary["digest"]:
        return "digest_mismatch"
    return None


def _acts_mismatch(acts: list[Json], summary: Object) -> str | None:
    """LISTS-ACTS"""
    if not all(map(_is_listed_act, acts)):
        return "list_malformed"
    with_ids = (act for act in acts if "decision_id" in act)
    if any(summaries.decision_ref(act["decision_id"]) != act["decision_ref"] for act in with_ids):
        return "decision_ref_mismatch"
    if len(acts) != summary["acts_total"]:
        return "count_mismatch"
    if summaries.fold(summaries.ACT_SEED, map(_act_tuple, acts)) != summary["acts_digest"]:
        return "digest_mismatch"
    if not all(equal(summary[name], value) for name, value in summaries.grouped(acts).items()):
        return "groups_mismatch"
    return None


def _act_tuple(act: Object) -> Object:
    return {name: value for name, value in act.items() if name != "decision_id"}


def _is_listed_act(act: Json) -> bool:
    return (
        isinstance(act, dict)
        and _has_act_tuple_members(_act_tuple(act))
        and not (act["tool_withheld"] and act["tool_name"] is not None)  # FOLD-ACT
        and ("decision_id" not in act or _is_decision_id(act["decision_id"]))
    )


def _is_decision_id(value: Json) -> bool:
    return isinstance(value, str) and 1 <= len(utf16(value)) // 2 <= 256
