"""What a file yields, whatever its format."""

import re
import sys
from pathlib import Path
from typing import Any

import msgspec

from worker.errors import UserError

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


class BadRowReport:
    """Tells the user of each bad row as it is met, and fails the command at its end."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.count = 0

    def __call__(self, row: BadRow) -> None:
        self.count += 1
        print(f"{self._path}: line {row.line}: {row.reason}", file=sys.stderr)

    def raise_if_any(self) -> None:
        if self.count:
            rows = "1 bad row was" if self.count == 1 else f"{self.count:,} bad rows were"
            raise UserError(f"{self._path}: {rows} left out; any others were processed")


def original_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
