"""Parquet."""

from collections.abc import Iterator
from typing import IO

import msgspec
import pyarrow
import pyarrow.parquet

from worker.files.columns import Columns
from worker.files.rows import Row, UnreadableFile


def read_parquet(stream: IO[bytes], columns: Columns) -> Iterator[Row]:
    try:
        file = pyarrow.parquet.ParquetFile(stream)
        names = columns.recognise(file.schema_arrow.names)
        batches = (batch.rename_columns(names) for batch in file.iter_batches(batch_size=1024))
        records = (record for batch in batches for record in batch.to_pylist())
        for number, record in enumerate(records, 1):
            # Older writers store text as plain bytes.
            fields = {
                name: value.decode(errors="replace") if isinstance(value, bytes) else value
                for name, value in record.items()
            }
            yield Row(number, msgspec.to_builtins(fields))
    except (pyarrow.ArrowException, ValueError) as error:
        raise UnreadableFile(f"cannot be read as Parquet: {error}") from None
