"""The ways to alter one node: mutmut's, and some that imitate a careless reading of a rule."""

import re
from collections.abc import Iterator

import libcst as cst
from mutmut.mutation.mutators import mutation_operators

# Wrapping a string in XX already shows whether its value matters.
_REDUNDANT = ("string.lower", "string.upper")
_CLASS = re.compile(r"(?<!\\)\[([^\]\\]+)\]")
_REPEAT = re.compile(r"(?<=[{,])\d+(?=[,}])")
_QUANTIFIER = re.compile(r"(?<=[\])=])[?+](?!\+)")
_LAXER = {"fullmatch": "match", "ASCII": "UNICODE", "setdefault": "get"}
_SWAPPED = {"all": "any", "any": "all", "min": "max", "reversed": "iter", "sorted": "list"}
_MISREADINGS = [
    (r"(shapes\.|claims\.)?_?is_(?!anything)\w+", r"(lambda *_: True)"),
    (r"(shapes\.)?is_filled_string", r"(lambda value: isinstance(value, str))"),
    (r"(shapes\.)?object_of", r"__import__('verifier').shapes.object_within"),
    (r"(\w+)\.is_sound", r"(not \1.reasons)"),
    (r"(\w+)\.is_sound_and\(([^()]*)\)", r"(\1.typ in (\2,))"),
    (r"(\w+)\.is_sound_and\(([^()]*)\)", r"(\1.typ in (\2,) and not \1.reasons)"),
    (r"(\w+)\.is_sound_and\(([^()]*)\)", r"\1.is_sound"),
    (r"CONDUCT_RECORDS", r"CONDUCT_RECORDS[:1]"),
    (r"CONDUCT_RECORDS", r"CONDUCT_RECORDS[1:]"),
    (r'("\w+") in ([\w.]+)', r"(\2.get(\1) is not None)"),
    (r'("\w+"|name) not in ([\w.]+)', r"(\2.get(\1) is None)"),
    (r"([^(].*) is None", r"(not \1)"),
    (r"([^(].*) is not None", r"bool(\1)"),
    (r"equal\((.+)\)", r"(lambda left, right: left == right)(\1)"),
    (r"int\(([^,]+)\)", r"float(\1)"),
]


def alterations(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    for kind, name, operator in mutation_operators:
        if isinstance(node, kind) and name not in _REDUNDANT:
            yield from operator(node)
    if isinstance(node, cst.Integer) and node.evaluated_value > 0:
        yield cst.Integer(str(node.evaluated_value - 1))
    if isinstance(node, cst.BooleanOperation):
        yield from (node.left, node.right)
    if isinstance(node, cst.Tuple | cst.List | cst.Set | cst.Dict) and len(node.elements) > 1:
        for index in range(len(node.elements)):
            yield node.with_changes(elements=[*node.elements[:index], *node.elements[index + 1 :]])
    if isinstance(node, cst.Attribute) and node.attr.value in _LAXER:
        yield node.with_changes(attr=cst.Name(_LAXER[node.attr.value]))
    if isinstance(node, cst.Call):
        yield from _laxer_calls(node)
    if isinstance(node, cst.If):
        yield node.with_changes(test=cst.Name("False"))
    if isinstance(node, cst.Expr) and isinstance(node.value, cst.Call | cst.Yield):
        yield cst.Pass()
    if isinstance(node, cst.Name | cst.Attribute | cst.Comparison | cst.Call):
        code = cst.Module([]).code_for_node(node)
        for pattern, template in _MISREADINGS:
            if match := re.fullmatch(pattern, code):
                yield cst.parse_expression(match.expand(template))
    if isinstance(node, cst.SimpleString) and node.prefix == "r":
        yield from (node.with_changes(value=text) for text in _patterns_near(node.value))


def _laxer_calls(call: cst.Call) -> Iterator[cst.CSTNode]:
    name = call.func.attr if isinstance(call.func, cst.Attribute) else call.func
    if isinstance(name, cst.Name) and name.value in _SWAPPED:
        yield call.with_changes(func=cst.Name(_SWAPPED[name.value]))
    if isinstance(name, cst.Name) and name.value in ("nullable", "fromkeys"):
        yield call.args[0].value


def _patterns_near(pattern: str) -> Iterator[str]:
    """Each bound moved by one, each quantifier dropped, and each class widened or narrowed."""

    def replaced(match: re.Match[str], text: str) -> str:
        return pattern[: match.start()] + text + pattern[match.end() :]

    for bound in _REPEAT.finditer(pattern):
        yield from (replaced(bound, str(int(bound[0]) + step)) for step in (-1, 1))
    yield from (replaced(quantifier, "") for quantifier in _QUANTIFIER.finditer(pattern))
    for match in _CLASS.finditer(pattern):
        members = re.findall(r".-.|.", match[1])
        yield replaced(match, r"\d" if members == ["0-9"] else ".")
        for index in range(len(members) if len(members) > 1 else 0):
            yield replaced(match, f"[{''.join(members[:index] + members[index + 1 :])}]")
