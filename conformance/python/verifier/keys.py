"""Key sets (spec/keys.md)."""

from base64 import urlsafe_b64decode
from typing import TypeAlias

from .reading import Json, Object, UncheckableError
from .shapes import is_string, matching, member, string_or_empty

# The key of each `kid`, or None where its entry is not usable.
KeySet: TypeAlias = dict[str, bytes | None]

_spells_32_bytes = matching(r"[A-Za-z0-9_-]{42}[AEIMQUYcgkosw048]=?")


def key_set(document: Json) -> KeySet:
    entries = member(document, "keys")
    if not isinstance(entries, list):  # KEY-SET
        raise UncheckableError("the key set is not an object with an array `keys`")
    first_entries: dict[str, Object] = {}
    for entry in entries:
        if is_string(member(entry, "kid")):
            first = first_entries.setdefault(entry["kid"], entry)  # KEY-LOOKUP
            if _key_material(first) != _key_material(entry):
                raise UncheckableError(f"the key set has two keys called {entry['kid']!r}")
    return {kid: _usable_key(entry) for kid, entry in first_entries.items()}


def private_kids(document: Object) -> list[str]:
    """WARN-PRIVATE-KEY"""
    return [
        string_or_empty(entry.get("kid"))
        for entry in document["keys"]
        if is_string(member(entry, "d")) or is_string(member(entry, "k"))
    ]


def key_bytes(x: Json) -> bytes | None:
    return urlsafe_b64decode(x[:43] + "=") if _spells_32_bytes(x) else None


def _key_material(entry: Object) -> list[str | None]:
    """KEY-CONFLICT: what tells one key from another, whatever its kind."""
    values = map(entry.get, ("x", "y", "n", "e", "k"))
    return [value.removesuffix("=") if isinstance(value, str) else None for value in values]


def _usable_key(entry: Object) -> bytes | None:
    """KEY-USABLE"""
    kind = (entry.get("kty"), entry.get("crv"), entry.get("alg"))
    return key_bytes(entry.get("x")) if kind == ("OKP", "Ed25519", "EdDSA") else None
