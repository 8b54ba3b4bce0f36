"""From Python, on one core: action scores a second, and warm grading beside openpyxl merely loading the two files.

Usage: python benchmarks/python_api.py DATA BINARY

It measures the installed `tieout` package, so BINARY is not used.
"""

import json
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import measuring
import openpyxl
import tieout


def seconds(work: Callable[[], object], times: int) -> float:
    """The quickest of several runs."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(times))


def actions_a_second() -> float:
    actions = [{"action": "left_click", "coordinate": [n % 1000, 7 * n % 1000]} for n in range(50_000)]
    calls = [json.dumps({"name": "computer_use", "arguments": action}) for action in actions]
    pairs = [(f"I will click it.\n<tool_call>{c}</tool_call>", json.dumps([a])) for c, a in zip(calls, actions)]
    return len(pairs) / seconds(lambda: sum(tieout.score_action(reply, truth).score for reply, truth in pairs), 3)


def save_with_edit(source: Path, target: Path, value: int) -> None:
    """As an agent would: load, add a figure under the first sheet, and save without any stored results."""
    workbook = openpyxl.load_workbook(source)
    sheet = workbook.worksheets[0]
    sheet.cell(sheet.max_row + 2, 1, value)
    workbook.save(target)


def grading_ratios(data: Path, scratch: Path) -> list[tuple[float, float]]:
    """Our seconds and openpyxl's, for every fifth workbook."""
    grader, timings = tieout.Grader(workers=1), []
    reference, output = scratch / "reference.xlsx", scratch / "output.xlsx"
    for source in filter(measuring.openpyxl_opens, sorted((data / "workbooks").glob("*.xlsx"))[::5]):
        save_with_edit(source, reference, 1250)
        save_with_edit(source, output, 7250)
        grade = partial(grader.grade, source=source, reference=reference, output=output)
        if grade().verdict == "pass":
            raise SystemExit(f"a wrong figure passed in {source.name}")
        loading = seconds(lambda: [openpyxl.load_workbook(path) for path in (output, reference)], 2)
        timings.append((seconds(grade, 3), loading))
    return timings


def main() -> None:
    data = measuring.parser(__doc__).parse_args().data
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(f"{actions_a_second():,.0f} action scores a second")
    with TemporaryDirectory() as scratch:
        timings = grading_ratios(data, Path(scratch))
    ours, theirs = (statistics.median(column) for column in zip(*timings))
    ratio = statistics.median(loading / grading for grading, loading in timings)
    print(
        f"{len(timings)} workbooks, medians: warm grade {1000 * ours:.1f} ms, openpyxl {1000 * theirs:.0f} ms, {ratio:.0f}x"
    )


if __name__ == "__main__":
    main()
