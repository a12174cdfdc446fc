"""Reads the verdict topic."""

from collections.abc import Iterator

from worker.kafka.connection import connect
from worker.kafka.offsets import end_offsets, start_offsets
from worker.kafka.reading import read_records
from worker.kafka.records import Record
from worker.kafka.topics import partitions_of
from worker.settings.kafka import KafkaSettings


def tail_verdicts(settings: KafkaSettings, *, last: int | None, follow: bool) -> Iterator[Record]:
    """The `last` records, or all of them if that is None, and then new ones if `follow`."""
    with connect(settings) as admin:
        partitions = partitions_of(admin, settings.verdicts_topic)
        starts, ends = start_offsets(admin, partitions), end_offsets(admin, partitions)
        if last is None:
            yield from read_records(settings, starts, ends)
        elif last:
            recent = {tp: max(start, ends[tp] - last) for tp, start in starts.items()}
            records = read_records(settings, recent, ends)
            yield from sorted(records, key=lambda record: record.timestamp)[-last:]
        if follow:
            yield from read_records(settings, ends)
