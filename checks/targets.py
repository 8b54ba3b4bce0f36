"""Measures `gym targets` against a browser, which knows the box of every control, and against people's outlines.

Each of a split's 25 pages is drawn by Chromium and saved as JPEG at 1664x928, and 20 of its controls are taken: the
kinds in turn, but 8 filled and 4 empty cells on a spreadsheet. A control's reference click lies on its text or in the
middle 60% of its box, by the toss of a coin. It is tried with four clicks inside (its centre, and three anywhere) and
with one anywhere on each of its four nearest neighbours. A spreadsheet's cell is also tried with a click on each cell
that touches it. Clicks are whole grid units, keep 2 pixels from a control's edge, and count only if the browser says
that they reach that control.

On DATA/agentnet, whose boxes are hidden from tieout, clicks lie on a lattice inside each outline and in a band round it.

It needs `npm install --prefix scripts`.
"""

import io
import itertools
import json
import math
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import screen_pages
from browser import launch
from common import Json, conclude, parser, run
from PIL import Image
from playwright.sync_api import Page, sync_playwright

WIDTH, HEIGHT = 1664, 928
CONTROLS_ON_A_PAGE, FILLED_CELLS, EMPTY_CELLS, MARGIN = 20, 8, 4, 2
Point = tuple[int, int]


@dataclass
class Trial:
    """One reference click, and the clicks that are scored against it, on the grid."""

    page: str
    kind: str
    screenshot: bytes
    reference: Point
    box: list[float]
    inside: list[Point]
    outside: list[Point]
    next_cells: list[Point] = field(default_factory=list)


class Screen:
    """A page that is open in the browser. Boxes are in its CSS pixels."""

    def __init__(self, page: Page, zoom: float, chance: random.Random) -> None:
        self.page, self.zoom, self.chance = page, zoom, chance
        self.controls: list[Json] = page.evaluate("visibleControls()")
        self.unit = (WIDTH / zoom / 1000, HEIGHT / zoom / 1000)

    def click_in(self, control: Json, area: list[float]) -> Point | None:
        left, top, right, bottom = control["box"]
        margin = MARGIN / self.zoom
        for _ in range(30):
            point = (
                round(self.chance.uniform(area[0], area[2]) / self.unit[0]),
                round(self.chance.uniform(area[1], area[3]) / self.unit[1]),
            )
            x, y = point[0] * self.unit[0], point[1] * self.unit[1]
            is_clear = left + margin <= x <= right - margin and top + margin <= y <= bottom - margin
            if is_clear and self.page.evaluate("point => controlAt(point)", [x, y]) == control["number"]:
                return point
        return None

    def clicks_on(self, controls: list[Json]) -> list[Point]:
        return [point for control in controls if (point := self.click_in(control, control["box"]))]

    def sample(self) -> Iterator[Json]:
        """The controls in the order in which they are taken."""
        by_kind = defaultdict(list)
        for control in self.chance.sample(self.controls, len(self.controls)):
            by_kind[control["kind"]].append(control)
        cells = by_kind.pop("sheet cell", [])
        yield from [cell for cell in cells if cell["content"]][:FILLED_CELLS]
        yield from [cell for cell in cells if not cell["content"]][:EMPTY_CELLS]
        yield from filter(None, itertools.chain(*itertools.zip_longest(*by_kind.values())))

    def trial(self, name: str, screenshot: bytes, control: Json) -> Trial | None:
        box = control["box"]
        is_on_text = control["content"] and self.chance.random() < 0.5
        reference = self.click_in(control, control["content"] if is_on_text else middle(box, 0.6))
        centre = self.click_in(control, middle(box, 0))
        if reference is None or centre is None:
            return None
        others = [other for other in self.controls if other is not control]
        others.sort(key=lambda other: (round(gap(box, other["box"])), gap(middle(box, 0), other["box"])))
        inside, outside = [centre, *self.clicks_on([control] * 3)], self.clicks_on(others[:4])
        on_grid = [edge / self.unit[side % 2] for side, edge in enumerate(box)]
        trial = Trial(name, control["kind"], screenshot, reference, on_grid, inside, outside)
        if control["kind"] == "sheet cell":
            cells = [other for other in others if other["kind"] == "sheet cell"]
            trial.next_cells = self.clicks_on([cell for cell in cells if gap(box, cell["box"]) < 1])
        return trial


