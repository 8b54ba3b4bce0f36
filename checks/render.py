"""Checks that every workbook, PDF and docx in a data folder is drawn, and that every document but a scan gives text.

Usage: python checks/render.py DATA BINARY
"""

import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

DRAWN = {".xlsx", ".xlsm", ".xls", ".pdf", ".docx"}
WITH_TEXT = {".pdf", ".docx", ".doc", ".pptx"}


def least_text(path: Path) -> int:
    """How many characters a document must give. A short memo has no more than its own."""
    if path.suffix.lower() != ".docx":
        return 500
    with zipfile.ZipFile(path) as package:
        body = ElementTree.fromstring(package.read("word/document.xml"))
    return min(500, sum(len(run.text or "") for run in body.iterfind(".//{*}t")))


def problem(binary: Path, path: Path) -> str | None:
    if path.suffix.lower() in WITH_TEXT:
        shown = subprocess.run([binary, "show", path], capture_output=True, text=True, check=False)
        if shown.returncode != 0 or (
            len(shown.stdout) < least_text(path) and "scan" not in shown.stdout + shown.stderr
        ):
            return f"{path}: no text. {shown.stderr}"
    if path.suffix.lower() not in DRAWN:
        return None
    with tempfile.TemporaryDirectory() as out:
        command: list[str | Path] = [binary, "render", path, "--out", out, "--max-tiles", "2"]
        drawn = subprocess.run(command, capture_output=True, text=True, check=False)
        pictures = sorted(Path(out).iterdir(), key=lambda picture: picture.stat().st_size)
        if drawn.returncode != 0 or not pictures:
            return f"{path}: not drawn. {drawn.stderr}"
        with Image.open(pictures[-1]) as largest:
            if max(largest.size) > 2000 or largest.getcolors(20) is not None:
                return f"{path}: {pictures[-1].name} is blank or too large"
    return None


def main() -> None:
    data, binary = Path(sys.argv[1]), Path(sys.argv[2])
    paths = sorted(path for path in data.rglob("*") if path.suffix.lower() in DRAWN | WITH_TEXT)
    with ThreadPoolExecutor(2) as pool:
        problems = [found for found in pool.map(lambda path: problem(binary, path), paths) if found]
    print(*problems, f"{len(paths) - len(problems)} of {len(paths)} files are drawn or give their text", sep="\n")
    sys.exit(1 if problems or not paths else 0)


if __name__ == "__main__":
    main()
