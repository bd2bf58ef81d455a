"""Verify signed conduct records offline. Every rule is in the Rust verifier."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Union

from . import _native
from ._native import InputError
from ._result import Conversation, Cost, Flagged, Result, ToolCount, Warned

__all__ = [
    "Conversation",
    "Cost",
    "File",
    "Flagged",
    "InputError",
    "Result",
    "ToolCount",
    "Warned",
    "canonicalize",
    "substrate_headers",
    "verify",
]

File = Union[str, bytes, bytearray, memoryview]
"""JSON text, or a file's bytes. They may have a byte order mark, or be UTF-16."""


def verify(
    bundle: File,
    jwks: File,
    *,
    expected_head: str | None = None,
    lists: File | Iterable[File] = (),
    expected_typ: str | None = None,
    expected_digest: str | None = None,
    max_bytes: int | None = None,
    max_depth: int | None = None,
    max_statements: int | None = None,
) -> Result:
    """Check a bundle or a bare statement against the keys that you trust, without the GIL.

    `expected_head` is the commit that the PR record must be for, and `lists` are the files of the
    full lists behind a summarized record, in order. The limits are by default 64 MiB a file, 128
    levels and 100,000 statements.

    An invalid input gives a result. `InputError` means that a file could not be checked at all.
    """
    files = [lists] if isinstance(lists, (str, bytes, bytearray, memoryview, dict)) else lists
    report = _native.verify(
        _bytes_of(bundle),
        _bytes_of(jwks),
        [_bytes_of(file) for file in files],
        (expected_head, expected_typ, expected_digest),
        (max_bytes, max_depth, max_statements),
    )
    return Result(report)


def canonicalize(file: File) -> bytes:
    """The RFC 8785 form of JSON text. Text that has none raises `InputError`."""
    return _native.canonicalize(_bytes_of(file))


def substrate_headers(
    lockfile: str | os.PathLike[str] | bytes, *, sdk: str | None = None
) -> dict[str, str]:
    """The request headers that say what a model call runs on, given a lockfile's path or bytes.

    Only the lockfile's hash is in them. `sdk`, such as `my-agent@1.4.0`, adds the header that a
    gateway takes in place of the `User-Agent`.
    """
    contents = lockfile if isinstance(lockfile, bytes) else Path(lockfile).read_bytes()
    return dict(_native.substrate_headers(contents, sdk))


def _bytes_of(file: object) -> bytes:
    if isinstance(file, str):
        # The verifier then refuses a lone surrogate, and says where it is.
        return file.encode("utf-8", "surrogatepass")
    if isinstance(file, (bytes, bytearray, memoryview)):
        return bytes(file)
    raise TypeError(f"give a file's bytes or its text, not a {type(file).__name__}")
