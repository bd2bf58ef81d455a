"""Answers each request of the conformance suite's protocol (conformance/README.md)."""

import json
import sys
from pathlib import Path

from verifier.canonical import canonical
from verifier.reading import Limits, Object, UncheckableError, read
from verifier.steps import Expected
from verifier.verification import verify_files


def verify(request: Object) -> Object:
    folder = Path(request["folder"])
    result = verify_files(
        folder / request["input"],
        folder / request["keys"],
        [folder / name for name in request.get("lists", [])],
        Expected(
            typ=request.get("expected_typ"),
            digest=request.get("expected_digest"),
            head=request.get("expected_head"),
        ),
        Limits(**request.get("limits", {})),
    )
    return {"outcome": "valid" if result["valid"] else "invalid", **result}


def canonicalize(request: Object) -> Object:
    document = read(Path(request["folder"], request["input"]), Limits())
    if document.repeats_name:  # JSON-DUPLICATE
        raise UncheckableError("a member name is repeated")
    return {"outcome": "valid", "output": canonical(document.value).decode()}


def answer(request: Object) -> Object:
    operation = {"verify": verify, "canonicalize": canonicalize}.get(request["operation"])
    if operation is None:
        # Not the outcome `error`, which would pass a case that expects one.
        sys.exit(f"a verifier has no operation {request['operation']!r}")
    try:
        return operation(request)
    except UncheckableError as error:
        return {"outcome": "error", "message": str(error)}


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        print(json.dumps(answer(json.loads(line))), flush=True)
