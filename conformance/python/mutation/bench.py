"""Running the cases on a mutant, in this process and with as little work as will do."""

import contextlib
import importlib
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NoReturn

from coverage import Coverage

import run

from .mutants import Mutant

HERE = Path(__file__).resolve().parent.parent
SOURCES = sorted((HERE / "verifier").glob("[a-z]*.py"))
_HANG_SECONDS = 10
# Slow functions of their arguments alone. Unless a mutant can reach one, its answers are reused.
_PURE = {
    "reading": "read",
    "canonical": "_write",
    "signatures": "signed_bytes signature_holds",
    "consistency": "is_consistent",
    "allowlist": "is_inside_allowlist",
    "contradictions": "has_contradicting_line",
}


class _Hung(BaseException):
    pass


@dataclass(eq=False)
class Trial:
    case: run.Case
    request: run.Object
    # The unaltered verifier's, which is known to pass.
    answer: run.Object | None = None
    seconds: float = 0

    @property
    def is_huge(self) -> bool:
        return self.case.name.startswith("limits/default-")


class Bench(contextlib.ExitStack):
    def __init__(self, name_part: str) -> None:
        super().__init__()
        cases = [
            case
            for case in run.load(run.HERE / "cases")[1]
            if case.body["profile"] in ("core", "strict") and re.search(name_part, case.name)
        ]
        self.trials = {it.name: Trial(it, self.enter_context(it.request())) for it in cases}
        self._is_learning = False
        self._recent_killers: dict[Path, list[Trial]] = {path: [] for path in SOURCES}
        self._covering = self._cover()
        self._modules = {path.stem: sys.modules[f"verifier.{path.stem}"] for path in SOURCES}
        self._modules["answer_case"] = sys.modules["answer_case"]
        self._code = {name: _compile(module) for name, module in self._modules.items()}
        self._learn()

    def _cover(self) -> dict[Path, dict[int, list[str]]]:
        """For each line, the cases that run it. The empty name stands for importing."""
        coverage = Coverage(data_file=None, include=[str(path) for path in SOURCES])
        coverage.start()
        answer = importlib.import_module("answer_case").answer
        for name, trial in self.trials.items():
            if not trial.is_huge:
                coverage.switch_context(name)
                start = time.process_time()
                trial.answer = answer(trial.request)
                trial.seconds = time.process_time() - start
        coverage.stop()
        for name, trial in self.trials.items():
            if trial.answer and trial.case.fault_in(trial.answer, strict=True):
                sys.exit(f"the unaltered verifier fails {name}")
        return {path: coverage.get_data().contexts_by_lineno(str(path)) for path in SOURCES}

    def _learn(self) -> None:
        for module, names in _PURE.items():
            for name in names.split():
                function = getattr(self._modules[module], name)
                remembering = self._remembering(function)
                for user in self._modules.values():
                    if getattr(user, name, None) is function:
                        setattr(user, name, remembering)
        self._is_learning = True
        for trial in self.trials.values():
            if trial.answer:
                self._modules["answer_case"].answer(trial.request)
        self._is_learning = False

    def _remembering(self, function: Callable[..., Any]) -> Callable[..., Any]:
        known: dict[tuple[Any, ...], tuple[Any, Any]] = {}

        def remembering(*arguments: Any) -> Any:
            # The arguments are kept with the answer, so no other object can take their ids.
            key = tuple(
                [id(it) if isinstance(it, dict | list) else (it, type(it)) for it in arguments]
            )
            if key in known:
                return known[key][0]
            result = function(*arguments)
            if self._is_learning:
                known[key] = result, arguments
            return result

        return remembering

    def killer(self, mutant: Mutant, hint: str | None) -> str | None:
        """The name of a case that the mutant fails, if there is one."""
        name = "(on import)"
        try:
            with _time_limit(), self._loaded(mutant) as answer:
                for trial in self._candidates(mutant, hint):
                    name = trial.case.name
                    signal.setitimer(signal.ITIMER_VIRTUAL, _HANG_SECONDS)
                    if _fails(trial, answer(trial.request)):
                        break
                else:
                    return None
        except (Exception, _Hung):
            pass  # The runner fails a crash too.
        if name in self.trials and not self.trials[name].is_huge:
            recent = self._recent_killers[mutant.path]
            recent[:] = dict.fromkeys([self.trials[name], *recent])
        return name

    def check_control(self, path: Path) -> None:
        """If running a module afresh failed a case by itself, every mutant would seem killed."""
        with self._loaded(Mutant("", path, range(0), path.read_text("utf-8"))) as answer:
            for trial in list(self.trials.values())[::20]:
                if trial.answer and _fails(trial, answer(trial.request)):
                    sys.exit(f"{path.name} fails {trial.case.name} without being altered")

    def _candidates(self, mutant: Mutant, hint: str | None) -> Iterator[Trial]:
        """The likeliest killers first, then the quickest of the cases that run those lines."""
        if hint in self.trials:
            yield self.trials[hint]
        covering = self._covering[mutant.path]
        names = {name for line in mutant.lines for name in covering.get(line, [])}
        if not names or "" in names:
            names = {name for name, trial in self.trials.items() if trial.answer}
        recent = [it for it in self._recent_killers[mutant.path] if it.case.name in names]
        yield from recent
        others = {self.trials[name] for name in names}.difference(recent)
        yield from sorted(others, key=lambda trial: trial.seconds)
        if re.match(r"\s*max_\w+: int", mutant.source.splitlines()[mutant.lines[0] - 1]):
            yield from (trial for trial in self.trials.values() if trial.is_huge)

    @contextlib.contextmanager
    def _loaded(self, mutant: Mutant) -> Iterator[Callable[[run.Object], run.Object]]:
        """Runs the mutant, and then each module that depends on it, in place of the originals."""
        stale = {mutant.path.stem}
        code = {**self._code, mutant.path.stem: compile(mutant.source, mutant.path, "exec")}
        saved: list[tuple[ModuleType, dict[str, Any]]] = []
        try:
            for name in self._import_order():
                if name in stale or stale & _imports(code[name]):
                    stale.add(name)
                    saved.append((self._modules[name], dict(vars(self._modules[name]))))
                    exec(code[name], vars(self._modules[name]))
            yield self._modules["answer_case"].answer
        finally:
            for module, members in saved:
                vars(module).update(members)

    def _import_order(self) -> list[str]:
        """A module goes to the end of `sys.modules` once it has been run."""
        ours = (name for name in sys.modules if name.startswith(("verifier.", "answer_case")))
        return [name.removeprefix("verifier.") for name in ours]


def _compile(module: ModuleType) -> CodeType:
    path = Path(str(module.__file__))
    return compile(path.read_text("utf-8"), path, "exec")


def _imports(code: CodeType) -> set[str]:
    """Its global names, among which are the modules that it imports."""
    return {name.removeprefix("verifier.") for name in code.co_names}


def _fails(trial: Trial, answer: run.Object) -> bool:
    """Most answers are the usual one, and `==` is much quicker than grading."""
    usual = trial.answer or {}
    is_timed = trial.case.body["expect"].get("times") == {"verified_at": "now"}
    if not is_timed and {**answer, "verified_at": None} == {**usual, "verified_at": None}:
        return False
    return trial.case.fault_in(answer, strict=True) is not None


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    def hang(*_: object) -> NoReturn:
        raise _Hung

    signal.signal(signal.SIGVTALRM, hang)
    signal.setitimer(signal.ITIMER_VIRTUAL, _HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
