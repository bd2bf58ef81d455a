"""Alters the Python verifier in thousands of ways, and lists those that no case notices.

Exits 1 if there is one that equivalent.toml does not excuse, or if that file is out of date.
"""

import argparse
import gc
import json
import os
import sys
import time
import tomllib
import warnings
from collections import Counter
from pathlib import Path

import run

from .bench import HERE, SOURCES, Bench
from .mutants import mutants_of

# Which case killed each mutant last time, or null. Trying that case first makes a run quick.
KILLERS = HERE.parent.parent / "target" / "python-mutants.json"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m mutation", description=__doc__)
    add = parser.add_argument
    add("modules", nargs="*", metavar="MODULE", help="such as `lists`; by default, all")
    add("--survivors", action="store_true", help="only those that no case has killed before")
    add("--cases", default="", metavar="REGEX", help="only the cases with such a name")
    add("--excused", action="store_true", help="also run those in equivalent.toml")
    return parser.parse_args()


def excused_mutants() -> set[str]:
    groups = tomllib.loads(Path(__file__).with_name("equivalent.toml").read_text("utf-8"))
    return {name for group in groups.get("group", []) for name in group["mutants"]}


def main(options: argparse.Namespace) -> bool:
    excused, tally = excused_mutants(), Counter[str]()
    killers = json.loads(KILLERS.read_bytes()) if KILLERS.exists() else {}
    paths = [path for path in SOURCES if path.stem in (options.modules or [path.stem])]
    with Bench(options.cases) as bench:
        gc.freeze()
        for path in paths:
            bench.check_control(path)
            gone = {name for name in excused if name.startswith(f"{path.stem}: ")}
            for mutant in mutants_of(path):
                gone.discard(mutant.name)
                try:
                    compile(mutant.source, path, "exec")
                except SyntaxError:
                    continue
                if mutant.name in excused and not options.excused:
                    tally["excused"] += 1
                    continue
                if not (options.survivors and killers.get(mutant.name)):
                    killers[mutant.name] = bench.killer(mutant, killers.get(mutant.name))
                is_killed, is_excused = bool(killers[mutant.name]), mutant.name in excused
                if is_killed == is_excused:
                    fate = "excused, but killed" if is_killed else "survived"
                    print(f"{fate}, line {mutant.lines[0]}: {mutant.name}", flush=True)
                    tally["wrong"] += 1
                else:
                    tally["killed" if is_killed else "excused"] += 1
            print(*(f"excused, but gone: {name}\n" for name in sorted(gone)), sep="", end="")
            tally["wrong"] += len(gone)
            KILLERS.parent.mkdir(exist_ok=True)
            KILLERS.write_text(json.dumps(killers))
            print(f"{path.name}: done at {time.process_time():.0f} s", file=sys.stderr)
    print(f"{tally['killed']} killed, {tally['excused']} excused, {tally['wrong']} to look at")
    return not tally["wrong"]


if __name__ == "__main__":
    os.environ["TZ"] = run.TIME_ZONE
    time.tzset()
    warnings.simplefilter("ignore")  # Mutants earn many.
    sys.exit(0 if main(parse_arguments()) else 1)
