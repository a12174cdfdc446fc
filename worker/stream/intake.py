"""Reads batches as a member of the consumer group, and commits those that are confirmed.

This stands in for Faust's own consumer, which can commit past an unacknowledged record, stalls on
gaps in the offsets, reads aborted transactions and skips expired records in silence.
"""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition, errors

from worker.kafka.connection import KafkaUnreachable, client_options, refusal
from worker.kafka.records import Record
from worker.settings import Settings
from worker.settings.scoring import BATCH_ROWS, MOST_WORKER_ROWS
from worker.stream.ledger import Ledger, Positions, Receipt
from worker.stream.metrics import Metrics

# A killed worker's partitions move within a session, a heartbeat and a hand-over: 13 s.
SESSION_SECONDS = 9
HEARTBEAT_SECONDS = 1
HAND_OVER_SECONDS = 3
COMMIT_EVERY_SECONDS = 0.2
LAST_COMMIT_SECONDS = 2
REPLAY_BATCH_WAIT_MS = 250
# Records are taken a few at a time, so that a batch of huge ones stops near its byte limit.
MOST_BATCH_BYTES = 4 << 20
RECORDS_PER_POLL = 32

log = structlog.get_logger()


@dataclass(frozen=True)
class Batch:
    records: list[Record]
    receipt: Receipt


class Intake(ConsumerRebalanceListener):  # type: ignore[misc]
    """Call all its coroutines on one event loop."""

    def __init__(self, settings: Settings, metrics: Metrics, *, replay: bool) -> None:
        self._settings = settings
        self._metrics = metrics
        self._replay = replay
        self._batch_size = settings.batch_size or min(
            BATCH_ROWS[settings.profile], MOST_WORKER_ROWS
        )
        self._batch_wait = (REPLAY_BATCH_WAIT_MS if replay else settings.batch_wait_ms) / 1000
        self._ledger = Ledger()
        self._ledger_assignment: object = None
        self._committed: Positions = {}
        self._committer: asyncio.Task[None] | None = None
        self.partitions: frozenset[tuple[str, int]] = frozenset()

    async def start(self) -> None:
        self._consumer = AIOKafkaConsumer(
            **client_options(self._settings),
            group_id=self._settings.group(replay=self._replay),
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=HEARTBEAT_SECONDS * 1000,
            retry_backoff_ms=500,
            # A broker gets one fetch at a time, so an idle partition's wait delays the busy ones.
            fetch_max_wait_ms=100,
            max_partition_fetch_bytes=256 << 10,
        )
        try:
            await self._consumer.start()
        except errors.KafkaConnectionError as error:
            await self._consumer.stop()
            raise KafkaUnreachable(f"cannot reach Kafka: {error}") from error
        self._consumer.subscribe([self._settings.input_topic(replay=self._replay)], listener=self)

    async def next_batch(self) -> Batch:
        """Waits for a first record, then until the batch is full or its wait is over."""
        records: list[Record] = []
        size, deadline = 0, 0.0
        while True:
            wait = deadline - time.monotonic() if records else COMMIT_EVERY_SECONDS
            fetched = await self._poll(wait, self._batch_size - len(records))

            # No await from here to the return: the positions must be those of these records.
            assignment = self._assignment
            if assignment is not self._ledger_assignment:
                # Reading restarted at the committed offsets, so what we gathered comes again.
                self._ledger, self._ledger_assignment, self._committed = Ledger(), assignment, {}
                records, size = [], 0
            if not records:
                deadline = time.monotonic() + self._batch_wait
            records += fetched
            size += sum(len(record.value or b"") for record in fetched)
            full = len(records) >= self._batch_size or size >= MOST_BATCH_BYTES
            if not records:
                self._ledger.skip_to(self._positions())
            elif full or (not fetched and time.monotonic() >= deadline):
                return Batch(records, self._ledger.open(self._positions()))

    async def stop(self) -> None:
        """Commits and leaves the group, or gives up soon if the broker is gone."""
        await self._last_commit()
        await asyncio.wait([asyncio.create_task(self._consumer.stop())], timeout=2)

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self.partitions = frozenset(assigned)
        self._committer = asyncio.create_task(self._commit_regularly())
        log.info("partitions_assigned", partitions=sorted(number for _, number in self.partitions))

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        # A batch that takes longer is still published, and the next owner scores it again.
        deadline = time.monotonic() + HAND_OVER_SECONDS
        while not self._ledger.settled and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        await self._last_commit()
        self.partitions = frozenset()

    @property
    def _assignment(self) -> Any:
        """aiokafka makes a new one at each rebalance. It has no public, synchronous positions."""
        return self._consumer._subscription.subscription.assignment

    def _positions(self) -> Positions:
        consumed = self._assignment.all_consumed_offsets() if self._assignment else {}
        return {tp: position.offset for tp, position in consumed.items()}

    async def _poll(self, seconds: float, most: int) -> list[Record]:
        try:
            if self._committer and self._committer.done():
                self._committer.result()
            fetched = await self._consumer.getmany(
                timeout_ms=max(seconds, 0) * 1000, max_records=min(most, RECORDS_PER_POLL)
            )
            return [record for records in fetched.values() for record in records]
        except errors.NoOffsetForPartitionError as error:
            await self._restart_at_oldest(error.args[0], None)
        except errors.OffsetOutOfRangeError as error:
            await self._restart_at_oldest(*error.args[0].popitem())
        except errors.KafkaError as error:
            if not error.retriable:
                raise refusal(error) from error
            await asyncio.sleep(0.5)
        return []

    async def _restart_at_oldest(self, tp: TopicPartition, wanted: int | None) -> None:
        assignment = self._assignment
        try:
            oldest = (await self._consumer.beginning_offsets([tp]))[tp]
        except errors.KafkaError as error:
            if error.retriable or isinstance(error, errors.KafkaTimeoutError):
                return  # The next fetch meets the same error.
            raise refusal(error) from error
        if assignment is not self._assignment or tp not in assignment.tps:
            return
        self._consumer.seek(tp, oldest)
        where = {"topic": tp.topic, "partition": tp.partition, "resumed_at": oldest}
        if (expired := oldest - (wanted or 0)) > 0:
            self._metrics.expired.inc(expired)
            log.error("records_expired_unread", count=expired, new_group=wanted is None, **where)
        elif wanted:
            log.error("offset_beyond_the_end", offset=wanted, cause="recreated topic?", **where)

    async def _commit_regularly(self) -> None:
        while True:
            await asyncio.sleep(COMMIT_EVERY_SECONDS)
            await self._commit()

    async def _last_commit(self) -> None:
        if self._committer:
            self._committer.cancel()
            self._committer = None
        with suppress(TimeoutError):
            await asyncio.wait_for(self._commit(), LAST_COMMIT_SECONDS)

    async def _commit(self) -> None:
        positions, committed = self._ledger.committable(), self._committed
        if positions == committed or self._ledger_assignment is not self._assignment:
            return
        # Refused when the partitions have moved on: their next owner repeats the work.
        with suppress(errors.CommitFailedError, errors.IllegalStateError):
            await self._consumer.commit(positions)
            committed.update(positions)
