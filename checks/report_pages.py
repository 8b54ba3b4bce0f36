"""Uses the report's pages in Chromium as a reviewer would, with double clicks, Back, reloads and rebuilt reports."""

import csv
import json
import re
import shutil
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from browser import launch
from common import Json, conclude, parser, run
from mocks import serving
from playwright.sync_api import Error, Page, expect, sync_playwright


@dataclass
class Visit:
    """The demo, and a browser that keeps its storage from one report to the next."""

    binary: Path
    demo: Path
    page: Page

    def open(self, address: str, report: str = "report") -> None:
        self.page.goto("about:blank")
        self.page.goto(f"{(self.demo / report / 'index.html').as_uri()}#/{address}")
        self.page.wait_for_selector("main[data-shown]")

    def build(self, *options: str | Path) -> None:
        tasks, outputs = self.demo / "finch" / "tasks", self.demo / "finch" / "outputs"
        run(self.binary, "finch", "run", "--dataset-dir", tasks, "--output-dir", outputs, *options)

    def report(self, name: str, *options: str | Path) -> Json:
        run(self.binary, "report", *options, "--out", self.demo / name)
        board: Json = json.loads((self.demo / name / "leaderboard.json").read_text())
        return board

    def save(self, name: str = "saved.csv") -> Path:
        with self.page.expect_download() as saved:
            self.page.click("#save")
        saved.value.save_as(self.demo / name)
        return self.demo / name

    def saved_rows(self) -> list[dict[str, str]]:
        with self.save().open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    @property
    def eval_set(self) -> Path:
        return self.demo / "finch" / "eval_set"


def one_press_labels_one_output(visit: Visit) -> None:
    page = visit.page
    visit.open("review/finch0")
    place = page.locator("#pass").bounding_box()
    assert place
    page.mouse.move(place["x"] + 5, place["y"] + 5)
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(page.locator(".pinned strong")).to_contain_text("2 of")
    assert page.locator("#pass").bounding_box() == place
    for _ in range(4):
        page.keyboard.down("f")
        expect(page.locator(".pinned strong")).to_contain_text("3 of")
    page.keyboard.up("f")
    assert [row["label"] for row in visit.saved_rows()] == ["pass", "fail"]
    for position in ("2 of", "1 of"):
        page.go_back()
        expect(page.locator(".pinned strong")).to_contain_text(position)


def text_outputs_can_be_read(visit: Visit) -> None:
    memo = (visit.demo / "finch" / "outputs" / "careful" / "5.md").read_text().split("\n")[-2]
    for address in ("finch0/5/careful", "review/finch0/queue"):
        visit.open(address)
        expect(visit.page.locator(".texts").first).not_to_contain_text("(none)")
        expect(visit.page.locator(".texts").last).not_to_contain_text("(none)")
    visit.open("finch0/5/careful")
    expect(visit.page.locator(".texts").last).to_contain_text(memo)


def labels_stay_with_their_outputs(visit: Visit) -> None:
    page, outputs = visit.page, visit.demo / "finch" / "outputs"
    visit.open("review/finch0/queue")
    page.keyboard.press("p")
    [queued] = visit.saved_rows()
    visit.open("review/finch0/blind")
    count = int(page.locator(".pinned strong").inner_text().split()[-1])
    for position in range(1, count + 1):
        expect(page.locator(".pinned strong")).to_have_text(f"{position} of {count}")
        page.keyboard.press("f")
    board = visit.report("both", visit.eval_set, "--labels", visit.save())
    assert sum(model["blind_labels"] for model in board["finch"]) == count
    assert sum(model["settled_by_people"] for model in board["finch"]) >= 1
    shutil.copytree(outputs / "careful", outputs / "another")
    [replaced] = (outputs / queued["model"]).glob(f"{queued['task_id']}.*")
    replaced.unlink()
    replaced.with_suffix(".md").write_text("Another answer.")
    visit.build("--target-dir", visit.demo / "rebuilt")
    board = visit.report("later", visit.demo / "rebuilt", "--labels", visit.demo / "saved.csv")
    assert any("2 labels" in warning and "replaced" in warning for warning in board["warnings"])
    visit.report("later", visit.demo / "rebuilt")
    visit.open("review/finch0", "later")
    assert len(visit.saved_rows()) == count - 1


