"""Verifies a bundle or a bare statement, and prints the result as JSON.

Exits 0 if it is valid, 1 if it is invalid, and 2 if it could not be checked.
"""

import argparse
import json
import sys
from pathlib import Path

from verifier.reading import Limits, UncheckableError
from verifier.steps import Expected
from verifier.verification import verify_files


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help="a bundle or a bare statement")
    add("--keys", type=Path, required=True, metavar="FILE", help="the key set to trust")
    add("--lists", type=Path, action="append", default=[], metavar="FILE", help="may be repeated")
    add("--expected-typ", metavar="TYPE", help="the type that every statement must have")
    add("--expected-digest", metavar="HEX", help="the digest that every statement must have")
    add("--expected-head", metavar="COMMIT", help="the head that the PR record must name")
    for name, default in vars(Limits()).items():
        option = "--" + name.replace("_", "-")
        add(option, type=int, default=default, metavar="N", help=f"default: {default}")
    return parser.parse_args()


def main() -> int:
    given = parse_arguments()
    expected = Expected(given.expected_typ, given.expected_digest, given.expected_head)
    limits = Limits(given.max_bytes, given.max_depth, given.max_statements)
    try:
        result = verify_files(given.input, given.keys, given.lists, expected, limits)
    except UncheckableError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(json.dumps(result, indent=2))
    return 0 if result["valid"] else 1


if __name__ == "__main__":
    sys.exit(main())
