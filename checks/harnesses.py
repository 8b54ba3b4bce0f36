"""Runs the tasks in `pairs` in Harbor and in Inspect, whose packages it needs, with Python 3.12 or later.

In both, an oracle must earn 1 and an idle agent 0. Harbor's jobs must then give the same verdicts in `finch run`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import inspect_ai
from common import Json, conclude, parser, run
from harbor.models.trajectories import Trajectory
from inspect_ai.dataset import Sample
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import sandbox
from tieout.inspect import answer_key

OFFLINE = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


def harbor_job(tasks: Path, jobs: Path, agent: str, name: str) -> list[Json]:
    command: list[str | Path] = [Path(sys.executable).with_name("harbor"), "run", "--path", tasks, "--agent", agent]
    command += ["--env", "host_environment:HostEnvironment", "--jobs-dir", jobs, "--job-name", name, "-n", "2"]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent), **OFFLINE}
    subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)
    return [json.loads(path.read_text()) for path in (jobs / name).glob("*/result.json")]


def reward(trial: Json) -> float | None:
    return trial["verifier_result"] and trial["verifier_result"]["rewards"]["reward"]  # type: ignore[no-any-return]


def check_harbor(binary: Path, dataset: Path, work: Path) -> dict[str, bool]:
    tasks, jobs, targets = work / "tasks", work / "jobs", {}
    print(run(binary, "finch", "export", "harbor", "--dataset-dir", dataset, "--out", tasks), end="")
    count = len(list(tasks.iterdir()))
    for agent, expected in (("oracle", 1), ("nop", 0)):
        right = sum(reward(trial) == expected for trial in harbor_job(tasks, jobs, agent, agent))
        targets[f"Harbor: {agent} earns {expected} on {right} of {count} tasks"] = right == count
    places: list[str | Path] = ["--dataset-dir", dataset, "--output-dir", jobs, "--target-dir", work / "eval_set"]
    print(run(binary, "finch", "run", "--no-prompts", *places), end="")
    for name, field in (("oracle_oracle", "passed"), ("nop_nop", "missing")):
        found = json.loads((work / "eval_set" / name / "summary.json").read_text())[field]
        targets[f"finch run on Harbor's jobs: {name} has {found} of {count} {field}"] = found == count
    broken = min(tasks.iterdir())
    next((broken / "tests/task/reference").iterdir()).write_text("no workbook")
    [trial] = harbor_job(broken, work / "broken", "oracle", "broken")
    error = (trial["exception_info"] or {}).get("exception_type")
    targets[f"Harbor: a damaged reference gives {error} and no reward"] = reward(trial) is None
    return targets


@solver  # type: ignore[untyped-decorator,unused-ignore]
def copying(side: str | None) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        for path in map(Path, state.metadata[side] if side else []):
            await sandbox().write_file(f"output/{path.name}", path.read_bytes())
        return state

    return solve


def sample_of(dataset: Path, task: Json) -> Sample:
    names = {"source": task["source_files"], "reference": task["reference_outputs"]["files"]}
    files = {side: [str(next(dataset.rglob(Path(name).name))) for name in own] for side, own in names.items()}
    return Sample(task["instruction_en"], id=task["id"], metadata={**files, "instruction": task["instruction_en"]})


def check_inspect(dataset: Path, work: Path) -> dict[str, bool]:
    lines = (dataset / "tasks.jsonl").read_text(encoding="utf-8").splitlines()
    samples, targets = [sample_of(dataset, json.loads(line)) for line in lines], {}
    for side, expected in (("reference", 1), ("source", 0), (None, 0)):
        task = inspect_ai.Task(samples, solver=copying(side), scorer=answer_key(), sandbox="local")
        [log] = inspect_ai.eval(task, model="mockllm/model", log_dir=str(work / "logs"), display="none")
        right = sum(sample.scores["answer_key"].value == expected for sample in log.samples)
        targets[f"Inspect: handing in {side or 'nothing'} scores {expected} on {right} of {len(samples)}"] = (
            right == len(samples)
        )
    return targets


def check_transcripts(folders: list[Path]) -> dict[str, bool]:
    paths = [path for folder in folders for path in folder.rglob("trajectory.json")]
    for path in paths:
        Trajectory.model_validate_json(path.read_text(encoding="utf-8"))
    return {f"Harbor's model accepts {len(paths)} transcripts": bool(paths)}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--solved", type=Path, nargs="*", help="outputs of `finch solve`, for their transcripts")
    arguments.add_argument("--keep", type=Path, help="a new folder in which to leave the export and the jobs")
    options = arguments.parse_args()
    dataset = (options.data / "pairs").resolve()
    with tempfile.TemporaryDirectory() as temporary:
        work = (options.keep or Path(temporary)).resolve()
        targets = check_transcripts(options.solved) if options.solved else {}
        conclude(targets | check_harbor(options.binary.resolve(), dataset, work) | check_inspect(dataset, work))


if __name__ == "__main__":
    main()
