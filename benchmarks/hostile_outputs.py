"""Outputs made to hang or exhaust a grader: their time and memory together, and that only the good one passes.

It makes all of its files, so DATA is not used.
"""

import io
import json
import struct
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import measuring
import openpyxl


def workbook(cells: dict[str, object]) -> bytes:
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for address, value in {"A1": "Revenue", "B1": 1200, "A2": "Cost", "B2": 700, **cells}.items():
        book.worksheets[0][address] = value
    book.save(buffer)
    return buffer.getvalue()


def padded(archive: bytes, part: str, megabytes: int) -> bytes:
    """The archive, with one part blown up by spaces."""
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(archive)) as parts,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out,
    ):
        for name in set(parts.namelist()) - {part}:
            out.writestr(name, parts.read(name))
        with out.open(part, "w", force_zip64=True) as blown_up:
            for _ in range(megabytes):
                blown_up.write(b" " * 2**20)
    return buffer.getvalue()


def huge_png() -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 40_000, 40_000, 1, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(5001 * 40_000), 1)) + chunk(b"IEND", b"")


def hostile() -> dict[str, bytes]:
    plain = workbook({})
    chain: dict[str, object] = {f"D{row}": f"=D{row - 1}+1" for row in range(2, 100_002)}
    return {
        "empty.xlsx": b"",
        "cut.xlsx": plain[: len(plain) // 2],
        "prose.xlsx": b"I added the profit, which is 500.",
        "corners.xlsx": workbook({"XFD1048576": 1}),
        "circular.xlsx": workbook({"A3": "Profit", "B3": "=B3+B1"}),
        "brackets.xlsx": workbook({"A3": "Profit", "B3": "=" + "(" * 4000 + "1" + ")" * 4000}),
        "sequence.xlsx": workbook({"A3": "Profit", "B3": "=SUM(_xlfn.SEQUENCE(1048576,16384))"}),
        "chain.xlsx": workbook({**chain, "A3": "Profit", "B3": "=D100001"}),
        "archive.xlsx": padded(plain, "xl/worksheets/sheet1.xml", 1600),
        "word.docx": padded(plain, "word/document.xml", 300),
        "image.png": huge_png(),
        "broken.pdf": b"%PDF-1.7\n1 0 obj<</Type/Catalog/Pages 1 0 R/Kids[1 0 R]>>endobj\ntrailer<</Root 1 0 R>>",
    }


def main() -> None:
    binary = measuring.parser(__doc__).parse_args().binary
    reference = workbook({"A3": "Profit", "B3": "=B1-B2"})
    outputs = {**hostile(), "good.xlsx": reference}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        files = {"tasks/source.xlsx": workbook({}), "tasks/reference.xlsx": reference}
        task = {"source_files": ["source.xlsx"], "reference_outputs": {"files": ["reference.xlsx"]}}
        files["tasks/tasks.jsonl"] = "\n".join(json.dumps({"id": Path(name).stem, **task}) for name in outputs).encode()
        for name, content in {**files, **{f"outputs/model/{name}": data for name, data in outputs.items()}}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        places: list[str | Path] = ["--dataset-dir", folder / "tasks", "--output-dir", folder / "outputs"]
        seconds, megabytes = measuring.time_and_memory(
            binary, "finch", "run", *places, "--target-dir", folder / "eval_set"
        )
        tasks = json.loads((folder / "eval_set" / "model" / "verdicts.json").read_text())["tasks"]
    for task in tasks:
        print(f"{task['id']:10} {task['outcome']:7} {str(task['reason']).splitlines()[0][:120]}")
    print(f"{seconds:.1f} s and {megabytes:.0f} MB")
    passed = [task["id"] for task in tasks if task["outcome"] == "pass"]
    sys.exit(0 if passed == ["good"] else 1)


if __name__ == "__main__":
    main()
