"""With their results stripped, the answer cells of SpreadsheetBench's references get the results that they stored."""

from __future__ import annotations

import json
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import common
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from workbooks import agree, without_results

RANGE = re.compile(r"([A-Z]+\d*):([A-Z]*\d*)|([A-Z]+\d+)")


def is_answer(task: common.Json, sheet: str, cell: str) -> bool:
    """The tasks spell their ranges loosely, so where they name no sheet, every sheet counts."""
    position = task["answer_position"]
    if "!" in position and sheet.strip() not in position:
        return False
    row, column = coordinate_to_tuple(cell)
    for first, last, single in RANGE.findall(re.sub(r"[^,!]*!", "", position)):
        if last.isdigit():
            last = first.rstrip("0123456789") + last
        left, top, right, bottom = range_boundaries(single or f"{first}:{last}")
        if left <= column <= right and (top or row) <= row <= (bottom or row):
            return True
    return False


def misses(binary: Path, folder: Path, task: common.Json) -> list[str]:
    (path,) = (folder / task["spreadsheet_path"]).glob("*golden*.xlsx")
    stored = common.show(binary, path, "--values", "stored")
    answers = {key: cell for key, cell in stored.items() if cell["origin"] == "stored" and is_answer(task, *key)}
    if not answers:
        return []
    with tempfile.TemporaryDirectory() as scratch:
        without_results(path, Path(scratch) / path.name)
        found = common.show(binary, Path(scratch) / path.name)
    return [
        found.get(key, {}).get("origin", "absent")
        for key, cell in answers.items()
        if found.get(key, {}).get("origin") != "computed" or not agree(cell["value"], found[key]["value"])
    ]


def main() -> None:
    options = common.parser(__doc__).parse_args()
    folder = options.data / "spreadsheetbench"
    tasks = json.loads((folder / "dataset.json").read_text())
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(misses, options.binary, folder), tasks))
    for task, origins in zip(tasks, results, strict=True):
        if origins:
            print(f"     {task['id']}: {origins.count('unknown')} unknown, {origins.count('computed')} different")
    right = results.count([])
    common.conclude(
        {f"all answer cells are as stored in {right} of {len(tasks)} references": right >= 0.99 * len(tasks)}
    )


if __name__ == "__main__":
    main()
