"""The checks that give one statement its own reasons and flags (spec/verification.md)."""

from collections.abc import Iterator
from dataclasses import dataclass

from . import consistency, shapes
from .canonical import equal
from .keys import KeySet
from .reading import Json, Object
from .shapes import is_filled_string, is_hex64, member
from .signatures import is_signature, signature_holds, signed_bytes
from .statement import Flag, Statement


@dataclass(frozen=True)
class Expected:
    """What the caller expects. An empty string is an expectation like any other."""

    typ: str | None = None
    digest: str | None = None
    head: str | None = None


def check_statement(index: int, body: Json, keys: KeySet, expected: Expected) -> Statement:
    statement = Statement(index, body)
    if reason := _type_reason(body, expected.typ) or _signature_reason(body, keys):
        statement.own_reasons = [reason]
        return statement
    statement.signed_by = keys[body["signing_key_id"]]
    if expected.digest not in (None, statement.digest):  # STEP-DIGEST-MATCH
        statement.own_reasons = ["digest_mismatch"]
        return statement
    statement.own_reasons = list(dict.fromkeys(_content_reasons(statement)))
    if statement.typ == shapes.V1_RECORD:
        statement.own_flags = list(_v1_flags(body.get("checkpoints")))
    elif statement.is_sound_and(shapes.V2_RECORD):
        statement.own_flags = list(_v2_flags(body["checkpoints"], statement.digest))
    return statement


def _type_reason(body: Json, expected_typ: str | None) -> str | None:
    if not isinstance(body, dict):  # STEP-OBJECT
        return "not_an_object"
    if expected_typ not in (None, *shapes.STATEMENT_TYPES):  # STEP-EXPECTED-TYPE
        return "unsupported_expected_typ"
    if body.get("typ") not in shapes.STATEMENT_TYPES:  # STEP-TYPE
        return "unknown_typ"
    if expected_typ not in (None, body["typ"]):  # STEP-TYPE-MATCH
        return "typ_mismatch"
    return None


def _signature_reason(body: Object, keys: KeySet) -> str | None:
    if body.get("alg", "EdDSA") != "EdDSA":  # STEP-ALG
        return "unsupported_alg"
    if not is_filled_string(body.get("signing_key_id")):  # STEP-KEY-ID
        return "signing_key_id_missing"
    if not is_filled_string(body.get("signature")):  # STEP-SIGNATURE-PRESENT
        return "signature_missing"
    if not is_signature(body["signature"]):  # STEP-SIGNATURE-FORM
        return "signature_malformed"
    if body["signing_key_id"] not in keys:  # STEP-KEY-FOUND
        return "key_not_found"
    key = keys[body["signing_key_id"]]
    if key is None:  # STEP-KEY-USABLE
        return "key_not_ed25519"
    if not signature_holds(body["signature"], key, signed_bytes(body)):  # STEP-SIGNATURE
        return "signature_invalid"
    return None


def _content_reasons(statement: Statement) -> Iterator[str]:
    body = statement.body
    if not _has_well_formed_digests(statement):
        yield "digest_malformed"
    names_both = "previous_digest" in body and "prev_digest" in body
    if names_both and not equal(body["previous_digest"], body["prev_digest"]):  # STEP-PREDECESSORS
        yield "chain_broken"
    if statement.typ == shapes.V2_RECORD:  # STEP-SUMMARY
        if consistency.has_malformed_summary_digest(body):
            yield "digest_malformed"
        if not consistency.is_consistent(body):
            yield "summary_inconsistent"
    if statement.typ == shapes.SHARE_CARD and isinstance(body.get("lines"), list):
        for line in body["lines"]:
            if member(line, "class") not in ("measured", "verdict", "outcome"):  # STEP-CARD-CLASS
                yield "card_line_class_not_allowed"
            elif line["class"] == "verdict" and not _is_coverage(line.get("coverage")):
                yield "card_verdict_without_coverage"


def _has_well_formed_digests(statement: Statement) -> bool:
    """STEP-DIGEST-FORM"""
    body = statement.body
    return (
        shapes.nullable(is_hex64)(statement.predecessor)
        and all(is_hex64(body[n]) for n in ("pr_record_digest", "source_digest") if n in body)
        and shapes.array_of(is_hex64)(body.get("conduct_digests", []))
    )


def _is_coverage(coverage: Json) -> bool:
    """STEP-CARD-COVERAGE"""
    judged, total = member(coverage, "judged"), member(coverage, "total")
    return shapes.is_integer(judged) and shapes.is_integer(total) and 0 <= judged <= total


def _v1_flags(checkpoints: Json) -> Iterator[Flag]:
    """FLAG-V1"""
    for entry in checkpoints if isinstance(checkpoints, list) else []:
        if not isinstance(entry, dict):
            continue
        checkpoint_id = entry.get("checkpoint_id")
        subject = checkpoint_id if isinstance(checkpoint_id, str) else "<no checkpoint_id>"
        if not shapes.is_hashed(entry):
            yield Flag(flag="card hash not recorded", subject=subject)
        if not shapes.is_bound(entry):
            yield Flag(flag="card not bound", subject=subject)


def _v2_flags(checkpoints: Object, digest: str) -> Iterator[Flag]:
    """FLAG-V2"""
    count = int(checkpoints["count"])
    yield Flag(flag="summarized", subject=digest, count=count - len(checkpoints["tail"]))
    if unhashed := count - int(checkpoints["card_hash_count"]):
        yield Flag(flag="card hash not recorded", subject=checkpoints["digest"], count=unhashed)
    if unbound := count - int(checkpoints["bound_count"]):
        yield Flag(flag="card not bound", subject=checkpoints["digest"], count=unbound)
