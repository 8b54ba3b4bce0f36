"""Times `gym eval` at FinanceGym's size against a streaming evaluator in pyarrow and requests, and measures memory.

Usage: python benchmarks/gym.py DATA BINARY

The rows are those of DATA/gym over and over. Each screenshot is made distinct, and padded to FinanceGym's mean size.
It needs 2 GB of temporary disk, and a Unix for its resource counts.
"""

import argparse
import base64
import json
import os
import random
import shutil
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import measuring
import pyarrow as pa
import pyarrow.parquet as pq
import requests

Json = dict[str, Any]
ROWS, ROW_BYTES, CONCURRENCY = 2400, 712_000, 32
CALL = {"name": "computer_use", "arguments": json.dumps({"action": "left_click", "coordinate": [500, 500]})}
MESSAGE = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": CALL}]}
REPLY = json.dumps({"choices": [{"message": MESSAGE, "finish_reason": "tool_calls"}]}).encode()


class Mock(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(REPLY), REPLY))


class Server(ThreadingHTTPServer):
    request_queue_size = 4 * CONCURRENCY


def make(data: Path, path: Path) -> None:
    """One file that is one row group, with pyarrow's defaults: the hardest layout to stream."""
    sample = pq.read_table(next((data / "gym").glob("*.parquet")))
    originals, noise = sample.to_pylist(), random.Random(1)

    def row(number: int) -> Json:
        original = originals[number % len(originals)]
        size = ROW_BYTES // len(original["images"])
        # Readers of JPEG ignore what follows its end.
        padded = (image["bytes"] + noise.randbytes(max(size - len(image["bytes"]), 8)) for image in original["images"])
        return {**original, "images": [{"bytes": image, "path": None} for image in padded]}

    table = pa.Table.from_pylist([row(number) for number in range(ROWS)], schema=sample.schema)
    pq.write_table(table, path, row_group_size=ROWS)


def yardstick(path: Path, url: str) -> None:
    """The least that an evaluator must do: stream rows, send them, and compare the reply with the reference."""
    local, room = threading.local(), threading.Semaphore(2 * CONCURRENCY)

    def part(row: Json, content: Json) -> Json:
        if content["type"] == "text":
            return {"type": "text", "text": content["text"]}
        encoded = base64.b64encode(row["images"][content["image_index"]]["bytes"]).decode()
        return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{encoded}"}}

    def ask(row: Json) -> bool:
        try:
            local.session = getattr(local, "session", None) or requests.Session()
            messages = [{**turn, "content": [part(row, each) for each in turn["content"]]} for turn in row["messages"]]
            body = {"model": "m", "messages": messages, "tools": json.loads(row["tools"])}
            calls = local.session.post(url, json=body).json()["choices"][0]["message"]["tool_calls"]
            return bool(
                [json.loads(call["function"]["arguments"]) for call in calls] == json.loads(row["ground_truth"])
            )
        finally:
            room.release()

    with ThreadPoolExecutor(CONCURRENCY) as pool:
        batches = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False).iter_batches(batch_size=16)
        results = [pool.submit(ask, row) for batch in batches for row in batch.to_pylist() if room.acquire()]
    assert len([result.result() for result in results]) == ROWS


def measure(title: str, *command: str | Path) -> tuple[float, float]:
    """Seconds of CPU, and peak resident megabytes."""
    cpu, megabytes = measuring.cpu_and_memory(*command)
    print(f"{title:<44}{cpu:7.1f} s of CPU {megabytes:7.0f} MB", flush=True)
    return cpu, megabytes


def main() -> None:
    parser = measuring.parser(__doc__)
    parser.add_argument("--yardstick", metavar="URL", help=argparse.SUPPRESS)
    parser.add_argument("--only-targets", action="store_true", help="measure `gym targets` alone")
    arguments = parser.parse_args()
    if arguments.yardstick:
        return yardstick(arguments.data, arguments.yardstick)
    with tempfile.TemporaryDirectory() as folder, Server(("127.0.0.1", 0), Mock) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        work, url = Path(folder), f"http://127.0.0.1:{server.server_port}"
        file = work / "test-0.parquet"
        make(arguments.data, file)
        print(f"{ROWS} rows, {file.stat().st_size / 1e9:.2f} GB, concurrency {CONCURRENCY}")
        tieout: list[str | Path] = [arguments.binary, "--log-level", "ERROR"]
        measure("gym targets (at most 60 s and 300 MB)", *tieout, "gym", "targets", work, "--out", work / "targets")
        if arguments.only_targets:
            return server.shutdown()
        evaluate: list[str | Path] = [
            *tieout,
            "gym",
            "eval",
            work,
            "--base-url",
            url,
            "--concurrency",
            str(CONCURRENCY),
        ]
        theirs, _ = measure("pyarrow and requests", sys.executable, __file__, file, "-", "--yardstick", url)
        ours, memory = measure("gym eval", *evaluate, "--models", "m", "--output-dir", work / "run")
        measure("gym eval again, with nothing to ask", *evaluate, "--models", "m", "--output-dir", work / "run")
        for copy in range(8):
            lines = (json.dumps({"index": index, "response": MESSAGE}) for index in range(ROWS))
            (work / f"model-{copy}.jsonl").write_text("\n".join(lines))
        predictions = sorted(work.glob("*.jsonl"))
        measure(
            "gym score, 8 models",
            *tieout,
            "gym",
            "score",
            work,
            "--predictions",
            *predictions,
            "--output-dir",
            work / "eight",
        )
        measure("report, 8 models", *tieout, "report", work / "eight", "--out", work / "report")
        front = [work / "report" / name for name in ["index.html", "tieout-files/page.js", "tieout-files/style.css"]]
        print(f"the report's front page loads {sum(path.stat().st_size for path in front) / 1e3:.0f} kB")
        shutil.rmtree(work / "report")
        for copy in range(1, 10):
            os.link(file, work / f"test-{copy}.parquet")
        measure("gym eval, ten times the rows", *evaluate, "--models", "m", "--output-dir", work / "tenfold")
        for run in ["run", "tenfold"]:
            measure(f"gym score --run {run}", *tieout, "gym", "score", "--run", work / run)
        for copies in [10, 100]:
            for copy in range(copies):
                (work / "raw").mkdir(exist_ok=True)
                if not (work / "raw" / str(copy)).exists():
                    (work / "raw" / str(copy)).symlink_to((arguments.data / "agentnet").resolve())
            measure(
                f"gym pack, {copies} demonstrations",
                *tieout,
                "gym",
                "pack",
                work / "raw",
                "--out",
                work / f".pack-{copies}",
            )
        server.shutdown()
    print(f"gym eval takes {ours / theirs:.2f} of the yardstick's CPU (target 0.25) and {memory:.0f} MB (target 300)")


if __name__ == "__main__":
    main()
