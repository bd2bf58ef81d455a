"""From bytes to JSON values, refusing what the `json` module would let through."""

import json
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

# Every number is read as a float, so `isinstance(value, float)` never lets a boolean in.
Json: TypeAlias = Any
Object: TypeAlias = dict[str, Json]


class UncheckableError(Exception):
    """The third outcome: the input is neither valid nor invalid."""


@dataclass(frozen=True)
class Limits:
    """ERROR-LIMITS"""

    max_bytes: int = 64 * 1024 * 1024
    max_depth: int = 128
    max_statements: int = 100_000


@dataclass
class Document:
    """A value, and the two faults whose consequence depends on what the file is for."""

    value: Json = None
    repeats_name: bool = False
    has_inexact_number: bool = False


# The closing quote is optional so that an unclosed string is scanned only once.
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(?P<open>[\[{])|(?P<close>[\]}])')
_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(?P<lone>\\ud[89a-f]..)|\\.", re.IGNORECASE)


def read(path: Path, limits: Limits) -> Document:
    try:
        return _parse(_read_bytes(path, limits.max_bytes).decode("utf-8"), limits.max_depth)
    except (OSError, ValueError) as error:
        raise UncheckableError(f"{path}: {error}") from error


def read_unambiguous(path: Path, limits: Limits) -> Json:
    """ERROR-AMBIGUOUS: how a key set or a lists file is read."""
    document = read(path, limits)
    if document.repeats_name:
        raise UncheckableError(f"{path}: a member name is repeated")
    if document.has_inexact_number:
        raise UncheckableError(f"{path}: a number is not exact")
    return document.value


def _read_bytes(path: Path, max_bytes: int) -> bytearray:
    data = bytearray()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            data += chunk
            if len(data) > max_bytes:
                raise ValueError(f"more than {max_bytes} bytes")
    return data


def _parse(text: str, max_depth: int) -> Document:
    document = Document()

    def to_object(members: list[tuple[str, Json]]) -> Object:
        by_name = dict(members)
        document.repeats_name |= len(by_name) < len(members)  # JSON-DUPLICATE
        return by_name

    def to_number(spelling: str) -> float:
        number = float(spelling)
        document.has_inexact_number |= not _is_exact(spelling, number)
        return number

    def refuse_constant(name: str) -> NoReturn:
        raise ValueError(f"{name} is not JSON")  # JSON-SYNTAX

    # Depth and surrogates are checked on the text: a repeated name hides a value from the tree.
    _check_depth(text, max_depth)
    if any(escape["lone"] for escape in _ESCAPE.finditer(text)):
        raise ValueError("a surrogate is not half of a pair")  # JSON-SURROGATE
    # Given a str, `loads` refuses a byte order mark, as JSON-UTF8 asks. Given bytes, it would not.
    document.value = json.loads(
        text,
        object_pairs_hook=to_object,
        parse_int=to_number,
        parse_float=to_number,
        parse_constant=refuse_constant,
    )
    return document


def _check_depth(text: str, max_depth: int) -> None:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token["open"]:
            depth += 1
            if depth > max_depth:
                raise ValueError(f"nested more than {max_depth} deep")
        elif token["close"]:
            depth -= 1


def _is_exact(spelling: str, number: float) -> bool:
    """JSON-EXACT. Zero and infinity come first, as their exponents may be too much for Decimal."""
    if number == 0:
        return not spelling.lower().partition("e")[0].strip("-0.")
    return math.isfinite(number) and Decimal(spelling) == Decimal(repr(number))
