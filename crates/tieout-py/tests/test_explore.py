import datetime

import openpyxl
import pytest
import tieout


@pytest.fixture
def model(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Loan terms"
    for row in [("Rate", 0.05), ("Interest", "=B1*1000"), ("Start", 1), ("Note", '=IF(ISTEXT(B3),"text",YEAR(B3))')]:
        book.active.append(row)
    book.save(tmp_path / "model.xlsx")
    return tmp_path / "model.xlsx"


def test_whatif_takes_numbers_dates_and_texts(model):
    (interest,) = tieout.whatif(model, {"Loan terms!B1": 0.11})["values"]
    assert (interest["cell"], interest["row_label"], interest["before"], interest["after"]) == (
        "B2",
        "Interest",
        50,
        110,
    )
    for value, expected in [(datetime.date(2027, 3, 1), 2027), ("5", "text"), (None, 1900)]:
        assert tieout.whatif(model, {"B3": value}, "B4")["values"][0]["after"] == expected


def test_trace_goes_both_ways(model):
    assert [step["row_label"] for step in tieout.trace(model, "B2")["cells"]] == ["Interest", "Rate"]
    assert [step["cell"] for step in tieout.trace(model, "B1", dependents=True)["cells"]] == ["B1", "B2"]


def test_a_bad_question_names_the_file_and_the_cure(model):
    with pytest.raises(tieout.Error, match="model.xlsx.*its sheets are Loan terms"):
        tieout.whatif(model, {"Inputs!B1": 1})
    with pytest.raises(tieout.Error, match="finite"):
        tieout.whatif(model, {"B1": float("nan")})
