import io

import pytest
import xlsxwriter

REVENUE = [1200, 1850, 990, 2400, 3100]
COST = [700, 1100, 410, 1950, 1300]


def sales(profit=None, stored=None, more=None):
    """A sales table. `profit` gives each row's formula, and `stored` the result that the file claims for it."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        sheet = workbook.add_worksheet("Sales")
        sheet.write_row(0, 0, ["Region", "Revenue", "Cost"] + (["Profit"] if profit else []))
        for row, amounts in enumerate(zip(REVENUE, COST), 1):
            sheet.write_row(row, 0, [f"Region {row}", *amounts])
            if profit:
                sheet.write_formula(row, 3, profit(row + 1), None, stored(*amounts) if stored else "")
        if more:
            more(sheet)
    return buffer.getvalue()


def right(row):
    return f"=B{row}-C{row}"


def wrong(row):
    return f"=B{row}+C{row}"


@pytest.fixture
def task(tmp_path):
    """The paths of a source and its reference."""
    paths = {"source": tmp_path / "source é.xlsx", "reference": tmp_path / "reference.xlsx"}
    paths["source"].write_bytes(sales())
    paths["reference"].write_bytes(sales(right, lambda revenue, cost: revenue - cost))
    return paths
