"""Makes the message that each outcome is published as. None can be too large for its topic."""

import hashlib
import re
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec.structs import replace

from worker.events.answer import Deletion
from worker.events.dead_letter import DeadLetter
from worker.events.verdict import Verdict
from worker.kafka.records import (
    EPOCH,
    ORIGIN_HEADER,
    Message,
    Record,
    first_seen,
    header,
    position,
    trace_headers,
)
from worker.kafka.topics import Topic
from worker.settings.kafka import KafkaSettings
from worker.stream.outcomes import Outcome, Refusal

MOST_KEY_BYTES = 1024
ORIGIN = re.compile(r"[\w.-]{1,249}:\d{1,10}:\d{1,19}", re.ASCII)


class Outputs:
    def __init__(self, settings: KafkaSettings, verdicts: Topic, dead_letters: Topic) -> None:
        self._settings = settings
        self._verdicts = verdicts
        self._dead_letters = dead_letters
        self._last_stamp = EPOCH

    def message(self, record: Record, outcome: Outcome) -> Message:
        """Call it in the order the records were read."""
        if isinstance(outcome, Refusal):
            return self._dead_letter(record, outcome)
        if isinstance(outcome, Deletion):
            return self._keyed_by_answer(record, outcome)
        verdict = replace(outcome, scored_at=self._stamp())
        message = self._keyed_by_answer(record, verdict)
        if message.size > self._verdicts.max_bytes:
            evidence = [replace(sentence, text=None) for sentence in verdict.evidence]
            bare = replace(verdict, question=None, answer=None, evidence=evidence)
            message = self._keyed_by_answer(record, bare)
        return message

    def _stamp(self) -> datetime:
        """Always rises, so that of two edits within one millisecond the later one wins."""
        self._last_stamp = max(datetime.now(UTC), self._last_stamp + timedelta(microseconds=1))
        return self._last_stamp

    def _keyed_by_answer(self, record: Record, output: Verdict | Deletion) -> Message:
        key, value = output.answer_id.encode(), msgspec.json.encode(output)
        return Message(self._verdicts.name, key, value, trace_headers(record))

    def _dead_letter(self, record: Record, refusal: Refusal) -> Message:
        origin, original = header(record, ORIGIN_HEADER), record.value or b""
        if not ORIGIN.fullmatch(origin):
            origin = position(record.topic, record.partition, record.offset)
        letter = DeadLetter(
            reason=refusal.reason,
            detail=refusal.detail[:500],
            topic=record.topic,
            partition=record.partition,
            offset=record.offset,
            origin=origin,
            key=record.key and record.key[:MOST_KEY_BYTES],
            value=None,
            cut=False,
            value_size=len(original),
            value_sha256=hashlib.sha256(original).hexdigest(),
            event_time=first_seen(record, self._settings),
            failed_at=datetime.now(UTC),
        )

        def as_message(letter: DeadLetter) -> Message:
            value = msgspec.json.encode(letter)
            return Message(self._dead_letters.name, origin.encode(), value, trace_headers(record))

        room = (self._dead_letters.max_bytes - as_message(letter).size) // 4 * 3  # base64
        value = record.value and record.value[:room]
        cut = (letter.key, value) != (record.key, record.value)
        return as_message(replace(letter, value=value, cut=cut))