def middle(box: list[float], share: float) -> list[float]:
    left, top, right, bottom = box
    across, down = (right - left) * (1 - share) / 2, (bottom - top) * (1 - share) / 2
    return [left + across, top + down, right - across, bottom - down]


def gap(one: list[float], other: list[float]) -> float:
    return math.hypot(*(max(one[axis] - other[axis + 2], other[axis] - one[axis + 2], 0) for axis in (0, 1)))


def jpeg(picture: Image.Image, quality: int) -> bytes:
    saved = io.BytesIO()
    picture.convert("RGB").save(saved, "JPEG", quality=quality)
    return saved.getvalue()


def browser_trials(split: str, work: Path) -> Iterator[Trial]:
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for style in screen_pages.styles(split):
            page = browser.new_page(
                viewport={"width": round(WIDTH / style.zoom), "height": round(HEIGHT / style.zoom)},
                device_scale_factor=max(style.zoom, 1),
            )
            for layout in screen_pages.LAYOUTS:
                name = f"{style.framework}-{style.theme}-{layout.__name__}"
                chance, file = random.Random(name), work / f"{name}.html"
                file.write_text(screen_pages.html(layout, style, chance), encoding="utf-8")
                page.goto(file.as_uri())
                page.evaluate("document.fonts.ready.then(() => true)")
                picture = Image.open(io.BytesIO(page.screenshot())).resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)
                screenshot, screen = jpeg(picture, style.quality), Screen(page, style.zoom, chance)
                trials = (screen.trial(name, screenshot, control) for control in screen.sample())
                yield from itertools.islice(filter(None, trials), CONTROLS_ON_A_PAGE)
            page.close()


def lattice(box: list[float]) -> list[Point]:
    shares = [(step + 0.5) / 7 for step in range(7)]
    left, top, right, bottom = box
    return [(round(left + (right - left) * x), round(top + (bottom - top) * y)) for x in shares for y in shares]


def outlined_trials(folder: Path) -> Iterator[Trial]:
    """The clicks of AgentNetBench's demonstrations. The band round an outline is as wide as the radius."""
    for path in sorted(folder.glob("*.json")):
        for step in json.loads(path.read_text(encoding="utf-8"))["steps"]:
            action = step["ground_truth_actions"][0]
            if action["type"] != "click" or not action["metadata"].get("bboxes"):
                continue
            left, top, width, height = (1000 * part for part in action["metadata"]["bboxes"][0]["rel_bbox"])
            box, position = [left, top, left + width, top + height], action["params"]["position"]
            around = lattice([left - 30, top - 30, box[2] + 30, box[3] + 30])
            outside = [point for point in around if gap([*point, *point], box) > 0]
            screenshot = jpeg(Image.open(folder / "images" / step["image"]), 85)
            reference = (round(1000 * position["x"]), round(1000 * position["y"]))
            yield Trial(step["image"], "outlined", screenshot, reference, box, lattice(box), outside)


def click(point: Point) -> str:
    return json.dumps([{"action": "left_click", "coordinate": point}])


def write_dataset(trials: list[Trial], path: Path) -> None:
    content = [
        {"type": "text", "text": "Click.", "image_index": None},
        {"type": "image", "text": None, "image_index": 0},
    ]
    rows = [
        {
            "messages": [{"role": "user", "content": content}],
            "images": [{"bytes": trial.screenshot, "path": trial.page}],
            "tools": "[]",
            "ground_truth": click(trial.reference),
        }
        for trial in trials
    ]
    pq.write_table(pa.Table.from_pylist(rows), path)


