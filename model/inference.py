"""Runs a checkpoint's networks over batches of like length."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from model.batching import by_shape
from model.cases import ANSWER_TOKENS, QUESTION_TOKENS, Case, Context, Profile
from model.checkpoint import Checkpoint
from model.encoding import Encoding, join, split
from model.fusion import READINGS, Signals, add_wording, network_signals
from model.network.amif import Outputs
from model.network.inputs import (
    AnswerFeatures,
    answer_features,
    answer_inputs,
    context_inputs,
    context_tokens,
    on_device,
)
from model.network.layers import NEVER
from model.reader.reader import Reader
from model.reader.readings import readings, worth_reading
from model.runtime import Runtime
from model.triage.classifier import AnswerKind
from model.triage.language import is_english

# A token takes the cross-encoder this many times the memory that it takes AMIF.
_READER_COST = 8


class Observations(NamedTuple):
    """All that the networks make of some answers, before calibration and thresholds."""

    signals: Signals
    relevance: Tensor
    answer_weights: Tensor
    question_weights: Tensor
    features: list[AnswerFeatures]
    kinds: list[AnswerKind]
    english: list[bool]


class Inference:
    def __init__(self, checkpoint: Checkpoint, profile: Profile, runtime: Runtime) -> None:
        self.runtime = runtime
        self._vectors = checkpoint.vectors
        self._triage = checkpoint.triage()
        self.network = checkpoint.network().to(runtime.device)
        self.network.encoder.fold()
        self._reader = None
        if profile == "accurate":
            self._reader = Reader()
            checkpoint.restore(self._reader.network, "reader")
            self._reader.network.merge_adapter()
            self._reader.network.to(runtime.device, runtime.dtype)

    def encode(self, contexts: Sequence[Context]) -> list[Encoding]:
        tokens = context_tokens(self._vectors, contexts)
        kinds = self._triage.question_kinds([context.question for context in contexts])

        def work() -> list[Encoding]:
            encodings: dict[int, Encoding] = {}
            for rows in by_shape([each.shape for each in tokens], self.runtime.batch_tokens):
                some = [tokens[row] for row in rows]
                encoded = self.network.encode(on_device(context_inputs(some), self.runtime.device))
                parts = split(encoded, some, [kinds[row] for row in rows])
                encodings.update(zip(rows, parts, strict=True))
            return [encodings[row] for row in range(len(contexts))]

        return self.runtime.run(work)

    def encode_each(self, cases: Sequence[Case]) -> list[Encoding]:
        contexts = list(dict.fromkeys(case.context for case in cases))
        encodings = dict(zip(contexts, self.encode(contexts), strict=True))
        return [encodings[case.context] for case in cases]

    def observe(self, cases: Sequence[Case], encodings: Sequence[Encoding]) -> Observations:
        features = self._features(cases, encodings)
        answers = [case.answer for case in cases]
        wording = self._triage.read([case.context.question for case in cases], answers)
        kinds = wording.kinds
        english = [is_english(answer) for answer in answers]
        veracity, log_relevance, stances, in_answer, in_question = self.runtime.run(
            lambda: self._forward_in_batches(features, encodings)
        )

        claims = [kind == "claim" and known for kind, known in zip(kinds, english, strict=True)]
        consulted = (log_relevance > NEVER / 2) & torch.tensor(claims)[:, None]
        if self._reader:
            consulted = worth_reading(log_relevance, consulted)
        signals = network_signals(veracity, log_relevance, stances, consulted)
        if self.network.config.additions:
            add_wording(signals, wording)
        if reader := self._reader:
            signals.sentences[..., READINGS] = self.runtime.run(
                lambda: readings(
                    reader, cases, consulted, self.runtime.batch_tokens // _READER_COST
                )
            )
        return Observations(
            signals, log_relevance.exp(), in_answer, in_question, features, kinds, english
        )

    def heat_map(self, case: Case) -> tuple[list[str], list[str], list[list[float]]]:
        """Question tokens, answer tokens, and each answer token's attention over the question."""
        encodings = self.encode([case.context])
        features = self._features([case], encodings)
        weights = self.runtime.run(lambda: self._forward(features, encodings)).heat_map[0]
        question = [case.context.question[s:e] for _, s, e in encodings[0].question_tokens]
        answer = [case.answer[start:end] for start, end in features[0].tokens.offsets]
        return question, answer, weights.tolist()

    def _features(
        self, cases: Sequence[Case], encodings: Sequence[Encoding]
    ) -> list[AnswerFeatures]:
        lengths = (len(encoding.question_tokens) for encoding in encodings)
        return answer_features(self._vectors, self.network.metadata, cases, lengths)

    def _forward(self, answers: Sequence[AnswerFeatures], encodings: Sequence[Encoding]) -> Outputs:
        device = self.runtime.device
        outputs: Outputs = self.network(
            on_device(join(encodings), device), on_device(answer_inputs(answers), device)
        )
        return outputs

    def _forward_in_batches(
        self, answers: Sequence[AnswerFeatures], encodings: Sequence[Encoding]
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        shapes = [(*e.shape, len(a.tokens.ids)) for e, a in zip(encodings, answers, strict=True)]
        groups = list(by_shape(shapes, self.runtime.batch_tokens))
        outputs = [
            self._forward([answers[row] for row in rows], [encodings[row] for row in rows])
            for rows in groups
        ]
        order = torch.tensor([row for rows in groups for row in rows]).argsort()

        def in_order(parts: Sequence[Tensor], width: int = 0) -> Tensor:
            widened = [pad(part, (0, max(0, width - part.shape[-1]))) for part in parts]
            return torch.cat(widened).float().cpu()[order]

        return (
            in_order([output.veracity for output in outputs]),
            in_order([output.log_relevance for output in outputs]),
            in_order([output.stances for output in outputs]),
            in_order([output.answer_weights for output in outputs], ANSWER_TOKENS),
            in_order([output.question_weights for output in outputs], QUESTION_TOKENS),
        )
