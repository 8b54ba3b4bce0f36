"""`tieout whatif` against LibreOffice, on real workbooks with their most used inputs changed.

A result counts if it changes in either program, and agrees if both give the same new value. Unknown does not agree.
LibreOffice has faults of its own, so the check fails only by the results that it gives as Excel stored them.
"""

from __future__ import annotations

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import common
import engines
import openpyxl
from workbooks import NOT_SELF_CONTAINED, agree

CELL = re.compile(r"(?:(?:'([^']+)'|(\w+))!)?\$?([A-Z]{1,3})\$?(\d+)")
INPUTS = 3

Settings = dict[tuple[str, str], float]


def settings_for(binary: Path, path: Path) -> Settings:
    """The numbers that formulas name most often, each raised by a tenth, or by 1 if it is whole."""
    cells, uses = common.show(binary, path, "--values", "stored"), Counter[tuple[str, str]]()
    for (sheet, _), cell in cells.items():
        if NOT_SELF_CONTAINED.search(cell["formula"] or ""):
            return {}
        uses.update(
            (quoted or plain or sheet, column + row)
            for quoted, plain, column, row in CELL.findall(cell["formula"] or "")
        )
    typed = {key: cell["value"] for key, cell in cells.items() if cell["origin"] == "constant"}
    numbers = [key for key, _ in uses.most_common() if type(typed.get(key)) in (int, float)]
    return {key: typed[key] + 1 if isinstance(typed[key], int) else typed[key] * 1.1 for key in numbers[:INPUTS]}


def save_both(path: Path, settings: Settings, folder: Path) -> None:
    openpyxl.load_workbook(path).save(folder / f"{path.stem}.before.xlsx")
    book = openpyxl.load_workbook(path)
    for (sheet, cell), value in settings.items():
        book[sheet][cell] = value
    book.save(folder / f"{path.stem}.after.xlsx")


def compare(binary: Path, path: Path, settings: Settings, office: Path) -> tuple[int, int, int, int]:
    """How many results agree and how many change; then the same of those that LibreOffice starts out right on."""

    def results(file: Path) -> dict[tuple[str, str], object]:
        cells = common.show(binary, file, "--values", "stored").items()
        return {key: engines.alike_errors(cell["value"]) for key, cell in cells if key not in settings}

    before, after = (results(office / f"{path.stem}.{side}.xlsx") for side in ("before", "after"))
    flags = [part for (sheet, cell), value in settings.items() for part in ("--set", f"{sheet}!{cell}={value}")]
    values = json.loads(common.run(binary, "whatif", path, "--json", *flags))["values"]
    changed = {(each["sheet"], each["cell"]): each for each in values if not agree(each["before"], each["after"])}
    stored = results(path)
    ours = stored | {(each["sheet"], each["cell"]): engines.alike_errors(each["after"]) for each in values}
    counted = changed.keys() | {key for key in after if not agree(before.get(key), after[key])}
    missed = [key for key in counted if ours.get(key) is None or not agree(ours[key], after.get(key), 1e-7)]
    if missed:
        first = min(missed)
        print(
            f"     {path.name}: {len(missed)} of {len(counted)}; {first} is {ours.get(first)!r}, not {after.get(first)!r}"
        )
    sound = {key for key in counted if agree(stored.get(key), before.get(key), 1e-7)}
    return len(counted) - len(missed), len(counted), len(sound.difference(missed)), len(sound)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--count", type=int, default=30, help="how many workbooks, taken evenly from all that fit")
    parser.add_argument("--max-bytes", type=int, default=1_000_000, help="leave out larger files")
    options = parser.parse_args()
    paths = [path for path in common.workbooks(options.data, options.max_bytes) if path.suffix == ".xlsx"]
    fitting = [(path, settings) for path in paths if (settings := settings_for(options.binary, path))]
    count = min(options.count, len(fitting))
    chosen = [fitting[index * len(fitting) // count] for index in range(count)]
    with tempfile.TemporaryDirectory() as scratch:
        for path, settings in chosen:
            save_both(path, settings, Path(scratch))
        office = engines.libreoffice(sorted(Path(scratch).glob("*.xlsx")), Path(scratch))
        counts = [compare(options.binary, path, settings, office) for path, settings in chosen]
    agreeing, total, sound_agreeing, sound = map(sum, zip(*counts, strict=True))
    print(f"     in {count} workbooks, {agreeing} of {total} changed results agree: {agreeing / total:.2%}")
    line = f"of the {sound} that LibreOffice gives as Excel did before the change, {sound_agreeing} agree"
    common.conclude({line: sound_agreeing >= 0.99 * sound})


if __name__ == "__main__":
    main()
