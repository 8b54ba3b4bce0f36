"""Reading real workbooks against openpyxl, the memory of a very large one, and how diffing grows with the rows."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import openpyxl
import xlsxwriter

warnings.filterwarnings("ignore", module="openpyxl")


def measure(*command: str | Path) -> tuple[float, float]:
    """The processor seconds and peak megabytes of a command."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def read(binary: Path, path: Path) -> tuple[float, float]:
    return measure(binary, "show", path, "--values", "stored", "--outline")


def compare_reading(binary: Path, folder: Path) -> None:
    ours = theirs = 0.0
    count = 0
    for path in sorted(folder.glob("*.xls[xm]")):
        start = time.process_time()
        try:
            openpyxl.load_workbook(path)
        except KeyError:
            continue
        theirs += time.process_time() - start
        ours += read(binary, path)[0]
        count += 1
    print(f"reading {count} workbooks: tieout {ours:.2f} s, openpyxl {theirs:.1f} s, {theirs / ours:.0f} times faster")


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with `workbooks` in it")
    parser.add_argument("binary", type=Path, help="the tieout program")
    options = parser.parse_args()
    compare_reading(options.binary, options.data / "workbooks")
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder) / "before.xlsx", Path(folder) / "after.xlsx"
        for rows in (5_000, 50_000):
            write_ledger(before, rows, 5)
            write_ledger(after, rows, 5, edited=True)
            changes = json.loads(subprocess.check_output([options.binary, "diff", before, after, "--json"]))["changes"]
            seconds, _ = measure(options.binary, "diff", before, after)
            print(f"diffing a ledger of {rows:,} rows: {len(changes)} changes, {seconds:.2f} s")
        write_ledger(before, 185_000, 20)
        for what, values in [("reading", "stored"), ("reading and computing", "auto")]:
            seconds, megabytes = measure(options.binary, "show", before, "--values", values, "--outline")
            print(f"{what} 3.7 million cells: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
