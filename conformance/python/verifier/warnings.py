"""Notes on input that may be valid and still mislead (spec/warnings.md)."""

from . import succession
from .allowlist import is_inside_allowlist
from .canonical import utf16
from .contradictions import has_contradicting_line
from .keys import key_bytes
from .reading import Object
from .shapes import CONDUCT_RECORDS, PR_RECORD, V1_RECORD
from .statement import Statement

_PUBLISHED_KEYS = {
    key_bytes("11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"),
    key_bytes("tIFrvuxlmC31dHEyVbFoNTDZwj3IifroIbwodaSSVnA"),
    key_bytes("jMyZhaSYHLCSlP9sAVQmjp1dJC1go15c3cR-Dhbiy3k"),
}


def find_warnings(
    statements: list[Statement], bundle: Object | None, private_kids: list[str]
) -> list[Object]:
    """WARN-ORDER. `bundle` is None for a bare statement."""
    subjects_by_kind = {
        "content_outside_allowlist": [  # WARN-CONTENT
            each.digest
            for each in statements
            if each.is_sound_and(V1_RECORD, PR_RECORD) and not is_inside_allowlist(each.body)
        ],
        "line_contradicts_fields": [  # WARN-LINE
            each.digest
            for each in statements
            if each.is_sound_and(*CONDUCT_RECORDS) and has_contradicting_line(each.body)
        ],
        "unsigned_bundle_member": [  # WARN-BUNDLE-MEMBER
            name for name in sorted(bundle or {}, key=utf16) if name not in ("typ", "statements")
        ],
        "unlinked_record": _unlinked_lineages(statements),
        "superseded_record": succession.superseded(statements),
        "fewer_calls_than_previous": succession.shrunk(statements, succession.calls),
        "fewer_acts_than_previous": succession.shrunk(statements, succession.acts),
        "lower_cost_than_previous": succession.shrunk(statements, succession.cost),
        "organization_changed": succession.moved(statements),
        "published_test_key": [  # WARN-TEST-KEY
            each.body["signing_key_id"] for each in statements if each.signed_by in _PUBLISHED_KEYS
        ],
        "private_key_in_key_set": private_kids,
    }
    return [
        {"warning": kind, "subject": subject}
        for kind, subjects in subjects_by_kind.items()
        for subject in dict.fromkeys(subjects)
    ]


def _unlinked_lineages(statements: list[Statement]) -> list[str]:
    """WARN-UNLINKED"""
    pr_records = [each for each in statements if each.is_sound_and(PR_RECORD)]
    if not pr_records:
        return []
    named = {digest for each in pr_records for digest in each.body.get("conduct_digests", [])}
    records = [each for each in statements if each.is_sound_and(*CONDUCT_RECORDS)]
    linked = {each.lineage_key for each in records if each.digest in named}
    return [each.lineage_key for each in records if each.lineage_key not in linked]
