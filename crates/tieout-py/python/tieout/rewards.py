"""Reward functions for verl and TRL, for both benchmarks.

`data_source` is `financegym` (the reply against the reference's JSON, and against the row's line of a targets file if
`extra_info` holds it as `action_target`) or `finch` (`ground_truth` is the reference's path, and `extra_info` holds
`source` and `output`, the task's `key` or `instruction`, and for a question `reference_text`).
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from tieout import _native
from tieout._api import score_action
from tieout._grader import Grade, shared_grader
from tieout._judge import Judge, judged

__all__ = ["Reward", "compute_score", "compute_scores", "trl_judged_reward", "trl_reward", "trl_shaped_reward"]

_log = logging.getLogger(__name__)


class Reward(TypedDict):
    """Every reward has these keys, and its numbers are finite."""

    #: `strict`, or `shaped` if that was asked for.
    score: float
    strict: float
    shaped: float
    #: `correct`, `wrong`, `review` or `ungraded`. The last two are never strictly right.
    status: str
    protocol: str


def compute_score(
    data_source: str,
    solution_str: Any,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    shaped: bool = False,
    judge: Judge = None,
    **kwargs: Any,
) -> Reward:
    """verl's reward function. Put `shaped: true` in its `reward_kwargs` for partial credit.

    With `judge`, the flags of `tieout finch judge`, a model decides the checks that the rules cannot.
    """
    return compute_scores([data_source], [solution_str], [ground_truth], [extra_info], shaped=shaped, judge=judge)[0]


def compute_scores(
    data_sources: Sequence[str],
    solution_strs: Sequence[Any],
    ground_truths: Sequence[Any],
    extra_infos: Sequence[Mapping[str, Any] | None],
    *,
    shaped: bool = False,
    judge: Judge = None,
    **kwargs: Any,
) -> list[Reward]:
    """The same for a whole batch, for a trainer of your own. verl calls `compute_score`. Files are graded in parallel."""
    if not len(data_sources) == len(solution_strs) == len(ground_truths) == len(extra_infos):
        raise ValueError("the batch's columns differ in length")
    rollouts = list(zip(map(_benchmark, data_sources), solution_strs, ground_truths, extra_infos))
    jobs = [_finch_job(*rollout) for benchmark, *rollout in rollouts if benchmark == "finch"]
    grades = iter(judged(jobs, shared_grader().grade_batch(jobs), judge, shaped) if jobs else [])
    rewards = []
    for benchmark, reply, truth, extra in rollouts:
        result = next(grades) if benchmark == "finch" else _score_reply(reply, truth, extra)
        if isinstance(result, Grade) and result.error:
            _log.warning("a rollout was not graded: %s", result.error)
        score = result.shaped if shaped else result.score
        rewards.append(
            Reward(
                score=score, strict=result.score, shaped=result.shaped, status=result.status, protocol=result.protocol
            )
        )
    return rewards


def trl_reward(prompts: Sequence[Any], completions: Sequence[Any], **kwargs: Any) -> list[float | None]:
    """For TRL's `GRPOTrainer`: 1 or 0, and `None` for a rollout that could not be graded through no fault of its own.

    The dataset needs a `ground_truth` column. Finch rows also need `data_source` and `extra_info`, and a rollout's
    files are the `output` attribute of its environment (see TRL's `environment_factory`).
    """
    return _for_trl(completions, kwargs, shaped=False)


def trl_shaped_reward(prompts: Sequence[Any], completions: Sequence[Any], **kwargs: Any) -> list[float | None]:
    """`trl_reward` with partial credit."""
    return _for_trl(completions, kwargs, shaped=True)


def trl_judged_reward(judge: Judge, *, shaped: bool = False) -> Callable[..., list[float | None]]:
    """Makes a `trl_reward` in which a model decides the checks that the rules cannot. See `compute_score`."""

    def judged_reward(prompts: Sequence[Any], completions: Sequence[Any], **kwargs: Any) -> list[float | None]:
        return _for_trl(completions, kwargs, shaped, judge)

    return judged_reward


def _for_trl(
    completions: Sequence[Any], columns: Mapping[str, Any], shaped: bool, judge: Judge = None
) -> list[float | None]:
    if "ground_truth" not in columns:
        raise ValueError("the dataset needs a ground_truth column")
    count = len(completions)
    sources, extras = columns.get("data_source", ["financegym"] * count), columns.get("extra_info", [None] * count)
    extras = _with_own_outputs(extras, columns)
    replies = [_last_message(completion) for completion in completions]
    rewards = compute_scores(sources, replies, columns["ground_truth"], extras, shaped=shaped, judge=judge)
    # TRL leaves a `None` out of its group, which is better than a low reward. Doubt must not buy that.
    return [None if reward["status"] == "ungraded" else reward["score"] for reward in rewards]


def _with_own_outputs(extras: Sequence[Any], columns: Mapping[str, Any]) -> list[Any]:
    """TRL repeats a row's columns for every rollout, so only its environment knows what one rollout made."""
    own, named = [], []
    for extra, environment in zip(extras, columns.get("environments") or [None] * len(extras)):
        if hasattr(environment, "output"):
            own.append({**(extra or {}), "output": environment.output})
            continue
        own.append(extra)
        if environment is not None and extra and extra.get("output") is None and not extra.get("reference_text"):
            raise ValueError(f"{type(environment).__name__} needs an `output` attribute: the rollout's files, or None")
        if extra and extra.get("output") is not None:
            named.append(repr(extra["output"]))
    if columns.get("trainer_state") is not None and len(set(named)) < len(named):
        raise ValueError(
            "several rollouts would be graded on the one file that extra_info names, and training would learn nothing; "
            "give the trainer an environment_factory whose `output` attribute holds each rollout's own files"
        )
    return own


def _last_message(completion: Any) -> Any:
    """A conversational completion is a list of messages, of which the model's last is its answer."""
    if isinstance(completion, (str, Mapping)) or completion is None:
        return completion
    return next((message for message in reversed(completion) if message.get("role", "assistant") == "assistant"), "")


def _benchmark(data_source: str) -> str:
    name = str(data_source).rsplit("/", 1)[-1].lower()
    if name not in ("finch", "financegym"):
        raise ValueError(f"data_source is {data_source!r}; tieout rewards 'financegym' and 'finch'")
    return name


def _score_reply(reply: Any, truth: Any, extra_info: Any) -> _native.ActionScore | Grade:
    target = extra_info.get("action_target") if isinstance(extra_info, Mapping) else None
    try:
        return score_action("" if reply is None else reply, truth, target=target)
    except _native.Error as error:
        return Grade(None, error=str(error), protocol=_native.ACTION_PROTOCOL)


def _finch_job(reply: Any, reference: Any, extra_info: Mapping[str, Any] | None) -> dict[str, Any]:
    extra = extra_info or {}
    job = {
        name: extra.get(name) for name in ("source", "output", "reference_text", "output_text", "key", "instruction")
    }
    # What a model says beside its files is no answer, unless the task is a question.
    if job["reference_text"] and job["output_text"] is None:
        job["output_text"] = reply.get("content") if isinstance(reply, Mapping) else reply
    return {**job, "reference": reference}
