"""Answer keys, on real agents' outputs and on the made-up desk tasks. Each part runs if the data has its folder."""

from __future__ import annotations

import csv
import json
import shutil
import tempfile
from collections import Counter
from copy import copy
from pathlib import Path

import common
import openpyxl

Verdicts = dict[tuple[str, str], common.Json]
Targets = dict[str, bool]


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / max(total, 1):.1%})"


def tally(verdicts: Verdicts, labels: list[dict[str, str]]) -> Counter[tuple[str, str]]:
    """How often each label met each outcome."""
    return Counter((row["label"], verdicts[row["task"], row["model"]]["outcome"]) for row in labels)


def imported(binary: Path, benchmark: str, folder: Path, scratch: Path, max_bytes: int | None = None) -> Path:
    dataset = scratch / benchmark
    common.run(binary, "import", benchmark, folder, "--out", dataset)
    if max_bytes is not None:
        lines = (dataset / "tasks.jsonl").read_text(encoding="utf-8").splitlines()
        sizes = [max(p.stat().st_size for p in (dataset / "files" / json.loads(x)["id"]).iterdir()) for x in lines]
        small = [line for line, size in zip(lines, sizes) if size <= max_bytes]
        (dataset / "tasks.jsonl").write_text("\n".join(small), encoding="utf-8")
    return dataset


def spreadsheetbench(binary: Path, folder: Path, scratch: Path, max_bytes: int | None) -> Targets:
    dataset = imported(binary, "spreadsheetbench", folder, scratch, max_bytes)
    by_import = common.verdicts(binary, dataset, folder / "outputs")
    shutil.rmtree(dataset / "keys")
    by_rules = common.verdicts(binary, dataset, folder / "outputs")
    disputed = {(row["task"], row["model"]) for row in rows_of(folder / "disputed.tsv")}
    every = [row for row in rows_of(folder / "labels.tsv") if (row["task"], row["model"]) in by_import]
    reproduced = [row for row in every if row["reproduced"] == "yes"]
    for row in reproduced:
        task = by_import[row["task"], row["model"]]
        if task["outcome"] != row["label"]:
            print(f"     {row['task']} {row['model']}: {row['label']} there, {task['outcome']} here")
    print(f"     derived keys, all {len(every)} rows, as (label, outcome): {sorted(tally(by_rules, every).items())}")

    counts = tally(by_import, reproduced)
    decided = sum(count for (_, outcome), count in counts.items() if outcome in ("pass", "fail"))
    agreeing = counts["pass", "pass"] + counts["fail", "fail"]
    plain = [row for row in reproduced if (row["task"], row["model"]) not in disputed]
    counts = tally(by_rules, plain)
    passes, fails = (sum(row["label"] == label for row in plain) for label in ("pass", "fail"))
    return {
        f"imported keys decide {share(decided, len(reproduced))}": decided >= 0.98 * len(reproduced),
        f"and agree with the checker on {share(agreeing, decided)}": agreeing >= 0.95 * decided,
        f"derived keys pass {share(counts['pass', 'pass'], passes)} of its passes": counts["pass", "pass"]
        >= 0.8 * passes,
        f"and fail {share(counts['pass', 'fail'], passes)}": counts["pass", "fail"] <= 0.02 * passes,
        f"they pass {share(counts['fail', 'pass'], fails)} of its fails": counts["fail", "pass"] <= 0.03 * fails,
        f"and fail {share(counts['fail', 'fail'], fails)}": counts["fail", "fail"] >= 0.7 * fails,
    }


def desk(binary: Path, folder: Path) -> Targets:
    labels = rows_of(folder / "labels.tsv")
    right, wrong = ([row for row in labels if row["label"] == label] for label in ("pass", "fail"))
    derived = common.verdicts(binary, folder / "tasks", folder / "outputs")
    written = common.verdicts(
        binary, folder / "tasks", folder / "outputs", "--keys", Path(__file__).parent / "desk_keys"
    )
    by_rules, by_hand = tally(derived, labels), tally(written, labels)
    pairs = [(good, bad) for good in right for bad in wrong if good["task"] == bad["task"]]
    ranked = sum(
        derived[good["task"], good["model"]]["credit"] > derived[bad["task"], bad["model"]]["credit"]
        for good, bad in pairs
    )
    return {
        f"desk, derived keys: {share(by_rules['pass', 'pass'], len(right))} right answers pass": by_rules[
            "pass", "pass"
        ]
        >= 0.7 * len(right),
        f"{by_rules['pass', 'fail']} fail, and {by_rules['fail', 'pass']} wrong ones pass": not (
            by_rules["pass", "fail"] or by_rules["fail", "pass"]
        ),
        f"{share(by_rules['fail', 'fail'], len(wrong))} wrong ones fail": by_rules["fail", "fail"] >= 0.85 * len(wrong),
        f"a right answer has more credit than a wrong one in {share(ranked, len(pairs))}": ranked >= 0.95 * len(pairs),
        f"written keys: {share(by_hand['pass', 'pass'], len(right))} right answers pass": by_hand["pass", "pass"]
        >= 0.9 * len(right),
        f"and {share(by_hand['fail', 'fail'], len(wrong))} wrong ones fail": by_hand["fail", "fail"] == len(wrong),
    }


