"""Opens a file of any supported format, gzipped or not, and streams its rows."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, cast

from worker.errors import UserError
from worker.files.columns import Columns
from worker.files.json_rows import read_json_array, read_json_lines
from worker.files.rows import WRONG_ENCODING, BadRow, Row, UnreadableFile
from worker.files.table_rows import read_table

_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*(\{|\]?\s*$)")
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_file(path: Path, columns: Columns, encoding: str) -> Iterator[Row | BadRow]:
    """The rows of `path`, or of standard input if it is "-"."""
    try:
        with ExitStack() as stack:
            source = sys.stdin.fileno() if str(path) == "-" else path
            file = stack.enter_context(open(source, "rb", closefd=source is path))
            gzipped = file.peek(2).startswith(b"\x1f\x8b")
            stream = stack.enter_context(gzip.GzipFile(fileobj=file)) if gzipped else file
            magic = stream.peek(4)[:4]
            if magic == b"PAR1":
                from worker.files.parquet_rows import read_parquet  # pyarrow is slow to import

                yield from read_parquet(cast(IO[bytes], stream), columns)
            elif magic in _WORKBOOK_MAGIC:
                raise UnreadableFile("is a workbook or a ZIP archive: save it as CSV UTF-8")
            else:
                text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
                yield from _read_text(path, stack.enter_context(text), columns)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from None
    except (EOFError, zlib.error):
        raise UserError(f"{path}: the gzip data is cut short or damaged") from None
    except UnicodeError:
        raise UserError(f"{path}: {WRONG_ENCODING}") from None
    except UnreadableFile as error:
        raise UserError(f"{path}: {error}") from None


def _read_text(path: Path, text: Iterator[str], columns: Columns) -> Iterator[Row | BadRow]:
    head = []
    for line in text:
        head.append(line)
        if not line.isspace():
            break
    else:
        print(f"{path}: the file is empty", file=sys.stderr)
        return
    first, lines = head[-1], chain(head, text)
    if first.count("\0") > len(first) // 3:
        raise UnreadableFile(WRONG_ENCODING)
    if _ARRAY_OF_OBJECTS.match(first):
        yield from read_json_array(lines)
    elif first.strip() == "{":
        raise UnreadableFile("holds an indented JSON object: use one object a line, or an array")
    elif first.lstrip().startswith("{") or _JSON_SUFFIXES & set(map(str.lower, path.suffixes)):
        yield from read_json_lines(lines)
    else:
        yield from read_table(lines, columns)
