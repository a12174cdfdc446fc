"""Sends records from the command line, and makes sure that they arrived."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaTimeoutError

from worker.kafka.connection import client_options
from worker.kafka.records import Message
from worker.kafka.topics import LARGEST_RECORD, Topic
from worker.settings.kafka import KafkaSettings

DELIVERY_TIMEOUT_MS = 120_000
MOST_UNCONFIRMED_RECORDS = 2000
MOST_UNCONFIRMED_BYTES = 16 << 20


class Sender:
    def __init__(self, producer: KafkaProducer, topics: tuple[Topic, ...]) -> None:
        self._producer = producer
        self._max_bytes = {topic.name: topic.max_bytes for topic in topics}
        self._unconfirmed: list[Any] = []
        self._unconfirmed_bytes = 0

    def send(self, message: Message) -> bool:
        """False, with nothing sent, if the message is larger than its topic takes."""
        if message.size > self._max_bytes[message.topic]:
            return False
        future = self._producer.send(message.topic, message.value, message.key, message.headers)
        self._unconfirmed.append(future)
        self._unconfirmed_bytes += message.size
        # The producer's own buffer has no bound.
        if (
            len(self._unconfirmed) >= MOST_UNCONFIRMED_RECORDS
            or self._unconfirmed_bytes >= MOST_UNCONFIRMED_BYTES
        ):
            self.confirm()
        return True

    def confirm(self) -> None:
        """Returns once the brokers hold all that was sent, and raises if they do not."""
        for future in self._unconfirmed:
            future.get(timeout=DELIVERY_TIMEOUT_MS / 1000)
        self._unconfirmed.clear()
        self._unconfirmed_bytes = 0


@contextmanager
def open_sender(settings: KafkaSettings, *topics: Topic) -> Iterator[Sender]:
    producer = KafkaProducer(
        **client_options(settings),
        enable_idempotence=True,
        delivery_timeout_ms=DELIVERY_TIMEOUT_MS,
        max_request_size=LARGEST_RECORD,
        batch_size=min(64 << 10, *(topic.max_bytes for topic in topics)),
        linger_ms=5,
        reconnect_backoff_max_ms=2000,
    )
    try:
        sender = Sender(producer, topics)
        yield sender
        sender.confirm()
    finally:
        # A flush that times out raises; after a failure, what is unsent is given up.
        with suppress(KafkaTimeoutError):
            producer.close(timeout=2)
