"""Reading real workbooks against openpyxl, the memory of a very large one, and how diffing grows with the rows."""

from __future__ import annotations

import json
import subprocess
import tempfile
import time
from pathlib import Path

import openpyxl
import xlsxwriter
from measuring import cpu_and_memory, openpyxl_opens, parser


def compare_reading(binary: Path, folder: Path) -> None:
    ours = theirs = 0.0
    paths = list(filter(openpyxl_opens, sorted(folder.glob("*.xls[xm]"))))
    for path in paths:
        start = time.process_time()
        openpyxl.load_workbook(path)
        theirs += time.process_time() - start
        ours += cpu_and_memory(binary, "show", path, "--values", "stored", "--outline")[0]
    # openpyxl's time has no start of a process in it.
    starts = sum(cpu_and_memory(binary, "--version")[0] for _ in paths)
    print(
        f"reading {len(paths)} workbooks: tieout {ours:.2f} s, openpyxl {theirs:.1f} s, {theirs / ours:.1f}x;",
        f"without {starts:.2f} s for starting the processes, {theirs / (ours - starts):.1f}x",
    )


def write_ledger(path: Path, rows: int, columns: int, edited: bool = False) -> None:
    """Text, numbers and two formulas in each row. The edits are a new row, a new sheet name and a new amount."""
    numbers: list[int] = list(range(rows))
    if edited:
        numbers.insert(rows // 2, rows)
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Ledger 2026" if edited else "Ledger")
        sheet.write_row(0, 0, ["Invoice", "Tax", "Balance", *(f"Amount {n}" for n in range(columns - 3))])
        for row, number in enumerate(numbers, 1):
            amounts = [(number * 7919 + n * 104729) % 100000 / 100 for n in range(columns - 3)]
            amounts[0] += edited and number == rows * 4 // 5
            sheet.write_row(row, 0, [f"INV-{number}", f"=D{row + 1}*0.2", f"=N(C{row})+D{row + 1}", *amounts])


def main() -> None:
    options = parser(__doc__).parse_args()
    compare_reading(options.binary, options.data / "workbooks")
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder) / "before.xlsx", Path(folder) / "after.xlsx"
        for rows in (5_000, 50_000):
            write_ledger(before, rows, 5)
            write_ledger(after, rows, 5, edited=True)
            changes = json.loads(subprocess.check_output([options.binary, "diff", before, after, "--json"]))["changes"]
            seconds, _ = cpu_and_memory(options.binary, "diff", before, after)
            print(f"diffing a ledger of {rows:,} rows: {len(changes)} changes, {seconds:.2f} s")
        for rows in (18_500, 185_000):
            write_ledger(before, rows, 20)
            for what, values in [("reading", "stored"), ("reading and computing", "auto")]:
                seconds, megabytes = cpu_and_memory(options.binary, "show", before, "--values", values, "--outline")
                print(f"{what} {20 * rows:,} cells: {seconds:.2f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
