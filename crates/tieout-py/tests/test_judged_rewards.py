import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from conftest import right, sales, wrong
from tieout.rewards import compute_scores, trl_judged_reward

KEY = {
    "checks": [
        {"id": "profit", "kind": "cells", "at": "Sales!D2:D6"},
        {"id": "heading", "kind": "criterion", "asks": "The column has a heading"},
    ]
}


@pytest.fixture
def judge():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(self.rfile.read(int(self.headers["content-length"])))
            text = json.dumps({"checks": [{"check": 1, "reason": "", "answer": server.answer}]})
            body = json.dumps({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.answer = [], "met"
        server.flags = f"--model j --base-url http://127.0.0.1:{server.server_port}/v1 --max-images 0 --max-retries 0"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_judge_is_asked_only_where_it_can_move_the_reward(task, judge):
    row = {"source": task["source"], "key": KEY, "instruction": "Add a Profit column."}
    extras = [{**row, "output": sales(profit)} for profit in (right, wrong)]
    columns = (["finch"] * 2, [""] * 2, [task["reference"]] * 2, extras)
    assert [reward["status"] for reward in compute_scores(*columns)] == ["review", "wrong"]
    assert [reward["status"] for reward in compute_scores(*columns, judge=judge.flags)] == ["correct", "wrong"]
    assert len(judge.asked) == 1

    reward = trl_judged_reward(judge.flags, shaped=True)
    named = dict(zip(("data_source", "completions", "ground_truth", "extra_info"), columns))
    assert reward([""] * 2, **named) == [1, 0.5]
    judge.answer = "perhaps"
    assert reward([""] * 2, **named) == [None, 0]
