"""Records a scripted operator in Chromium, packs the recordings, and scores their references."""

import io
import json
import math
import select
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from common import Json, conclude, parser, run
from mocks import knowing, rows_of, serving
from PIL import Image
from playwright.sync_api import Locator, Page, sync_playwright

PAGES = Path(__file__).parent / "pages"
PASSWORD = "Zq7!xW9#kV"
SHADES_PER_INPUT = 8
STARTS = 10


@dataclass
class Operator:
    """Notes, before each step, what its row must hold: the action, its place, and the inputs so far."""

    page: Page
    steps: list[tuple[str, tuple[float, float] | None, int]] = field(default_factory=list)

    def begin(self, action: str | None, control: Locator | None = None) -> tuple[float, float]:
        self.page.wait_for_timeout(1000)
        box = control.bounding_box() if control else None
        x, y = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) if box else (0, 0)
        if action:
            self.steps.append(
                (action, (x * 1000 / 1664, y * 1000 / 928) if box else None, self.page.evaluate("inputs"))
            )
        return x, y

    def click(self, control: Locator) -> None:
        self.page.mouse.click(*self.begin("left_click", control))

    def press(self, action: str | None, *keys: str) -> None:
        self.begin(action)
        for key in keys:
            self.page.keyboard.press(key)


def enter_invoice(operator: Operator) -> None:
    page = operator.page
    operator.click(page.locator("#supplier"))
    operator.press("type", *"Acme")
    page.mouse.dblclick(*operator.begin("double_click", page.locator("#amount")))
    operator.press("type", *"13", "Backspace", *"250")
    operator.press("key", "Tab")
    operator.press(None, *PASSWORD)
    operator.click(page.locator("#post"))
    page.wait_for_url("**/posted.html")
    with page.context.expect_page() as opened:
        operator.click(page.locator("#ledger"))
    operator.page = opened.value
    operator.page.wait_for_load_state()
    operator.click(operator.page.locator("#match"))


def reconcile(operator: Operator) -> None:
    page = operator.page
    page.mouse.move(*operator.begin("left_mouse_down", page.locator("#line")))
    page.mouse.down()
    page.mouse.move(*operator.begin(None, page.locator("#entry")), steps=5)
    page.mouse.up()
    operator.begin("scroll")
    for _ in range(3):
        page.mouse.wheel(0, 30)
    operator.click(page.frame_locator("#own").locator("#match"))
    operator.click(page.frame_locator("#foreign").locator("#match"))
    operator.press("key", "Control+z")


def pick_date(operator: Operator) -> None:
    page = operator.page
    box = page.locator("#due").bounding_box()
    assert box
    operator.begin(None)
    page.mouse.click(box["x"] + box["width"] - 10, box["y"] + box["height"] / 2)
    operator.press(None, "ArrowRight", "Enter")


def zoomed_browser(work: Path) -> Path:
    """A program that starts Chromium with its zoom set to 150%, as a person would set it."""
    preferences = json.dumps({"partition": {"default_zoom_level": {"x": math.log(1.5, 1.2)}}})
    program = work / "zoomed"
    program.write_text(f"""#!/bin/sh
for argument; do case $argument in --user-data-dir=*) profile=${{argument#*=}}/Default;; esac; done
mkdir -p "$profile" && echo '{preferences}' > "$profile/Preferences"
exec '{shutil.which("chromium") or shutil.which("google-chrome")}' "$@"
""")
    program.chmod(0o755)
    return program


def check_zoom_and_picker(binary: Path, url: str, work: Path) -> dict[str, bool]:
    def script(operator: Operator) -> None:
        assert operator.page.evaluate("devicePixelRatio") == 1.5
        operator.page.mouse.click(*operator.begin(None, operator.page.locator("#pay")))
        pick_date(operator)

    out = work / "zoom"
    record(binary, f"{url}/payment.html", "Pay", out, script, "--browser", zoomed_browser(work))
    events = [json.loads(line) for line in (out / "events.jsonl").read_text().splitlines()]
    click = next(event for event in events if event["kind"] == "mouse_down")
    x, y = map(round, click["point"])
    shade = Image.open(out / click["screenshot"]).convert("L").crop((x, y, x + 1, y + 1)).tobytes()[0]
    typed = [event["text"] for event in events if event["kind"] == "text"]
    return {
        f"at 150% zoom the click {click['point']} lies on its button": shade < 50 and click["box"][0] == 600,
        f"the date picker's choice is typed: {typed}": typed == ["03162026"],
    }


