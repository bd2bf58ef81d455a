"""The conformance runner's adapter: a request on each line in, and an answer on each line out."""

import json
import sys
from pathlib import Path
from typing import Any

import conduct_verify


def answer(request: dict[str, Any]) -> dict[str, Any]:
    def read(name: str) -> bytes:
        return Path(request["folder"], name).read_bytes()

    if request["operation"] == "canonicalize":
        output = conduct_verify.canonicalize(read(request["input"]))
        return {"outcome": "valid", "output": output.decode()}
    result = conduct_verify.verify(
        read(request["input"]),
        read(request["keys"]),
        lists=map(read, request.get("lists", [])),
        expected_head=request.get("expected_head"),
        expected_typ=request.get("expected_typ"),
        expected_digest=request.get("expected_digest"),
        **request.get("limits", {}),
    )
    # What callers read is graded, in place of the same members of the dictionary.
    return {
        **result.to_dict(),
        "outcome": "valid" if result else "invalid",
        "valid": result.valid,
        "reasons": result.reasons,
        "flags": [{k: v for k, v in vars(flag).items() if v is not None} for flag in result.flags],
        "warnings": [vars(warning) for warning in result.warnings],
    }


for line in sys.stdin:
    try:
        found = answer(json.loads(line))
    except conduct_verify.InputError as error:
        found = {"outcome": "error", "message": str(error)}
    print(json.dumps(found), flush=True)
