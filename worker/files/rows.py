"""What a file yields, whatever its format."""

import re
from pathlib import Path
from typing import Any

import msgspec

from worker.problems import Problems

# Files are decoded with `surrogateescape`, so that a stray byte costs one row and not the file.
UNDECODED = re.compile("[\udc80-\udcff]")
WRONG_ENCODING = (
    "the text is not in the expected encoding: save the file as UTF-8, "
    "or set AMIF_FILE_ENCODING (Windows programs often write cp1252 or utf-16)"
)


class Row(msgspec.Struct, frozen=True):
    line: int
    """Where the row starts, counted from 1. In Parquet, the row's number."""
    fields: dict[str, Any]


class BadRow(msgspec.Struct, frozen=True):
    line: int
    reason: str
    raw: bytes


class UnreadableFile(Exception):
    """The fault is the whole file's, not one row's."""


class BadRowReport(Problems):
    def __init__(self, path: Path) -> None:
        super().__init__("row")
        self._path = path

    def __call__(self, row: BadRow) -> None:
        self.tell(f"{self._path}: line {row.line}: {row.reason}")


def original_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
