"""A scorer for Inspect. Install it with `pip install 'tieout[inspect]'`."""

from __future__ import annotations

import posixpath

from anyio import to_thread
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState
from inspect_ai.util import sandbox

from tieout._grader import Grade, shared_grader

__all__ = ["answer_key"]

_TASK_FIELDS = ("source", "reference", "key", "instruction")


@scorer(metrics=[mean(), stderr()])  # type: ignore[untyped-decorator,unused-ignore]
def answer_key(output: str | None = "output", credit: bool = False) -> Scorer:
    """Scores 1 for a pass and otherwise 0, or with `credit` the share of the key's checks that is met.

    A sample's metadata holds `source`, `reference` and `key` or `instruction`, as `tieout.grade` takes them, and its
    target is the answer in words, if there is one. The files are read from the folder `output` of the sample's
    sandbox, with `answer.txt` for words. With no files there, or `output=None`, the model's last message is the answer.
    A sample that could not be graded is left unscored.
    """

    async def score(state: TaskState, target: Target) -> Score:
        files = await _files_in(output) if output else []
        words = [data.decode(errors="replace") for name, data in files if name.lower().endswith(".txt")]
        item = {name: state.metadata[name] for name in _TASK_FIELDS if name in state.metadata}
        item["reference_text"] = target.text
        item["output"] = [(name, data) for name, data in files if not name.lower().endswith(".txt")]
        item["output_text"] = "\n\n".join(words) if files else state.output.completion
        [grade] = await to_thread.run_sync(shared_grader().grade_batch, [item])
        return _score_of(grade, credit)

    return score


async def _files_in(folder: str) -> list[tuple[str, bytes]]:
    """`find` follows no link, so an agent cannot hand in a file that it only points to."""
    start = posixpath.join(".", posixpath.normpath(folder))
    listed = await sandbox().exec(["find", start, "-type", "f", "!", "-name", ".*", "!", "-name", "~$*", "-print0"])
    paths = sorted(filter(None, listed.stdout.split("\0")))
    return [(posixpath.basename(path), await sandbox().read_file(path, text=False)) for path in paths]


def _score_of(grade: Grade, credit: bool) -> Score:
    if grade.error is not None:
        return Score.unscored(explanation=grade.error)
    open_checks = [f"{check['asks']}: {check['status']}" for check in grade.checks if check["status"] != "met"]
    return Score(
        value=grade.shaped if credit else grade.score,
        explanation="\n".join([str(grade.verdict), *open_checks]),
        metadata={"verdict": grade.verdict, "credit": grade.credit, "checks": grade.checks, "findings": grade.findings},
    )
