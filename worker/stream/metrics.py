"""The worker's Prometheus metrics."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

if TYPE_CHECKING:
    from worker.scoring.scorer import ScoringStats

DELAY_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60, 300, 1800)
BATCH_BUCKETS = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)


class Metrics(Collector):
    def __init__(self, source: str) -> None:
        self.registry = CollectorRegistry()
        self.scoring: ScoringStats | None = None
        self.publish_seconds = 0.0
        self._source = source

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, ["source", *labels], "amif", registry=self.registry)

        def gauge(name: str, text: str) -> Gauge:
            return Gauge(name, text, ["source"], "amif", registry=self.registry).labels(source)

        def histogram(name: str, text: str, buckets: tuple[float, ...]) -> Histogram:
            family = Histogram(name, text, ["source"], "amif", buckets=buckets, registry=None)
            self.registry.register(family)
            return family.labels(source)

        records = counter("records", "Records whose output is confirmed.", "outcome")
        actions = counter("verdicts", "Verdicts by action.", "action")
        self._dead_letters = counter("dead_letters", "Dead letters by reason.", "reason")
        # Series exist from the start, so that their first event shows as an increase.
        self.records = {
            o: records.labels(source, o) for o in ("verdict", "deletion", "dead_letter")
        }
        self.actions = {a: actions.labels(source, a) for a in ("allow", "review", "flag")}
        self.dead_letters("scoring_failed")
        self.without_evidence = counter(
            "verdicts_without_evidence", "Verdicts that cite nothing."
        ).labels(source)
        self.expired = counter(
            "expired_records", "Offsets that retention removed before they were read."
        ).labels(source)
        self.lag = gauge("lag_records", "Uncommitted offsets in this worker's partitions.")
        self.oldest_batch_age = gauge(
            "oldest_batch_age_seconds", "How long ago the oldest unconfirmed batch was read."
        )
        self.yielding = gauge("yielding", "1 while the replay worker pauses for the live ones.")
        self.delay = histogram(
            "delay_seconds",
            "From a record's Kafka timestamp to its confirmed output.",
            DELAY_BUCKETS,
        )
        self.batch_size = histogram("batch_size", "Records in a batch.", BATCH_BUCKETS)
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def dead_letters(self, reason: str) -> Counter:
        return self._dead_letters.labels(self._source, reason)

    def collect(self) -> Iterator[CounterMetricFamily]:
        """The totals that the scorer keeps itself."""
        stages = CounterMetricFamily(
            "amif_stage_seconds", "Time spent in each stage.", labels=["source", "stage"]
        )
        lookups = CounterMetricFamily(
            "amif_cache_lookups", "Look-ups in the question cache.", labels=["source", "result"]
        )
        stages.add_metric([self._source, "publish"], self.publish_seconds)
        if self.scoring:
            for stage, seconds in dict(self.scoring.seconds).items():
                stages.add_metric([self._source, stage], seconds)
            lookups.add_metric([self._source, "hit"], self.scoring.cache_hits)
            lookups.add_metric([self._source, "miss"], self.scoring.cache_misses)
        yield from (stages, lookups)
