"""The functions that run in this process: action scores, differences, pictures and a run's results."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tieout import _native
from tieout._files import File, named


@dataclass(frozen=True)
class Picture:
    """One picture of a sheet or a page. A notebook shows it."""

    caption: str
    #: `png` or `jpg`.
    extension: str
    data: bytes = field(repr=False)

    def _repr_mimebundle_(self, **_: object) -> dict[str, bytes]:
        return {"image/png" if self.extension == "png" else "image/jpeg": self.data}


def score_action(
    reply: str | Mapping[str, Any] | Sequence[Any],
    ground_truth: str | Mapping[str, Any] | Sequence[Any],
    *,
    tolerance: float = 30.0,
    strict: bool = False,
    coordinates: str = "grid",
    screen: tuple[int, int] | None = None,
    target: str | Mapping[str, Any] | None = None,
) -> _native.ActionScore:
    """Scores a reply (its text, or an assistant message) against a FinanceGym `ground_truth`.

    `screen` is the screenshot's width and height, which pixel `coordinates` need.
    With `target`, the row's line of a targets file, a click is scored by the control that it hits.
    Raises `tieout.Error` if the reference or the target cannot be read. An unreadable reply is simply wrong.
    """
    truth = ground_truth if isinstance(ground_truth, str) else _json(ground_truth)
    text = reply if isinstance(reply, str) else _json(reply)
    line = target if target is None or isinstance(target, str) else _json(target)
    return _native.score_action(text, text is not reply, truth, tolerance, strict, coordinates, screen, line)


def load_targets(path: str | os.PathLike[str]) -> dict[int, dict[str, Any]]:
    """The lines of a file from `tieout gym targets`, by the index of their rows."""
    targets: dict[int, dict[str, Any]] = {}
    for line in json.loads(_native.load_targets(path)):
        if line["index"] is None or line["index"] in targets:
            raise _native.Error(f"{path}: its lines do not each have an index of their own; run `tieout gym targets`")
        targets[line["index"]] = line
    return targets


def _json(value: object) -> str:
    """Datasets hand out NumPy's arrays and numbers in place of lists and numbers."""
    return json.dumps(value, default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other))


def diff(before: File, after: File) -> dict[str, Any]:
    """What `tieout diff --json` prints: `changes`, each with `kind`, `sheet`, `range`, `before` and `after`."""
    differences: dict[str, Any] = json.loads(_native.diff(named(before, "before"), named(after, "after")))
    return differences


def render(
    file: File,
    out: str | os.PathLike[str] | None = None,
    *,
    sheet: str | None = None,
    range: str | None = None,
    max_tiles: int = 12,
) -> list[Picture]:
    """Draws a workbook's visible sheets or a document's pages. With `out`, also saves them there as 1.png and so on."""
    folder = os.path.dirname(file) if isinstance(file, (str, os.PathLike)) else None
    drawn, problems = _native.render(named(file, "file"), folder, sheet, range, max_tiles)
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    pictures = [Picture(*picture) for picture in drawn]
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
        for number, picture in enumerate(pictures, 1):
            Path(out, f"{number}.{picture.extension}").write_bytes(picture.data)
    return pictures


def results(run: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """A flat record for each item of a judged Finch eval set or a gym run, as `pandas.DataFrame` takes them."""
    records: list[dict[str, Any]] = json.loads(_native.results(run))
    return records
