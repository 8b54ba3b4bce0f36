import json

import pytest
import tieout
from tieout.rewards import compute_score, trl_reward

TRUTH = json.dumps([{"action": "left_click", "coordinate": [312, 640]}])
LINE = {"index": 4, "id": "a", "boxes": [[300, 630, 500, 650]], "alternatives": [], "by": "pixels"}
FAR_END, NEXT_ROW = "pyautogui.click(490, 640)", "pyautogui.click(312, 660)"


def test_a_target_decides_in_place_of_the_radius(tmp_path):
    (tmp_path / "t.jsonl").write_text(json.dumps(LINE))
    for target in (tieout.load_targets(tmp_path / "t.jsonl")[4], json.dumps(LINE), {**LINE, "alternatives": None}):
        assert tieout.score_action(FAR_END, TRUTH, target=target).correct
        missed = tieout.score_action(NEXT_ROW, TRUTH, target=target)
        assert (missed.failure, missed.shaped) == ("near_miss", 0.8)
    assert tieout.score_action(NEXT_ROW, TRUTH).protocol != missed.protocol


def test_rewards_take_the_target_from_extra_info():
    extras = [{"action_target": LINE}, {"action_target": LINE}, None]
    rewards = trl_reward([""] * 3, [FAR_END, NEXT_ROW, NEXT_ROW], ground_truth=[TRUTH] * 3, extra_info=extras)
    assert rewards == [1.0, 0.0, 1.0]


def test_a_faulty_target_is_no_score():
    faulty = {"boxes": [[9, 9, 1, 1]]}
    with pytest.raises(tieout.Error, match="is no box"):
        tieout.score_action(FAR_END, TRUTH, target=faulty)
    assert compute_score("financegym", FAR_END, TRUTH, {"action_target": faulty})["status"] == "ungraded"
