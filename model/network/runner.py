"""Runs a trained network from texts to its outputs, in batches of like length."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from model.batching import by_shape
from model.cases import ANSWER_TOKENS, QUESTION_TOKENS, Case, Context
from model.network.amif import Amif, Outputs
from model.network.inputs import (
    AnswerFeatures,
    answer_features,
    answer_inputs,
    context_inputs,
    context_tokens,
    on_device,
)
from model.network.states import States, join, split
from model.runtime import Runtime
from model.text.vectors import WordVectors


class Results(NamedTuple):
    """The `Outputs` of all batches, in the order of the cases, on the CPU."""

    features: list[AnswerFeatures]
    veracity: Tensor
    log_relevance: Tensor
    stances: Tensor
    answer_weights: Tensor
    question_weights: Tensor


class Runner:
    def __init__(self, network: Amif, vectors: WordVectors, runtime: Runtime) -> None:
        self.network = network.to(runtime.device)
        self.network.encoder.fold()
        self._vectors = vectors
        self._runtime = runtime

    def encode(self, contexts: Sequence[Context]) -> list[States]:
        tokens, runtime = context_tokens(self._vectors, contexts), self._runtime

        def work() -> list[States]:
            states: dict[int, States] = {}
            for rows in by_shape([each.shape for each in tokens], runtime.batch_tokens):
                some = [tokens[row] for row in rows]
                encoded = self.network.encode(on_device(context_inputs(some), runtime.device))
                states.update(zip(rows, split(encoded, some), strict=True))
            return [states[row] for row in range(len(contexts))]

        return runtime.run(work)

    def run(self, cases: Sequence[Case], states: Sequence[States]) -> Results:
        answers = self._features(cases, states)
        shapes = [(*s.shape, len(a.tokens.ids)) for s, a in zip(states, answers, strict=True)]

        def work() -> Results:
            groups = list(by_shape(shapes, self._runtime.batch_tokens))
            outputs = [
                self._forward([answers[row] for row in rows], [states[row] for row in rows])
                for rows in groups
            ]
            order = torch.tensor([row for rows in groups for row in rows]).argsort()

            def in_order(parts: Sequence[Tensor], width: int = 0) -> Tensor:
                widened = [pad(part, (0, max(0, width - part.shape[-1]))) for part in parts]
                return torch.cat(widened).float().cpu()[order]

            return Results(
                answers,
                in_order([output.veracity for output in outputs]),
                in_order([output.log_relevance for output in outputs]),
                in_order([output.stances for output in outputs]),
                in_order([output.answer_weights for output in outputs], ANSWER_TOKENS),
                in_order([output.question_weights for output in outputs], QUESTION_TOKENS),
            )

        return self._runtime.run(work)

    def heat_map(self, case: Case) -> Tensor:
        """Each answer token's attention over the question's tokens."""
        states = self.encode([case.context])
        answers = self._features([case], states)
        return self._runtime.run(lambda: self._forward(answers, states)).heat_map[0]

    def _features(self, cases: Sequence[Case], states: Sequence[States]) -> list[AnswerFeatures]:
        lengths = (each.question_length for each in states)
        return answer_features(self._vectors, self.network.metadata, cases, lengths)

    def _forward(self, answers: Sequence[AnswerFeatures], states: Sequence[States]) -> Outputs:
        contexts, device = join(states, self.network.config.width), self._runtime.device
        outputs: Outputs = self.network(
            on_device(contexts, device), on_device(answer_inputs(answers), device)
        )
        return outputs
