"""Finch from files to verdicts: on a real dataset by the rules and by a mock judge, and what reaches the prompt."""

import json
import random
import shutil
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import common
import openpyxl
from mocks import completion, serving

WRONG_NUMBER = 86421357.75
MAX_TEXT_CHARS, MAX_IMAGES = 200_000, 40


def analyses(eval_set: Path) -> dict[str, list[tuple[str, str]]]:
    """Each model's column of analyses as openpyxl reads it: the type and the content."""

    def column(path: Path) -> list[tuple[str, str]]:
        header, *rows = openpyxl.load_workbook(path).worksheets[0].rows
        at = [cell.value for cell in header].index("detailed_analysis")
        return [(row[at].data_type, row[at].value) for row in rows]

    return {path.parent.name: column(path) for path in sorted(eval_set.glob("*/results.xlsx"))}


def check_dataset(binary: Path, dataset: Path, work: Path) -> dict[str, bool]:
    places: list[str | Path] = ["--dataset-dir", dataset, "--output-dir", dataset / "outputs", "--target-dir", work]
    tasks, models = len(list((dataset / "files").iterdir())), len(list((dataset / "outputs").iterdir()))
    common.run(binary, "finch", "run", *places, "--judge", "rules")
    by_rules = [len(rows) for rows in analyses(work).values()]
    paths: list[str] = []

    def judge(path: str, _: bytes) -> tuple[str, bytes]:
        paths.append(path)
        return completion([], json.dumps({"score": 1, "detailed_analysis": "=1+1"}))

    with serving(judge) as url:
        azure = [
            "--judge",
            "llm",
            "--model",
            "j",
            "--azure-endpoint",
            url,
            "--api-version",
            "2025-01-01",
            "--api-key",
            "k",
        ]
        common.run(binary, "finch", "run", *places, *azure)
        calls = len(paths)
        common.run(binary, "finch", "run", *places, *azure)
    by_model = analyses(work).values()
    texts = sum(rows.count(("s", "=1+1")) for rows in by_model)
    address = "/openai/deployments/j/chat/completions?api-version=2025-01-01"
    return {
        f"rows for each model by the rules: {by_rules}": by_rules == [tasks] * models,
        f"by a judge: {list(map(len, by_model))}": list(map(len, by_model)) == by_rules,
        f"{calls} calls to {set(paths)}": set(paths) == {address},
        f"{len(paths) - calls} calls when run again": len(paths) == calls,
        f"{texts} analyses of =1+1 are text": texts == calls,
    }


def plant_wrong_number(work: Path, numbered: tuple[int, Path]) -> common.Json | None:
    """Makes a task without a source, whose output is the reference with one number changed."""
    number, reference = numbered
    try:
        book = openpyxl.load_workbook(reference)
    except (KeyError, zipfile.BadZipFile):
        return None
    cells = [cell for sheet in book.worksheets for cell in sheet._cells.values() if type(cell.value) in (int, float)]
    if not cells:
        return None
    random.Random(reference.name).choice(cells).value = WRONG_NUMBER
    book.save(work / "outputs" / "m" / f"{number}.xlsx")
    shutil.copyfile(reference, work / "tasks" / f"{number}_ref.xlsx")
    return {
        "id": number,
        "instruction_en": "Make the workbook.",
        "reference_outputs": {"files": [f"{number}_ref.xlsx"]},
    }


def check_prompts(binary: Path, paths: list[Path], work: Path) -> dict[str, bool]:
    for folder in ("tasks", "outputs/m"):
        (work / folder).mkdir(parents=True)
    with ProcessPoolExecutor() as pool:
        tasks = list(filter(None, pool.map(partial(plant_wrong_number, work), enumerate(paths))))
    (work / "tasks" / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    places: list[str | Path] = ["--dataset-dir", work / "tasks", "--output-dir", work / "outputs"]
    common.run(binary, "finch", "build", *places, "--target-dir", work / "set")
    shown = within = 0
    with (work / "set" / "m" / "content_parts.jsonl").open(encoding="utf-8") as lines:
        for line in map(json.loads, lines):
            texts = [part["text"] for part in line["content_parts"] if part["type"] == "text"]
            shown += any(f"found {WRONG_NUMBER}" in text for text in texts)
            within += sum(map(len, texts)) <= MAX_TEXT_CHARS and len(line["content_parts"]) - len(texts) <= MAX_IMAGES
    return {
        f"with no source, one wrong number is a disagreement in {shown} of {len(tasks)} prompts": shown == len(tasks),
        f"{within} are within the limits": within == len(tasks),
    }


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--max-bytes", type=int, help="leave out larger workbooks, for a quick run")
    options = parser.parse_args()
    paths = [path for path in common.workbooks(options.data, options.max_bytes) if path.suffix.lower() == ".xlsx"]
    with tempfile.TemporaryDirectory() as folder:
        targets = check_dataset(options.binary, options.data / "pairs", Path(folder) / "eval_set")
        targets |= check_prompts(options.binary, paths, Path(folder))
    common.conclude(targets)


if __name__ == "__main__":
    main()
