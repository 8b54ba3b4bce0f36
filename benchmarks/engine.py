"""Recalculation against formualizer, IronCalc and LibreOffice, scenarios, and how it grows with the rows.

It needs `cargo build --release --workspace --bin tieout --example timing`. All times are processor seconds.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import xlsxwriter
from measuring import cpu_and_memory, parser
from xlsxwriter.utility import xl_col_to_name

STORED_RESULT = re.compile(rb"(<f\b[^>]*/>|</f>)<v\b(?:[^>]*/>|[^>]*>[^<]*</v>)")
PEER_SECONDS = 60
PEERS = {
    "formualizer": ("formualizer", "load_workbook", "evaluate_all"),
    "IronCalc": ("ironcalc", "load_from_xlsx", "evaluate"),
}
PEER_SCRIPT = """import resource, sys, time, {0}
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[2]),) * 2)
start = time.process_time(); book = {0}.{1}(sys.argv[1]); loaded = time.process_time(); book.{2}()
print(loaded - start, time.process_time() - loaded, file=sys.stderr)"""

# Seconds to load, and to calculate.
Times = tuple[float, float]


def write_model(path: Path, products: int) -> None:
    """A forecast with ten lines of 100 months for each product, all resting on Inputs!B1."""
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        inputs, model = book.add_worksheet("Inputs"), book.add_worksheet("Model")
        inputs.write_row(0, 0, ["Growth", 0.01, 0, 0.1])
        inputs.write_row(1, 0, ["Discount", 0.008, 500, 0.2])
        inputs.write_row(2, 0, ["Value", None, 2000, 0.3])
        inputs.write_formula(2, 1, f"=SUM(Model!CW1:CW{products * 10})", None, "")
        lines = [
            "={p}{0}*(1+Inputs!$B$1)",
            "=ROUND({c}{0}*$A{1},2)",
            "=-{c}{1}*0.6",
            "=SUM({c}{1}:{c}{2})",
            "=-MAX(0,{c}{3})*VLOOKUP({c}{1},Inputs!$C$1:$D$3,2)",
            "={c}{3}+{c}{4}",
            "=IF({c}{1}=0,0,{c}{5}/{c}{1})",
            "={p}{7}/(1+Inputs!$B$2)",
            "={c}{5}*{c}{7}",
            "={p}{9}+{c}{8}",
        ]
        for row in range(products * 10):
            rows = range(row // 10 * 10 + 1, row // 10 * 10 + 11)
            model.write(row, 0, 1 + row % 97)
            for column in range(1, 101):
                formula = lines[row % 10].format(*rows, c=xl_col_to_name(column), p=xl_col_to_name(column - 1))
                model.write_formula(row, column, formula, None, "")


def strip_results(path: Path, copy: Path) -> bool:
    """Returns whether the workbook has any formula."""
    found = 0
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as stripped:
        for name in original.namelist():
            content = original.read(name)
            if "worksheets/" in name:
                content, count = STORED_RESULT.subn(rb"\1", content)
                found += count
            stripped.writestr(name, content)
    return found > 0


def ours(timing: Path, path: Path, *cells: str) -> dict[str, float]:
    times: dict[str, float] = json.loads(subprocess.check_output([timing, path, *cells]))
    return times


def peer(name: str, path: Path) -> Times | None:
    command: list[str | Path] = [sys.executable, "-c", PEER_SCRIPT.format(*PEERS[name]), path, str(PEER_SECONDS)]
    try:
        done = subprocess.run(command, capture_output=True, check=True)
    except subprocess.SubprocessError:
        return None
    load, calculate = map(float, done.stderr.splitlines()[-1].split())
    return load, calculate


def libreoffice(paths: list[Path], scratch: Path) -> float:
    """Loads files that have no results, so it must calculate them, and writes each one's first sheet as CSV."""
    office = ["soffice", f"-env:UserInstallation={(scratch / 'profile').as_uri()}", "--headless"]
    return cpu_and_memory(*office, "--convert-to", "csv", "--outdir", scratch / "csv", *paths)[0]


