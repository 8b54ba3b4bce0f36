"""Random formulas of every family, against LibreOffice, IronCalc and formualizer.

None of those is Excel. So a result fails if none of them gives it while two agree on another, unless the difference
is named in KNOWN.
"""

from __future__ import annotations

import random
import re
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Any

import common
import engines
import xlsxwriter
from workbooks import agree

TEXTS = ["Rent", "rent", "Travel cost", "net  sales, EU", "Fees", "o'neil-smith", "Q1 2025", "cost of sales"]
MONTH_ENDS = [43890, 44255, 44286, 44439, 44620, 44926, 44985, 45351, 45412, 45535]
CHOICES: dict[str, list[Any]] = {
    "01": [0, 1],
    "12": [1, 2],
    "123": [1, 2, 3],
    "sign": [1, -1],
    "d": [-2, -1, 0, 1, 2, 3],
    "basis": [0, 1, 2, 3, 4],
    "often": [1, 2, 4],
    "step": [0.05, 0.25, 1, 5, 100],
    "weekend": [1, 2, 7, 11, 17, '"0010001"'],
    "nums": ["Data!B1:B40"],
    "texts": ["Data!A1:A40"],
    "mixed": ["Data!E1:E40"],
    "rates": ["Data!F1:F40"],
}
QUOTED = {
    "text": TEXTS,
    "part": ["e", "s", " ", "nt", "co"],
    "wild": ["r*", "*cost*", "?ees", "*S", "t?a*"],
    "unit": ["Y", "M", "D", "YM", "MD", "YD"],
    "criterion": [">5", "<=3", "<>4", "=2", "7", ">=-100.5", "<0"],
    "textcriterion": ["rent", "<>Rent", "*s", "=Fees", "*cost*", "????", ">p", "<>*e*"],
    "typed": ["1,250.5", "12%", "$40", "(7)", "1e3", " 5 ", "3/15/2025", "2025-03-15", "15-Mar-2025", "9:30", "x"],
    "format": ["0", "0.00", "#,##0", "0.0%", "$#,##0.00;($#,##0.00)", "0.00E+00", "000000", "#,##0.0,", "0.0x", "#.##"],
    "dateformat": ["yyyy-mm-dd", "mmm yy", "d mmmm yyyy", "ddd", "dddd", "m/d/yy h:mm", "h:mm AM/PM", "yyyymm"],
}
# Where Excel differs from the others, by a part of the formula.
KNOWN = {
    "SUM(IF(Data!C1": "without the array flag Excel intersects, as only LibreOffice does",
    '"YD"': "Excel counts the leap day of the start's year, and the others that of the end's",
    "TEXTBEFORE": "only IronCalc has it, and misses a delimiter at the start when it searches backwards",
}


def slot(name: str, draw: random.Random) -> str:
    if name in CHOICES:
        return str(draw.choice(CHOICES[name]))
    if name in QUOTED:
        return f'"{draw.choice(QUOTED[name])}"'
    if name == "any":
        return slot(draw.choice(["i", "n", "text", "cell"]), draw)
    date = draw.choice([draw.choice(MONTH_ENDS), draw.randrange(43831, 45657)])
    numbers = {
        "n": f"({round(draw.uniform(-2000, 2000), draw.randrange(4))})",
        "p": round(draw.uniform(1, 2000), 2),
        "r": round(draw.uniform(0.002, 0.15), 4),
        "u": round(draw.uniform(0.03, 0.97), 3),
        "i": draw.randint(1, 9),
        "k": draw.randint(1, 40),
        "late": draw.randint(20, 40),
        "cell": f"Data!E{draw.randint(1, 40)}",
        "date": date,
        "later": date + 1461 * draw.randint(2, 4),
    }
    return str(numbers[name])


def write(path: Path, formulas: list[str], draw: random.Random) -> None:
    with xlsxwriter.Workbook(path) as book:
        sheet, data, table = (book.add_worksheet(name) for name in ("Formulas", "Data", "Table"))
        for row, formula in enumerate(formulas):
            if formula.startswith("{"):
                sheet.write_array_formula(row, 0, row, 0, f"{{={formula[1:]}", None, "")
            else:
                sheet.write_formula(row, 0, f"={formula}", None, "")
        for row in range(40):
            amount, small = round(draw.uniform(-2000, 2000), 2), draw.randint(1, 9)
            mixed = draw.choice([draw.randint(-9, 9), draw.randint(1, 9), amount / 2, "n/a", None])
            flow = draw.randint(100, 900) if row else -6000
            values = [draw.choice(TEXTS), amount, small, 43831 + 45 * row, mixed, draw.uniform(0.01, 0.2)]
            data.write_row(row, 0, [*values, 5 + row // 2 * 5 + row % 3 // 2 * (row % 2), flow])
        table.write_row(0, 0, ["Account", "Units", "Amount", None, "Account", "Units"])
        for row in range(1, 9):
            table.write_row(row, 0, [TEXTS[row % 5], draw.randint(1, 9), draw.randint(1, 900)])
        table.write_column(1, 4, ["Rent", "Fees"])
        table.write_column(1, 5, [">2", "<8"])


def same(a: Any, b: Any) -> bool:
    return a is not None and b is not None and agree(a, b, 1e-7)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--each", type=int, default=40, help="formulas from each pattern")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="also print results on which the others disagree")
    options = parser.parse_args()
    draw = random.Random(options.seed)
    patterns = (Path(__file__).parent / "formula_patterns.txt").read_text().splitlines()[1:]
    formulas = [
        re.sub(r"<(\w+)>", lambda found: slot(found[1], draw), pattern)
        for pattern in patterns
        for _ in range(options.each)
    ]
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder) / "formulas.xlsx", formulas, draw)
        results = engines.first_columns(options.binary, Path(folder) / "formulas.xlsx", "Formulas", len(formulas))
    ours, counts = results.pop("tieout"), Counter[str]()
    for index, formula in enumerate(formulas):
        theirs = {name: values[index] for name, values in results.items()}
        if ours[index] is None:
            kind = "unknown"
        # One engine's error may only mean that it lacks the function.
        elif sum(same(ours[index], value) for value in theirs.values()) > (ours[index] == engines.ERROR):
            kind = "confirmed"
        elif any(part in formula for part in KNOWN):
            kind = "named"
        else:
            kind = "outvoted" if any(same(a, b) for a, b in combinations(theirs.values(), 2)) else "disputed"
        counts[kind] += 1
        if kind == "outvoted" or options.verbose and kind != "confirmed":
            print(f"     {kind} {index // options.each}: {formula} gives {ours[index]!r}, and others {theirs}")
    total = len(formulas)
    common.conclude(
        {
            f"of {total} formulas, another engine confirms {counts['confirmed']}": counts["confirmed"] >= 0.95 * total,
            f"{counts['unknown']} are unknown, {counts['named']} differ as named, and on {counts['disputed']} no two"
            " engines agree": counts["disputed"] <= 0.01 * total,
            f"{counts['outvoted']} are outvoted": counts["outvoted"] == 0,
        }
    )


if __name__ == "__main__":
    main()
