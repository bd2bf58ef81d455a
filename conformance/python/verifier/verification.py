"""From files to a result: the order of the checks (spec/verification.md)."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from .bundles import check_bundle, head_reason
from .keys import KeySet, key_set, private_kids
from .lists import check_lists
from .reading import Document, Json, Limits, Object, UncheckableError, read, read_unambiguous
from .shapes import BUNDLE, STATEMENT_TYPES, is_commit, member
from .statement import Statement
from .steps import Expected, check_statement
from .warnings import find_warnings


def verify_files(
    input_file: Path, key_file: Path, list_files: Sequence[Path], expected: Expected, limits: Limits
) -> Object:
    """Returns the result, valid or not, or raises UncheckableError."""
    try:
        # All files are read first, since errors come before every verdict.
        document = read(input_file, limits)
        jwks = read_unambiguous(key_file, limits)
        keys = key_set(jwks)
        lists = [read_unambiguous(file, limits) for file in list_files]
        if _is_bundle(document.value) and len(document.value["statements"]) > limits.max_statements:
            raise UncheckableError(f"{input_file}: more than {limits.max_statements} statements")
        if reason := _early_reason(document, expected):
            return _result([], [reason], [])
        return _verify(document.value, keys, private_kids(jwks), lists, expected)
    except RecursionError as error:  # Only a depth limit far above the default lets this happen.
        raise UncheckableError("nested more deeply than Python's stack allows") from error


def _is_bundle(value: Json) -> bool:
    return member(value, "typ") == BUNDLE and isinstance(value.get("statements"), list)


def _early_reason(document: Document, expected: Expected) -> str | None:
    if expected.head is not None and not is_commit(expected.head):  # INPUT-HEAD
        return "expected_head_malformed"
    if document.repeats_name:  # INPUT-DUPLICATE
        return "duplicate_key"
    if document.has_inexact_number:  # INPUT-NUMBER
        return "number_not_exact"
    if not isinstance(document.value, dict):  # INPUT-OBJECT
        return "bundle_not_an_object"
    # INPUT-KIND
    typ = document.value.get("typ")
    has_statements = isinstance(document.value.get("statements"), list)
    if typ == BUNDLE and not has_statements:
        return "bundle_statements_missing"
    if typ not in (BUNDLE, *STATEMENT_TYPES) and has_statements:
        return "bundle_unknown_typ"
    return None


def _verify(
    value: Object, keys: KeySet, private: list[str], lists: list[Json], expected: Expected
) -> Object:
    bundle = value if _is_bundle(value) else None
    bodies = bundle["statements"] if bundle else [value]  # INPUT-BARE
    statements = [check_statement(i, body, keys, expected) for i, body in enumerate(bodies)]
    if bundle:
        check_bundle(statements)
    lists_checked = check_lists(lists, statements)

    # INPUT-ORDER
    reasons = [f"{each.index}:{reason}" for each in statements for reason in each.reasons]
    if expected.head is not None and (reason := head_reason(statements, expected.head)):
        reasons.append(reason)
    if any("mismatch" in entry for entry in lists_checked):
        reasons.append("summary_list_mismatch")
    if not statements and not reasons:  # INPUT-EMPTY
        reasons.append("no_statements")

    result = _result(statements, reasons, find_warnings(statements, bundle, private))
    return {**result, "lists_checked": lists_checked} if lists else result


def _result(statements: list[Statement], reasons: list[str], warnings: list[Object]) -> Object:
    """RESULT-FORM"""
    return {
        "valid": not reasons,
        "reasons": reasons,
        "flags": [flag for each in statements for flag in each.own_flags + each.bundle_flags],
        "warnings": warnings,
        "statements": [_entry(each) for each in statements],
        "verified_at": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    }


def _entry(statement: Statement) -> Object:
    """RESULT-ENTRY"""
    typ, key_id = member(statement.body, "typ"), member(statement.body, "signing_key_id")
    return {
        "typ": typ if isinstance(typ, str) else None,
        "signing_key_id": key_id if isinstance(key_id, str) else None,
        "digest": statement.digest if statement.is_object else None,
        "reasons": statement.reasons,
        "valid": not statement.reasons,
        "flags": statement.own_flags,
    }
