"""One worker, from joining its group to leaving it."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import AsyncExitStack

import structlog
from tenacity import (
    RetryCallState,
    retry,
    retry_if_exception_type,
    stop_after_delay,
    wait_random_exponential,
)

from worker.errors import UserError
from worker.events.verdict import Source
from worker.kafka.connection import KafkaUnreachable, connect
from worker.kafka.topics import check_topics, describe_topic, output_topics
from worker.scoring.scorer import Scorer
from worker.settings import Settings
from worker.stream.intake import Intake
from worker.stream.metrics import Metrics
from worker.stream.outcomes import Examiner
from worker.stream.outlet import Outlet
from worker.stream.outputs import Outputs
from worker.stream.pipeline import Pipeline
from worker.stream.probes import Health
from worker.stream.side_loop import SideLoop
from worker.stream.watch import ClusterWatch

TICK_SECONDS = 0.1
DRAIN_SECONDS = 15
GIVE_UP_SECONDS = 600
START_UP_PATIENCE_SECONDS = 30

log = structlog.get_logger()


def _log_wait(state: RetryCallState) -> None:
    log.warning("waiting_for_kafka", cause=str(state.outcome and state.outcome.exception()))


patiently = retry(
    retry=retry_if_exception_type(KafkaUnreachable),
    stop=stop_after_delay(START_UP_PATIENCE_SECONDS),
    wait=wait_random_exponential(1, min=1, max=5),
    before_sleep=_log_wait,
    reraise=True,
)


class Worker:
    def __init__(self, settings: Settings, *, replay: bool) -> None:
        self._settings = settings
        self._replay = replay
        self.source: Source = "replay" if replay else "live"
        self.metrics = Metrics(self.source)
        self.health = Health()
        self.stopping = threading.Event()
        """Set it, from any thread, to finish the batches under way and return."""

    @patiently
    def check_kafka(self) -> None:
        """Blocks. Call it first, so that a mistake shows before the model has loaded."""
        settings = self._settings
        outputs = output_topics(settings)
        for warning in check_topics(
            settings, [settings.input_topic(replay=self._replay), *outputs]
        ):
            log.warning("unsafe_topic", advice=warning)
        with connect(settings) as admin:
            self._verdicts, self._dead_letters = (describe_topic(admin, name) for name in outputs)

    async def run(self, scorer: Scorer) -> None:
        """Returns after `stopping` is set, and raises if the worker cannot go on."""
        settings, self.metrics.scoring = self._settings, scorer.stats
        outlet = Outlet(settings, min(self._verdicts.max_bytes, self._dead_letters.max_bytes))
        outputs = Outputs(settings, self._verdicts, self._dead_letters)
        pipeline = Pipeline(Examiner(settings, scorer, self.source), outputs, outlet, self.metrics)
        intake = Intake(settings, self.metrics, replay=self._replay)
        watch = ClusterWatch(settings, intake, self.metrics, replay=self._replay)
        intake_loop = SideLoop("intake")

        async def feed() -> None:
            while True:
                await pipeline.scoring_slots.acquire()
                while watch.live_is_behind:  # noqa: ASYNC110
                    await asyncio.sleep(TICK_SECONDS)
                await pipeline.put(await intake_loop.run(intake.next_batch()))

        async def supervise(done: Callable[[], bool]) -> None:
            while not done():
                confirmed = pipeline.batches_confirmed
                await asyncio.sleep(TICK_SECONDS)
                if failure := pipeline.failure or watch.failure:
                    raise failure
                if feeder.done() and not feeder.cancelled():
                    feeder.result()
                waiting = pipeline.idle or outlet.waiting or scorer.stats.awaiting_store
                if waiting or pipeline.batches_confirmed > confirmed:
                    self.health.note_progress()
                if self.health.stuck_seconds > GIVE_UP_SECONDS:
                    raise UserError(f"scoring has made no progress for {GIVE_UP_SECONDS} s")
                self.metrics.oldest_batch_age.set(pipeline.oldest_batch_age)

        async with AsyncExitStack() as stack:
            stack.callback(intake_loop.close)
            await intake_loop.run(patiently(intake.start)())
            stack.push_async_callback(lambda: intake_loop.run(intake.stop()))
            await pipeline.start()
            stack.push_async_callback(pipeline.stop)
            watch.start()
            stack.callback(watch.stopped.set)
            feeder = asyncio.create_task(feed())
            stack.callback(feeder.cancel)

            self.health.note_progress()
            self.health.ready = True
            log.info("worker_ready", source=self.source, group=settings.group(replay=self._replay))
            await supervise(done=self.stopping.is_set)

            self.health.ready = False
            feeder.cancel()
            deadline = time.monotonic() + DRAIN_SECONDS
            await supervise(done=lambda: pipeline.idle or time.monotonic() > deadline)
            log.info("worker_stopping", left_for_next_worker=not pipeline.idle)
