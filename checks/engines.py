"""Other engines, as yardsticks: LibreOffice, and IronCalc and formualizer from their Python packages."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import common

ERROR = "#error"
RECALCULATE_ON_LOAD = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load"><prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item>
</oor:items>"""


def libreoffice(paths: Iterable[Path], folder: Path) -> Path:
    """Recalculates workbooks, and gives the folder in which they are saved under their own names."""
    settings = folder / "profile/user/registrymodifications.xcu"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(RECALCULATE_ON_LOAD)
    office = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    subprocess.run(
        [*office, "--convert-to", "xlsx", "--outdir", folder / "office", *paths], capture_output=True, check=True
    )
    return folder / "office"


def alike_errors(value: Any) -> Any:
    """Engines differ in which error they give."""
    is_error = isinstance(value, dict) or isinstance(value, str) and value.startswith("#")
    return ERROR if is_error else value


def first_columns(binary: Path, path: Path, sheet: str, rows: int) -> dict[str, list[Any]]:
    """Each engine's results in a sheet's first column. Ours are `None` where they are unknown."""
    import formualizer
    import ironcalc

    def shown(path: Path, values: str) -> list[Any]:
        cells = common.show(binary, path, "--values", values)
        return [cells.get((sheet, f"A{row}"), {"value": ""})["value"] for row in range(1, rows + 1)]

    iron = ironcalc.load_from_xlsx(str(path))
    iron.evaluate()
    fast = formualizer.load_workbook(str(path))
    fast.set_temporal_egress("serial")
    fast.evaluate_all()
    index = fast.sheet_names.index(sheet)
    results = {
        "tieout": shown(path, "computed"),
        "LibreOffice": shown(libreoffice([path], path.parent) / path.name, "stored"),
        "IronCalc": [iron.get_cell_value(index, row, 1) for row in range(1, rows + 1)],
        "formualizer": [fast.get_value(sheet, row, 1) for row in range(1, rows + 1)],
    }
    return {name: [alike_errors(value) for value in values] for name, values in results.items()}
