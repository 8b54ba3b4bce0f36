"""The forms in which the API takes files."""

from __future__ import annotations

import base64
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Union

#: A path; the bytes of a workbook, PDF, image, docx or pptx; or a name with bytes, which CSV and text need.
File = Union[str, "os.PathLike[str]", bytes, tuple[str, bytes]]
Files = Union[File, Iterable[File], None]

_BYTES = (bytes, bytearray, memoryview)


def _is_named(file: object) -> bool:
    return isinstance(file, tuple) and len(file) == 2 and isinstance(file[0], str) and isinstance(file[1], _BYTES)


def listed(files: Files) -> list[File]:
    """One file or several as a list. An empty string, which tables use for nothing, is no file."""
    if files is None or isinstance(files, (str, os.PathLike, *_BYTES)) or _is_named(files):
        return [] if files is None or files == "" else [files]  # type: ignore[list-item]
    if not isinstance(files, Iterable):
        raise TypeError(f"a file is a path, bytes or (name, bytes), not {type(files).__name__}")
    return [file for each in files for file in listed(each)]


def _extension(data: bytes) -> str:
    if data.startswith((b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")):
        return ""  # The document reader knows these by their content.
    parts = {b"xl/workbook.": ".xlsx", b"word/document.xml": ".docx", b"ppt/presentation.xml": ".pptx"}
    return next((extension for part, extension in parts.items() if part in data), ".xlsx")


def named(file: File, stem: str) -> tuple[str, bytes]:
    """A file's name and content."""
    if isinstance(file, tuple):
        return file[0], bytes(file[1])
    if isinstance(file, _BYTES):
        return stem + _extension(bytes(file)), bytes(file)
    return Path(file).name, Path(file).read_bytes()


def for_worker(files: Files, side: str) -> list[dict[str, str]]:
    """A worker reads paths itself, and gets bytes in base64. Only an output may be absent."""
    given = []
    for number, file in enumerate(listed(files), 1):
        if isinstance(file, (str, os.PathLike)):
            if side != "output" and not os.path.isfile(file):
                raise FileNotFoundError(f"the {side} {os.fspath(file)} does not exist")
            given.append({"name": os.path.basename(file), "path": os.path.abspath(file)})
        else:
            name, data = named(file, f"{side}{number}")
            given.append({"name": name, "data": base64.b64encode(data).decode()})
    return given
