"""Reads a stretch of a topic without joining a group or moving its offsets."""

import time
from collections.abc import Iterator
from contextlib import closing

from kafka import KafkaConsumer
from kafka.errors import KafkaTimeoutError, OffsetOutOfRangeError

from worker.errors import UserError
from worker.kafka.connection import client_options, connect
from worker.kafka.offsets import Offsets, end_offsets, start_offsets
from worker.kafka.records import Record
from worker.kafka.topics import partitions_of
from worker.settings.kafka import KafkaSettings

STALL_SECONDS = 120


def read_topic(settings: KafkaSettings, topic: str) -> Iterator[Record]:
    """All that the topic holds now."""
    with connect(settings) as admin:
        partitions = partitions_of(admin, topic)
        starts, ends = start_offsets(admin, partitions), end_offsets(admin, partitions)
        yield from read_records(settings, starts, ends)


def read_records(
    settings: KafkaSettings, starts: Offsets, ends: Offsets | None = None
) -> Iterator[Record]:
    """Committed records from `starts` up to `ends`, or for ever; each partition's in order."""
    unread = {tp: start for tp, start in starts.items() if ends is None or start < ends[tp]}
    if not unread:
        return
    consumer = KafkaConsumer(
        **client_options(settings),
        enable_auto_commit=False,
        auto_offset_reset="none",
        isolation_level="read_committed",
        allow_auto_create_topics=False,
        fetch_max_wait_ms=100,
        reconnect_backoff_max_ms=2000,
    )
    with closing(consumer):
        consumer.assign(list(unread))
        for tp, start in unread.items():
            consumer.seek(tp, start)
        last_read = time.monotonic()
        while unread:
            try:
                fetched = consumer.poll(timeout_ms=200)
            except OffsetOutOfRangeError:
                topic = next(iter(unread)).topic
                raise UserError(f"records of topic {topic} expired before they were read") from None
            for tp, records in fetched.items():
                yield from (r for r in records if ends is None or r.offset < ends[tp])
                last_read = time.monotonic()
            if ends is None:
                continue
            # By position, since the last offsets may be transaction markers or compacted away.
            for tp in [tp for tp in unread if consumer.position(tp) >= ends[tp]]:
                consumer.pause(tp)
                del unread[tp]
            if time.monotonic() - last_read > STALL_SECONDS:
                raise KafkaTimeoutError(f"no record for {STALL_SECONDS} s")
