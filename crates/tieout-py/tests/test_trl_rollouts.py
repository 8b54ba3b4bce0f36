from types import SimpleNamespace

import pytest
from conftest import right, sales, wrong
from tieout.rewards import trl_reward


def columns(task, **extra):
    """One row, repeated for three rollouts as TRL repeats it."""
    row = {"data_source": "finch", "ground_truth": task["reference"], "extra_info": {"source": task["source"], **extra}}
    return {"prompts": [""] * 3, "completions": [""] * 3, "trainer_state": object()} | {
        name: [value] * 3 for name, value in row.items()
    }


def test_each_rollout_is_graded_on_its_own_file(task):
    environments = [SimpleNamespace(output=output) for output in [sales(wrong), sales(right), None]]
    assert trl_reward(**columns(task, output=task["reference"]), environments=environments) == [0, 1, 0]


def test_a_group_that_shares_one_file_is_refused(task):
    with pytest.raises(ValueError, match="environment_factory"):
        trl_reward(**columns(task, output=task["reference"]))
    with pytest.raises(ValueError, match="`output` attribute"):
        trl_reward(**columns(task), environments=[SimpleNamespace()] * 3)
