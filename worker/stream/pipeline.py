"""The Faust app: two agents that take batches from the intake to confirmed outputs.

    intake ─▶ unscored ─▶ score agent ─▶ scoring ─▶ publish agent ─▶ receipt confirmed

Two batches are scored at a time, so that one's retrieval overlaps the other's inference, while a
third is published. Outputs leave in the order their records were read.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterable
from typing import Any, NamedTuple

import faust
import mode
import structlog
from faust.app.base import BootStrategy

from worker.events.answer import Deletion
from worker.kafka.records import Record, position
from worker.stream.intake import Batch
from worker.stream.metrics import Metrics
from worker.stream.outcomes import Examiner, Outcome, Refusal
from worker.stream.outlet import Outlet
from worker.stream.outputs import Outputs

BATCHES_SCORED_AT_ONCE = 2

log = structlog.get_logger()


class Scoring(NamedTuple):
    batch: Batch
    outcomes: asyncio.Task[list[Outcome]]


class NoServers(BootStrategy):
    """Without Faust's Kafka clients, web server and tables: see `intake` and `outlet`."""

    enable_kafka = enable_sensors = False
    enable_web = False


class AgentsOnly(faust.App):
    BootStrategy = NoServers
    failure: BaseException | None = None
    """What ended an agent. It is never restarted, since nothing would rewind its input."""

    async def on_first_start(self) -> None:
        """Faust would make a data folder here, and the worker keeps no state."""

    async def _on_agent_error(self, agent: object, exc: BaseException) -> None:
        self.failure = exc


class Pipeline:
    def __init__(
        self, examiner: Examiner, outputs: Outputs, outlet: Outlet, metrics: Metrics
    ) -> None:
        self._examiner = examiner
        self._outputs = outputs
        self._outlet = outlet
        self._metrics = metrics
        self._read_at: deque[float] = deque()
        self._tasks: set[asyncio.Task[Any]] = set()
        self.scoring_slots = asyncio.Semaphore(BATCHES_SCORED_AT_ONCE)
        """Take one before reading a batch. It is given back when that batch is scored."""
        self.batches_confirmed = 0

        self._app = AgentsOnly(
            "amif", agent_supervisor=mode.CrashingSupervisor, loop=asyncio.get_running_loop()
        )
        self._unscored: Any = self._app.channel()
        self._scoring: Any = self._app.channel()
        self._app.agent(self._unscored, name="score")(self._score)
        self._app.agent(self._scoring, name="publish")(self._publish)

    async def start(self) -> None:
        self._app.flow_control.resume()
        await self._app.start()

    async def stop(self) -> None:
        await self._app.stop()
        for task in self._tasks:
            task.cancel()
        await self._outlet.close()

    async def put(self, batch: Batch) -> None:
        self._read_at.append(time.monotonic())
        await self._unscored.put(batch)

    @property
    def failure(self) -> BaseException | None:
        return self._app.failure

    @property
    def idle(self) -> bool:
        return not self._read_at

    @property
    def oldest_batch_age(self) -> float:
        return time.monotonic() - self._read_at[0] if self._read_at else 0.0

    async def _score(self, batches: AsyncIterable[Batch]) -> None:
        async for batch in batches:
            outcomes = asyncio.create_task(self._examiner.examine(batch.records))
            self._tasks.add(outcomes)
            await self._scoring.put(Scoring(batch, outcomes))

    async def _publish(self, scorings: AsyncIterable[Scoring]) -> None:
        async for batch, outcomes in scorings:
            # 1. Every record has its outcome.
            results = list(zip(batch.records, await outcomes, strict=True))
            self._tasks.remove(outcomes)
            self.scoring_slots.release()
            # 2. The brokers hold every output.
            started = time.monotonic()
            await self._outlet.send([self._outputs.message(*result) for result in results])
            self._metrics.publish_seconds += time.monotonic() - started
            # 3. Only now may the offsets move.
            batch.receipt.confirmed = True
            self._read_at.popleft()
            self.batches_confirmed += 1
            self._report(results)

    def _report(self, results: list[tuple[Record, Outcome]]) -> None:
        metrics, now = self._metrics, time.time()
        metrics.batch_size.observe(len(results))
        refused = []
        for record, outcome in results:
            metrics.delay.observe(max(now - record.timestamp / 1000, 0))
            if isinstance(outcome, Refusal):
                metrics.records["dead_letter"].inc()
                metrics.dead_letters(outcome.reason).inc()
                refused.append((position(record.topic, record.partition, record.offset), outcome))
            elif isinstance(outcome, Deletion):
                metrics.records["deletion"].inc()
            else:
                metrics.records["verdict"].inc()
                metrics.actions[outcome.action].inc()
                metrics.without_evidence.inc(not outcome.evidence)
        if refused:
            where, first = refused[0]
            log.warning("dead_letters", count=len(refused), first=where, **first._asdict())
