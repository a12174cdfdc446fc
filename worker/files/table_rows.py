"""CSV and TSV, also as spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from worker.events.fields import MAX_RECORD_BYTES
from worker.files.columns import Columns
from worker.files.rows import (
    UNDECODED,
    WRONG_ENCODING,
    BadRow,
    Row,
    UnreadableFile,
    original_bytes,
)

_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 50
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")

csv.field_size_limit(MAX_RECORD_BYTES)


def read_table(lines: Iterator[str], columns: Columns) -> Iterator[Row | BadRow]:
    header_line, delimiter, names = _find_header(lines, columns)
    for line, text, cells in _split_rows(lines, delimiter, header_line + 1):
        if cells is not None and not any(cells):
            continue
        fields = {
            name: cell for name, cell in zip(names, cells or (), strict=False) if name and cell
        }
        rounded = [name for name in columns.ids if _ROUNDED_NUMBER.fullmatch(fields.get(name, ""))]
        if UNDECODED.search(text):
            problem = WRONG_ENCODING
        elif cells is None:
            problem = "a quoted cell is too long, is not closed, or holds a quote not doubled"
        elif any(cells[len(names) :]):
            problem = f"has more cells than the header: quote any text that holds {delimiter!r}"
        elif rounded:
            problem = f"{rounded[0]} was rounded by a spreadsheet: format that column as text"
        else:
            yield Row(line, fields)
            continue
        yield BadRow(line, problem, original_bytes(text))


def _find_header(lines: Iterator[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The first line that names two known columns, with the delimiter under which it does."""
    for number, line in enumerate(islice(lines, _MOST_LINES_ABOVE_HEADER + 1), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:MAX_RECORD_BYTES]], delimiter=delimiter), [])
            names = columns.recognise(cell.strip(' "').lower() for cell in cells)
            if len(set(names).intersection(columns.known)) >= 2:
                columns.check(names)
                while not names[-1]:
                    names.pop()
                return number, delimiter, names
    raise UnreadableFile(
        f"found no header row with the columns {', '.join(columns.required)}; "
        f"if they have other names, map them with {columns.mapping_setting}"
    )


def _split_rows(
    lines: Iterable[str], delimiter: str, number: int
) -> Iterator[tuple[int, str, list[str] | None]]:
    """Each row's line number, text and cells; the cells are None where the quoting is broken."""
    taken: list[str] = []
    again: deque[str] = deque()
    rest = iter(lines)

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(rest, ""):
            taken.append(line)
            yield line

    while True:
        reader = csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                yield number, "".join(taken), [cell.strip() for cell in cells]
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # An unclosed quote swallows the rows after it: give up one line and read those again.
            yield number, taken[0], None
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()
