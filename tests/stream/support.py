"""A real worker on a thread, around a scorer whose faults the test controls."""

import asyncio
import json
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from kafka import KafkaProducer
from kafka.admin import ConfigResource

from deploy.local.process import eventually
from deploy.local.sandbox import Sandbox
from worker.events.verdict import Evidence, Verdict
from worker.kafka.connection import client_options, connect
from worker.kafka.topics import describe_topic
from worker.scoring.scorer import ScoringStats, Submission
from worker.stream.worker import Worker

PATIENCE = 120
"""Seconds. Only a failing test waits this long."""
POISON = "a text that makes scoring raise"


def answer(answer_id: object, **fields: object) -> bytes:
    defaults = {"product_id": "kettle", "question": "Is it steel?", "answer": "Yes, it is."}
    return json.dumps({"answer_id": answer_id, **defaults, **fields}).encode()


def producer(sandbox: Sandbox, **options: object) -> closing[KafkaProducer]:
    return closing(KafkaProducer(**client_options(sandbox.settings), **options))


def send(sandbox: Sandbox, *values: bytes | None, replay: bool = False, **fields: object) -> None:
    """To the first partition, so that the order holds."""
    topic = sandbox.settings.input_topic(replay=replay)
    with producer(sandbox, max_request_size=4 << 20) as client:
        for sent in [client.send(topic, value, **{"partition": 0, **fields}) for value in values]:
            sent.get(PATIENCE)


def configure(sandbox: Sandbox, topic: str, config: dict[str, str]) -> None:
    with connect(sandbox.settings) as admin:
        admin.alter_configs([ConfigResource("topic", topic, config)], raise_on_unknown=False)
        assert eventually(lambda: config.items() <= describe_topic(admin, topic).config.items(), 60)


def ids(sandbox: Sandbox) -> list[str]:
    return [output["answer_id"] for output in sandbox.outputs()]


class ScriptedScorer:
    def __init__(self) -> None:
        self.stats = ScoringStats()
        self.open = threading.Event()
        self.open.set()
        self.calls = 0

    def fails(self, submission: Submission) -> bool:
        return submission.answer.answer == POISON

    async def score(self, submissions: list[Submission]) -> list[Verdict]:
        self.calls += 1
        while not self.open.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        for submission in submissions:
            if self.fails(submission):
                raise ValueError(submission.answer.answer)
        return [verdict_on(submission) for submission in submissions]


def verdict_on(submission: Submission) -> Verdict:
    judged = submission.answer
    return Verdict(
        verdict_id="0",
        answer_id=judged.answer_id,
        revision=judged.revision,
        question_id=judged.question_id,
        product_id=judged.product_id,
        question=judged.question,
        answer=judged.answer,
        probabilities={"TRUE": 1.0},
        label="TRUE",
        verdict="TRUE",
        grounding="supported",
        grounding_probabilities={"supported": 1.0},
        question_kind="factual",
        answer_kind="claim",
        action="allow",
        reasons=["supported"],
        evidence=[Evidence(doc_id="d", kind="bullet", text="Steel.", weight=1, stance="supported")],
        answer_spans=[],
        question_spans=[],
        model="scripted",
        profile="fast",
        source=submission.source,
        event_time=submission.event_time,
        scored_at=datetime.now(UTC),
    )


@dataclass
class Running:
    worker: Worker
    exit: Future[None]

    def metric(self, name: str, **labels: str) -> float | None:
        labels["source"] = self.worker.source
        return self.worker.metrics.registry.get_sample_value(name, labels)


@contextmanager
def running(
    sandbox: Sandbox, scorer: ScriptedScorer | None = None, *, replay: bool = False
) -> Iterator[Running]:
    """Leaving the block stops the worker, and raises what made it fail."""
    worker = Worker(sandbox.settings, replay=replay)
    worker.check_kafka()
    with ThreadPoolExecutor(1) as thread:
        exit = thread.submit(asyncio.run, worker.run(scorer or ScriptedScorer()))
        try:
            yield Running(worker, exit)
        finally:
            worker.stopping.set()
            exit.result(PATIENCE)


def score_all(sandbox: Sandbox, *, replay: bool = False) -> Running:
    with running(sandbox, replay=replay) as run:
        sandbox.wait_until_done(PATIENCE, replay=replay)
    return run
