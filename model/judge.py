"""The model as its callers see it: cases in, judgements with their explanations out."""

from collections.abc import Sequence

import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from model.cases import (
    ANSWER_TOKENS,
    GROUNDINGS,
    LABELS,
    QUESTION_TOKENS,
    VERACITIES,
    VERACITY_OF_LABEL,
    Action,
    Case,
    Context,
    Grounding,
    Label,
    Profile,
    Reason,
    Span,
    Veracity,
)
from model.checkpoint import Checkpoint
from model.inference import Encoding, Inference, Observations
from model.network.inputs import token_offsets
from model.policy import Findings, choose_labels, decide, follow_evidence
from model.runtime import Runtime
from model.text.spans import MOST_TOKENS, spans
from model.triage.classifier import AnswerKind, QuestionKind
from model.triage.language import is_english
from model.triage.thread import disagrees_with_thread

_DIGITS = 6
_WARM_UP = Case(Context("Is it waterproof?", ("It is sealed against rain.",)), "Yes, fully.")


class Citation(msgspec.Struct, frozen=True):
    position: int
    """Of the sentence in the case's evidence."""
    weight: float
    stance: Grounding


class Judgement(msgspec.Struct, frozen=True, kw_only=True):
    probabilities: dict[Label, float]
    label: Label
    verdict: Veracity
    grounding: Grounding
    grounding_probabilities: dict[Grounding, float]
    question_kind: QuestionKind
    answer_kind: AnswerKind
    action: Action
    reasons: list[Reason]
    citations: list[Citation]
    answer_spans: list[Span]
    question_spans: list[Span]


class Judge:
    def __init__(self, checkpoint: Checkpoint, profile: Profile, runtime: Runtime) -> None:
        self.name = checkpoint.name
        self.profile: Profile = profile
        self.inference = Inference(checkpoint, profile, runtime)
        self._fusion = checkpoint.fusion(profile)
        self._thresholds = checkpoint.description.thresholds[profile]

    def warm_up(self) -> None:
        self.judge([_WARM_UP])

    def judge(
        self, cases: Sequence[Case], encodings: Sequence[Encoding] | None = None
    ) -> list[Judgement]:
        """`encodings` are those of the cases' contexts, where the caller has them already."""
        if not cases:
            return []
        encodings = encodings or self.inference.encode_each(cases)
        seen = self.inference.observe(cases, encodings)
        with torch.inference_mode():
            grounding = self._fusion.grounding(seen.signals).softmax(-1).numpy()
            veracity = self._fusion.veracity(seen.signals).softmax(-1).numpy()
            citations = _citations(cases, seen, self._fusion.stances(seen.signals))
        veracity = follow_evidence(veracity, grounding)
        labels = choose_labels(veracity, grounding, self._thresholds.verdict_weights).tolist()
        stances = grounding.argmax(1).tolist()
        label_chances, grounding_chances = _rounded(veracity), _rounded(grounding)
        questions, answers = [c.context.question for c in cases], [c.answer for c in cases]
        in_answer = self._spans(answers, seen.network.answer_weights, ANSWER_TOKENS)
        in_question = self._spans(questions, seen.network.question_weights, QUESTION_TOKENS)

        judgements = []
        for row, (case, encoding) in enumerate(zip(cases, encodings, strict=True)):
            context, features = case.context, seen.network.features[row]
            chances = dict(zip(GROUNDINGS, grounding_chances[row], strict=True))
            stance, english = GROUNDINGS[stances[row]], seen.english[row]
            if stance == "contradicted":
                cited = context.evidence[citations[row][0].position]
                english = is_english(context.question) and is_english(cited)
            findings = Findings(
                verdict=VERACITIES[VERACITY_OF_LABEL[labels[row]]],
                grounding=stance,
                contradiction=chances["contradicted"],
                has_evidence=bool(context.evidence),
                non_answer=seen.kinds[row] == "non_answer",
                opinion=encoding.question_kind == "opinion",
                english=english,
                disagrees_with_thread=disagrees_with_thread(features.thread),
                text_cut=features.tokens.cut or encoding.states.cut,
            )
            action, reasons = decide(findings, self._thresholds)
            judgements.append(
                Judgement(
                    probabilities=dict(zip(LABELS, label_chances[row], strict=True)),
                    label=LABELS[labels[row]],
                    verdict=findings.verdict,
                    grounding=stance,
                    grounding_probabilities=chances,
                    question_kind=encoding.question_kind,
                    answer_kind=seen.kinds[row],
                    action=action,
                    reasons=reasons,
                    citations=citations[row],
                    answer_spans=in_answer[row],
                    question_spans=in_question[row],
                )
            )
        return judgements

    def _spans(self, texts: Sequence[str], weights: Tensor, limit: int) -> list[list[Span]]:
        vectors, top = self.inference.vectors, weights.topk(MOST_TOKENS)
        offsets = {text: token_offsets(vectors, text, limit) for text in set(texts)}
        heaviest = zip(texts, top.indices.tolist(), top.values.tolist(), strict=True)
        return [spans(text, offsets[text], tokens, shares) for text, tokens, shares in heaviest]


def _citations(cases: Sequence[Case], seen: Observations, stances: Tensor) -> list[list[Citation]]:
    """A sentence's weight is its share of the odds that the evidence says anything at all."""
    any_consulted = seen.signals.consulted.any(1, keepdim=True)
    relevance = seen.network.log_relevance.exp()
    weights = torch.where(any_consulted, stances.logsumexp(-1).softmax(-1), relevance).numpy()
    orders = np.lexsort((-relevance.numpy(), -weights)).tolist()
    says = pad(stances, (0, 1)).argmax(-1).tolist()
    return [
        [Citation(at, weight[at], GROUNDINGS[said[at]]) for at in order if at < count]
        for count, order, weight, said in zip(
            (len(case.context.evidence) for case in cases),
            orders,
            _rounded(weights),
            says,
            strict=True,
        )
    ]


def _rounded(values: np.ndarray) -> list[list[float]]:
    rows: list[list[float]] = values.astype(np.float64).round(_DIGITS).tolist()
    return rows
