"""Questions about one workbook: what its results become, and what they rest on."""

from __future__ import annotations

import datetime
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, Union

from tieout import _native
from tieout._files import File, named

Input = Union[float, bool, str, datetime.date, None]


def whatif(file: File, set: Mapping[str, Input], get: str | Sequence[str] = ()) -> dict[str, Any]:
    """What `tieout whatif --json` prints: `values`, each with `sheet`, `cell`, `before` and `after`.

    `set` maps cells or names to new values; a `str` stays text, and `None` clears the cell. `get` names cells, ranges
    or names; without it, every formula that changes is listed.
    """
    settings = [f"{cell}={_typed(cell, value)}" for cell, value in set.items()]
    results = [get] if isinstance(get, str) else list(get)
    answer: dict[str, Any] = json.loads(_native.whatif(named(file, "file"), settings, results))
    return answer


def trace(file: File, cell: str, *, dependents: bool = False, depth: int | None = None) -> dict[str, Any]:
    """What `tieout trace --json` prints: `cells`, each with its `depth`, labels, `value` and `formula`."""
    answer: dict[str, Any] = json.loads(_native.trace(named(file, "file"), cell, dependents, depth))
    return answer


def _typed(cell: str, value: Input) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, (bool, datetime.date)):
        return str(value)
    if not math.isfinite(value):
        raise _native.Error(f"{cell} cannot be set to {value}; give a finite number")
    return repr(float(value))