@dataclass
class Verdicts:
    """How many clicks there were, and how many of them each rule passed, by kind of control and kind of click."""

    clicks: Counter[tuple[str, str]] = field(default_factory=Counter)
    targets: Counter[tuple[str, str]] = field(default_factory=Counter)
    radius: Counter[tuple[str, str]] = field(default_factory=Counter)
    known: float = 0

    def right(self, passed: Counter[tuple[str, str]], kinds: list[str]) -> float:
        inside, outside = (sum(self.clicks[kind, place] for kind in kinds) for place in ("inside", "outside"))
        wrong = inside + sum(passed[kind, "outside"] - passed[kind, "inside"] for kind in kinds)
        return 1 - wrong / (inside + outside)

    def describe(self, passed: Counter[tuple[str, str]], kinds: list[str]) -> str:
        false_fails = sum(self.clicks[kind, "inside"] - passed[kind, "inside"] for kind in kinds)
        false_passes = sum(passed[kind, "outside"] for kind in kinds)
        return f"{self.right(passed, kinds):6.1%} right, {false_fails:3} false fails, {false_passes:3} false passes"

    def print_by_kind(self) -> list[str]:
        kinds = sorted({kind for kind, _ in self.clicks})
        for name, some in [*((kind, [kind]) for kind in kinds), ("all", kinds)]:
            count = sum(self.clicks[kind, place] for kind in some for place in ("inside", "outside"))
            ours, theirs = self.describe(self.targets, some), self.describe(self.radius, some)
            print(f"{name:11}{count:5} clicks. Targets: {ours}. Radius: {theirs}")
        return kinds


def score(binary: Path, trials: list[Trial], work: Path) -> Verdicts:
    """Each click is one rollout of a model's."""
    work.mkdir(exist_ok=True)
    data, targets, predictions = work / "test.parquet", work / "targets.jsonl", work / "clicks.jsonl"
    write_dataset(trials, data)
    places, lines = {}, []
    for index, trial in enumerate(trials):
        groups = {"inside": trial.inside, "outside": trial.outside, "next cell": trial.next_cells}
        clicks = [(place, point) for place, points in groups.items() for point in points]
        for rollout, (place, point) in enumerate(clicks):
            places[index, rollout] = (trial.kind, place)
            lines.append(json.dumps({"index": index, "rollout": rollout, "response": click(point)}))
    predictions.write_text("\n".join(lines))
    run(binary, "gym", "targets", data, "--out", targets)
    run(binary, "gym", "score", data, "--predictions", predictions, "--targets", targets, "--output-dir", work)
    verdicts = Verdicts(known=json.loads((work / "summary.json").read_text())["models"]["clicks"]["targets_known"])
    for line in map(json.loads, (work / "scores.jsonl").read_text().splitlines()):
        if group := places.get((line["index"], line["rollout"])):
            verdicts.clicks[group] += 1
            verdicts.targets[group] += line["on_target"]
            verdicts.radius[group] += line["outcome"] == "correct"
    return verdicts


def check_pages(binary: Path, split: str, work: Path) -> dict[str, bool]:
    trials = list(browser_trials(split, work))
    verdicts = score(binary, trials, work / split)
    kinds, cells = verdicts.print_by_kind(), ("sheet cell", "next cell")
    ours, radius = verdicts.right(verdicts.targets, kinds), verdicts.right(verdicts.radius, kinds)
    return {
        f"{len(trials)} controls, {verdicts.known:.1%} with a box": len(trials) == 500,
        f"{ours:.1%} of verdicts are right (target 92%); by the radius, {radius:.1%}": ours >= 0.92,
        f"{verdicts.targets[cells]} of {verdicts.clicks[cells]} clicks on a neighbouring cell pass; "
        f"by the radius, {verdicts.radius[cells]}": verdicts.targets[cells] == 0,
    }


def check_outlines(binary: Path, folder: Path, work: Path) -> dict[str, bool]:
    trials = list(outlined_trials(folder))
    verdicts = score(binary, trials, work / "outlined")
    kinds = verdicts.print_by_kind()
    ours, radius = verdicts.right(verdicts.targets, kinds), verdicts.right(verdicts.radius, kinds)
    return {
        f"on {len(trials)} real clicks, {ours:.1%} of verdicts are right; by the radius, {radius:.1%}": ours > radius
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--split", choices=["tune", "second", "report"], default="report")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = check_pages(arguments.binary, arguments.split, Path(folder))
        if (arguments.data / "agentnet").is_dir():
            figures |= check_outlines(arguments.binary, arguments.data / "agentnet", Path(folder))
    conclude(figures)


if __name__ == "__main__":
    main()