def strip(reference: Path, source: Path, what: str, out: Path) -> None:
    """Saves the reference's values without its charts, its pivot tables, or the formatting that it adds."""
    book, given = openpyxl.load_workbook(reference), openpyxl.load_workbook(source)
    for sheet in book.worksheets:
        if what == "chart":
            sheet._charts = []
        elif what == "pivot":
            sheet._pivots = []
        elif sheet.title in given:
            sheet.conditional_formatting = given[sheet.title].conditional_formatting
            for cell in (cell for row in sheet.iter_rows() for cell in row):
                old = given[sheet.title][cell.coordinate]
                cell.font, cell.fill, cell.number_format = copy(old.font), copy(old.fill), old.number_format
    out.parent.mkdir(parents=True, exist_ok=True)
    book.save(out)


def pairs(binary: Path, folder: Path, scratch: Path) -> Targets:
    """The words that say what a task asks for are this check's own, and not the rules'."""
    asking = {
        "chart": ["chart"],
        "pivot": ["create a pivot table"],
        "format": ["highlight the", "red fill", "accounting type", "accounting number type", "mark the"],
    }
    outputs, lacking = scratch / "pairs", []
    for task in map(json.loads, (folder / "tasks.jsonl").read_text(encoding="utf-8").splitlines()):
        source, reference = (next((folder / "files" / task["id"]).glob(f"*_{side}_0.*")) for side in ("src", "ref"))
        for model, file in (("source", source), ("reference", reference)):
            (outputs / model).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, outputs / model / f"{task['id']}{file.suffix}")
        for what, phrases in asking.items():
            if any(phrase in task["instruction_en"].lower() for phrase in phrases):
                strip(reference, source, what, outputs / f"no_{what}" / f"{task['id']}.xlsx")
                lacking.append((task["id"], f"no_{what}"))
    verdicts = common.verdicts(binary, folder, outputs)
    sources, references = (
        Counter(task["outcome"] for (_, name), task in verdicts.items() if name == model)
        for model in ("source", "reference")
    )
    passing = [key for key in lacking if verdicts[key]["outcome"] == "pass"]
    return {
        f"pairs, derived keys: sources {dict(sources)}": sources["pass"] == 0,
        f"references {dict(references)}": references["fail"] == 0,
        f"of {len(lacking)} outputs that lack a chart, pivot or format, these pass: {passing}": not passing,
    }


def ib_bench(binary: Path, folder: Path, scratch: Path) -> Targets:
    verdicts = common.verdicts(binary, imported(binary, "ib-bench", folder / "tasks", scratch), folder / "outputs")
    counts: Counter[str] = Counter()
    for path in sorted(folder.glob("scores/*/*.json")):
        ours = {check["id"]: check for check in verdicts.get((path.stem, path.parent.name), {}).get("checks", [])}
        for theirs in json.loads(path.read_text(encoding="utf-8"))["criteria"]:
            if theirs.get("match_type") != "excel_cell_value" or theirs["id"] not in ours:
                continue
            status = ours[theirs["id"]]["status"]
            agrees = status == ("met" if theirs["passed"] else "unmet")
            if theirs.get("actual") in (None, ""):
                counts[f"no stored value, {status} here"] += 1
            else:
                counts["agree" if agrees else "differ"] += 1
                if not agrees:
                    print(f"     {path.stem} {path.parent.name} {theirs['details']}: {ours[theirs['id']]['findings']}")
    return {f"ib-bench cell checks: {dict(counts)}": counts["differ"] == 0}


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=["spreadsheetbench", "desk", "pairs", "ib-bench"])
    parser.add_argument("--max-bytes", type=int, help="leave out SpreadsheetBench's larger tasks, for a quick run")
    options = parser.parse_args()
    parts = [part for part in options.parts if (options.data / part).is_dir()]
    targets: Targets = {}
    with tempfile.TemporaryDirectory() as name:
        binary, data, scratch = options.binary, options.data, Path(name)
        if "spreadsheetbench" in parts:
            targets |= spreadsheetbench(binary, data / "spreadsheetbench", scratch, options.max_bytes)
        if "desk" in parts:
            targets |= desk(binary, data / "desk")
        if "pairs" in parts:
            targets |= pairs(binary, data / "pairs", scratch)
        if "ib-bench" in parts:
            targets |= ib_bench(binary, data / "ib-bench", scratch)
    common.conclude(targets)


if __name__ == "__main__":
    main()
