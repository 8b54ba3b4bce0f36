"""What the benchmarks share: their arguments, two ways to measure a command, and the yardsticks."""

import argparse
import subprocess
import sys
import time
import warnings
from pathlib import Path

import openpyxl
import psutil

# openpyxl warns of each part of a real workbook that it drops.
warnings.filterwarnings("ignore", module="openpyxl")

ONE_PAGE_A_SHEET = 'pdf:calc_pdf_Export:{"SinglePageSheets":{"type":"boolean","value":"true"}}'


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="a folder of real files")
    arguments.add_argument("binary", type=Path, help="the tieout program")
    return arguments


def cpu_and_memory(*command: str | Path) -> tuple[float, float]:
    """The processor seconds and peak resident megabytes of one process."""
    # Started through a small process: a child's peak starts at the size of its parent.
    watcher = (
        "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "_, status, used = os.wait4(child.pid, 0);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss); sys.exit(status > 0)"
    )
    cpu, peak = map(float, subprocess.check_output([sys.executable, "-S", "-c", watcher, *command]).split())
    return cpu, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def time_and_memory(*command: str | Path) -> tuple[float, float]:
    """Seconds by the clock, and the peak of the megabytes that a command and its workers hold together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        except psutil.Error:
            continue
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{command} ended with {process.returncode}")
    return time.perf_counter() - start, peak / 2**20


def openpyxl_opens(path: Path) -> bool:
    try:
        openpyxl.load_workbook(path, read_only=True).close()
    except KeyError:
        return False
    return True


def libreoffice_pdf(path: Path, scratch: Path, form: str = ONE_PAGE_A_SHEET) -> Path:
    """The first call in a scratch folder also makes LibreOffice's profile, so it should not be timed."""
    office = ["soffice", f"-env:UserInstallation={(scratch / 'profile').as_uri()}", "--headless"]
    subprocess.run([*office, "--convert-to", form, "--outdir", scratch, path], capture_output=True, check=True)
    return scratch / f"{path.stem}.pdf"
