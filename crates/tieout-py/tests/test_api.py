import json
import multiprocessing
import os
import pickle
import subprocess
import sys

import pytest
import tieout
from conftest import right, sales, wrong

CLICK = [{"action": "left_click", "coordinate": [504, 555]}]


def test_grade_takes_paths_bytes_and_several_files(task, tmp_path):
    (tmp_path / "answer.xlsx").write_bytes(sales(right))
    for output in [tmp_path / "answer.xlsx", str(tmp_path / "answer.xlsx"), sales(right), [("a.xlsx", sales(right))]]:
        grade = tieout.grade(**task, output=output)
        assert (grade.verdict, grade.status, grade.score, grade.fixed) == ("pass", "correct", 1.0, grade.required)
    failed = tieout.grade(**task, output=sales(wrong))
    assert (failed.verdict, failed.findings[0]["sheet"], failed.findings[0]["expected"]) == ("fail", "Sales", 500)


def test_a_question_is_graded_by_its_text():
    assert tieout.grade(reference_text="1,250", output_text="1250").verdict == "pass"
    assert tieout.grade(reference_text="1,250", output_text="7250").verdict == "fail"


def test_the_models_faults_are_grades_and_the_datasets_are_exceptions(task):
    assert [tieout.grade(**task, output=bad).verdict for bad in (None, "nowhere.xlsx", b"Sorry.")] == ["fail"] * 3
    with pytest.raises(FileNotFoundError, match="nowhere.xlsx"):
        tieout.grade(reference="nowhere.xlsx", output=sales(right))
    with pytest.raises(tieout.Error, match="not a workbook"):
        tieout.grade(reference=b"prose", output=sales(right))
    with pytest.raises(TypeError, match="not int"):
        tieout.grade(reference=7)


def test_a_pickled_grader_grades_a_batch_in_order_and_notices_a_new_reference(task):
    grader = pickle.loads(pickle.dumps(tieout.Grader(workers=2)))
    items = [{**task, "output": sales(formula)} for formula in (right, wrong) * 4] + [{"reference": "nowhere.xlsx"}]
    assert [grade.status for grade in grader.grade_batch(items)] == ["correct", "wrong"] * 4 + ["ungraded"]
    task["reference"].write_bytes(sales(wrong))
    assert [grade.status for grade in grader.grade_batch(items[:2])] == ["wrong", "correct"]


def test_an_output_that_kills_its_worker_costs_only_itself(task):
    huge = ("huge.csv", b"1,2,3,4,5,6,7,8\n" * 1_000_000)
    grades = tieout.Grader(workers=1, memory_mb=150).grade_batch([{**task, "output": o} for o in (huge, sales(right))])
    assert [grade.status for grade in grades] == ["review", "correct"]


def verdict_of(arguments):
    return tieout.grade(**arguments).verdict


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_gets_workers_of_its_own(task):
    items = [{**task, "output": sales(formula)} for formula in (right, wrong) * 3]
    assert verdict_of(items[0]) == "pass"
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(verdict_of, items) == ["pass", "fail"] * 3
    assert verdict_of(items[1]) == "fail"


def test_diff_and_render(task, tmp_path):
    assert "formula" in [change["kind"] for change in tieout.diff(task["source"], sales(right))["changes"]]
    [picture] = tieout.render(task["reference"], tmp_path / "out", sheet="sales", range="A1:D3")
    assert picture.caption == "Sales A1:D3" and picture.data == (tmp_path / "out" / "1.png").read_bytes()
    with pytest.raises(tieout.Error, match="no sheet"):
        tieout.render(task["reference"], sheet="Costs")


def test_score_action_takes_text_or_a_message():
    call = {"function": {"name": "computer_use", "arguments": json.dumps(CLICK[0])}}
    assert tieout.score_action({"role": "assistant", "tool_calls": [call]}, CLICK).score == 1.0
    near = tieout.score_action("click(start_box='(504,595)')", json.dumps(CLICK))
    assert (near.score, near.failure, near.distance) == (0.0, "near_miss", 40.0) and 0 < near.shaped < 1
    assert tieout.score_action("click(start_box='(839,515)')", CLICK, coordinates="pixels", screen=(1664, 928))
    assert tieout.score_action("half a pair \ud83d", CLICK).failure == "bad_format"
    with pytest.raises(tieout.Error):
        tieout.score_action("click(start_box='(1,1)')", "not JSON")


def test_the_command_runs_with_its_workers_and_its_results_are_records(tmp_path):
    (tmp_path / "tieout.py").write_text("raise SystemExit('a worker imported from its working folder')")
    line = [sys.executable, "-P", "-m", "tieout"]
    subprocess.run([*line, "demo", "demo"], cwd=tmp_path, check=True, capture_output=True)
    assert subprocess.run([*line, "no-such-command"], capture_output=True, check=False).returncode == 2
    finch, gym = (tieout.results(tmp_path / "demo" / run) for run in ("finch/eval_set", "gym/run"))
    assert (len(finch), len(gym)) == (15, 180)
    assert {record["outcome"] for record in finch} == {"pass", "fail", "missing", "review"}
    assert not any(isinstance(value, (list, dict)) for record in finch + gym for value in record.values())
