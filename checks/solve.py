"""Has a scripted command and a scripted model solve the tasks in `pairs` through the real sandbox, killing each twice.

The command hands in a real agent's saved answers, so its verdicts must equal those of the same files graded directly.
The model writes out each task's reference, so its verdicts must equal those of the references.
"""

import base64
import json
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import Json, conclude, parser, run
from mocks import serving

CONCURRENCY = 2
REPLAY = """import json, pathlib, shutil, sys
task, here = sys.stdin.read(), pathlib.Path(__file__).parent
for answer in json.loads((here / "answers.json").read_text()):
    if all(clue in task for clue in answer["clues"]):
        shutil.copy(here / answer["file"], "output")
print(json.dumps({"total_cost_usd": 0.02}))
"""


def clues(task: Json) -> list[str]:
    """What `TASK.md` says of this task and of no other."""
    return [task["instruction_en"].strip(), *(f"- {Path(name).name}\n" for name in task["source_files"])]


def reference_of(dataset: Path, task: Json) -> Path:
    return next(dataset.rglob(Path(task["reference_outputs"]["files"][0]).name))


def write_command(folder: Path, tasks: list[Json], saved: Path) -> None:
    shutil.copytree(saved, folder)
    answers = [{"clues": clues(task), "file": path.name} for task in tasks for path in saved.glob(f"{task['id']}.*")]
    (folder / "answers.json").write_text(json.dumps(answers))
    (folder / "replay.py").write_text(REPLAY)


class Model:
    """Looks at the source, writes the reference, and says that it is done."""

    def __init__(self, dataset: Path, tasks: list[Json]) -> None:
        self.dataset, self.tasks = dataset, tasks
        self.calls: Counter[tuple[str, int]] = Counter()

    def __call__(self, path: str, body: bytes) -> tuple[str, bytes]:
        messages = json.loads(body)["messages"]
        content = messages[1]["content"]
        told = content if isinstance(content, str) else content[0]["text"]
        task = next(task for task in self.tasks if all(clue in told for clue in clues(task)))
        turn = sum(message["role"] == "assistant" for message in messages)
        self.calls[task["id"], turn] += 1
        choice = {"message": self.reply(task, turn), "finish_reason": "stop"}
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": 100}
        return "application/json", json.dumps({"choices": [choice], "usage": usage}).encode()

    def reply(self, task: Json, turn: int) -> Json:
        if turn == 0:
            return tool_call("show", {"file": Path(task["source_files"][0]).name})
        if turn == 1:
            reference = reference_of(self.dataset, task)
            data = base64.b64encode(reference.read_bytes())
            code = f"import base64\nopen('output/answer{reference.suffix}', 'wb').write(base64.b64decode({data!r}))"
            return tool_call("python", {"code": code})
        return {"role": "assistant", "content": "It is saved."}


def tool_call(name: str, arguments: Json) -> Json:
    call = {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "tool_calls": [call]}


def records(folder: Path) -> dict[Path, int]:
    """When each attempt's record was written."""
    return {path: path.stat().st_mtime_ns for path in folder.glob("_solve/tasks/*/attempt.json")}


def solve_killed_twice(command: list[str | Path], folder: Path, tasks: int) -> tuple[int, int]:
    """Gives how many kills met a live run, and how many tasks that had ended by then were lost or done again."""
    kills, ended = 0, dict[Path, int]()
    for share in (1, 2):
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as solving:
            while solving.poll() is None and len(records(folder)) < share * tasks // 3:
                time.sleep(0.01)
            kills += solving.poll() is None
            solving.kill()
        ended = records(folder) | ended
    subprocess.run(command, check=True)
    return kills, len(ended.items() - records(folder).items())


def outcomes(eval_set: Path, name: str) -> list[str]:
    return [task["outcome"] for task in json.loads((eval_set / name / "verdicts.json").read_text())["tasks"]]


def check(binary: Path, dataset: Path, work: Path) -> dict[str, bool]:
    tasks = [json.loads(line) for line in (dataset / "tasks.jsonl").read_text(encoding="utf-8").splitlines()]
    saved = max((dataset / "outputs").iterdir(), key=lambda folder: len(list(folder.iterdir())))
    outputs, eval_set, model = work / "outputs", work / "eval_set", Model(dataset, tasks)
    write_command(work / "agent", tasks, saved)
    places: list[str | Path] = ["--dataset-dir", dataset, "--output-dir", outputs]
    solve: list[str | Path] = [binary, "finch", "solve", *places, "--concurrency", str(CONCURRENCY)]
    targets = {}
    with serving(model) as address:
        agents: dict[str, list[str | Path]] = {
            "command": ["--command", f"python3 {work}/agent/replay.py", "--mount", work / "agent"],
            "model": ["--model", "m", "--base-url", address, "--input-price", "1", "--output-price", "4"],
        }
        for name, flags in agents.items():
            kills, redone = solve_killed_twice([*solve, "--name", name, *flags], outputs / name, len(tasks))
            targets[f"{name}: killed {kills} times, {redone} ended tasks lost or repeated"] = (kills, redone) == (2, 0)
    again = model.calls.total() - len(model.calls)
    targets[f"{again} of {len(model.calls)} calls were sent twice, with {CONCURRENCY} in flight at each kill"] = (
        again <= 2 * CONCURRENCY
    )
    shutil.copytree(saved, outputs / "saved")
    (outputs / "references").mkdir()
    for task in tasks:
        reference = reference_of(dataset, task)
        shutil.copy(reference, outputs / "references" / f"{task['id']}{reference.suffix}")
    run(binary, "finch", "run", "--no-prompts", *places, "--target-dir", eval_set)
    for name, direct in (("command", "saved"), ("model", "references")):
        own, expected = outcomes(eval_set, name), outcomes(eval_set, direct)
        same = sum(a == b for a, b in zip(own, expected, strict=True))
        targets[f"{name}: {same} of {len(tasks)} verdicts as for the files themselves, {dict(Counter(own))}"] = (
            same == len(tasks)
        )
    print(run(binary, "report", eval_set / "command", eval_set / "model", "--out", work / "report"))
    ranked = json.loads((work / "report" / "leaderboard.json").read_text())["finch"]
    targets["the report ranks the model above the command, each with its cost and time"] = [
        line["model"] for line in ranked if line["cost_per_task"] > 0 and line["seconds_per_task"] > 0
    ] == ["model", "command"]
    return targets


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--keep", type=Path, help="a new folder in which to leave the outputs and the report")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = (options.keep or Path(temporary)).resolve()
        conclude(check(options.binary.resolve(), (options.data / "pairs").resolve(), work))


if __name__ == "__main__":
    main()
