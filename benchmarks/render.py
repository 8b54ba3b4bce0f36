"""Sets `tieout render` beside LibreOffice with pdftoppm: speed, and the numbers that Tesseract reads back.

Usage: python benchmarks/render.py DATA BINARY [--every N]

For speed, both draw the top left of every sheet at 144 dpi, in a process of their own for each workbook.
For legibility, LibreOffice prints the range of our first picture at the same scale.
"""

import json
import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import measuring
import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.cell import coordinate_to_tuple

# Short numbers would be found by chance, and among our row headings.
NUMBER = re.compile(r"\d[\d,.]{2,}\d")


def run(*command: str | Path) -> str:
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stdout


def time_both(binary: Path, path: Path, scratch: Path) -> tuple[float, float]:
    """Seconds for every sheet of one workbook: ours, then LibreOffice's."""
    start = time.perf_counter()
    run(binary, "render", path, "--out", scratch / "timed", "--max-tiles", "1")
    middle = time.perf_counter()
    pdf = measuring.libreoffice_pdf(path, scratch)
    run("pdftoppm", "-png", "-r", "144", "-W", "2000", "-H", "1560", pdf, scratch / "timed" / "page")
    return middle - start, time.perf_counter() - middle


def print_only(path: Path, sheet: str, cells: str, target: Path) -> None:
    """Saves a copy that prints just these cells, unscaled, on one page."""
    workbook = openpyxl.load_workbook(path, data_only=True)
    for other in workbook.sheetnames:
        if other != sheet:
            del workbook[other]
    page = workbook[sheet]
    workbook.active = 0
    page.print_area = cells
    page.print_title_rows = page.print_title_cols = None
    page.row_breaks.brk = page.col_breaks.brk = []
    page.sheet_properties.pageSetUpPr = None
    page.page_setup = type(page.page_setup)(page, scale=100, orientation="landscape", paperSize=8)
    page.page_margins = type(page.page_margins)(0.1, 0.1, 0.1, 0.1, 0, 0)
    workbook.save(target)


def numbers_read(pictures: list[Path]) -> Counter[str]:
    return Counter(NUMBER.findall(" ".join(run("tesseract", picture, "-") for picture in pictures)))


def read_back(binary: Path, path: Path, scratch: Path) -> tuple[int, int, int]:
    """The numbers shown in our first picture, and how many of them Tesseract finds in ours and in LibreOffice's."""
    first = run(binary, "render", path, "--out", scratch / "read", "--max-tiles", "1").splitlines()[0]
    picture, caption = first.split("\t")
    sheet, cells = caption.rsplit(" ", 1)
    if cells == "chart":
        return 0, 0, 0
    left, top, right, bottom = range_boundaries(cells)
    shown: Counter[str] = Counter()
    for line in run(binary, "show", path, "--json").splitlines():
        cell = json.loads(line)
        row, column = coordinate_to_tuple(cell["cell"])
        if cell["sheet"] == sheet and top <= row <= bottom and left <= column <= right:
            shown.update(NUMBER.findall(cell["shown"]) if isinstance(cell["value"], int | float) else [])
    print_only(path, sheet, cells, scratch / "part.xlsx")
    run(
        "pdftoppm",
        "-png",
        "-r",
        "144",
        measuring.libreoffice_pdf(scratch / "part.xlsx", scratch, "pdf"),
        scratch / "read" / "page",
    )
    theirs = numbers_read(sorted((scratch / "read").glob("page*.png"))[:4])
    for page in (scratch / "read").glob("page*.png"):
        page.unlink()
    return shown.total(), (shown & numbers_read([Path(picture)])).total(), (shown & theirs).total()


def main() -> None:
    parser = measuring.parser(__doc__)
    parser.add_argument("--every", type=int, default=6, help="take every Nth workbook")
    arguments = parser.parse_args()
    paths = sorted((arguments.data / "workbooks").glob("*.xlsx"))[:: arguments.every]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        measuring.libreoffice_pdf(paths[0], scratch)
        ours, theirs = map(sum, zip(*(time_both(arguments.binary, path, scratch) for path in paths), strict=True))
        print(
            f"{len(paths)} workbooks: tieout {ours:.2f} s, LibreOffice and pdftoppm {theirs:.1f} s, {theirs / ours:.0f}x"
        )
        counts = [read_back(arguments.binary, path, scratch) for path in paths]
    shown, from_ours, from_theirs = map(sum, zip(*counts, strict=True))
    print(f"Tesseract reads {from_ours} of {shown} shown numbers from our pictures, {from_theirs} from LibreOffice's")


if __name__ == "__main__":
    main()