def a_ruling_on_a_check_wins(visit: Visit) -> None:
    page = visit.page
    visit.open("finch0/3/hasty")
    expect(page.locator("main > .card").nth(1)).to_contain_text("Credit")
    unmet = page.locator(".check:not(:has(> .bar > .outcome.p))")
    expect(unmet.first.locator("table.findings").first).to_be_visible()
    for check in unmet.all():
        check.get_by_role("button", name="Met", exact=True).click()
    page.reload()
    expect(unmet.first.locator("[aria-pressed=true]")).to_have_text("Met")
    before = next(m for m in visit.report("before", visit.eval_set)["finch"] if m["model"] == "hasty")
    board = visit.report("ruled", visit.eval_set, "--labels", visit.save())
    after = next(model for model in board["finch"] if model["model"] == "hasty")
    assert after["passed"] == before["passed"] + 1 and after["credit"] > before["credit"]
    visit.open("finch0/3/hasty", "ruled")
    expect(page.locator("#checklist")).to_contain_text("decided by a person")
    expect(page.locator("#checklist")).to_contain_text("Credit 100%")
    visit.open("", "ruled")
    expect(page.locator("td.credit")).to_have_count(3)


def the_blind_page_labels_checks(visit: Visit) -> None:
    visit.open("review/finch0")
    expect(visit.page.locator("#checklist .outcome")).to_have_count(0)
    visit.page.get_by_role("button", name="Not met").first.click()
    [row] = visit.saved_rows()
    assert (row["sample"], row["label"]) == ("blind", "fail") and row["check"]


def the_grid_agrees_with_the_summary(visit: Visit) -> None:
    page = visit.page
    failed = json.loads((visit.eval_set / "idle" / "summary.json").read_text())["failed"]
    visit.open("finch0?a=idle&outcome=f")
    expect(page.locator("#count")).to_contain_text(f"{failed} of")
    page.locator("table.items tbody th a").first.click()
    expect(page.locator("main a[aria-current]")).to_contain_text("idle")
    for address in ("finch0/1/nobody", "gym0?a=nobody"):
        visit.open(address)
        expect(page.locator("main")).to_contain_text("no model nobody")
    hidden = json.loads((visit.demo / "gym" / "run" / "rows.jsonl").read_text().split("\n")[0])["id"]
    visit.open(f"gym0?q={hidden[:8]}")
    expect(page.locator("#count")).to_contain_text("0 of")


def failures_and_flips_lead_to_their_items(visit: Visit) -> None:
    for title in ("Failures by kind", "Flipped tasks", "Flipped steps"):
        visit.open("")
        link = visit.page.locator(".card", has_text=title).locator("td a").first
        count = link.inner_text()
        link.click()
        expect(visit.page.locator("#count")).to_have_text(re.compile(f"^{count} of"))


def the_grid_is_found_as_it_was_left(visit: Visit) -> None:
    page, rows = visit.page, visit.page.locator("table.items tbody tr")
    visit.open("gym0?a=idle&outcome=f&rows=20")
    page.get_by_role("button", name="Show more").click()
    count = rows.count()
    assert count > 20
    rows.nth(25).scroll_into_view_if_needed()
    page.evaluate("scrollBy(0, 50)")
    top, following = page.evaluate("scrollY"), rows.nth(26).locator("th").inner_text()
    expect(page.locator("table.items thead th").first).to_be_in_viewport()

    def is_as_left() -> None:
        expect(rows).to_have_count(count)
        expect(page.locator("[name=outcome]")).to_have_value("f")
        assert top > 0 and page.evaluate("scrollY") == top

    page.reload()
    is_as_left()
    rows.nth(25).locator("th a").click()
    expect(page.locator("svg.screen")).to_be_visible()
    page.go_back()
    is_as_left()
    page.go_forward()
    page.reload()
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Step {following}")
    page.keyboard.press("Escape")
    is_as_left()


def the_page_shows_the_prompt_that_was_sent(visit: Visit) -> None:
    accepted: list[Json] = []

    def judge(_: str, body: bytes) -> tuple[str, bytes]:
        parts = json.loads(body)["messages"][0]["content"]
        if any(part["type"] == "image_url" for part in parts):
            return "application/json", b'{"error": {"code": 400, "message": "too many images"}}'
        accepted[:] = parts
        message = {"content": '{"score": 0, "detailed_analysis": "No."}'}
        return "application/json", json.dumps({"choices": [{"message": message}]}).encode()

    with serving(judge) as url:
        judging = ["--model", "j", "--base-url", url, "--models", "hasty", "--limit", "1", "--no-keys"]
        visit.build("--target-dir", visit.demo / "judged", *judging)
    visit.report("sent", visit.demo / "judged")
    visit.open("finch0/1/hasty", "sent")
    card = visit.page.locator(".sent")
    assert card.locator("pre").all_text_contents() == [part["text"] for part in accepted]
    expect(card.locator("li", has_text="too many images")).to_have_count(2)
    expect(card.locator("tr", has_text="pictures").last.locator("td").nth(1)).to_have_text("0")


