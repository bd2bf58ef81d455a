#!/usr/bin/env python3
"""Runs an implementation through the conformance cases, and prints a conformance statement.

README.md describes the protocol. This file needs Python 3.9 or later, and nothing else. It exits
0 if every case went as it should, 1 if not, and 2 if the cases could not be run.
"""

from __future__ import annotations

import argparse
import contextlib
import difflib
import hashlib
import json
import os
import queue
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Object = dict[str, Any]

HERE = Path(__file__).resolve().parent
PROFILES = ("core", "strict", "producer", "substrate")
MAX_ANSWER_BYTES = 256 << 20
MAX_LINES = 40
CLOCK_TOLERANCE_SECONDS = 600
# Far from UTC, so that a local time cannot pass for `verified_at`.
TIME_ZONE = "Asia/Kathmandu"
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)
ABSENT = object()


class CannotRunError(Exception):
    """Nothing is known about the implementation."""


class NoAnswerError(Exception):
    """The implementation crashed, hung or wrote something else. That fails one case."""


@dataclass
class Difference:
    name: str
    expected: Any
    answered: Any

    def __str__(self) -> str:
        expected, answered = (
            [] if value is ABSENT else json.dumps(value, indent=2, sort_keys=True).splitlines()
            for value in (self.expected, self.answered)
        )
        diff = list(difflib.unified_diff(expected, answered, lineterm=""))
        return "\n".join([f"`{self.name}` differs (- expected, + answered):", *diff[2:]])


@dataclass
class Case:
    name: str
    folder: Path
    body: Object

    @contextlib.contextmanager
    def request(self) -> Iterator[Object]:
        """What to send. Files that the case only describes exist until the block ends."""
        if "described" not in self.body:
            yield {**self.body["request"], "folder": str(self.folder)}
            return
        with tempfile.TemporaryDirectory() as folder:
            for stored in self.folder.iterdir():
                shutil.copy(stored, folder)
            for name, pieces in self.body["described"].items():
                parts = (piece["text"].encode() * piece["times"] for piece in pieces)
                Path(folder, name).write_bytes(b"".join(parts))
            yield {**self.body["request"], "folder": folder}

    def fault_in(self, answer: Object, strict: bool) -> str | Difference | None:
        """The first way in which an answer is wrong."""
        expect = {**self.body["expect"], **(self.body.get("expect_strict", {}) if strict else {})}
        lengths, times = expect.pop("lengths", {}), expect.pop("times", {})
        expect.update(dict.fromkeys(expect.pop("absent", []), ABSENT))
        for name, expected in expect.items():
            if not equal(expected, answer.get(name, ABSENT)):
                return Difference(name, expected, answer.get(name, ABSENT))
        for name, length in lengths.items():
            if not isinstance(answer.get(name), list) or len(answer[name]) != length:
                return f"`{name}` is not an array of {length} entries"
        for name, when in times.items():
            value = answer.get(name)
            if not isinstance(value, str) or not TIME.fullmatch(value):
                return f"`{name}` is {json.dumps(value)}, not of the form 2026-03-01T12:00:00.000Z"
            if when == "now" and not is_now(value):
                return f"`{name}` is {value}, not the present time in UTC"
        return None


def load(root: Path) -> tuple[Object, list[Case]]:
    """The manifest, and the cases that it lists."""
    manifest = json.loads((root / "manifest.json").read_bytes())
    folders = ((entry["name"], root / entry["name"]) for entry in manifest["cases"])
    cases = [Case(name, at, json.loads((at / "case.json").read_bytes())) for name, at in folders]
    return manifest, cases


