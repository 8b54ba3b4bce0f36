"""Reading, recalculation and inheritance, against the results that Excel stored in real workbooks."""

from __future__ import annotations

import datetime
import json
import re
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import common
import openpyxl
import xlrd
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.utils.escape import unescape

NOT_SELF_CONTAINED = re.compile(r"\b(NOW|TODAY|RAND|RANDBETWEEN|RANDARRAY)\(|\[\d+\]|\|", re.IGNORECASE)
STORED_RESULT = re.compile(rb"(<f\b[^>]*/>|</f>)<v\b(?:[^>]*/>|[^>]*>[^<]*</v>)")

Cells = dict[tuple[str, str], Any]


@dataclass
class Share:
    right: int = 0
    total: int = 0


@dataclass
class Result:
    name: str
    stored: Share
    recalculated: Share | None = None
    inherited: Share | None = None
    changes_on_saving: list[str] | None = None


def agree(a: Any, b: Any, tolerance: float = 1e-9) -> bool:
    if isinstance(a, bool) or isinstance(b, bool):
        return a is b
    if isinstance(a, (int, float)) and isinstance(b, (int, float)):
        return abs(a - b) <= tolerance * max(abs(a), abs(b), 1)
    return bool((a or "") == (b or "") and a != 0 and b != 0)


def read_with_openpyxl(path: Path) -> Cells:
    book = openpyxl.load_workbook(path, data_only=True, read_only=True)
    cells = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value not in (None, "")):
            value = cell.value
            if isinstance(value, (datetime.date, datetime.time, datetime.timedelta)):
                value = to_excel(value, book.epoch)
            cells[sheet.title, cell.coordinate] = unescape(value) if isinstance(value, str) else value
    return cells


def read_with_xlrd(path: Path) -> Cells:
    cells = {}
    for sheet in xlrd.open_workbook(path).sheets():
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                as_typed = {xlrd.XL_CELL_BOOLEAN: bool, xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get}
                if cell.value != "":
                    value = as_typed[cell.ctype](cell.value) if cell.ctype in as_typed else cell.value
                    cells[sheet.name, f"{get_column_letter(column + 1)}{row + 1}"] = value
    return cells


def without_results(path: Path, copy: Path) -> None:
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(copy, "w") as stripped:
        for name in original.namelist():
            content = original.read(name)
            stripped.writestr(name, STORED_RESULT.sub(rb"\1", content) if "worksheets/" in name else content)


def share(truth: Cells, found: dict[tuple[str, str], common.Json], origins: set[str], tolerance: float = 1e-9) -> Share:
    def is_right(key: tuple[str, str]) -> bool:
        return key in found and found[key]["origin"] in origins and agree(truth[key], found[key]["value"], tolerance)

    return Share(sum(map(is_right, truth)), len(truth))


def check(binary: Path, path: Path) -> Result:
    stored = common.show(binary, path, "--values", "stored")
    is_old = path.suffix.lower() == ".xls"
    try:
        independent = read_with_xlrd(path) if is_old else read_with_openpyxl(path)
    except Exception as error:  # noqa: BLE001 - the yardstick fails in many ways, and that is not our result
        print(f"     {path.name}: opens, but the independent reader fails ({type(error).__name__})")
        independent = None
    result = Result(path.name, Share())
    if independent is not None:
        # openpyxl rounds times to the millisecond.
        result.stored = share(independent, stored, {"constant", "stored"}, 2e-8)
        result.stored.total += sum(
            key not in independent and cell["value"] not in (None, "") for key, cell in stored.items()
        )
    results = {key: cell["value"] for key, cell in stored.items() if cell["origin"] == "stored"}
    if is_old:
        return result
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / f"copy{path.suffix}"
        formulas = {cell["formula"] or "" for cell in stored.values()}
        if results and not any(map(NOT_SELF_CONTAINED.search, formulas)):
            without_results(path, copy)
            result.recalculated = share(results, common.show(binary, copy), {"computed"})
        if independent is not None:
            openpyxl.load_workbook(path, keep_vba=path.suffix.lower() == ".xlsm").save(copy)
            result.inherited = share(results, common.show(binary, copy, "--source", path), {"inherited", "computed"})
            changes = json.loads(common.run(binary, "diff", path, copy, "--json"))["changes"]
            result.changes_on_saving = sorted({change["kind"] for change in changes} - {"chart", "pivot"})
    return result


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--max-bytes", type=int, help="leave out larger files, for a quick run")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(check, options.binary), common.workbooks(options.data, options.max_bytes)))
    for result in results:
        for step in ("stored", "recalculated", "inherited"):
            if (part := getattr(result, step)) and part.right < part.total:
                print(f"     {result.name}: {step} {part.right} of {part.total}")
        if result.changes_on_saving:
            print(f"     {result.name}: saving changes {', '.join(result.changes_on_saving)}")

    def overall(parts: list[Share]) -> tuple[float, int]:
        total = sum(part.total for part in parts)
        return sum(part.right for part in parts) / max(total, 1), total

    stored, cells = overall([result.stored for result in results])
    inherited, formulas = overall([result.inherited for result in results if result.inherited])
    shares = [result.recalculated.right / result.recalculated.total for result in results if result.recalculated] or [1]
    saved = [not result.changes_on_saving for result in results if result.changes_on_saving is not None] or [True]
    common.conclude(
        {
            f"{len(results)} workbooks open; {stored:.4%} of {cells} cells agree with an independent reader": stored
            >= 0.9999,
            f"recalculated: on average {mean(shares):.2%} of a workbook's formulas equal Excel's": mean(shares) >= 0.99,
            f"recalculated: {shares.count(1)} of {len(shares)} are wholly right": shares.count(1) >= 0.9 * len(shares),
            f"after an openpyxl save, {inherited:.4%} of {formulas} formulas have Excel's result": inherited >= 0.9999,
            f"after an openpyxl save, {sum(saved)} of {len(saved)} differ at most in charts and pivots": mean(saved)
            >= 0.95,
        }
    )


if __name__ == "__main__":
    main()
