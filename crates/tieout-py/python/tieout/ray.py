"""Grades a Ray dataset on a cluster. Install it with `pip install 'tieout[ray]'`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from tieout._grader import Grader

if TYPE_CHECKING:
    from ray.data import Dataset

__all__ = ["grade_dataset"]

_INPUTS = ("source", "reference", "output", "reference_text", "output_text", "key", "instruction")


class _GradeBatch:
    """Lives as long as its Ray actor, so its grader's tasks stay warm."""

    def __init__(self, grader: Grader) -> None:
        self.grader = grader

    def __call__(self, batch: Any) -> Any:
        import pyarrow

        grades = self.grader.grade_batch(batch.select([n for n in _INPUTS if n in batch.column_names]).to_pylist())
        text, number = pyarrow.string(), pyarrow.float64()
        columns = {"verdict": text, "status": text, "score": number, "shaped": number, "error": text, "protocol": text}
        columns.update(credit=number, credit_high=number)
        batch = batch.drop_columns([name for name in (*columns, "findings", "checks") if name in batch.column_names])
        for name, kind in columns.items():
            batch = batch.append_column(name, pyarrow.array([getattr(grade, name) for grade in grades], kind))
        for name in ("findings", "checks"):
            batch = batch.append_column(name, pyarrow.array([json.dumps(getattr(one, name)) for one in grades], text))
        return batch


def grade_dataset(dataset: Dataset, *, workers: int = 2, batch_size: int = 16, grader: Grader | None = None) -> Dataset:
    """Adds the columns `verdict`, `status`, `score`, `shaped`, `credit`, `credit_high`, `error` and `protocol`, and
    as JSON `findings` and `checks`.

    The dataset's columns `source`, `reference`, `output`, `reference_text`, `output_text`, `key` and `instruction` are
    the arguments of `tieout.grade`; paths must be readable on every machine. Sort by task first, so that graders meet
    warm tasks.
    Ray restarts a worker that dies, and grades its batches again.
    """
    from ray.data import ActorPoolStrategy

    return dataset.map_batches(
        _GradeBatch,
        fn_constructor_args=(grader or Grader(workers=1),),
        compute=ActorPoolStrategy(size=workers),
        batch_size=batch_size,
        batch_format="pyarrow",
        num_cpus=1,
    )
