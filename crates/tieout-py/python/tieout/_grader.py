"""Grades files by the rules, in worker processes that keep sources and references warm."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal, Union

from tieout import _native
from tieout._child import python_args
from tieout._files import Files, for_worker

Key = Union[str, "os.PathLike[str]", Mapping[str, Any], None]
Status = Literal["correct", "wrong", "review", "ungraded"]
_STATUS: dict[str | None, Status] = {"pass": "correct", "fail": "wrong", "review": "review"}
#: The most that a failed output earns, so that passing is always worth more.
_BEST_PARTIAL = 0.9


@dataclass(frozen=True)
class Grade:
    """What the rules say of one output."""

    #: `None` if it could not be graded; `error` then says why.
    verdict: Literal["pass", "fail", "review"] | None
    #: As `tieout grade --json` prints them.
    findings: list[dict[str, Any]] = field(default_factory=list)
    #: Cells that had to change.
    required: int = 0
    #: Required cells that are proved right.
    fixed: int = 0
    #: Cells that had to stay, and were changed or lost.
    damaged: int = 0
    #: Filled cells that the reference does not have.
    extra: int = 0
    error: str | None = None
    protocol: str = _native.RULES_PROTOCOL
    #: With a key, the weighted share of its checks that is met. Undecided checks count as unmet.
    credit: float | None = None
    #: The same, counting them as met.
    credit_high: float | None = None
    #: With a key, each check's `id`, `kind`, `asks`, `required`, `status`, `decided_by` and `findings`.
    checks: list[dict[str, Any]] = field(default_factory=list)

    @property
    def status(self) -> Status:
        return _STATUS.get(self.verdict, "ungraded")

    @property
    def score(self) -> float:
        """1 for a pass, and otherwise 0."""
        return float(self.verdict == "pass")

    @property
    def shaped(self) -> float:
        """With a key, the credit. Without one, `score`, but a fail earns for the cells fixed, less those damaged."""
        if self.credit is not None:
            return self.credit
        if self.verdict != "fail" or not self.required:
            return self.score
        return _BEST_PARTIAL * min(max((self.fixed - self.damaged) / self.required, 0.0), 1.0)


class Grader:
    """Grades many outputs. It can be shared by threads, forked and pickled; a copy starts workers of its own.

    Each worker may use `memory_mb`, a quarter of it for warm tasks, and `timeout` seconds for one output.
    """

    def __init__(self, workers: int | None = None, memory_mb: int = 2048, timeout: float = 300.0) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.workers = cores if workers is None else workers
        if self.workers < 1 or memory_mb < 64 or not timeout > 0:
            raise ValueError("a Grader needs at least 1 worker, 64 MB and a timeout above 0")
        self.memory_mb = memory_mb
        self.timeout = timeout
        self._pool = self._new_pool()

    def __reduce__(self) -> tuple[type[Grader], tuple[int, int, float]]:
        return type(self), (self.workers, self.memory_mb, self.timeout)

    def _new_pool(self) -> _native.Workers:
        args = python_args("from tieout import _native; _native.serve_grades()")
        return _native.Workers(sys.executable, args, self.workers, self.memory_mb, self.timeout)

    def grade(
        self,
        *,
        source: Files = None,
        reference: Files = None,
        output: Files = None,
        reference_text: str | None = None,
        output_text: str | None = None,
        key: Key = None,
        instruction: str | None = None,
    ) -> Grade:
        """Grades one output. An output that is absent or corrupt fails.

        With `key` (a path, its JSON, or that JSON parsed) only what the task asks counts. Without one, a key is derived
        from `instruction`; with neither, all that the reference holds counts.
        Raises `FileNotFoundError` or `tieout.Error` if the source, the reference or the key cannot be used.
        """
        job = {
            "source": for_worker(source, "source"),
            "reference": for_worker(reference, "reference"),
            "output": for_worker(output, "output"),
            "reference_text": _valid(reference_text),
            "output_text": _valid(output_text),
            "key": _key_for_worker(key),
            "instruction": _valid(instruction) or None,
            "warm_bytes": (self.memory_mb << 20) // 4,
        }
        if self._pool.owner != os.getpid():
            self._pool = self._new_pool()
        answer = json.loads(self._pool.run(json.dumps(job)))
        if "excluded" in answer:
            raise _native.Error(answer["excluded"])
        if "failure" in answer:
            return Grade(None if answer["timed_out"] else "review", error=answer["failure"])
        grade = answer["grade"]
        keyed = {name: grade[name] for name in ("credit", "credit_high", "checks") if name in grade}
        return Grade(grade["verdict"], grade["findings"], **grade["tally"], protocol=grade["protocol"], **keyed)

    def grade_batch(self, items: Iterable[Mapping[str, Any]]) -> list[Grade]:
        """Grades in parallel and in order. Each item holds the arguments of `grade`.

        An item whose source or reference cannot be used has the status `ungraded`, and costs the others nothing.
        """

        def attempt(item: Mapping[str, Any]) -> Grade:
            try:
                return self.grade(**item)
            except (FileNotFoundError, _native.Error) as error:
                return Grade(None, error=str(error))

        with ThreadPoolExecutor(self.workers) as threads:
            return list(threads.map(attempt, items))


def _key_for_worker(key: Key) -> Mapping[str, Any] | str | None:
    """A worker takes a key's content, or its path."""
    if isinstance(key, Mapping):
        return dict(key)
    if not key:
        return None
    if isinstance(key, str) and key.lstrip().startswith("{"):
        try:
            return dict(json.loads(key))
        except json.JSONDecodeError as error:
            raise _native.Error(f"the key is not JSON: {error}") from None
    return os.path.abspath(key)


def _valid(text: str | None) -> str:
    """A tokenizer can emit half a surrogate pair, which JSON readers refuse."""
    return "" if text is None else str(text).encode(errors="replace").decode()


_shared: Grader | None = None
_sharing = threading.Lock()


def shared_grader() -> Grader:
    global _shared
    with _sharing:
        _shared = _shared or Grader()
        return _shared


def grade(
    *,
    source: Files = None,
    reference: Files = None,
    output: Files = None,
    reference_text: str | None = None,
    output_text: str | None = None,
    key: Key = None,
    instruction: str | None = None,
) -> Grade:
    """`Grader.grade` on a grader that all callers share."""
    return shared_grader().grade(
        source=source,
        reference=reference,
        output=output,
        reference_text=reference_text,
        output_text=output_text,
        key=key,
        instruction=instruction,
    )
