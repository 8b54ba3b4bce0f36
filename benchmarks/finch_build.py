"""Times `tieout finch build` on a task set of Finch's size and shape, beside the least that the usual tools need.

Usage: python benchmarks/finch_build.py DATA BINARY [--tasks 172] [--keep DIR] [--sample 8]

The tasks are made from the data's workbooks and documents, for three models: one right, one with a wrong figure, and
one that damages a cell or hands in nothing. Some tasks have several files, and one has 3.7 million cells.
The usual tools are openpyxl, loading each workbook for formulas and for values, and LibreOffice with pdftoppm, drawing
three sheets of each. They are timed on every Nth ordinary task, each distinct file once, and scaled to the whole set.
"""

import io
import json
import re
import shutil
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import measuring
import openpyxl

MODELS = ("right", "slip", "careless")


def with_sheet(archive: bytes, change: Callable[[bytes], bytes]) -> bytes:
    """The workbook with its first sheet's XML changed."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as parts, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as out:
        for name in parts.namelist():
            content = parts.read(name)
            out.writestr(name, change(content) if name == "xl/worksheets/sheet1.xml" else content, compresslevel=3)
    return buffer.getvalue()


def saved(workbook: openpyxl.Workbook) -> bytes:
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def edits(source: Path) -> list[bytes]:
    """The reference and each model's output, as openpyxl saves them: a check row under the first sheet."""
    workbook = openpyxl.load_workbook(source)
    sheet = workbook.worksheets[0]
    row = sheet.max_row + 2
    sheet.cell(row, 1, "Check")
    sheet.cell(row, 2, f"=1000+COUNTA(A1:H{row - 1})")
    reference = saved(workbook)
    return [
        reference,
        with_sheet(reference, lambda xml: xml.replace(b"1000+COUNTA", b"999+1+COUNTA")),
        with_sheet(reference, lambda xml: xml.replace(b"1000+COUNTA", b"100+COUNTA")),
        with_sheet(reference, lambda xml: re.sub(rb't="n"><v>[^<]*', b't="n"><v>123456', xml, count=1)),
    ]


def ledger(total: int | None) -> bytes:
    """185,000 rows of 20 figures, written as XML because openpyxl would take minutes."""
    rows = [
        "<row>" + "".join(f"<c><v>{row * (c + 3) % 99991}</v></c>" for c in range(20)) + "</row>"
        for row in range(185_000)
    ]
    rows.append("" if total is None else f"<row><c><v>{total}</v></c></row>")
    head = '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
    return with_sheet(saved(openpyxl.Workbook()), lambda _: f"{head}{''.join(rows)}</sheetData></worksheet>".encode())


def make_set(data: Path, folder: Path, count: int) -> None:
    workbooks = [path for path in sorted((data / "workbooks").glob("*.xlsx")) if measuring.openpyxl_opens(path)]
    documents = sorted((data / "documents").glob("*.pdf")) + sorted((data / "documents").glob("*.docx"))
    made: dict[Path, list[bytes]] = {}
    lines = []
    for number in range(count):
        files = folder / "tasks" / "files" / str(number)
        files.mkdir(parents=True)
        if number == count - 1:
            (files / f"{number}_src_0.xlsx").write_bytes(ledger(None))
            answers = [ledger(total) for total in (1250, 1250, 7250, 125)]
        else:
            source = workbooks[number % len(workbooks)]
            if source not in made:
                made[source] = edits(source)
            answers = made[source]
            extras = [workbooks[number * 7 % len(workbooks)]] if number % 6 == 0 else []
            extras += [documents[number // 10 % len(documents)]] if number % 10 == 0 else []
            for index, path in enumerate([source, *extras]):
                shutil.copyfile(path, files / f"{number}_src_{index}{path.suffix}")
        task = {
            "id": str(number),
            "instruction_en": "Add a check row.",
            "source_files": sorted(p.name for p in files.iterdir()),
        }
        lines.append(json.dumps({**task, "reference_outputs": {"files": [f"{number}_ref_0.xlsx"]}}) + "\n")
        (files / f"{number}_ref_0.xlsx").write_bytes(answers[0])
        for model, answer in zip(MODELS, answers[1:], strict=True):
            (folder / "outputs" / model).mkdir(parents=True, exist_ok=True)
            if model != "careless" or number % 8:
                (folder / "outputs" / model / f"{number}.xlsx").write_bytes(answer)
    (folder / "tasks" / "tasks.jsonl").write_text("".join(lines))


def usual_tools(paths: list[Path], scratch: Path) -> float:
    start = time.perf_counter()
    for path in paths:
        for values in (False, True):
            openpyxl.load_workbook(path, data_only=values)
        pages = ["pdftoppm", "-png", "-r", "96", "-l", "3", "-W", "2000", "-H", "2000"]
        subprocess.run(
            [*pages, measuring.libreoffice_pdf(path, scratch), scratch / "page"], capture_output=True, check=True
        )
    return time.perf_counter() - start


def main() -> None:
    parser = measuring.parser(__doc__)
    parser.add_argument("--tasks", type=int, default=172)
    parser.add_argument("--keep", type=Path, help="keep the task set here, and use it again if it is there")
    parser.add_argument("--sample", type=int, default=8, help="how many tasks the usual tools are timed on")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        folder = arguments.keep or scratch
        if not (folder / "tasks" / "tasks.jsonl").exists():
            make_set(arguments.data, folder, arguments.tasks)
        places = [
            "--dataset-dir",
            folder / "tasks",
            "--output-dir",
            folder / "outputs",
            "--target-dir",
            scratch / "set",
        ]
        (first, peak), (second, _) = (
            measuring.time_and_memory(arguments.binary, "finch", "build", *places) for _ in range(2)
        )
        print(f"{arguments.tasks} tasks, 3 models: {first:.1f} s and {peak:.0f} MB; again, unchanged: {second:.1f} s")
        if not arguments.sample:
            return
        usual_tools([folder / "tasks" / "files" / "0" / "0_ref_0.xlsx"], scratch)  # LibreOffice makes its profile.
        ids = range(0, arguments.tasks - 1, max(arguments.tasks // arguments.sample, 1))[: arguments.sample]
        paths = [p for n in ids for p in (*folder.glob(f"tasks/files/{n}/*.xlsx"), *folder.glob(f"outputs/*/{n}.xlsx"))]
        a_task = usual_tools(paths, scratch) / len(ids)
        print(f"The usual tools: {a_task:.1f} s a task on {len(ids)} tasks, so {a_task * arguments.tasks / first:.0f}x")


if __name__ == "__main__":
    main()
