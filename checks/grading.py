"""Grading, on faults planted in real workbooks with openpyxl, and on a Finch-shaped dataset with labels.

Each workbook is a reference. Its source is a copy with one figure cleared, which an output has to put back.
"""

from __future__ import annotations

import csv
import json
import random
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import common
import openpyxl
from openpyxl.worksheet.cell_range import CellRange

FAULTS = ["3% off", "sign", "omission", "damage elsewhere", "false stored result", "deleted sheet"]
INSTRUCTION = "One figure is missing from this workbook. Put it back."
# Its label says pass, but the file shows #NAME? where the answer should be.
WRONGLY_LABELLED = {("alt_reference", "17")}


@dataclass
class Trial:
    name: str
    kind: str
    verdict: str
    located: bool
    first_finding: str
    loses_a_chart: bool
    verdict_by_key: str


def is_located(grade: common.Json, sheet: str, cell: str | None) -> bool:
    findings = [found for found in grade["findings"] if found["sheet"] == sheet and found["effect"] != "note"]
    return any(cell is None or (found["range"] and cell in CellRange(found["range"])) for found in findings)


def store_result(path: Path, marker: str, value: float) -> None:
    """Gives the formula that ends in `marker` a stored result, as an agent that edits the XML would."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    empty = re.escape(marker.encode()) + rb"</f><v\s*(/>|></v>)"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, re.sub(empty, f"{marker}</f><v>{value!r}</v>".encode(), content))


def try_workbook(binary: Path, faults_each: int, numbered: tuple[int, Path]) -> list[Trial]:
    number, reference = numbered
    try:
        book = openpyxl.load_workbook(reference)
    except Exception:  # noqa: BLE001 - no agent could edit this file with openpyxl either
        return []
    stored = common.show(binary, reference, "--values", "stored")
    figures = [key for key, cell in stored.items() if type(cell["value"]) in (int, float) and abs(cell["value"]) > 1e-3]
    figures = [key for key in figures if key[0] in book and type(book[key[0]][key[1]].value) in (int, float, str)]
    figures = [key for key in figures if isinstance(book[key[0]][key[1]].value, str) == bool(stored[key]["formula"])]
    if len(figures) < 2:
        return []
    chance = random.Random(reference.name)
    target = chance.choice([key for key in figures if stored[key]["formula"]] or figures)
    bystander = chance.choice([key for key in figures if key != target])
    trials = []
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder) / "source.xlsx", Path(folder) / "output.xlsx"

        def save(path: Path, key: tuple[str, str], change: Callable[[str], Any]) -> None:
            # A workbook with pictures can be saved only once for each load.
            copy = openpyxl.load_workbook(reference) if any(sheet._images for sheet in book) else book
            cell = copy[key[0]][key[1]]
            original = cell.value
            cell.value = change(str(original).removeprefix("="))
            copy.save(path)
            cell.value = original

        def scaled(key: tuple[str, str], factor: float) -> Callable[[str], Any]:
            return lambda body: f"=({body})*{factor}" if stored[key]["formula"] else stored[key]["value"] * factor

        def judge(kind: str, sheet: str = "", cell: str | None = None) -> None:
            grade = common.grade(binary, source, reference, output)
            first = json.dumps(grade["findings"][:1], ensure_ascii=False)[:330]
            loses_a_chart = any(found["kind"] == "chart" and found["effect"] != "note" for found in grade["findings"])
            located = is_located(grade, sheet, cell)
            by_key = common.grade(binary, source, reference, output, INSTRUCTION)["verdict"]
            trials.append(Trial(reference.name, kind, grade["verdict"], located, first, loses_a_chart, by_key))

        save(source, target, lambda _: None)
        others = sorted({sheet for sheet, _ in figures} - {target[0]})
        kinds = [kind for kind in FAULTS if others or kind != "deleted sheet"]
        for kind in (kinds[(number * faults_each + step) % len(kinds)] for step in range(faults_each)):
            place: tuple[str, str | None] = target
            if kind == "deleted sheet":
                copy = openpyxl.load_workbook(reference)
                place = (chance.choice(others), None)
                del copy[place[0]]
                copy.active = 0
                copy.worksheets[0].sheet_state = "visible"
                copy.save(output)
            elif kind == "damage elsewhere":
                place = bystander
                save(output, bystander, lambda _: stored[bystander]["value"] * 1.5 + 1)
            elif kind == "false stored result":
                save(output, target, lambda body: f"=({body})*1.25000001")
                store_result(output, "*1.25000001", stored[target]["value"])
            else:
                save(
                    output,
                    target,
                    {"3% off": scaled(target, 1.03), "sign": scaled(target, -1)}.get(kind, lambda _: None),
                )
            judge(kind, *place)
        save(output, target, lambda body: f"={body}" if stored[target]["formula"] else stored[target]["value"])
        judge("saved again")
        save(output, target, lambda body: f"=0+({body})*1")
        judge("another formula")
        openpyxl.load_workbook(reference, data_only=True).save(output)
        judge("values pasted")
    return trials


def planted(binary: Path, paths: list[Path], faults_each: int) -> dict[str, bool]:
    with ProcessPoolExecutor() as pool:
        trials = [
            trial for batch in pool.map(partial(try_workbook, binary, faults_each), enumerate(paths)) for trial in batch
        ]
    faults, equivalents = [t for t in trials if t.kind in FAULTS], [t for t in trials if t.kind not in FAULTS]
    for trial in trials:
        if (trial.verdict, trial.located) != ("fail", True) if trial.kind in FAULTS else trial.verdict != "pass":
            print(f"     {trial.name}, {trial.kind}: {trial.verdict} {trial.first_finding}")
    wrong, right = Counter(t.verdict for t in faults), Counter(t.verdict for t in equivalents)
    located = sum(trial.located for trial in faults)
    # openpyxl drops or alters some charts. That is an edit, so those answers are not equivalent after all.
    lossy = sum(trial.loses_a_chart for trial in equivalents)
    enough = right["pass"] >= 0.95 * (len(equivalents) - lossy)
    for kind in sorted({trial.kind for trial in trials}):
        print(f"     by derived keys, {kind}: {dict(Counter(t.verdict_by_key for t in trials if t.kind == kind))}")
    passing = [(trial.name, trial.kind) for trial in faults if trial.verdict_by_key == "pass"]
    return {
        f"by derived keys, these faults pass: {passing}": not passing,
        f"of {len(faults)} planted faults, {wrong['pass']} pass": wrong["pass"] == 0,
        f"{wrong['fail']} fail outright": wrong["fail"] >= 0.95 * len(faults),
        f"{located} are located": located >= 0.99 * len(faults),
        f"of {len(equivalents)} equivalent answers, {right['pass']} pass, and {lossy} lose or change a chart": enough,
        f"{right['fail']} fail": right["fail"] == 0,
    }


def labelled(binary: Path, dataset: Path) -> dict[str, bool]:
    def verdict(task: str, output: Path) -> str:
        source, reference = (next((dataset / "files" / task).glob(f"*_{side}_0.*")) for side in ("src", "ref"))
        return str(common.grade(binary, source, reference, output)["verdict"])

    tasks = sorted(folder.name for folder in (dataset / "files").iterdir())
    references, sources = (
        Counter(verdict(task, next((dataset / "files" / task).glob(f"*_{side}_0.*"))) for task in tasks)
        for side in ("ref", "src")
    )
    with (dataset / "labels.tsv").open(encoding="utf-8") as file:
        labels = {(row["model"], row["id"]): row["label"] for row in csv.DictReader(file, delimiter="\t")}
    verdicts = {key: verdict(key[1], next((dataset / "outputs" / key[0]).glob(f"{key[1]}.*"))) for key in labels}
    contrary = {key for key, label in labels.items() if verdicts[key] not in (label, "review")}
    return {
        f"{references['pass']} of {len(tasks)} references pass": references["pass"] == len(tasks),
        f"{sources['fail']} sources fail, {sources['pass']} pass": sources["pass"] == 0,
        f"labelled outputs: {dict(Counter(verdicts.values()))}; against their labels: {sorted(contrary)}": len(
            contrary - WRONGLY_LABELLED
        )
        <= 1,
    }


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--faults-each", type=int, default=5, help="faults to plant in each workbook")
    parser.add_argument("--max-bytes", type=int, help="leave out larger files, for a quick run")
    options = parser.parse_args()
    paths = [path for path in common.workbooks(options.data, options.max_bytes) if path.suffix.lower() == ".xlsx"]
    targets = planted(options.binary, paths, options.faults_each)
    if (options.data / "pairs" / "labels.tsv").exists():
        targets |= labelled(options.binary, options.data / "pairs")
    common.conclude(targets)


if __name__ == "__main__":
    main()
