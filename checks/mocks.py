"""Servers on this machine that stand in for a model or a web site."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

Json = dict[str, Any]


@contextmanager
def serving(respond: Callable[[str, bytes], tuple[str, bytes]]) -> Iterator[str]:
    """Answers each request on this machine with the media type and body that `respond(path, body)` gives."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            media_type, body = respond(self.path, self.rfile.read(int(self.headers.get("content-length", 0))))
            self.send_response(200)
            self.send_header("content-type", media_type)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def completion(actions: list[Json], text: str | None = None) -> tuple[str, bytes]:
    calls = [
        {"id": str(number), "type": "function", "function": {"name": "computer_use", "arguments": json.dumps(action)}}
        for number, action in enumerate(actions)
    ]
    choice = {"message": {"role": "assistant", "content": text, "tool_calls": calls}, "finish_reason": "stop"}
    return "application/json", json.dumps({"choices": [choice]}).encode()


def rows_of(folder: Path) -> list[Json]:
    return [row for path in sorted(folder.rglob("*.parquet")) for row in pq.read_table(path).to_pylist()]


def knowing(rows: list[Json]) -> Callable[[str, bytes], tuple[str, bytes]]:
    """Recognises a row by its task and the length of its history."""

    def situation(messages: list[Json]) -> tuple[str, int]:
        task = next(message for message in messages if message["role"] == "user")["content"][0]["text"]
        return task, sum(message["role"] == "assistant" for message in messages)

    answers = {situation(row["messages"]): json.loads(row["ground_truth"]) for row in rows}
    return lambda _, body: completion(answers[situation(json.loads(body)["messages"])])