def equal(left: Any, right: Any) -> bool:
    """As JSON: 1.0 is 1, and true is not."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(left[name], right[name]) for name in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and left == right


def is_now(text: str) -> bool:
    try:
        then = datetime.strptime(text, "%Y-%m-%dT%H:%M:%S.%fZ").replace(tzinfo=timezone.utc)
    except ValueError:
        return False
    return abs(then.timestamp() - time.time()) < CLOCK_TOLERANCE_SECONDS


class Implementation:
    """The command under test, started for each request or, as a stream, until it fails."""

    def __init__(self, options: argparse.Namespace, stderr: Path) -> None:
        self._options = options
        self._stderr = stderr
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: Object) -> Object:
        self._stderr.write_bytes(b"")
        try:
            answer = json.loads(self._exchange(json.dumps(request).encode() + b"\n").decode())
            if not isinstance(answer, dict):
                raise ValueError("it is another kind of value")
            return answer
        except (ValueError, RecursionError) as error:
            self.stop()
            raise NoAnswerError(f"the output is not one JSON object: {error}") from error

    def stderr(self) -> list[str]:
        """The end of what the last request printed there: a stack trace ends with its cause."""
        return self._stderr.read_text("utf-8", "replace").splitlines()[-MAX_LINES:]

    def stop(self, grace_seconds: float = 0) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                process.stdin.close()
                process.wait(grace_seconds)
            process.kill()
            process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        command, pipe = self._options.command, subprocess.PIPE
        environment = {**os.environ, "TZ": TIME_ZONE}
        try:
            with self._stderr.open("ab") as stderr:
                return subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=stderr, env=environment
                )
        except OSError as error:
            raise CannotRunError(f"cannot start {command[0]}: {error.strerror}") from error

    def _exchange(self, line: bytes) -> bytes:
        process = self._process = self._process or self._start()
        stream, timeout = self._options.stream, self._options.timeout
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError):  # If it has gone already, its status says why.
            process.stdin.write(line)
            process.stdin.flush() if stream else process.stdin.close()
        try:
            read = process.stdout.readline if stream else process.stdout.read
            output = within(timeout, lambda: read(MAX_ANSWER_BYTES))
            if stream and output.endswith(b"\n"):
                return output
            status = process.wait(timeout)
        except (queue.Empty, subprocess.TimeoutExpired) as error:
            self.stop()
            raise NoAnswerError(f"no answer within {timeout:g}s") from error
        self.stop()
        if status != 0:
            raise NoAnswerError(f"the command crashed (status {status})")
        return output


def within(seconds: float, read: Callable[[], bytes]) -> bytes:
    """Reads on a thread that nobody waits for, since a child's child can hold a pipe open."""
    outputs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=lambda: outputs.put(read()), daemon=True).start()
    return outputs.get(timeout=seconds)


@dataclass
class Graded:
    case: Case
    seconds: float
    # Empty if the case passed.
    faults: list[str]
    is_known_to_fail: bool

    @property
    def is_wrong(self) -> bool:
        return bool(self.faults) != self.is_known_to_fail

    def explanation(self, rules: dict[str, Object]) -> list[str]:
        if not self.faults:
            return ["passed, but is among the expected failures"]
        named = (rules[rule] for rule in self.case.body["rules"] if rule in rules)
        texts = [f"{it['id']} (spec/{it['page']}): {it['text'].splitlines()[0]}" for it in named]
        lines = [*self.faults, f"case: {self.case.body['description']}", *texts]
        return [printable(line) for line in lines]


def printable(text: str) -> str:
    return "".join(it if it.isprintable() else f"\\u{ord(it):04x}" for it in text[:2000])


def faults_of(case: Case, implementation: Implementation, strict: bool) -> list[str]:
    answer: Object = {}
    try:
        with case.request() as request:
            answer = implementation.ask(request)
        fault = case.fault_in(answer, strict)
    except NoAnswerError as error:
        fault = str(error)
    if fault is None:
        return []
    message = [f"message: {answer['message']}"] if "message" in answer else []
    stderr = [f"stderr: {line}" for line in implementation.stderr()]
    return [*str(fault).splitlines()[:MAX_LINES], *message, *stderr]


def run(cases: list[Case], known_to_fail: set[str], options: argparse.Namespace) -> list[Graded]:
    jobs = options.jobs or (1 if options.stream else os.cpu_count() or 1)
    idle: queue.SimpleQueue[Implementation] = queue.SimpleQueue()

    def grade(case: Case) -> Graded:
        implementation, start = idle.get(), time.monotonic()
        try:
            faults = faults_of(case, implementation, "strict" in options.profile)
        finally:
            idle.put(implementation)
        return Graded(case, time.monotonic() - start, faults, case.name in known_to_fail)

    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        for number in range(jobs):
            implementation = Implementation(options, Path(folder, f"stderr-{number}"))
            stack.callback(implementation.stop, grace_seconds=2)
            idle.put(implementation)
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        graded = []
        for each in pool.map(grade, cases):
            graded.append(each)
            if sys.stderr.isatty():
                end = "\n" if len(graded) == len(cases) else ""
                print(f"\r{len(graded)} of {len(cases)} cases", end=end, file=sys.stderr)
        return graded


def applies(case: Case, options: argparse.Namespace) -> bool:
    """The specification lets a verifier decode text, and offer no canonicalizer."""
    is_left_out = options.no_canonicalize and case.body["request"]["operation"] == "canonicalize"
    return not is_left_out and not (options.decodes_text and case.body.get("raw_bytes"))


