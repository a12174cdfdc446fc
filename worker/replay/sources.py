"""Where a back-fill's records come from: a file, or a time range of the live topic."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

import structlog
from kafka import KafkaAdminClient, TopicPartition

from worker.events.answer import Answer, Deletion
from worker.events.decoding import AnswerDecoder, InvalidRecord
from worker.files.records import read_rows
from worker.kafka.offsets import end_offsets, offsets_at, start_offsets
from worker.kafka.publish import file_records
from worker.kafka.reading import read_records
from worker.kafka.records import Message, event_time_headers, first_seen, position
from worker.kafka.topics import partitions_of
from worker.settings import Settings

Stretches = dict[int, range]
"""What is left to read: offsets for each partition, or row numbers for a file's only one."""
OPEN_END = 2**62

log = structlog.get_logger()


@dataclass(frozen=True)
class Item:
    partition: int
    offset: int
    where: str
    """The line or the position, for messages to the user."""
    content: Answer | Deletion | None
    problem: str | None
    message: Message


class Source(Protocol):
    identity: str | None
    """The same for a later run that can resume this one. None if none can."""

    def plan(self) -> Stretches: ...

    def read(self, stretches: Stretches) -> Iterator[Item]: ...


class FileSource:
    def __init__(self, path: Path, settings: Settings) -> None:
        self._path = path
        self._settings = settings
        self.identity: str | None = None
        if str(path) != "-" and path.is_file():
            self.identity = f"{path.resolve()} {path.stat().st_size} {path.stat().st_mtime_ns}"

    def plan(self) -> Stretches:
        if self.identity is None:  # A pipe can be read only once.
            return {0: range(OPEN_END)}
        return {0: range(sum(1 for _ in read_rows(self._path, self._settings)))}

    def read(self, stretches: Stretches) -> Iterator[Item]:
        for number, record in enumerate(file_records(self._path, self._settings)):
            if number in stretches[0]:
                where = f"{self._path}: line {record.line}"
                message = Message(self._settings.replay_topic, _key(record.content), record.value)
                yield Item(0, number, where, record.content, record.problem, message)


class TopicSource:
    def __init__(
        self,
        admin: KafkaAdminClient,
        settings: Settings,
        since: datetime | None,
        until: datetime | None,
    ) -> None:
        self._admin = admin
        self._settings = settings
        self._since_ms = round(since.timestamp() * 1000) if since else None
        self._until_ms = round(until.timestamp() * 1000) if until else None
        self.identity: str | None = f"{settings.answers_topic} {self._since_ms} {self._until_ms}"

    def plan(self) -> Stretches:
        partitions = partitions_of(self._admin, self._settings.answers_topic)
        # To the very end: producers set timestamps, so an early one can follow a late one.
        ends = end_offsets(self._admin, partitions)
        starts = oldest = start_offsets(self._admin, partitions)
        if self._since_ms is not None:
            starts = offsets_at(self._admin, ends, self._since_ms)
        if cut_off := [tp.partition for tp in partitions if 0 < oldest[tp] == starts[tp]]:
            advice = "the range starts before the oldest record kept: replay the rest from a file"
            log.warning("range_may_have_expired", partitions=cut_off, advice=advice)
        return {tp.partition: range(starts[tp], ends[tp]) for tp in partitions}

    def read(self, stretches: Stretches) -> Iterator[Item]:
        settings, decoder = self._settings, AnswerDecoder(self._settings)
        wanted = {TopicPartition(settings.answers_topic, n): s for n, s in stretches.items()}
        starts = {tp: stretch.start for tp, stretch in wanted.items()}
        ends = {tp: stretch.stop for tp, stretch in wanted.items()}
        for record in read_records(settings, starts, ends):
            if not self._in_range(record.timestamp):
                continue
            try:
                content = decoder.decode(record.value, record.key)
            except InvalidRecord:
                content = None  # The live worker has reported it already.
            # A tombstone's key is all there is to it.
            key = (record.key or b"") if record.value is None else _key(content)
            headers = event_time_headers(first_seen(record, settings))
            message = Message(settings.replay_topic, key, record.value, headers)
            where = position(record.topic, record.partition, record.offset)
            yield Item(record.partition, record.offset, where, content, None, message)

    def _in_range(self, timestamp: int) -> bool:
        early = self._since_ms is not None and timestamp < self._since_ms
        return not early and (self._until_ms is None or timestamp < self._until_ms)


def _key(content: Answer | Deletion | None) -> bytes | None:
    """Answers to one question share a partition, and so a worker's batch and cache entry."""
    if not isinstance(content, Answer):
        return None
    question = f"{content.product_id}\0{content.question}".encode()
    return hashlib.sha256(question).hexdigest()[:16].encode()
