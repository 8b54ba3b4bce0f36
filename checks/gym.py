"""Checks the gym on real steps: against mock models, in each vocabulary, in pyarrow's layouts, and packed anew."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from common import Json, conclude, parser, run
from mocks import completion, knowing, rows_of, serving

LAYOUTS: dict[str, Json] = {
    "uncompressed": {"compression": "none", "use_dictionary": False},
    "small groups": {"row_group_size": 5},
    "small pages": {"write_batch_size": 4, "data_page_size": 1000, "dictionary_pagesize_limit": 500_000},
    "version 2 pages": {"data_page_version": "2.0", "use_dictionary": False},
    "version 2 dictionary": {"data_page_version": "2.0"},
    "old lists": {"use_compliant_nested_type": False, "version": "1.0"},
    "zstd": {"compression": "zstd"},
    "gzip": {"compression": "gzip"},
}


def spell(actions: list[Json], forms: dict[str, Callable[..., Any]]) -> Any:
    """One reference in the forms of one vocabulary; None if it has no such form."""
    first = actions[0]
    if first["action"] == "left_mouse_down":
        return forms["drag"](*first["coordinate"], *actions[1]["coordinate"])
    arguments: Any = {
        "left_click": first.get("coordinate"),
        "type": [first.get("text")],
        "key": [first.get("keys")],
        "scroll": ["down" if first.get("pixels", 0) < 0 else "up"],
        "terminate": [],
    }[first["action"]]
    return forms[first["action"]](*arguments) if first["action"] in forms else None


def tagged(actions: list[Json], whole: str, each: str) -> str:
    def text(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    return "\n".join(whole.format("".join(each.format(k, text(v)) for k, v in action.items())) for action in actions)


def call(name: str, /, **arguments: Any) -> Json:
    return {"role": "assistant", "content": [{"type": "tool_use", "name": name, "input": arguments}]}


def openai(**action: Any) -> Json:
    return {"type": "computer_call", "action": action}


VOCABULARIES: dict[str, dict[str, Callable[..., Any]]] = {
    "glm-v": {
        "left_click": lambda x, y: f"<|begin_of_box|>left_click(start_box='[{x},{y}]')<|end_of_box|>",
        "drag": lambda x, y, a, b: f"left_drag(start_box='[{x},{y}]', end_box='[{a},{b}]')",
        "type": lambda text: f"type(content={text!r})",
        "key": lambda keys: f"key(keys='{'+'.join(keys)}')",
        "scroll": lambda way: f"scroll(start_box='[500,500]', direction='{way}', step=5)",
        "terminate": lambda: "DONE()",
    },
    "ui-tars": {
        "left_click": lambda x, y: f"Thought: There.\nAction: click(point='<point>{x} {y}</point>')",
        "drag": lambda x, y, a, b: f"Action: drag(start_box='({x},{y})', end_box='({a},{b})')",
        "type": lambda text: f"Action: type(content={text!r})",
        "key": lambda keys: f"Action: hotkey(key='{' '.join(keys)}')",
        "scroll": lambda way: f"Action: scroll(point='<point>5 5</point>', direction='{way}')",
        "terminate": lambda: "Action: finished(content='done')",
    },
    "pyautogui": {
        "left_click": lambda x, y: f"```python\npyautogui.click(x={x}, y={y})\n```",
        "drag": lambda x, y, a, b: f"pyautogui.moveTo({x}, {y})\npyautogui.dragTo({a}, {b})",
        "type": lambda text: f"pyautogui.write(message={text!r})",
        "key": lambda keys: f"pyautogui.hotkey(keys={keys!r})",
        "scroll": lambda way: f"pyautogui.scroll({-3 if way == 'down' else 3})",
        "terminate": lambda: "computer.terminate(status='success')",
    },
    "anthropic": {
        "left_click": lambda x, y: call("computer", action="left_click", coordinate=[x, y]),
        "drag": lambda x, y, a, b: call("left_click_drag", start_coordinate=[x, y], coordinate=[a, b]),
        "type": lambda text: call("computer", action="type", text=text),
        "key": lambda keys: call("computer", action="key", text="+".join(keys).replace("enter", "Return")),
        "scroll": lambda way: call("computer", action="scroll", scroll_direction=way, scroll_amount=3),
    },
    "openai": {
        "left_click": lambda x, y: openai(type="click", x=x, y=y, button="left"),
        "drag": lambda x, y, a, b: openai(type="drag", path=[{"x": x, "y": y}, {"x": a, "y": b}]),
        "type": lambda text: openai(type="type", text=text),
        "key": lambda keys: openai(type="keypress", keys=[key.upper() for key in keys]),
        "scroll": lambda way: openai(type="scroll", x=5, y=5, scroll_x=0, scroll_y=300 if way == "down" else -300),
    },
    "gemini": {
        "left_click": lambda x, y: call("click_at", x=x, y=y),
        "drag": lambda x, y, a, b: call("drag_and_drop", x=x, y=y, destination_x=a, destination_y=b),
        "type": lambda text: call("type", text=text.removesuffix("\n"), press_enter=text.endswith("\n")),
        "key": lambda keys: call("key_combination", keys="+".join(keys)),
        "scroll": lambda way: call("scroll_document", direction=way),
    },
}
FORMS: dict[str, Callable[[list[Json]], Any]] = {
    "json": json.dumps,
    "hermes": lambda actions: "\n".join(
        f"<tool_call>\n{json.dumps({'name': 'computer_use', 'arguments': action})}\n</tool_call>" for action in actions
    ),
    "qwen-xml": lambda actions: tagged(
        actions,
        "<tool_call>\n<function=computer_use>\n{}</function>\n</tool_call>",
        "<parameter={}>\n{}\n</parameter>\n",
    ),
    "glm-xml": lambda actions: tagged(
        actions, "<tool_call>computer_use{}</tool_call>", "<arg_key>{}</arg_key><arg_value>{}</arg_value>"
    ),
}


def summary(folder: Path) -> Json:
    result: Json = json.loads((folder / "summary.json").read_text())
    return result


def check_vocabularies(binary: Path, data: Path, rows: list[Json], work: Path) -> dict[str, bool]:
    references = [json.loads(row["ground_truth"]) for row in rows]
    replies = {name: [form(actions) for actions in references] for name, form in FORMS.items()}
    replies |= {name: [spell(actions, forms) for actions in references] for name, forms in VOCABULARIES.items()}
    for name, responses in replies.items():
        lines = (json.dumps({"index": index, "response": response}) for index, response in enumerate(responses))
        (work / f"{name}.jsonl").write_text("\n".join(lines))
    files = [work / f"{name}.jsonl" for name in replies]
    run(binary, "gym", "score", data, "--predictions", *files, "--parsing", "strict", "--output-dir", work / "forms")
    right = {name: model["correct"] for name, model in summary(work / "forms")["models"].items()}
    possible = {name: sum(reply is not None for reply in responses) for name, responses in replies.items()}
    return {
        f"{name}: {right[name]} of {count} that it can express": right[name] == count
        for name, count in possible.items()
    }


def check_layouts(binary: Path, data: Path, work: Path) -> dict[str, bool]:
    table = pa.concat_tables(pq.read_table(path) for path in sorted(data.glob("*.parquet")))
    expected, same = summary(work / "forms")["dataset"]["hash"], 0
    for options in LAYOUTS.values():
        pq.write_table(table, work / "again.parquet", **options)
        run(
            binary,
            "gym",
            "score",
            work / "again.parquet",
            "--predictions",
            work / "json.jsonl",
            "--output-dir",
            work / "again",
        )
        same += summary(work / "again")["dataset"]["hash"] == expected
    return {f"{same} of {len(LAYOUTS)} parquet layouts give the same rows": same == len(LAYOUTS)}


def check_damage(binary: Path, data: Path, work: Path) -> dict[str, bool]:
    table, path = pq.read_table(min(data.glob("*.parquet"))).slice(0, 5), work / "damaged.parquet"

    def complaint() -> str:
        try:
            run(binary, "gym", "audit", path)
        except RuntimeError as error:
            return str(error)
        return ""

    pq.write_table(table, path, compression="brotli")
    brotli = complaint()
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    whole = complaint()
    content = bytearray(path.read_bytes())
    content[content.index(table["images"][0].as_py()[0]["bytes"]) + 500] ^= 1
    path.write_bytes(content)
    return {
        "a flipped image byte fails its page's checksum": "checksum" not in whole and "checksum" in complaint(),
        "Brotli is named as the cause": "Brotli" in brotli,
    }


def is_valid_chat(row: Json) -> bool:
    """Every call has one reply straight after it, and the image parts name each image once, in order."""
    waiting: list[str] = []
    for message in row["messages"]:
        if (message["role"] == "tool") != bool(waiting) or (waiting and waiting.pop(0) != message["tool_call_id"]):
            return False
        waiting += [call["id"] for call in message["tool_calls"] if json.loads(call["function"]["arguments"])]
    shown = [
        part["image_index"] for message in row["messages"] for part in message["content"] if part["type"] == "image"
    ]
    return not waiting and shown == list(range(len(row["images"]))) and bool(json.loads(row["tools"]))


def check_pack(binary: Path, agentnet: Path, work: Path) -> dict[str, bool]:
    os.environ["HF_DATASETS_OFFLINE"] = "1"
    import datasets

    run(binary, "gym", "pack", agentnet, "--out", work / "pack", "--test-share", "1")
    rows = list(datasets.load_dataset(str(work / "pack"), split="test", cache_dir=str(work / "cache")))
    steps = sum(len(json.loads(path.read_text())["steps"]) for path in agentnet.glob("*.json"))
    good = sum(is_valid_chat(row) and all(image.format == "JPEG" for image in row["images"]) for row in rows)
    return {f"datasets loads {good} valid rows with decoded images, from {steps} AgentNet steps": good == steps}


def main() -> None:
    arguments = parser(__doc__).parse_args()
    data, binary = arguments.data / "gym", arguments.binary
    rows, targets = rows_of(data), {}
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        mocks = [("reference", knowing(rows), 1.0), ("prose", lambda *_: completion([], "I would click it."), 0.0)]
        for name, respond, expected in mocks:
            with serving(respond) as url:
                run(
                    binary,
                    "gym",
                    "eval",
                    data / "test-*.parquet",
                    "--models",
                    name,
                    "--base-url",
                    url,
                    "--output-dir",
                    work / name,
                )
            accuracy = summary(work / name)["models"][name]["accuracy"]
            targets[f"a mock that answers with {name} scores {accuracy} on {len(rows)} rows"] = accuracy == expected
        targets |= check_vocabularies(binary, data, rows, work)
        targets |= check_layouts(binary, data, work)
        targets |= check_damage(binary, data, work)
        targets |= check_pack(binary, arguments.data / "agentnet", work)
    conclude(targets)


if __name__ == "__main__":
    main()
