"""Uses the demo's report in Chromium, from disk: filters it, opens an item of each kind, labels one and saves."""

import json
import tempfile
from pathlib import Path

from browser import launch
from common import conclude, parser, run
from playwright.sync_api import Page, expect, sync_playwright


def browse(page: Page) -> None:
    expect(page.get_by_role("heading", level=1)).to_have_text(["Finch", "FinanceGym"])
    page.get_by_role("link", name="Finch tasks").click()
    rows = page.locator("table.items tbody tr")
    expect(rows).to_have_count(5)
    page.keyboard.press("/")
    page.keyboard.type("cash-flow forecast")
    expect(rows).to_have_count(1)
    rows.locator("a.outcome.f").first.click()
    expect(page.locator("table.findings").first).to_be_visible()
    page.locator(".picture img").first.evaluate("image => image.decode()")
    page.get_by_role("link", name="FinanceGym steps").click()
    expect(page.locator("#count")).to_contain_text("steps")
    everything = rows.count()
    page.select_option("[name=a]", "careful")
    page.select_option("[name=b]", "hasty")
    assert 0 < rows.count() < everything
    rows.locator("a.outcome").first.click()
    expect(page.locator("svg.screen image")).to_be_visible()
    heading = page.get_by_role("heading", level=1).inner_text()
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text(heading)
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).not_to_have_text(heading)


def label(page: Page, file: Path) -> None:
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.locator("#pass")).to_be_visible()
    shown = page.locator("main").inner_text() + page.url
    assert not any(word in shown for word in ["careful", "hasty", "idle", "VERDICT", "decided by"])
    page.keyboard.press("p")
    expect(page.get_by_text("Blind sample · 1 of")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Blind sample · 1 of")).to_be_visible()
    with page.expect_download() as saved:
        page.keyboard.press("s")
    saved.value.save_as(file)


def main() -> None:
    binary = parser(__doc__).parse_args().binary
    errors: list[str] = []
    requests: list[str] = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        demo = Path(folder).resolve() / "démo folder"
        run(binary, "demo", demo)
        page = launch(playwright).new_page()
        page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((demo / "report" / "index.html").as_uri())
        browse(page)
        label(page, demo / "saved.csv")
        run(binary, "report", demo / "finch" / "eval_set", "--labels", demo / "saved.csv", "--out", demo / "again")
        models = json.loads((demo / "again" / "leaderboard.json").read_text())["finch"]
        labels = sum(model["blind_labels"] for model in models)
        outside = [url for url in requests if not url.startswith(((demo / "report").as_uri(), "data:", "blob:"))]
        with_paths = [path.name for path in (demo / "report").rglob("*.*") if folder.encode() in path.read_bytes()]
    conclude(
        {
            f"console errors: {errors}": not errors,
            f"of {len(requests)} requests, outside the report: {outside}": not outside,
            f"files that hold a local path: {with_paths}": not with_paths,
            f"blind labels saved by the page and read by --labels: {labels}": labels == 1,
        }
    )


if __name__ == "__main__":
    main()