def statement(
    manifest: Object, cases: list[Case], graded: list[Graded], options: argparse.Namespace
) -> Iterator[str]:
    digest = hashlib.sha256()
    for case in cases:
        for file in sorted(case.folder.iterdir(), key=lambda file: file.name):
            digest.update(f"{case.name}/{file.name}\n".encode())
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    yield "Conformance statement"
    yield f"  Implementation: {printable(options.name or shlex.join(options.command))}"
    yield f"  Specification:  conduct records {manifest['specification']}"
    yield f"  Suite:          {manifest['suite']} ({digest.hexdigest()[:16]})"
    yield f"  Date:           {datetime.now(timezone.utc):%Y-%m-%d}"
    if options.no_canonicalize:
        yield "  Declared:       it offers no canonicalizer of its own"
    if options.decodes_text:
        yield "  Declared:       it strips a byte order mark, or decodes UTF-16"
    for profile in options.profile:
        parts = ("core", "strict") if profile == "strict" else (profile,)
        needed = sum(it.body["profile"] in parts and applies(it, options) for it in cases)
        ran = [it for it in graded if it.case.body["profile"] in parts]
        passed = sum(not it.faults for it in ran)
        verdict = "conforms" if passed == needed else "not shown"
        verdict = "does not conform" if passed < len(ran) else verdict
        yield f"  {profile + ':':15} {verdict} ({passed} of {needed} cases passed)"


def write_junit(graded: list[Graded], rules: dict[str, Object], path: Path) -> None:
    root = ElementTree.Element("testsuites")
    counts = {"tests": str(len(graded)), "failures": str(sum(it.is_wrong for it in graded))}
    suite = ElementTree.SubElement(root, "testsuite", counts, name="conduct conformance")
    for each in graded:
        test = ElementTree.SubElement(suite, "testcase", name=each.case.name)
        test.set("time", f"{each.seconds:.3f}")
        if each.is_wrong:
            ElementTree.SubElement(test, "failure").text = "\n".join(each.explanation(rules))
        elif each.faults:
            ElementTree.SubElement(test, "skipped")
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def expected_failures(path: Path, cases: list[Case]) -> set[str]:
    data = path.read_bytes()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    names = [line.partition("#")[0].strip() for line in data.decode(encoding).splitlines()]
    known = {"", *(case.name for case in cases)}
    for number, name in enumerate(names, 1):
        if name not in known:
            raise CannotRunError(f"{path}:{number}: there is no case {printable(name)}")
    return set(names)


def read_rules() -> dict[str, Object]:
    """Without the specification beside the suite, failures are shown without their rules."""
    path = HERE.parent / "spec" / "rules.json"
    rules = json.loads(path.read_bytes())["rules"] if path.exists() else []
    return {rule["id"]: rule for rule in rules}


def profiles(text: str) -> list[str]:
    names = text.split(",")
    if not set(names) <= set(PROFILES):
        raise argparse.ArgumentTypeError(f"the profiles are {', '.join(PROFILES)}")
    return names


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it has to be 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, usage="%(prog)s [OPTIONS] -- COMMAND...")
    add = parser.add_argument
    add("--profile", type=profiles, action="extend", metavar="P,Q", help="by default, all four")
    add("--stream", action="store_true", help="start the command once, and send a request a line")
    add("--filter", default="", metavar="TEXT", help="only the cases whose name contains this")
    add("--no-canonicalize", action="store_true", help="the verifier offers no canonicalizer")
    add("--decodes-text", action="store_true", help="the verifier strips a byte order mark")
    add("--expected-failures", type=Path, metavar="FILE", help="cases known to fail, one a line")
    add("--junit", type=Path, metavar="FILE", help="also write a JUnit XML report")
    add("--name", help="the implementation's name and version, for the statement")
    add("--timeout", type=positive, default=60, metavar="SECONDS", help="for a case; 60 by default")
    add("--jobs", type=positive, metavar="N", help="how many copies of the command run at once")
    add("command", nargs="+", metavar="COMMAND", help="the implementation's side of the protocol")
    options = parser.parse_args()
    options.profile = [it for it in PROFILES if it in (options.profile or PROFILES)]
    return options


def main(options: argparse.Namespace) -> bool:
    (manifest, cases), rules = load(HERE / "cases"), read_rules()
    listed = options.expected_failures
    known_to_fail = expected_failures(listed, cases) if listed else set()
    chosen = [
        case
        for case in cases
        if case.body["profile"] in options.profile
        and options.filter in case.name
        and applies(case, options)
    ]
    if not chosen:
        raise CannotRunError("no case has that profile and name")

    graded = run(chosen, known_to_fail, options)
    if options.junit:
        write_junit(graded, rules, options.junit)
    wrong = [each for each in graded if each.is_wrong]
    for each in wrong:
        print(f"FAIL {each.case.name}", *each.explanation(rules), sep="\n    ", end="\n\n")
    print(*statement(manifest, cases, graded, options), sep="\n", end="\n\n")
    excused = sum(bool(each.faults) and each.is_known_to_fail for each in graded)
    passed = len(graded) - len(wrong) - excused
    print(f"{passed} passed, {len(wrong)} failed, {excused} failed as expected")
    return not wrong


if __name__ == "__main__":
    # The rules hold characters that a Windows code page lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(0 if main(parse_arguments()) else 1)
    except (CannotRunError, OSError, UnicodeError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
