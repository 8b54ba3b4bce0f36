import math

import pytest
from conftest import right, sales, wrong

inspect_ai = pytest.importorskip("inspect_ai")


def test_the_scorer_grades_the_sandboxes_files_or_the_last_message(task, tmp_path):
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.solver import solver
    from inspect_ai.util import sandbox
    from tieout.inspect import answer_key

    @solver
    def scripted():
        async def solve(state, generate):
            if state.sample_id == "linked":
                await sandbox().exec(["sh", "-c", 'mkdir output; ln -s "$0" output/a.xlsx', str(task["reference"])])
            elif state.sample_id == "words":
                state.output = ModelOutput.from_content("m", "It is $9,350.")
            else:
                await sandbox().write_file("output/a.xlsx", sales(wrong if state.sample_id == "wrong" else right))
            return state

        return solve

    files = {side: str(path) for side, path in task.items()} | {"instruction": "Add a Profit column."}
    samples = [Sample("Add it.", id=name, metadata=files) for name in ("right", "wrong", "linked")]
    samples.append(Sample("How much?", id="words", target="9,350"))
    samples.append(Sample("Add it.", id="broken", metadata={"reference": str(tmp_path / "absent.xlsx")}))
    scored = inspect_ai.Task(samples, solver=scripted(), scorer=answer_key(), sandbox="local")
    [log] = inspect_ai.eval(scored, model="mockllm/model", log_dir=str(tmp_path / "logs"), display="none")
    scores = {sample.id: sample.scores["answer_key"].value for sample in log.samples}
    assert math.isnan(scores.pop("broken"))
    assert scores == {"right": 1, "wrong": 0, "linked": 0, "words": 1}
