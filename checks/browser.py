"""What the checks that drive Chromium share."""

import os
import shutil
import sys

from playwright.sync_api import Browser, Playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def launch(playwright: Playwright) -> Browser:
    """The system's Chromium: the one that CHROME names, or the one on PATH."""
    program = os.environ.get("CHROME") or shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        sys.exit("Chromium is not on PATH; install it, or name its program in CHROME")
    return playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-sync", "--no-first-run"])
