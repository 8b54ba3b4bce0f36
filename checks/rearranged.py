"""Real models in other layouts, graded by derived keys.

From each workbook comes its largest sheet that is a model by itself: 10 formulas or more, of arithmetic and plain
functions over its own cells, and 2,000 cells at most. That sheet is a task's reference, with no source. Right answers
move, transpose, reorder, restyle or rescale it. Wrong ones spoil its deepest labelled result in the moved layout.
"""

from __future__ import annotations

import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import common
import openpyxl
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter, range_boundaries

At = tuple[int, int]
INSTRUCTION = "Build this model on a new tab. Keep it live: we will be flexing the inputs."
REFERENCE = re.compile(r"\$?[A-Z]{1,2}\$?\d+(?::\$?[A-Z]{1,2}\$?\d+)?")
PLAIN = re.compile(r"(?:SUM|AVERAGE|MIN|MAX|ABS|ROUND|IF|[\d\s.,+\-*/^()<>=%])*")
STATES_A_UNIT = re.compile(r"(?i)thousand|million|billion|000s?\b|\$\s?(k|mm?)\b|[千万亿]")


@dataclass(frozen=True)
class Cell:
    content: Any
    value: Any
    number_format: str

    @property
    def is_formula(self) -> bool:
        return isinstance(self.content, str) and self.content.startswith("=")

    @property
    def is_number(self) -> bool:
        return type(self.value) in (int, float)


Model = dict[At, Cell]


def cells_of(reference: str) -> list[At]:
    left, top, right, bottom = range_boundaries(reference.replace("$", ""))
    return [(row, column) for row in range(top, bottom + 1) for column in range(left, right + 1)]


def reads(cell: Cell) -> list[At]:
    return [at for found in REFERENCE.findall(cell.content) for at in cells_of(found)] if cell.is_formula else []


def is_plain(cell: Cell) -> bool:
    return PLAIN.fullmatch(REFERENCE.sub("", cell.content)) is not None and len(reads(cell)) <= 200


def find_model(path: Path) -> Model:
    try:
        formulas, values = openpyxl.load_workbook(path), openpyxl.load_workbook(path, data_only=True)
    except Exception:  # noqa: BLE001 - no agent could edit this file with openpyxl either
        return {}
    best: Model = {}
    for sheet in formulas.worksheets:
        filled = [(at, cell) for at, cell in sheet._cells.items() if cell.value is not None]
        model = {at: Cell(cell.value, values[sheet.title].cell(*at).value, cell.number_format) for at, cell in filled}
        computed = [cell for cell in model.values() if cell.is_formula]
        is_simple = all(cell.data_type != "f" or isinstance(cell.value, str) for _, cell in filled)
        if len(best) < len(model) <= 2000 and len(computed) >= 10 and is_simple and all(map(is_plain, computed)):
            best = model
    return best


def write(model: Model, path: Path, place: Callable[[At], At], scaled: frozenset[At], styled: bool = False) -> None:
    """Puts each cell in its new place, a thousandth of its size if it is `scaled`, and makes the formulas follow."""

    def name(at: At) -> str:
        row, column = place(at)
        return f"({get_column_letter(column)}{row}*1000)" if at in scaled else f"{get_column_letter(column)}{row}"

    def follow(found: re.Match[str]) -> str:
        cells = cells_of(found[0])
        numbers = [at for at in cells if at in model and model[at].is_number]
        return name(cells[0]) if len(cells) == 1 else ",".join(map(name, numbers)) or "0"

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Answer" if styled else "Model"
    if scaled:
        sheet["A1"] = "All amounts in thousands"
    for at, cell in model.items():
        content: Any = REFERENCE.sub(follow, cell.content) if cell.is_formula else cell.content
        if at in scaled:
            content = f"=({content[1:]})/1000" if cell.is_formula else content / 1000
        if styled and isinstance(content, str):
            content = content.upper()
        written = sheet.cell(*place(at), content)
        written.number_format = cell.number_format
        if styled:
            written.font, written.fill = Font(name="Georgia", bold=True), PatternFill("solid", fgColor="DDEBF7")
    path.parent.mkdir(parents=True, exist_ok=True)
    book.save(path)


def label_of(model: Model, at: At) -> At | None:
    texts = [other for other, cell in model.items() if other[0] == at[0] and other < at and isinstance(cell.value, str)]
    return max(texts, default=None)


def swapped_rows(model: Model) -> dict[int, int]:
    """Swaps neighbouring lines that each have a label and typed figures."""
    typed = {at[0] for at, cell in model.items() if is_an_amount(cell) and not cell.is_formula and label_of(model, at)}
    swaps: dict[int, int] = {}
    for row in sorted(typed):
        if row not in swaps and row + 1 in typed:
            swaps |= {row: row + 1, row + 1: row}
    return swaps


