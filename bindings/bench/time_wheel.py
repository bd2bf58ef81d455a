"""`time_wheel.py NAME BUNDLE JWKS BASELINE` times the installed wheel beside the Rust library.

Both go from the files' bytes to the verdict, the warnings and the conversations. Their rounds
alternate, and each time is the best round's median.
"""

import statistics
import subprocess
import sys
import timeit
from pathlib import Path

import conduct_verify

TARGET = 1.2

name, bundle_file, keys_file, baseline = sys.argv[1:]
bundle, keys = Path(bundle_file).read_bytes(), Path(keys_file).read_bytes()
runs = max(7, 10_000_000 // len(bundle))


def rust() -> float:
    return float(subprocess.check_output([baseline, bundle_file, keys_file, str(runs)]))


def wheel(*, with_flags: bool) -> float:
    def once() -> None:
        result = conduct_verify.verify(bundle, keys)
        assert result.valid and not result.warnings and result.conversations
        assert not with_flags or result.flags

    return statistics.median(timeit.repeat(once, number=1, repeat=runs))


rounds = [(rust(), wheel(with_flags=False), wheel(with_flags=True)) for _ in range(5)]
floor, plain, flagged = (min(times) for times in zip(*rounds))
met = f"≤ {TARGET}, {'met' if plain / floor <= TARGET else 'MISSED'}"
for work, ours, target in [(name, plain, met), (f"{name}, with every flag", flagged, "")]:
    measured = f"wheel {ours * 1e3:.3f} ms, Rust {floor * 1e3:.3f} ms"
    print(f"| Wheel, {work} | {measured} | {ours / floor:.2f} of Rust's time | {target} |")
