"""Publishes messages with an idempotent producer, and waits until the brokers confirm them."""

import asyncio

import structlog
from aiokafka import AIOKafkaProducer, errors
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_random_exponential

from worker.kafka.connection import client_options, refusal
from worker.kafka.records import Message
from worker.kafka.topics import LARGEST_RECORD
from worker.settings.kafka import KafkaSettings

# The producer retries by itself without end; past this, a fresh one takes over.
CONFIRM_SECONDS = 30
# The broker has lost track of this producer, which a fresh one mends.
_STALE_PRODUCER = (
    errors.OutOfOrderSequenceNumber,
    errors.UnknownProducerId,
    errors.ProducerFenced,
)

log = structlog.get_logger()


class Outlet:
    def __init__(self, settings: KafkaSettings, max_bytes: int) -> None:
        self._options = client_options(settings) | {
            "enable_idempotence": True,
            "max_batch_size": min(128 << 10, max_bytes),
            "max_request_size": LARGEST_RECORD,
            "retry_backoff_ms": 500,
        }
        self._producer: AIOKafkaProducer | None = None
        self.waiting = False
        """Whether a `send` is under way."""

    async def send(self, messages: list[Message]) -> None:
        """Returns once every message is confirmed, however long Kafka is down."""
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_outage),
            wait=wait_random_exponential(0.5, max=5),
            before_sleep=_log_outage,
        )
        self.waiting = True
        try:
            await retrying(self._send_once, messages)
        except errors.KafkaError as error:
            raise refusal(error) from error
        finally:
            self.waiting = False

    async def close(self) -> None:
        """Drops whatever is unconfirmed. The producer's own `stop` would wait for it for ever."""
        producer, self._producer = self._producer, None
        if producer is not None:
            producer._closed = True
            if sending := producer._sender.sender_task:
                sending.cancel()
                await asyncio.wait([sending], timeout=1)
            await producer.client.close()

    async def _send_once(self, messages: list[Message]) -> None:
        try:
            async with asyncio.timeout(CONFIRM_SECONDS):
                if self._producer is None:
                    self._producer = AIOKafkaProducer(**self._options)
                    await self._producer.start()
                confirmations = [
                    await self._producer.send(m.topic, m.value, m.key, headers=m.headers)
                    for m in messages
                ]
                await asyncio.gather(*confirmations)
        except Exception:
            await self.close()
            raise


def _is_outage(error: BaseException) -> bool:
    if isinstance(error, errors.BrokerResponseError):
        return bool(error.retriable) or isinstance(error, _STALE_PRODUCER)
    return isinstance(error, errors.KafkaError | OSError)


def _log_outage(state: RetryCallState) -> None:
    if state.outcome and (state.attempt_number == 1 or state.attempt_number % 10 == 0):
        cause = type(state.outcome.exception()).__name__
        log.warning("publishing_waits_for_kafka", cause=cause, attempt=state.attempt_number)