def compare(title: str, timing: Path, paths: list[Path], office: Callable[[list[Path]], float]) -> None:
    times = {path: ours(timing, path) for path in paths}
    for name in PEERS:
        done = {path: found for path in paths if (found := peer(name, path))}
        if not done:
            print(f"{title}: {name} fails, or takes over {PEER_SECONDS} s")
            continue
        load, calculate = map(sum, zip(*done.values(), strict=True))
        our_load, our_calculate = (sum(times[path][step] for path in done) for step in ("load", "calculate"))
        print(
            f"{title}, the {len(done)} of {len(paths)} that {name} finishes: it calculates in {calculate:.2f} s and",
            f"tieout in {our_calculate:.2f} s; with loading, {load + calculate:.2f} s and {our_load + our_calculate:.2f} s",
        )
    theirs, calculating = office(paths), sum(each["calculate"] for each in times.values())
    whole = calculating + sum(each["load"] for each in times.values())
    print(
        f"{title}: LibreOffice loads and calculates in {theirs:.1f} s, and tieout in {whole:.2f} s",
        f"({theirs / whole:.1f}x), of which calculating is {calculating:.2f} s",
    )


def write_ledger(path: Path, rows: int, formula: str | None) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for row in range(rows):
            sheet.write_row(row, 0, [f"JE{row}", f"Vendor {row * 7919 % 500}", row * 104729 % 9000 + 1])
            if formula:
                sheet.write_formula(row, 3, formula.format(r=row + 1), None, "")


def growth(binary: Path, scratch: Path) -> None:
    path = scratch / "ledger.xlsx"
    for formula in ("=C{r}/SUM(C:C)", "=1000+SUM(C$1:C{r})", "=VLOOKUP(A{r},A:C,3,0)", "=COUNTIFS(B:B,B{r})"):
        costs = []
        for rows in (20_000, 200_000):
            write_ledger(path, rows, formula)
            costs.append(cpu_and_memory(binary, "show", path, "--outline"))
        (small, low), (large, high) = costs
        print(
            f"{formula} on 200,000 rows: {large:.2f} s, {large / small:.1f}x the time and {high / low:.1f}x the memory of 20,000"
        )


def main() -> None:
    options = parser(__doc__).parse_args()
    timing = options.binary.parent / "examples/timing"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, products in [("empty", 0), ("small", 10), ("large", 1000)]:
            write_model(scratch / "written.xlsx", products)
            strip_results(scratch / "written.xlsx", scratch / f"{name}.xlsx")
        # The first run makes LibreOffice's profile, and the others give the cost of starting it.
        start = min(libreoffice([scratch / "empty.xlsx"], scratch) for _ in range(3))
        print(f"LibreOffice starts in {start:.2f} s, which is left out of its times")

        def office(paths: list[Path]) -> float:
            return libreoffice(paths, scratch) - start

        real = sorted((options.data / "workbooks").glob("*.xlsx"))
        real = [scratch / path.name for path in real if strip_results(path, scratch / path.name)]
        small, theirs = ours(timing, scratch / "small.xlsx", "Inputs!B1", "Inputs!B3"), office([scratch / "small.xlsx"])
        print(
            f"10,000 formulas: a scenario takes {small['scenario'] * 1000:.2f} ms, and the first",
            f"{small['first_scenario'] * 1000:.2f} ms; LibreOffice loads and calculates in {theirs * 1000:.0f} ms",
            f"({theirs / small['scenario']:.0f}x), or {(theirs + start) * 1000:.0f} ms with its start",
        )
        compare("a million formulas", timing, [scratch / "large.xlsx"], office)
        compare("real workbooks", timing, real, office)
        growth(options.binary, scratch)


if __name__ == "__main__":
    main()
