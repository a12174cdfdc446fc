"""The stream's peer: Quix Streams, one `_msearch` a batch, and the plain network.

It borrows our decoder and retrieval, so that it finds the same evidence. It has no cache, triage or
explanations. Run it with the workers' settings, and the network's batch size as its argument.
"""

import asyncio
import gc
import json
import sys
from contextlib import AsyncExitStack
from typing import Any

from quixstreams import Application
from quixstreams.sinks import BaseSink

from benchmarks.speed.plain_network import PlainNetwork
from model.checkpoint import Checkpoint
from model.network.amif import grounding_logits
from worker.events.answer import Answer
from worker.events.decoding import AnswerDecoder
from worker.evidence import open_store
from worker.scoring.cases import case_of, gather_evidence, request_for
from worker.scoring.factory import retriever_for
from worker.settings import Settings, load_settings

RECORDS_A_CHECKPOINT = 512


class Verdicts(BaseSink):  # type: ignore[misc]
    """Scores what came since the last checkpoint, and has it confirmed before offsets move."""

    def __init__(self, settings: Settings, producer: Any, network_batch: int) -> None:
        super().__init__()
        self._topic, self._producer, self._size = settings.verdicts_topic, producer, network_batch
        checkpoint = Checkpoint.load()
        self._network = PlainNetwork(checkpoint.network(), checkpoint.vectors)
        self._loop, self._open = asyncio.Runner(), AsyncExitStack()
        store = self._loop.run(self._open.enter_async_context(open_store(settings)))
        self._retriever = retriever_for(store)
        self._answers: list[Answer] = []

    def add(self, value: Answer, **_record: object) -> None:
        self._answers.append(value)

    def flush(self) -> None:
        answers, self._answers = self._answers, []
        requests = [request_for(answer, excluding_itself=True) for answer in answers]
        evidence = self._loop.run(gather_evidence(self._retriever, requests))
        cases = list(map(case_of, answers, evidence))
        for first in range(0, len(cases), self._size):
            outputs = self._network(cases[first : first + self._size])
            heads = (outputs.veracity, grounding_logits(outputs.stances))
            chances = zip(*(head.softmax(-1).tolist() for head in heads), strict=True)
            for row, (veracity, grounding) in enumerate(chances, first):
                verdict = {
                    "answer_id": answers[row].answer_id,
                    "probabilities": veracity,
                    "grounding": grounding,
                    "evidence": cases[row].context.evidence,
                }
                self._producer.produce(self._topic, json.dumps(verdict), answers[row].answer_id)
        self._producer.flush()


def main(network_batch: int) -> None:
    settings = load_settings()
    app = Application(
        settings.kafka_servers,
        consumer_group=settings.consumer_group,
        auto_offset_reset="earliest",
        commit_every=RECORDS_A_CHECKPOINT,
        commit_interval=0.25,
        consumer_poll_timeout=0.05,
    )
    with app.get_producer() as producer:
        answers = app.dataframe(app.topic(settings.answers_topic))
        answers.apply(AnswerDecoder(settings).convert).sink(
            Verdicts(settings, producer, network_batch)
        )
        gc.freeze()
        app.run()


if __name__ == "__main__":
    main(int(sys.argv[1]))
