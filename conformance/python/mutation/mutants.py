"""Every mutant of one source file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import libcst as cst
from libcst import matchers
from libcst.metadata import MetadataWrapper, PositionProvider

from .operators import alterations

# Types, imports, names and the wording of errors are no part of a result.
_IGNORED = (
    matchers.Annotation()
    | matchers.Raise()
    | matchers.ImportFrom()
    | matchers.AssignTarget()
    | matchers.AnnAssign(annotation=matchers.Annotation(matchers.Name("TypeAlias")))
)
_CONTEXT = 24


@dataclass(frozen=True)
class Mutant:
    # It does not change when other lines of the file do.
    name: str
    path: Path
    lines: range
    source: str


def mutants_of(path: Path) -> Iterator[Mutant]:
    source = path.read_text("utf-8")
    wrapper = MetadataWrapper(cst.parse_module(source))
    positions = wrapper.resolve(PositionProvider)
    starts = [0, 0, *accumulate(map(len, source.splitlines(keepends=True)))]
    sources, names = {source}, Counter[str]()
    for node in _nodes(wrapper.module):
        for altered in alterations(node):
            first, last = positions[node].start, positions[node].end
            code = wrapper.module.code_for_node(altered)
            if isinstance(node, cst.BaseExpression):
                code = _as_operand(altered, code)
            elif isinstance(altered, cst.If) and isinstance(node, cst.If):
                first, last = positions[node.test].start, positions[node.test].end
                code = wrapper.module.code_for_node(altered.test)
            start, end = starts[first.line] + first.column, starts[last.line] + last.column
            mutated = source[:start] + code + source[end:]
            if mutated not in sources:
                sources.add(mutated)
                name = f"{path.stem}: {_change(source, mutated)}"
                names[name] += 1
                name += f" #{names[name]}" if names[name] > 1 else ""
                yield Mutant(name, path, range(first.line, last.line + 1), mutated)


def _nodes(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if not matchers.matches(node, _IGNORED):
        yield node
        # The name after a dot, or the one that a `def` gives, is no value.
        name = getattr(node, "attr", None) or getattr(node, "name", None)
        for child in node.children:
            yield from _nodes(child) if child is not name else ()


def _as_operand(node: cst.CSTNode, code: str) -> str:
    binds_loosely = isinstance(node, cst.BooleanOperation | cst.IfExp | cst.Lambda)
    return f"({code})" if binds_loosely and "\n" in code else code


def _change(old: str, new: str) -> str:
    """What differs, as `before ⟨old → new⟩ after`."""
    old, new = " ".join(old.split()), " ".join(new.split())
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    was, now = (text[start : len(text) - end][: 2 * _CONTEXT] for text in (old, new))
    before, after = old[:start][-_CONTEXT:], old[len(old) - end :][: _CONTEXT // 2]
    return f"{before}⟨{was} → {now}⟩{after}".strip()


def _shared_length(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
