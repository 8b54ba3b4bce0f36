"""What `--judge cascade` sends to a mock judge on SpreadsheetBench, with derived keys and with none.

A token is taken to be four characters of a request without its pictures, or 750 pixels of a picture.
"""

import base64
import io
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import common
from mocks import completion, serving
from PIL import Image

PICTURE = re.compile(r"data:image/\w+;base64,([\w+/=]+)")


def measure(binary: Path, dataset: Path, outputs: Path, flags: list[str | Path]) -> Counter[str]:
    sent: list[Counter[str]] = []

    def judge(_: str, body: bytes) -> tuple[str, bytes]:
        request = json.dumps(json.loads(body), ensure_ascii=False)
        pictures = [Image.open(io.BytesIO(base64.b64decode(data))) for data in PICTURE.findall(request)]
        pixels = sum(picture.width * picture.height for picture in pictures)
        sent.append(Counter(calls=1, text=len(PICTURE.sub("", request)) // 4, pictures=pixels // 750))
        checks = [
            {"check": number, "reason": "", "answer": "unmet"} for number in re.findall(r"## Check (\d+)", request)
        ]
        return completion([], json.dumps({"checks": checks} if checks else {"score": 0, "detailed_analysis": "No."}))

    with serving(judge) as url, tempfile.TemporaryDirectory() as work:
        places: list[str | Path] = ["--dataset-dir", dataset, "--output-dir", outputs, "--target-dir", work]
        judging = ["--judge", "cascade", "--model", "j", "--base-url", url]
        common.run(binary, "finch", "run", "--no-prompts", *places, *judging, *flags)
    return sum(sent, Counter())


def main() -> None:
    arguments = common.parser(__doc__).parse_args()
    source, totals = arguments.data / "spreadsheetbench", []
    with tempfile.TemporaryDirectory() as dataset, tempfile.TemporaryDirectory() as empty:
        common.run(arguments.binary, "import", "spreadsheetbench", source, "--out", dataset)
        ways: dict[str, list[str | Path]] = {"derived keys": ["--keys", empty], "no keys": ["--no-keys"]}
        for name, flags in ways.items():
            sent = measure(arguments.binary, Path(dataset), source / "outputs", flags)
            print(
                f"{name}: {sent['calls']} calls, {sent['text']:,} tokens of text, {sent['pictures']:,} of pictures",
                flush=True,
            )
            totals.append(sent["text"] + sent["pictures"])
    share = totals[0] / totals[1]
    common.conclude({f"keys leave {share:.1%} of the tokens": share <= 0.1})


if __name__ == "__main__":
    main()
