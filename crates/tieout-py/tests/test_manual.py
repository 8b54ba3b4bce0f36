"""The Python examples that open the manual's pages print what the pages show."""

import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture(scope="module")
def demo(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("manual")
    subprocess.run([sys.executable, "-m", "tieout", "demo"], cwd=folder, check=True, capture_output=True)
    return folder


def first_block(page: str, language: str) -> str:
    return page.split(f"```{language}\n")[1].split("```")[0]


@pytest.mark.parametrize("name", ["python.md", "rewards.md"])
def test_the_example_prints_what_it_shows(name: str, demo: Path) -> None:
    page = (DOCS / name).read_text(encoding="utf-8")
    code = first_block(page, "python")
    ran = subprocess.run([sys.executable, "-c", code], cwd=demo, check=True, capture_output=True, text=True)
    assert ran.stdout == first_block(page, "text")