def a_reviewer_keeps_a_demonstration_out(visit: Visit) -> None:
    visit.open("", "gym/pack/audit")
    visit.page.locator("th.name a").first.click()
    expect(visit.page.locator("svg.screen")).to_be_visible()
    visit.page.keyboard.press("x")
    visit.page.get_by_role("link", name="Demonstrations").click()
    visit.save("gym/recordings/excluded.txt")
    assert "0 of 2" in run(visit.binary, "gym", "pack", visit.demo / "gym" / "recordings", "--out", visit.demo / "pack")


def a_person_corrects_targets(visit: Visit) -> None:
    page, gym = visit.page, visit.demo / "gym"
    shutil.copytree(gym / "run", gym / "aimed")
    run(visit.binary, "gym", "targets", gym / "data", "--out", gym / "found.jsonl")

    def score(targets: Path) -> dict[tuple[str, int], bool]:
        run(visit.binary, "gym", "score", "--run", gym / "aimed", "--targets", targets)
        visit.report("aimed", gym / "aimed")
        lines = map(json.loads, (gym / "aimed" / "scores.jsonl").read_text().splitlines())
        return {(line["model"], line["index"]): line["on_target"] for line in lines}

    before = score(gym / "found.jsonl")
    ids = [json.loads(line)["id"] for line in (gym / "found.jsonl").read_text().splitlines()]
    visit.open(f"gym0/{ids[4]}", "aimed")
    expect(page.locator("#target")).to_contain_text("found from the screenshot")
    page.click("#clear")
    expect(page.locator("#target")).to_contain_text("No box is known")
    page.keyboard.press("b")
    screen = page.locator("svg.screen").bounding_box()
    assert screen
    page.mouse.move(screen["x"] + 5, screen["y"] + 5)
    page.mouse.down()
    page.mouse.move(screen["x"] + 40, screen["y"] + 30)
    page.mouse.up()
    page.reload()
    expect(page.locator("#target")).to_contain_text("set by a person")
    visit.open(f"gym0/{ids[3]}", "aimed")
    page.locator(".answer", has_text="hasty").get_by_role("button", name="Accept").dblclick()
    expect(page.locator("#target")).to_contain_text("Also right")
    saved = visit.save("corrected.jsonl")
    lines = [json.loads(line) for line in saved.read_text().splitlines()]
    assert [line["id"] for line in lines] == ids
    assert [line["index"] for line in lines if line["by"] == "person"] == [3, 4]
    after = score(saved)
    assert {key: after[key] for key in after if after[key] != before[key]} == {
        ("careful", 4): False,
        ("hasty", 3): True,
    }
    visit.open("", "aimed")
    page.locator("#on-target a").click()
    expect(page.locator("#count")).to_contain_text("2 of")


# The one that changes the demo's outputs comes last.
SCENES: list[Callable[[Visit], None]] = [
    one_press_labels_one_output,
    text_outputs_can_be_read,
    a_ruling_on_a_check_wins,
    the_blind_page_labels_checks,
    the_grid_agrees_with_the_summary,
    failures_and_flips_lead_to_their_items,
    the_grid_is_found_as_it_was_left,
    the_page_shows_the_prompt_that_was_sent,
    a_reviewer_keeps_a_demonstration_out,
    a_person_corrects_targets,
    labels_stay_with_their_outputs,
]


def main() -> None:
    binary, results = parser(__doc__).parse_args().binary, {}
    errors: list[str] = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        demo, browser = Path(folder).resolve(), launch(playwright)
        run(binary, "demo", demo)
        for scene in SCENES:
            page = browser.new_context().new_page()
            page.on("pageerror", lambda error: errors.append(str(error)))
            try:
                scene(Visit(binary, demo, page))
                results[scene.__name__.replace("_", " ")] = True
            except (AssertionError, Error):
                results[f"{scene.__name__}: {traceback.format_exc()}"] = False
            page.context.close()
    conclude({**results, f"errors in the pages: {errors}": not errors})


if __name__ == "__main__":
    main()
