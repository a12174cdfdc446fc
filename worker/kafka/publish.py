"""Sends a file's rows to a topic as they are, so that the worker judges what is valid."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from worker.events.answer import Answer, Deletion
from worker.events.decoding import AnswerDecoder, InvalidRecord
from worker.files.records import read_rows
from worker.files.rows import BadRow
from worker.kafka.connection import connect
from worker.kafka.records import Message
from worker.kafka.sending import open_sender
from worker.kafka.topics import describe_topic
from worker.progress import counted
from worker.settings import Settings

SENT_ANYWAY = " (sent as it is, to become a dead letter)"


class FileRecord(msgspec.Struct, frozen=True):
    line: int
    value: bytes
    content: Answer | Deletion | None
    problem: str | None = None
    """Why there is no content."""


def file_records(path: Path, settings: Settings) -> Iterator[FileRecord]:
    decoder = AnswerDecoder(settings)
    for row in read_rows(path, settings):
        if isinstance(row, BadRow):
            yield FileRecord(row.line, row.raw, None, row.reason)
            continue
        value = msgspec.json.encode(row.fields)
        try:
            yield FileRecord(row.line, value, decoder.convert(row.fields))
        except InvalidRecord as error:
            yield FileRecord(row.line, value, None, str(error))


def too_large(topic: str) -> str:
    return f"not sent: larger than topic {topic} takes"


def publish_file(path: Path, settings: Settings, on_problem: Callable[[str], None]) -> int:
    """Returns how many records the brokers confirmed."""
    topic, sent = settings.answers_topic, 0
    with connect(settings) as admin, open_sender(settings, describe_topic(admin, topic)) as sender:
        for record in counted(file_records(path, settings), "Publishing"):
            # Keyed by answer, so that its edits stay in order.
            key = record.content.answer_id.encode() if record.content else None
            if not sender.send(Message(topic, key, record.value)):
                on_problem(f"{path}: line {record.line}: {too_large(topic)}")
                continue
            if record.problem:
                on_problem(f"{path}: line {record.line}: {record.problem}{SENT_ANYWAY}")
            sent += 1
    return sent
