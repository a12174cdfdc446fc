"""Reads a benchmark's data, where a row left out would change the figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from worker.errors import UserError
from worker.files.records import read_rows
from worker.files.rows import BadRow
from worker.settings.input import InputSettings


def read_records(path: Path, required: Sequence[str] = ()) -> list[dict[str, Any]]:
    records = []
    for row in read_rows(path, InputSettings()):
        if isinstance(row, BadRow):
            raise UserError(f"{path}: line {row.line}: {row.reason}")
        if missing := [name for name in required if row.fields.get(name) is None]:
            raise UserError(f"{path}: line {row.line}: no {', '.join(missing)}")
        records.append(row.fields)
    return records
