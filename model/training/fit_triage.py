"""Fits those of triage's linear classifiers that the rows have labels for."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from model.cases import Case
from model.examples import Example
from model.triage.classifier import Triage
from model.triage.fitting import Weights, fit_answers, fit_questions, fit_veracity


def fit_triage(
    start: Triage,
    *,
    asked: Sequence[Example],
    answered: Sequence[Example],
    voted: Sequence[Example],
) -> dict[str, Tensor]:
    """The three sets of rows teach the question's kind, the answer's kind and the votes."""
    fitted: Weights = {}
    if questions := {e.case.context.question: k for e in asked if (k := e.targets.question_kind)}:
        fitted |= fit_questions(start, list(questions), list(questions.values()))
    if kinds := _columns((e.case, e.targets.answer_kind) for e in answered):
        fitted |= fit_answers(start, *kinds)
    if votes := _columns((e.case, e.targets.veracity_label) for e in voted):
        fitted |= fit_veracity(start, *votes)
    return {name: torch.from_numpy(value) for name, value in fitted.items()}


def _columns(rows: Iterable[tuple[Case, str | None]]) -> list[tuple[str, ...]]:
    labelled = [(case.context.question, case.answer, label) for case, label in rows if label]
    return list(zip(*labelled, strict=True))
