"""What the checks over real files share."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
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


def grade(binary: Path, source: Path | None, reference: Path, output: Path, instruction: str | None = None) -> Json:
    options: list[str | Path] = ["--source", source] if source else []
    options += ["--instruction", instruction] if instruction else []
    result: Json = json.loads(run(binary, "grade", "--json", "--reference", reference, "--output", output, *options))
    return result


def verdicts(binary: Path, dataset: Path, outputs: Path, *options: str | Path) -> dict[tuple[str, str], Json]:
    """What a run by the rules says of each task and model."""
    with tempfile.TemporaryDirectory() as target:
        places: list[str | Path] = ["--dataset-dir", dataset, "--output-dir", outputs, "--target-dir", target]
        run(binary, "finch", "run", "--no-prompts", *places, *options)
        saved = [json.loads(path.read_text(encoding="utf-8")) for path in Path(target).glob("*/verdicts.json")]
    return {(task["id"], results["model"]): task for results in saved for task in results["tasks"]}


def conclude(targets: dict[str, bool]) -> None:
    """Prints each measured figure, and fails if one misses its target."""
    for line, met in targets.items():
        print(f"{'ok  ' if met else 'MISS'} {line}")
    sys.exit(0 if all(targets.values()) else 1)
