"""What the checks over real files share."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

# openpyxl warns of each part of a real workbook that it drops.
warnings.filterwarnings("ignore", module="openpyxl")

Json = dict[str, Any]


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="a folder of real files")
    arguments.add_argument("binary", type=Path, help="the tieout program")
    return arguments


def workbooks(folder: Path, max_bytes: int | None = None) -> list[Path]:
    """The workbooks in the folder's `workbooks`, or else in the folder itself."""
    folder = folder / "workbooks" if (folder / "workbooks").is_dir() else folder
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in {".xlsx", ".xlsm", ".xls"})
    if not paths:
        sys.exit(f"{folder} holds no workbook")
    return [path for path in paths if max_bytes is None or path.stat().st_size <= max_bytes]


def run(binary: Path, *arguments: str | Path) -> str:
    done = subprocess.run([binary, *arguments], capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise RuntimeError(f"tieout {' '.join(map(str, arguments))} ended with {done.returncode}: {done.stderr}")
    return done.stdout


def show(binary: Path, path: Path, *options: str | Path) -> dict[tuple[str, str], Json]:
    lines = run(binary, "show", path, "--json", *options).split("\n")
    return {(cell["sheet"], cell["cell"]): cell for cell in map(json.loads, filter(None, lines))}


def grade(binary: Path, source: Path | None, reference: Path, output: Path) -> Json:
    options: list[str | Path] = ["--source", source] if source else []
    result: Json = json.loads(run(binary, "grade", "--json", "--reference", reference, "--output", output, *options))
    return result


def conclude(targets: dict[str, bool]) -> None:
    """Prints each measured figure, and fails if one misses its target."""
    for line, met in targets.items():
        print(f"{'ok  ' if met else 'MISS'} {line}")
    sys.exit(0 if all(targets.values()) else 1)
