"""Puts a model behind the checks that the rules leave undecided, by running `tieout finch run` on those rollouts."""

from __future__ import annotations

import dataclasses
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Union

from tieout import _native
from tieout._child import python_args
from tieout._files import Files, listed, named
from tieout._grader import Grade, _key_for_worker, _valid

#: The flags of `tieout finch judge`, such as `--model openai/gpt-5.4-mini --votes 3`.
Judge = Union[str, Sequence[str], None]

_INCOMPLETE = 3


def judged(jobs: Sequence[Mapping[str, Any]], grades: Sequence[Grade], judge: Judge, for_credit: bool) -> list[Grade]:
    """Asks only where the answer can move the reward. A rollout that the judge fails on is ungraded."""
    if not judge:
        return list(grades)
    if any(not job["instruction"] for job in jobs):
        raise ValueError("a judge needs the task's `instruction` in extra_info")
    undecided = {
        str(number): job
        for number, (job, grade) in enumerate(zip(jobs, grades))
        if grade.checks and (grade.verdict == "review" or (for_credit and grade.credit != grade.credit_high))
    }
    results = _run(undecided, shlex.split(judge) if isinstance(judge, str) else judge) if undecided else {}
    return [_settled(grade, results.get(str(number))) for number, grade in enumerate(grades)]


def _run(jobs: Mapping[str, Mapping[str, Any]], flags: Sequence[str]) -> dict[str, dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="tieout-") as folder:
        data, outputs, target = (Path(folder, name) for name in ("data", "outputs", "set"))
        tasks = [_write_task(data, outputs / "rollouts", name, job) for name, job in jobs.items()]
        (data / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
        places = ["--dataset-dir", str(data), "--output-dir", str(outputs), "--target-dir", str(target)]
        program = [sys.executable, *python_args("from tieout.__main__ import main; sys.exit(main())")]
        command = [*program, "finch", "run", *places, "--no-prompts", "--judge", "cascade", *flags]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
        if done.returncode not in (0, _INCOMPLETE):
            raise _native.Error(f"the judge cannot run: {done.stderr.strip()}")
        verdicts = json.loads(next(target.glob("*/verdicts.json")).read_bytes())
    if verdicts["refused"]:
        raise _native.Error(f"the judge cannot run: {verdicts['refused']}")
    protocol = f"{verdicts['judge']['prompt_version']} by {', '.join(verdicts['judge']['models'])}"
    return {task["id"]: {**task, "protocol": protocol} for task in verdicts["tasks"]}


def _write_task(data: Path, outputs: Path, name: str, job: Mapping[str, Any]) -> dict[str, Any]:
    def write(files: Files, side: str) -> list[str]:
        paths = []
        for number, file in enumerate(listed(files), 1):
            if side == "output" and isinstance(file, (str, os.PathLike)) and not os.path.isfile(file):
                continue
            own, content = named(file, f"{side}{number}")
            own = Path(own).name
            path = outputs / f"{name}_{number}_{own}" if side == "output" else data / name / side / str(number) / own
            _write(path, content)
            paths.append(f"{name}/{side}/{number}/{own}")
        return paths

    data.mkdir(exist_ok=True)
    write(job["output"], "output")
    _write(outputs / f"{name}.txt", _valid(job["output_text"]).encode())
    key = _key_for_worker(job["key"])
    if key is not None:
        _write(
            data / "keys" / f"{name}.json", Path(key).read_bytes() if isinstance(key, str) else json.dumps(key).encode()
        )
    return {
        "id": name,
        "instruction_en": _valid(job["instruction"]),
        "source_files": write(job["source"], "source"),
        "reference_outputs": {"files": write(job["reference"], "reference"), "text": _valid(job["reference_text"])},
    }


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _settled(grade: Grade, result: Mapping[str, Any] | None) -> Grade:
    if result is None:
        return grade
    protocol = f"{grade.protocol} {result['protocol']}"
    if result["outcome"] not in ("pass", "fail", "review"):
        # The judge's fault must not free a rollout from a fail that the rules have proved.
        return grade if grade.verdict == "fail" else Grade(None, error=result["reason"], protocol=protocol)
    keyed = {name: result[name] for name in ("credit", "credit_high", "checks") if name in result}
    return dataclasses.replace(grade, verdict=result["outcome"], protocol=protocol, **keyed)
