import json

import pytest
import tieout
from conftest import right, sales, wrong

KEY = {"checks": [{"id": "profit", "kind": "cells", "at": "D2:D6"}]}


def test_a_key_is_a_mapping_its_json_or_a_path(task, tmp_path):
    (tmp_path / "key.json").write_text(json.dumps(KEY))
    output = sales(lambda row: wrong(row) if row == 6 else right(row))
    for key in (KEY, json.dumps(KEY), tmp_path / "key.json", str(tmp_path / "key.json")):
        grade = tieout.grade(source=task["source"], reference=task["reference"], output=output, key=key)
        assert (grade.verdict, grade.credit, grade.shaped) == ("fail", 0.8, 0.8)
        assert [(check["id"], check["status"]) for check in grade.checks] == [("profit", "unmet")]


def test_an_instruction_forgives_what_it_does_not_ask_for(task):
    files = {"source": task["source"], "reference": task["reference"]}
    output = sales(right, more=lambda sheet: sheet.write("H9", "Checked"))
    assert (tieout.grade(**files, output=output).verdict, tieout.grade(**files, output=output).credit) == (
        "review",
        None,
    )
    assert tieout.grade(**files, output=output, instruction="Add a Profit column.").credit == 1


def test_a_bad_key_is_an_error_and_no_score(task):
    wrong_key = {"checks": [{"id": "profit", "kind": "cells", "at": "D2", "value": -1}]}
    for key, says in (
        ({"checks": [{"id": "a"}]}, "kind"),
        (wrong_key, "does not meet its own check"),
        ("{", "not JSON"),
    ):
        with pytest.raises(tieout.Error, match=says):
            tieout.grade(reference=task["reference"], output=sales(right), key=key)
