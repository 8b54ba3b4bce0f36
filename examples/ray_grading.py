"""Grades the demo's workbooks on a local Ray cluster, kills a worker midway, and compares with one process.

pip install 'tieout[ray]' psutil
tieout demo
python examples/ray_grading.py tieout-demo
"""

import os
import sys
from pathlib import Path
from typing import Any

import psutil
import ray
import tieout
import tieout.ray


def rollouts(demo: Path) -> list[dict[str, Any]]:
    files = demo.resolve() / "finch" / "tasks" / "files"
    return [
        {
            "source": str(files / output.stem / f"{output.stem}_src_0.xlsx"),
            "reference": str(files / output.stem / f"{output.stem}_ref_0.xlsx"),
            "output": str(output),
        }
        for output in sorted(demo.resolve().glob("finch/outputs/*/*.xlsx"))
    ]


def kill_one_worker() -> None:
    """Only this script's own cluster is searched: its processes descend from this one."""
    for process in psutil.Process().children(recursive=True):
        if "serve_grades" in " ".join(process.cmdline()) and (actor := process.parent()):
            actor.kill()
            print(f"killed the Ray worker {actor.pid}")
            return
    raise SystemExit("no worker was running, so none was killed")


def main() -> None:
    items = rollouts(Path(sys.argv[1])) * 500
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(address="local", num_cpus=3, include_dashboard=False)
    dataset = ray.data.from_items([{**item, "number": n} for n, item in enumerate(items)], override_num_blocks=100)
    graded: dict[int, tuple[str, float]] = {}
    for row in tieout.ray.grade_dataset(dataset, workers=2).iter_rows():
        if not graded:
            kill_one_worker()
        graded[row["number"]] = (row["verdict"], row["shaped"])
    ray.shutdown()
    alone = {n: (grade.verdict, grade.shaped) for n, grade in enumerate(tieout.Grader(workers=1).grade_batch(items))}
    if graded != alone:
        raise SystemExit("the cluster's grades differ from those of one process")
    print(f"{len(graded)} grades, the same on the cluster as in one process")


if __name__ == "__main__":
    main()