def is_an_amount(cell: Cell) -> bool:
    is_a_year = cell.is_number and cell.value == int(cell.value) and 1950 <= cell.value < 2100
    return cell.is_number and not is_a_year and "%" not in cell.number_format


def depth(model: Model, at: At) -> int:
    seen, waiting = set[At](), [at]
    while waiting:
        new = {read for read in reads(model[waiting.pop()]) if read in model} - seen
        seen |= new
        waiting += new
    return len(seen)


def faults(model: Model) -> dict[str, Model]:
    read = {at for cell in model.values() for at in reads(cell)}
    figures = [at for at, cell in model.items() if cell.is_number and abs(cell.value) > 1e-3 and label_of(model, at)]
    results = [at for at in figures if model[at].is_formula and at not in read and depth(model, at)]
    if not results:
        return {}
    at = max(results, key=lambda result: depth(model, result))
    cell, label = model[at], label_of(model, at)
    spoilt = {"typed": model | {at: replace(cell, content=cell.value)}}
    unlike = [other for other in figures if other[0] != at[0] and abs(model[other].value / cell.value - 1) > 0.05]
    used = next((one for one in reads(cell) if one in figures), None)
    if used and (
        other := next((x for x in unlike if x not in reads(cell) and model[x].value != model[used].value), None)
    ):
        names = [f"{get_column_letter(column)}{row}" for row, column in (used, other)]
        spoilt["precedent"] = model | {at: replace(cell, content=f"{cell.content}-{names[0]}+{names[1]}")}
    others = [label_of(model, other) for other in unlike if other[1] == at[1]]
    if label and (twin := next((x for x in others if x and model[x].value != model[label].value), None)):
        spoilt["swapped"] = model | {label: model[twin], twin: model[label]}
    if label:
        spoilt["candidates"] = dict(model)
        for step, factor in enumerate((0.9, 1.1), max(row for row, _ in model) + 1):
            guess = replace(cell, content=f"=({cell.content[1:]})*{factor}")
            spoilt["candidates"] |= {(step, label[1]): model[label], (step, at[1]): guess}
    return spoilt


def write_task(model: Model, task: str, folder: Path) -> None:
    def moved(at: At) -> At:
        return at[0] + 3, at[1] + 2

    def output(kind: str) -> Path:
        return folder / "outputs" / kind / f"{task}.xlsx"

    swaps, nothing = swapped_rows(model), frozenset[At]()
    write(model, folder / "tasks" / f"{task}_ref.xlsx", lambda at: at, nothing)
    write(model, output("right_moved"), moved, nothing)
    write(model, output("right_transposed"), lambda at: (at[1], at[0]), nothing)
    write(model, output("right_restyled"), lambda at: at, nothing, styled=True)
    if swaps:
        write(model, output("right_reordered"), lambda at: (swaps.get(at[0], at[0]), at[1]), nothing)
    if not any(isinstance(cell.value, str) and STATES_A_UNIT.search(cell.value) for cell in model.values()):
        write(model, output("right_rescaled"), moved, frozenset(at for at, cell in model.items() if is_an_amount(cell)))
    for kind, spoilt in faults(model).items():
        write(spoilt, output(f"wrong_{kind}"), moved, nothing)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--max-bytes", type=int, default=300_000, help="leave out larger workbooks")
    parser.add_argument("--keep", type=Path, help="leave the tasks and answers in this folder")
    options = parser.parse_args()
    paths = [path for path in common.workbooks(options.data, options.max_bytes) if path.suffix.lower() == ".xlsx"]
    with tempfile.TemporaryDirectory() as name:
        folder, lines = options.keep or Path(name), []
        for number, model in enumerate(filter(None, map(find_model, paths))):
            write_task(model, f"m{number}", folder)
            task = {"id": f"m{number}", "instruction_en": INSTRUCTION}
            lines.append(json.dumps(task | {"reference_outputs": {"files": [f"m{number}_ref.xlsx"]}}))
        (folder / "tasks" / "tasks.jsonl").write_text("\n".join(lines), encoding="utf-8")
        verdicts = common.verdicts(options.binary, folder / "tasks", folder / "outputs")
    made = [(kind, task["outcome"]) for (_, kind), task in verdicts.items() if task["outcome"] != "missing"]
    for kind in sorted({kind for kind, _ in made}):
        print(f"     {kind}: {dict(Counter(outcome for other, outcome in made if other == kind))}")
    right, wrong = (Counter(outcome for kind, outcome in made if kind.startswith(side)) for side in ("right", "wrong"))
    common.conclude(
        {
            f"{len(lines)} models: {right['pass']} of {right.total()} right answers pass": right["pass"]
            >= 0.9 * right.total(),
            f"{right['fail']} fail": right["fail"] == 0,
            f"{wrong['pass']} of {wrong.total()} wrong answers pass, and {wrong['fail']} fail": wrong["pass"] == 0,
        }
    )


if __name__ == "__main__":
    main()
