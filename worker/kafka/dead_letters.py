"""Lists dead letters, and sends them back."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import msgspec
from kafka import KafkaAdminClient, TopicPartition

from worker.events.dead_letter import DeadLetter
from worker.events.verdict import SCHEMA_VERSION
from worker.kafka.connection import connect
from worker.kafka.offsets import end_offsets, start_offsets
from worker.kafka.publish import too_large
from worker.kafka.reading import read_records, read_topic
from worker.kafka.records import (
    ORIGIN_HEADER,
    Headers,
    Message,
    Record,
    event_time_headers,
    position,
    trace_headers,
)
from worker.kafka.sending import open_sender
from worker.kafka.topics import describe_topic
from worker.settings.kafka import KafkaSettings

OnProblem = Callable[[str], None]
Letter = tuple[DeadLetter, Headers]


def read_dead_letters(
    settings: KafkaSettings, wanted: Callable[[DeadLetter], bool], on_problem: OnProblem
) -> Iterator[Letter]:
    """The wanted letters, once each, however often one was delivered or sent back."""
    decoder = msgspec.json.Decoder(DeadLetter)
    seen: set[tuple[str, str, str]] = set()
    for record in read_topic(settings, settings.dead_letter_topic):
        try:
            letter = decoder.decode(record.value or b"")
        except (msgspec.DecodeError, UnicodeDecodeError):
            letter = None
        if letter is None or letter.schema_version != SCHEMA_VERSION:
            where = position(record.topic, record.partition, record.offset)
            on_problem(f"{where}: not a dead letter of version {SCHEMA_VERSION}")
            continue
        identity = (letter.origin, letter.value_sha256, letter.reason)
        if wanted(letter) and identity not in seen:
            seen.add(identity)
            yield letter, trace_headers(record)


def resend(
    settings: KafkaSettings, letters: Iterable[Letter], on_problem: OnProblem
) -> Counter[str]:
    """Sends each back with its first event time. Returns how many went to each topic."""
    sent: Counter[str] = Counter()
    with connect(settings) as admin:
        live = describe_topic(admin, settings.answers_topic)
        replay = describe_topic(admin, settings.replay_topic)
        with open_sender(settings, live, replay) as sender:
            for letter, trace in letters:
                # On a compacted topic, the old record would replace the shop's later edit.
                topic = live if letter.topic == live.name and not live.compacted else replay
                original = _refetch(admin, settings, letter) if letter.cut else letter
                if original is None:
                    on_problem(f"{letter.origin}: not sent: it was cut, and the original is gone")
                    continue
                origin = (ORIGIN_HEADER, letter.origin.encode())
                headers = [*trace, *event_time_headers(letter.event_time), origin]
                # A record must have a key or a value.
                key = original.key or (b"" if original.value is None else None)
                if sender.send(Message(topic.name, key, original.value, headers)):
                    sent[topic.name] += 1
                else:
                    on_problem(f"{letter.origin}: {too_large(topic.name)}")
    return sent


def _refetch(admin: KafkaAdminClient, settings: KafkaSettings, letter: DeadLetter) -> Record | None:
    tp = TopicPartition(letter.topic, letter.partition)
    if start_offsets(admin, [tp])[tp] <= letter.offset < end_offsets(admin, [tp])[tp]:
        for record in read_records(settings, {tp: letter.offset}, {tp: letter.offset + 1}):
            if hashlib.sha256(record.value or b"").hexdigest() == letter.value_sha256:
                return record
    return None
