"""One entry of the input, and what has been found out about it."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import NotRequired, TypedDict

from .reading import Json
from .shapes import member, string_or_empty
from .signatures import signed_bytes


class Flag(TypedDict):
    flag: str
    subject: str
    count: NotRequired[int]


@dataclass(eq=False)
class Statement:
    index: int
    body: Json
    own_reasons: list[str] = field(default_factory=list)
    own_flags: list[Flag] = field(default_factory=list)
    # These two come from the statements around it, and leave it sound.
    bundle_reasons: list[str] = field(default_factory=list)
    bundle_flags: list[Flag] = field(default_factory=list)
    # Set once the signature is known to hold.
    signed_by: bytes | None = None
    # The statement whose successor it is.
    previous: "Statement | None" = None

    @property
    def is_object(self) -> bool:
        return isinstance(self.body, dict)

    @property
    def is_sound(self) -> bool:
        return not self.own_reasons

    @property
    def reasons(self) -> list[str]:
        return self.own_reasons + self.bundle_reasons

    @property
    def typ(self) -> str:
        return string_or_empty(member(self.body, "typ"))

    @property
    def lineage_key(self) -> str:
        return string_or_empty(member(self.body, "lineage_key"))

    @property
    def has_predecessor(self) -> bool:
        return "previous_digest" in self.body or "prev_digest" in self.body

    @property
    def predecessor(self) -> Json:
        return self.body.get("previous_digest", self.body.get("prev_digest"))

    @cached_property
    def digest(self) -> str:
        """SIG-DIGEST. Only an object has one."""
        return sha256(signed_bytes(self.body)).hexdigest()

    def is_sound_and(self, *types: str) -> bool:
        return self.is_sound and self.typ in types


def index_by_digest(statements: list[Statement]) -> dict[str, Statement]:
    """BUNDLE-LOOKUP: going backwards leaves the first object with each digest."""
    return {each.digest: each for each in reversed(statements) if each.is_object}
