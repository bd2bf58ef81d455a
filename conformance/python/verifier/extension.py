"""Whether a build cites all that the one before it did (spec/bundles.md, "Extension")."""

from dataclasses import dataclass

from .instants import milliseconds
from .reading import Json
from .shapes import CONDUCT_RECORDS, V2_RECORD
from .statement import Flag, Statement
from .summaries import CITATION_SEED, fold


@dataclass(frozen=True)
class _Citations:
    """A record's citations. In a v1 record none is hidden, and all are in the tail."""

    hidden: int
    hidden_fold: str
    tail: list[Json]
    cut_off: int | None

    @property
    def length(self) -> int:
        return self.hidden + len(self.tail)

    def fold_of_first(self, count: int) -> str:
        return fold(self.hidden_fold, self.tail[: count - self.hidden])


def extension_flag(earlier: Statement, later: Statement) -> Flag | None:
    # EXTEND-WHEN
    if not (earlier.is_sound_and(*CONDUCT_RECORDS) and later.is_sound_and(*CONDUCT_RECORDS)):
        return None
    if V2_RECORD not in (earlier.typ, later.typ):
        return None
    a, b = _citations(earlier), _citations(later)
    if a is None or b is None:
        return None

    subject = later.digest
    in_order = a.cut_off is not None and b.cut_off is not None and a.cut_off <= b.cut_off
    if later.typ == V2_RECORD and not in_order:  # EXTEND-CUTOFF
        return Flag(flag="extension not checked", subject=subject)
    if b.length < a.length:  # EXTEND-REMOVED
        removed = a.length - b.length
        return Flag(flag="checkpoints removed since previous build", subject=subject, count=removed)
    if b.hidden > a.length:  # EXTEND-HIDDEN
        return Flag(flag="extension not checked", subject=subject, count=b.hidden - a.length)
    # V2-TAIL-FOLD makes the right side `checkpoints.digest` in a sound v2 record.
    if b.fold_of_first(a.length) != a.fold_of_first(a.length):  # EXTEND-CHANGED
        return Flag(flag="checkpoints changed since previous build", subject=subject)
    return None


def _citations(record: Statement) -> _Citations | None:
    checkpoints = record.body.get("checkpoints")
    if record.typ == V2_RECORD:
        return _Citations(
            hidden=int(checkpoints["count"]) - len(checkpoints["tail"]),
            hidden_fold=checkpoints["tail_from_digest"],
            tail=checkpoints["tail"],
            cut_off=milliseconds(record.body["lists_as_of"]),
        )
    if isinstance(checkpoints, list):
        return _Citations(0, CITATION_SEED, checkpoints, milliseconds(record.body.get("built_at")))
    return None
