"""Grading by keys, beside the usual way: LibreOffice recalculates each output, and openpyxl compares its range.

The yardstick starts LibreOffice once for each output, as SpreadsheetBench's own script does. It is timed on every
twentieth output and scaled. Both sides are in processor seconds, with their child processes.
"""

import csv
import json
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measuring
import openpyxl
import tieout

EVERY = 20


def processor_seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        return sum(usage.ru_utime + usage.ru_stime for usage in both)

    before = used()
    work()
    return used() - before


def recalculate(path: Path, scratch: Path) -> Path:
    measuring.libreoffice_pdf(path, scratch, "xlsx")
    return scratch / f"{path.stem}.xlsx"


def usual_way(output: Path, reference: Path, scratch: Path) -> bool:
    books = [openpyxl.load_workbook(path, data_only=True) for path in (recalculate(output, scratch), reference)]
    ours, theirs = (list(book.worksheets[0].iter_rows(values_only=True)) for book in books)
    return ours == theirs


def size(*folders: Path) -> int:
    return sum(path.stat().st_blocks * 512 for folder in folders for path in folder.rglob("*"))


def whole_run(binary: Path, folder: Path, scratch: Path) -> None:
    dataset, target = scratch / "dataset", scratch / "eval_set"
    quiet = partial(subprocess.run, capture_output=True, check=True)
    quiet([binary, "import", "spreadsheetbench", folder, "--out", dataset])
    places: list[str | Path] = ["--dataset-dir", dataset, "--output-dir", folder / "outputs", "--target-dir", target]
    ours = processor_seconds(partial(quiet, [binary, "finch", "run", "--no-prompts", *places]))
    outputs = sorted((folder / "outputs").glob("*/*.xlsx"))
    recalculate(outputs[0], scratch)
    timed = [
        processor_seconds(partial(usual_way, path, next((dataset / "files" / path.stem).glob("*_ref_0.*")), scratch))
        for path in outputs[::EVERY]
    ]
    usual = statistics.mean(timed) * len(outputs)
    print(f"{len(outputs)} outputs: {ours:.1f} s; the usual way {usual:.0f} s, {usual / ours:.0f} times as long")
    print(f"The eval set takes {size(target) / size(folder / 'spreadsheet', folder / 'outputs'):.1f} times their space")


def warm_grader(folder: Path, scratch: Path) -> None:
    """Here the clock counts, as it does in a training loop. The best of five rules out other load."""
    with (folder / "labels.tsv").open(encoding="utf-8") as file:
        answered = {row["task"] for row in csv.DictReader(file, delimiter="\t")}
    grader, ratios, times = tieout.Grader(workers=1), [], []
    for task in map(json.loads, (folder / "tasks" / "tasks.jsonl").read_text(encoding="utf-8").splitlines()):
        files, output = folder / "tasks" / "files" / task["id"], folder / "outputs" / "right_b" / f"{task['id']}.xlsx"
        if task["id"] not in answered or not output.exists():
            continue
        sides = {"source": sorted(files.glob("*_src_*")), "reference": sorted(files.glob("*_ref_*"))}
        grade = partial(grader.grade, source=sides["source"], reference=sides["reference"], output=output)
        if not any(check["kind"] == "live" for check in grade(instruction=task["instruction_en"]).checks):
            continue
        times.append(min(seconds(partial(grade, instruction=task["instruction_en"])) for _ in range(5)))
        ratios.append(processor_seconds(partial(recalculate, output, scratch)) / times[-1])
    print(f"A warm grade with live checks, over {len(times)} desk tasks: {1000 * statistics.median(times):.1f} ms")
    print(
        f"One recalculation takes {statistics.median(ratios):.0f} times as long, and at least {min(ratios):.0f} times"
    )


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    options = measuring.parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        whole_run(options.binary, options.data / "spreadsheetbench", Path(name))
        warm_grader(options.data / "desk", Path(name))


if __name__ == "__main__":
    main()
