"""The checks that look at statements together (spec/bundles.md)."""

from collections.abc import Iterator
from typing import TypeAlias

from .extension import extension_flag
from .shapes import CONDUCT_RECORDS, OUTCOME, PR_RECORD, V1_RECORD, is_hex64, is_string
from .statement import Flag, Statement, index_by_digest

_Chain: TypeAlias = tuple[str, str]


def check_bundle(statements: list[Statement]) -> None:
    """Adds each statement's bundle reasons and flags, as INPUT-ORDER orders them."""
    by_digest = index_by_digest(statements)
    chains = _Chains(by_digest)
    for statement in statements:
        if not statement.is_object:
            continue
        if statement.has_predecessor:  # CHAIN-MEMBERS
            if not chains.join(statement) and "chain_broken" not in statement.own_reasons:
                statement.bundle_reasons.append("chain_broken")
        elif by_digest[statement.digest] is not statement:  # BUNDLE-DUPLICATE
            statement.bundle_reasons.append("duplicate_statement")
        if statement.is_sound:
            _check_links(statement, by_digest)


def head_reason(statements: list[Statement], expected_head: str) -> str | None:
    heads = [
        each.body["head_sha"]
        for each in statements
        if each.is_sound_and(PR_RECORD) and is_string(each.body.get("head_sha"))
    ]
    if not heads:  # HEAD-UNBOUND
        return "head_unbound"
    return None if heads[-1] == expected_head else "head_mismatch"  # HEAD-MATCH


def _chain_of(statement: Statement) -> _Chain:
    """CHAIN-IDENTITY"""
    typ = V1_RECORD if statement.typ in CONDUCT_RECORDS else statement.typ
    return typ, statement.lineage_key


class _Chains:
    def __init__(self, by_digest: dict[str, Statement]) -> None:
        self._by_digest = by_digest
        self._begun: set[_Chain] = set()
        self._rooted: set[_Chain] = set()
        self._succeeded: set[Statement] = set()

    def join(self, statement: Statement) -> bool:
        """Puts a statement in its chain and raises its chain flags. False if it is broken."""
        chain, predecessor = _chain_of(statement), statement.predecessor
        is_first = chain not in self._begun
        self._begun.add(chain)
        if predecessor is None:  # CHAIN-ROOT
            had_root = chain in self._rooted
            self._rooted.add(chain)
            return not had_root
        if not is_hex64(predecessor):  # CHAIN-MALFORMED
            return True
        if predecessor in self._by_digest:
            return self._succeed(self._by_digest[predecessor], statement)
        if is_first:  # CHAIN-TRUNCATED
            self._rooted.add(chain)
            if statement.is_sound:
                statement.bundle_flags.append(Flag(flag="lineage truncated", subject=predecessor))
        return is_first

    def _succeed(self, earlier: Statement, later: Statement) -> bool:
        """CHAIN-SUCCESSOR"""
        if (
            earlier.index >= later.index
            or _chain_of(earlier) != _chain_of(later)
            or earlier in self._succeeded
        ):
            return False
        self._succeeded.add(earlier)
        later.previous = earlier
        if flag := extension_flag(earlier, later):
            later.bundle_flags.append(flag)
        return True


def _check_links(statement: Statement, by_digest: dict[str, Statement]) -> None:
    for digest, target_types in _links(statement):
        if digest not in by_digest:  # LINK-MISSING
            flag = Flag(flag="linked statement not in bundle", subject=digest)
            statement.bundle_flags.append(flag)
        elif by_digest[digest].typ not in target_types:  # LINK-BAD
            statement.bundle_reasons.append("linked_statement_wrong_typ")


def _links(statement: Statement) -> Iterator[tuple[str, tuple[str, ...]]]:
    """LINK-TARGETS"""
    body = statement.body
    for digest in body.get("conduct_digests", []):
        yield digest, CONDUCT_RECORDS
    if "pr_record_digest" in body:
        yield body["pr_record_digest"], (PR_RECORD,)
    if "source_digest" in body:
        yield body["source_digest"], (*CONDUCT_RECORDS, PR_RECORD, OUTCOME)
