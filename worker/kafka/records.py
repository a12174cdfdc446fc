"""Kafka records as we read and write them, and the headers that travel with an answer."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Protocol

import msgspec

from worker.settings.kafka import KafkaSettings

Headers = list[tuple[str, bytes]]

EVENT_TIME_HEADER = "amif-event-time"
ORIGIN_HEADER = "amif-origin"
"""On a dead letter that was sent back: the position at which it first failed."""
TRACE_HEADERS = ("traceparent", "tracestate", "baggage", "b3", "x-b3-", "uber-trace-id")
MAX_TRACE_BYTES = 2048
EPOCH = datetime.fromtimestamp(0, UTC)


class Record(Protocol):
    """What aiokafka's and kafka-python's consumers both yield."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]]


class Message(msgspec.Struct, frozen=True):
    """A record to send. It gets its timestamp then."""

    topic: str
    key: bytes | None
    value: bytes | None
    headers: Headers = []

    @property
    def size(self) -> int:
        """An upper bound on its bytes in a batch of its own, framing included."""
        headers = sum(len(name.encode()) + len(value) + 10 for name, value in self.headers)
        return len(self.key or b"") + len(self.value or b"") + headers + 128


def position(topic: str, partition: int, offset: int) -> str:
    return f"{topic}:{partition}:{offset}"


def header(record: Record, name: str) -> str:
    return (dict(record.headers).get(name) or b"").decode(errors="replace")


def first_seen(record: Record, settings: KafkaSettings) -> datetime | None:
    """When this version of the answer first reached Kafka, or None if it came from a file."""
    with suppress(msgspec.ValidationError, OverflowError):
        carried = msgspec.convert(header(record, EVENT_TIME_HEADER), datetime)
        if carried.tzinfo:
            return carried.astimezone(UTC)
    # The replay topic's own timestamps are fresh, and would make an old answer look new.
    if record.topic != settings.replay_topic and record.timestamp >= 0:
        with suppress(OverflowError):
            return EPOCH + timedelta(milliseconds=record.timestamp)
    return None


def event_time_headers(event_time: datetime | None) -> Headers:
    return [(EVENT_TIME_HEADER, event_time.isoformat().encode())] if event_time else []


def trace_headers(record: Record) -> Headers:
    kept, room = [], MAX_TRACE_BYTES
    for name, value in record.headers:
        if value and name.lower().startswith(TRACE_HEADERS):
            size = len(name.encode()) + len(value) + 10
            if size <= room:
                kept.append((name, value))
                room -= size
    return kept
