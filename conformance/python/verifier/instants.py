"""EXTEND-INSTANT. What `datetime.fromisoformat` accepts is not RFC 3339."""

import re
from datetime import date

from .reading import Json

_INSTANT = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)[Tt]([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:\.(?P<fraction>\d+))?"
    r"(?:[Zz]|(?P<sign>[+-])(?P<hours>[01]\d|2[0-3]):(?P<minutes>[0-5]\d))",
    re.ASCII,
)
_DAYS_IN_400_YEARS = 146_097


def milliseconds(value: Json) -> int | None:
    """A number that orders instants, or None if `value` is no instant."""
    parts = _INSTANT.fullmatch(value) if isinstance(value, str) else None
    if parts is None:
        return None
    year, month, day, hour, minute, second = map(int, parts.groups()[:6])
    # `date` has no year 0, but the calendar repeats every 400 years.
    cycles, year_in_cycle = divmod(year, 400)
    try:
        days = date(400 + year_in_cycle, month, day).toordinal() + cycles * _DAYS_IN_400_YEARS
    except ValueError:
        return None
    minutes = (days * 24 + hour) * 60 + minute
    if parts["sign"]:
        offset = int(parts["hours"]) * 60 + int(parts["minutes"])
        minutes -= offset if parts["sign"] == "+" else -offset
    thousandths = int((parts["fraction"] or "").ljust(3, "0")[:3])
    return (minutes * 60 + min(second, 59)) * 1000 + thousandths
