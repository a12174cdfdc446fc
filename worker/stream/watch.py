"""Watches the cluster from a thread: this worker's lag, lost topics, and the live group's delay."""

import threading
import time
from collections import deque

import structlog
from kafka import KafkaAdminClient
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_when_event_set,
    wait_random_exponential,
)

from worker.kafka.connection import KafkaUnreachable, connect
from worker.kafka.offsets import Offsets, group_progress, group_size
from worker.kafka.topics import MissingTopic, output_topics, partitions_of
from worker.settings.kafka import KafkaSettings
from worker.stream.intake import Intake
from worker.stream.metrics import Metrics

LAG_EVERY_SECONDS = 5.0
LIVE_GROUP_EVERY_SECONDS = 0.25
# A broker that has just started may not know every topic yet.
MISSING_TOPIC_SECONDS = 10.0

log = structlog.get_logger()


class Backlog:
    """Whether a group has left a record waiting too long, from samples of its offsets alone."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._ends: deque[tuple[float, Offsets]] = deque()

    def is_behind(self, now: float, positions: Offsets, ends: Offsets) -> bool:
        self._ends.append((now, ends))
        while len(self._ends) > 1 and self._ends[1][0] <= now - self._seconds:
            self._ends.popleft()
        then, old_ends = self._ends[0]
        old_enough = then <= now - self._seconds
        return old_enough and any(positions.get(tp, end) < end for tp, end in old_ends.items())


class ClusterWatch(threading.Thread):
    def __init__(
        self, settings: KafkaSettings, intake: Intake, metrics: Metrics, *, replay: bool
    ) -> None:
        super().__init__(name="cluster-watch", daemon=True)
        self._settings = settings
        self._intake = intake
        self._metrics = metrics
        self._replay = replay
        self._live_backlog = Backlog(settings.replay_yield_seconds)
        self._topics_last_seen = time.monotonic()
        self._reachable = True
        self.stopped = threading.Event()
        self.live_is_behind = False
        self.failure: Exception | None = None
        """Something that waiting will not mend, such as a deleted topic or a revoked password."""

    def run(self) -> None:
        retrying = Retrying(
            retry=retry_if_exception_type(KafkaUnreachable),
            wait=wait_random_exponential(1, max=5),
            stop=stop_when_event_set(self.stopped),
            before_sleep=self._note_outage,
        )
        try:
            retrying(self._watch)
        except Exception as error:
            self.failure = error

    def _note_outage(self, state: RetryCallState) -> None:
        if state.outcome and (self._reachable or state.attempt_number % 12 == 0):
            log.warning("kafka_unreachable", cause=str(state.outcome.exception()))
        self._reachable = False

    def _watch(self) -> None:
        with connect(self._settings) as admin:
            self._topics_last_seen, lag_due = time.monotonic(), 0.0
            while not self.stopped.wait(LIVE_GROUP_EVERY_SECONDS):
                try:
                    if time.monotonic() >= lag_due:
                        self._measure_lag(admin)
                        lag_due = time.monotonic() + LAG_EVERY_SECONDS
                    if self._replay:
                        self._check_live_group(admin)
                except MissingTopic:
                    if time.monotonic() - self._topics_last_seen > MISSING_TOPIC_SECONDS:
                        raise

    def _measure_lag(self, admin: KafkaAdminClient) -> None:
        for name in output_topics(self._settings):
            partitions_of(admin, name)
        partitions = partitions_of(admin, self._settings.input_topic(replay=self._replay))
        self._topics_last_seen = time.monotonic()
        progress = group_progress(admin, self._settings.group(replay=self._replay), partitions)
        ours = self._intake.partitions.intersection(partitions)
        self._metrics.lag.set(sum(map(progress.left, ours)))
        if not self._reachable:
            log.info("kafka_reachable_again")
        self._reachable = True

    def _check_live_group(self, admin: KafkaAdminClient) -> None:
        group, behind = self._settings.group(replay=False), False
        # With no live worker running, pausing would help nobody.
        if group_size(admin, group):
            live = group_progress(admin, group, partitions_of(admin, self._settings.answers_topic))
            behind = self._live_backlog.is_behind(time.monotonic(), live.positions, live.ends)
        if behind != self.live_is_behind:
            log.info("yielding_to_live_workers" if behind else "replay_resumed")
        self.live_is_behind = behind
        self._metrics.yielding.set(behind)
