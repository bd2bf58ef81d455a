"""Print the version of genai-prices, and then its data in the format of its feed."""

import dataclasses
import json
from datetime import date, time
from decimal import Decimal
from importlib.metadata import version

from genai_prices.data import providers
from genai_prices.types import ModelPrice


def plain(value: object) -> object:
    """Give what JSON has for one of the package's values."""
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, ModelPrice):
        return vars(value)
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value))
        # Python spells the rules `or` and `and` with an underscore.
        return {name.rstrip("_"): getattr(value, name) for name in names if name != "extractors"}
    raise TypeError(type(value))


print(version("genai-prices"))
print(json.dumps(providers, default=plain))