def first_words(recorder: subprocess.Popen[str]) -> str:
    assert recorder.stderr
    has_spoken = select.select([recorder.stderr], [], [], 90)[0]
    return recorder.stderr.readline() if has_spoken else "the recorder says nothing"


def check_starts(binary: Path, url: str, work: Path) -> dict[str, bool]:
    """About one start in five loses the first picture that it asks for."""
    ready = 0
    for start in range(STARTS):
        command: list[str | Path] = [binary, "gym", "record", f"{url}/payment.html", "--task", "Pay", "--headless"]
        command += ["--out", work / f"start{start}", "--browser", zoomed_browser(work)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as recorder:
            ready += "Recording" in first_words(recorder)
            recorder.terminate()
    return {f"{ready} of {STARTS} starts become ready": ready == STARTS}


def record(
    binary: Path, url: str, task: str, out: Path, script: Callable[[Operator], None], *options: str | Path
) -> Operator:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command: list[str | Path] = [binary, "gym", "record", url, "--task", task, "--out", out, "--scenario", out.name]
    command += [*options, "--headless", "--debug-port", port]
    recorder = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    try:
        assert "Recording" in (said := first_words(recorder)), said
        with sync_playwright() as playwright:
            context = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0]
            operator = Operator(context.pages[0])
            script(operator)
            operator.begin(None)
            for page in context.pages:
                page.close()
        assert recorder.wait(30) == 0
    finally:
        recorder.kill()
    (out / "narration.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:00.500\nI start at the top.\n")
    return operator


def is_as_done(row: Json, action: str, point: tuple[float, float] | None, inputs: int) -> bool:
    first = json.loads(row["ground_truth"])[0]
    screenshot = Image.open(io.BytesIO(row["images"][-1]["bytes"])).convert("L")
    seen = round(screenshot.crop((1500, 50, 1501, 51)).tobytes()[0] / SHADES_PER_INPUT)
    placed = point is None or all(abs(a - b) <= 1 for a, b in zip(point, first["coordinate"], strict=True))
    as_done = first["action"] == action and placed and seen == inputs and screenshot.size == (1664, 928)
    if not as_done:
        print(f"{first} on {screenshot.size} after {seen} inputs; expected {action} at {point} after {inputs}")
    return as_done


def page_file(path: str, _: bytes) -> tuple[str, bytes]:
    file = PAGES / Path(path).name
    return "text/javascript" if file.suffix == ".js" else "text/html", file.read_bytes() if file.is_file() else b""


def main() -> None:
    binary = parser(__doc__).parse_args().binary
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        with serving(page_file) as url:
            steps = record(binary, f"{url}/bank.html", "Match the statement", work / "raw" / "bank", reconcile).steps
            steps += record(
                binary, f"{url}/invoice.html", "Enter the invoice", work / "raw" / "invoice", enter_invoice
            ).steps
            zoom_and_picker = check_zoom_and_picker(binary, url, work)
            starts = check_starts(binary, url, work)
        print(run(binary, "gym", "pack", work / "raw", "--out", work / "pack", "--test-share", "1"))
        rows = rows_of(work / "pack")
        with serving(knowing(rows)) as url:
            run(binary, "gym", "eval", work / "pack", "--models", "m", "--base-url", url, "--output-dir", work / "run")
        accuracy = json.loads((work / "run" / "summary.json").read_text())["models"]["m"]["accuracy"]
        right = sum(is_as_done(row, *step) for row, step in zip(rows, steps, strict=False))
        events = [json.loads(line) for line in (work / "raw" / "invoice" / "events.jsonl").read_text().splitlines()]
        keys = {event.get("key") for event in events}
        contents = [str(rows).encode(), *(path.read_bytes() for path in work.rglob("*") if path.is_file())]
    typed = [action["text"] for row in rows for action in json.loads(row["ground_truth"]) if "text" in action]
    narrated = sum("I start at the top." in str(row["messages"]) for row in rows)
    kept_secret = not keys & set(PASSWORD) and not any(PASSWORD.encode() in content for content in contents)
    conclude(
        {
            f"{right} of {len(steps)} steps have their action, place and the screen before": right
            == len(steps)
            == len(rows),
            f"typed text: {typed}": typed == ["Acme", "1250"],
            f"the first step's narration is in {narrated} later rows": narrated == len(rows) - 2,
            "the password and its keys are nowhere in the files": kept_secret,
            f"the references score {accuracy}": accuracy == 1.0,
            **zoom_and_picker,
            **starts,
        }
    )


if __name__ == "__main__":
    main()
