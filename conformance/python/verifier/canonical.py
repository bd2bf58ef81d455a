"""The one spelling of a JSON value (spec/canonical-json.md)."""

import json
import math
from decimal import Decimal

from .reading import Json, UncheckableError


def canonical(value: Json) -> bytes:
    return _write(value).encode()


def equal(left: Json, right: Json) -> bool:
    """Python's own `==` will not do: it takes true for 1."""
    return canonical(left) == canonical(right)


def utf16(text: str) -> bytes:
    """JSON-ORDER: these bytes sort as the code units do."""
    return text.encode("utf-16-be")


def _write(value: Json) -> str:
    if isinstance(value, dict):
        members = [f"{_write(name)}:{_write(value[name])}" for name in sorted(value, key=utf16)]
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join([_write(entry) for entry in value]) + "]"
    if isinstance(value, float):
        return _write_number(value)
    return json.dumps(value, ensure_ascii=False)  # Its escapes are those of JSON-STRING.


def _write_number(number: float) -> str:
    """JSON-NUMBER. `repr` finds the shortest digits, but lays them out in another way."""
    if math.isinf(number):
        raise UncheckableError("a number is too large for a double")
    if number == 0:
        return "0"
    if number < 0:
        return "-" + _write_number(-number)
    shortest = Decimal(repr(number))
    digits = "".join(map(str, shortest.as_tuple().digits)).rstrip("0")
    k, n = len(digits), shortest.adjusted() + 1
    if k <= n <= 21:
        return digits + "0" * (n - k)
    if 0 < n < k:
        return f"{digits[:n]}.{digits[n:]}"
    if -6 < n <= 0:
        return "0." + "0" * -n + digits
    fraction = f".{digits[1:]}" if k > 1 else ""
    return f"{digits[0]}{fraction}e{n - 1:+}"
