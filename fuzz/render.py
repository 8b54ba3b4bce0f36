"""Draws real workbooks and documents with numbers in them set to extremes, and reports crashes and hangs.

Usage: python fuzz/render.py DATA BINARY [ROUNDS [SEED]]

It is not run by CI. A file that fails is kept in the working folder.
"""

import io
import random
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

EXTREMES = b"0 -1 1 2 255 1e308 -1e308 1e-320 NaN 16383 1048575 2147483647 4294967295 0.0001 9999999999999".split()
NUMBER = re.compile(rb'(?<=[">\s\[])-?[\d.]+(?=["<\s\]])')


def mutated(data: bytes, chance: random.Random) -> bytes:
    # Layout stands at the start and the end of a sheet's part, so those are changed more often than its cells.
    share = min(0.15, 40 / (1 + len(NUMBER.findall(data))))
    is_layout = range(1500, len(data) - 1500)

    def replace(number: re.Match[bytes]) -> bytes:
        is_hit = chance.random() < (share if number.start() in is_layout else 0.08)
        return chance.choice(EXTREMES) if is_hit else number[0]

    return NUMBER.sub(replace, data)


def variant(path: Path, chance: random.Random) -> bytes:
    if path.suffix == ".pdf":
        return mutated(path.read_bytes(), chance)
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as parts, zipfile.ZipFile(buffer, "w") as out:
        for name in parts.namelist():
            is_drawn = re.search(r"(sheet|chart|drawing|table|styles|document)\d*\.xml$", name)
            out.writestr(name, mutated(parts.read(name), chance) if is_drawn else parts.read(name))
    return buffer.getvalue()


def main() -> None:
    data, binary = Path(sys.argv[1]), sys.argv[2]
    rounds, seed = (int(word) for word in [*sys.argv[3:], *["300", "1"][len(sys.argv) - 3 :]])
    paths = sorted(p for p in data.rglob("*") if p.suffix in (".xlsx", ".pdf", ".docx") and p.stat().st_size < 120_000)
    chance, failures = random.Random(seed), 0
    for number in range(rounds):
        path = chance.choice(paths)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, f"fuzz-{seed}-{number}{path.suffix}")
            file.write_bytes(variant(path, chance))
            command = [binary, "render", str(file), "--out", folder, "--max-tiles", "2"]
            try:
                ran = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)
                problem = "" if ran.returncode in (0, 1) else ran.stderr[-400:] or f"exit code {ran.returncode}"
            except subprocess.TimeoutExpired:
                problem = "more than 30 s"
            if problem:
                failures += 1
                Path(file.name).write_bytes(file.read_bytes())
                print(f"{file.name}, from {path.name}: {problem}", flush=True)
    print(f"{failures} failures in {rounds} files")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
