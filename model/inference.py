"""Has triage, the network and the cross-encoder each look at a batch of answers."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import torch

from model.cases import ANSWER_TOKENS, QUESTION_TOKENS, Case, Context, Profile
from model.checkpoint import Checkpoint
from model.fusion import READINGS, Signals, add_wording, network_signals
from model.network.inputs import token_offsets
from model.network.layers import NEVER
from model.network.runner import Results, Runner
from model.network.states import States
from model.reader.kinds import reconsidered
from model.reader.readings import readings, worth_reading
from model.runtime import Runtime
from model.triage.classifier import AnswerKind, QuestionKind, Wording
from model.triage.language import is_english


class Encoding(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """All of the model's work that does not depend on the answer."""

    question_kind: QuestionKind
    states: States


class Observations(NamedTuple):
    """All that the networks make of some answers, before calibration and thresholds."""

    signals: Signals
    network: Results
    kinds: list[AnswerKind]
    english: list[bool]


class Inference:
    def __init__(self, checkpoint: Checkpoint, profile: Profile, runtime: Runtime) -> None:
        self.runtime = runtime
        self.vectors = checkpoint.vectors
        self.runner = Runner(checkpoint.network(), self.vectors, runtime)
        self.triage = checkpoint.triage()
        self.reader = self.kind_reader = None
        if profile == "accurate":
            self.reader = checkpoint.reader("reader")
            self.kind_reader = checkpoint.reader("kind-reader")
            self.reader.network.prepare_to_serve(runtime)
            self.kind_reader.network.prepare_to_serve(runtime)

    def encode(self, contexts: Sequence[Context]) -> list[Encoding]:
        kinds = self.triage.question_kinds([context.question for context in contexts])
        return list(map(Encoding, kinds, self.runner.encode(contexts)))

    def encode_each(self, cases: Sequence[Case]) -> list[Encoding]:
        contexts = list(dict.fromkeys(case.context for case in cases))
        encodings = dict(zip(contexts, self.encode(contexts), strict=True))
        return [encodings[case.context] for case in cases]

    def wording(self, cases: Sequence[Case], english: Sequence[bool]) -> Wording:
        wording = self.triage.read([c.context.question for c in cases], [c.answer for c in cases])
        if not self.kind_reader:
            return wording
        evasion = reconsidered(self.kind_reader, cases, wording.evasion, english, self.runtime)
        return wording._replace(evasion=evasion)

    def observe(self, cases: Sequence[Case], encodings: Sequence[Encoding]) -> Observations:
        found = self.runner.run(cases, [encoding.states for encoding in encodings])
        english = [is_english(case.answer) for case in cases]
        wording = self.wording(cases, english)
        kinds = wording.kinds

        claims = [kind == "claim" and known for kind, known in zip(kinds, english, strict=True)]
        consulted = (found.log_relevance > NEVER / 2) & torch.tensor(claims)[:, None]
        if self.reader:
            consulted = worth_reading(found.log_relevance, consulted)
        signals = network_signals(found.veracity, found.log_relevance, found.stances, consulted)
        if self.runner.network.config.additions:
            add_wording(signals, wording)
        if self.reader:
            signals.sentences[..., READINGS] = readings(self.reader, cases, consulted, self.runtime)
        return Observations(signals, found, kinds, english)

    def heat_map(self, case: Case) -> tuple[list[str], list[str], list[list[float]]]:
        """Question tokens, answer tokens, and each answer token's attention over the question."""
        question, answer = (
            [text[start:end] for start, end in token_offsets(self.vectors, text, limit)]
            for text, limit in (
                (case.context.question, QUESTION_TOKENS),
                (case.answer, ANSWER_TOKENS),
            )
        )
        return question, answer, self.runner.heat_map(case).tolist()
