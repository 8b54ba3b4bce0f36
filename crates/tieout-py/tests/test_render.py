import subprocess
import sys
from pathlib import Path

import tieout
import xlsxwriter
from conftest import sales


def by_command(file, out):
    command = [sys.executable, "-m", "tieout", "render", file, "--out", out]
    lines = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout.splitlines()
    return [(caption, Path(path).read_bytes()) for path, caption in (line.split("\t") for line in lines)]


def test_render_gives_the_commands_pictures(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "tall.xlsx") as workbook:
        sheet = workbook.add_worksheet("Sales")
        sheet.write_column(0, 0, range(100))
        chart = workbook.add_chart({"type": "line"})
        chart.add_series({"values": "=Sales!$A$1:$A$100"})
        chart.set_size({"height": 1700})
        sheet.insert_chart("C2", chart)
    (tmp_path / "table.png").write_bytes(tieout.render(sales())[0].data)
    (tmp_path / "memo.md").write_text("![Sales](table.png)")
    for name, last in [("tall.xlsx", "Sales chart 1"), ("memo.md", "image 1")]:
        pictures = [(picture.caption, picture.data) for picture in tieout.render(tmp_path / name)]
        assert pictures == by_command(tmp_path / name, tmp_path / "out") and pictures[-1][0] == last
