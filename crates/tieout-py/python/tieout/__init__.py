"""Grades workbooks and scores GUI actions with the same code as the `tieout` command.

`tieout.rewards` has reward functions for verl and TRL, `tieout.ray` grades a Ray dataset, and `tieout.inspect` has a
scorer for Inspect.
"""

from tieout._api import Picture, diff, load_targets, render, results, score_action
from tieout._explore import trace, whatif
from tieout._files import File, Files
from tieout._grader import Grade, Grader, grade
from tieout._native import VERSION, ActionScore, Error

__version__ = VERSION
__all__ = [
    "ActionScore",
    "Error",
    "File",
    "Files",
    "Grade",
    "Grader",
    "Picture",
    "diff",
    "grade",
    "load_targets",
    "render",
    "results",
    "score_action",
    "trace",
    "whatif",
]
