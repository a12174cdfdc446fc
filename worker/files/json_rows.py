"""JSON Lines and JSON arrays."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from worker.events.decoding import InvalidRecord, parse_object
from worker.files.rows import (
    UNDECODED,
    WRONG_ENCODING,
    BadRow,
    Row,
    UnreadableFile,
    original_bytes,
)


def read_json_lines(lines: Iterable[str]) -> Iterator[Row | BadRow]:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            yield _row(number, original_bytes(line.rstrip("\r\n")))


def read_json_array(lines: Iterable[str]) -> Iterator[Row | BadRow]:
    """Unlike the other formats, an array is held in memory as a whole."""
    content = b"".join(map(original_bytes, lines))
    try:
        items = msgspec.json.decode(content, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        position = re.search(r"byte (\d+)", str(error))
        line = content.count(b"\n", 0, int(position[1]) if position else None) + 1
        raise UnreadableFile(f"line {line}: the JSON array is broken: {error}") from None
    line, end = 1, 0
    for raw in map(bytes, items):
        start = content.index(raw, end)
        line += content.count(b"\n", end, start)
        yield _row(line, raw)
        line += raw.count(b"\n")
        end = start + len(raw)


def _row(line: int, raw: bytes) -> Row | BadRow:
    try:
        return Row(line, parse_object(raw))
    except InvalidRecord as error:
        undecoded = UNDECODED.search(raw.decode(errors="surrogateescape"))
        return BadRow(line, WRONG_ENCODING if undecoded else str(error), raw)
