"""Reads typed values out of a record whose fields may have the shop's own names.

The limits keep the largest verdict under Kafka's default of 1,000,000 bytes a record.
"""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from retrieval.markup import plain_text
from retrieval.records import MAX_ID_BYTES

MAX_RECORD_BYTES = 1024 * 1024
MAX_NESTING = 32
MAX_TEXT_CHARACTERS = 50_000
MAX_THREAD_ANSWERS = 1_000
MAX_EVIDENCE_SENTENCES = 100
MAX_EVIDENCE_CHARACTERS = 100_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_MILLISECONDS = 10**11  # as seconds this is the year 5138, as milliseconds 1973
_UNIX_TIME = re.compile(r"\d{9,13}(\.\d+)?")
_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


class InvalidRecord(Exception):
    """The record is at fault. The message names the field and holds none of the user's text."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Fields:
    """One record's values by our names. Null, NaN and empty text all count as absent."""

    def __init__(self, record: Mapping[str, Any], paths: Mapping[Any, str]) -> None:
        self._record = record
        self._paths = paths

    def required_id(self, name: str) -> str:
        if (value := self.id(name)) is None:
            raise self.invalid(name, "is missing or empty", "missing_field")
        return value

    def id(self, name: str) -> str | None:
        value = self._get(name)
        if value is None:
            return None
        if type(value) is float and value.is_integer() and abs(value) < 2**53:
            value = int(value)
        if type(value) not in (str, int):
            raise self.invalid(name, "must be text or a whole number")
        if len((text := str(value)).encode()) > MAX_ID_BYTES:
            raise self.invalid(name, f"is longer than {MAX_ID_BYTES} bytes", "too_large")
        return text

    def required_text(self, name: str, limit: int = MAX_TEXT_CHARACTERS) -> str:
        if not (text := self.text(name, limit)):
            raise self.invalid(name, "is missing or empty", "missing_field")
        return text

    def text(self, name: str, limit: int = MAX_TEXT_CHARACTERS) -> str | None:
        return self._plain(name, self._get(name), limit) or None

    def texts(self, name: str, most: int) -> tuple[str, ...] | None:
        value = self._get(name)
        if value is None:
            return None
        if isinstance(value, str):  # a table's cell: a JSON list, or a single text
            try:
                value = msgspec.json.decode(value) if value.startswith("[") else [value]
            except (msgspec.DecodeError, RecursionError):
                value = None
        if not isinstance(value, list | tuple):
            raise self.invalid(name, "must be a JSON list of texts")
        if len(value) > most:
            raise self.invalid(name, f"has more than {most:,} items", "too_large")
        texts = (self._plain(name, item, MAX_TEXT_CHARACTERS) for item in value)
        return tuple(text for text in texts if text)

    def number(self, name: str) -> int | float | None:
        value = self._get(name)
        if value is None:
            return None
        if isinstance(value, str):
            with suppress(ValueError):
                value = int(value) if value.isdecimal() else float(value)
        if type(value) not in (int, float) or not abs(value) < 2**63:
            raise self.invalid(name, "must be a number that fits 64 bits")
        return int(value) if value == int(value) else float(value)

    def time(self, name: str) -> datetime | None:
        value = self._get(name)
        if value is None:
            return None
        with suppress(ValueError, OverflowError):
            if isinstance(value, str) and not _UNIX_TIME.fullmatch(value := value.strip()):
                time = datetime.fromisoformat(value.upper())
                return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
            if type(value) in (str, int, float):
                if (count := float(value)) < _FIRST_MILLISECONDS:
                    return _EPOCH + timedelta(seconds=count)
                return _EPOCH + timedelta(milliseconds=count)
        raise self.invalid(
            name, "must be an ISO 8601 time such as 2025-01-31, or Unix seconds or milliseconds"
        )

    def flag(self, name: str) -> bool:
        value = self._get(name)
        if value is None:
            return False
        if type(value) not in (bool, int, str) or (key := str(value).lower()) not in _FLAGS:
            raise self.invalid(name, "must be true or false")
        return _FLAGS[key]

    def invalid(self, name: str, problem: str, code: str = "invalid_field") -> InvalidRecord:
        shown = f"{self._paths[name]} ({name})" if name in self._paths else name
        return InvalidRecord(code, f"{shown} {problem}")

    def _get(self, name: str) -> Any:
        path = self._paths.get(name, name)
        value = self._record.get(path)
        if value is None and "." in path:
            value = self._record
            for key in path.split("."):
                value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str):
            return value if value and not value.isspace() else None
        return None if type(value) is float and math.isnan(value) else value

    def _plain(self, name: str, value: object, limit: int) -> str:
        if value is None:
            return ""
        if type(value) not in (str, int, float):  # "How many fit?" may be answered with 12
            raise self.invalid(name, "must be text")
        if len(text := str(value)) > limit:
            raise self.invalid(name, f"is longer than {limit:,} characters", "too_large")
        return plain_text(text)
