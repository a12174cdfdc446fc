"""Says what kind each question and each answer is, with two linear classifiers."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from model.triage.features import ANSWER_FAMILIES, QUESTION_FAMILIES, Batch, Embed, Families, Sparse

QuestionKind = Literal["factual", "opinion", "social"]
AnswerKind = Literal["claim", "non_answer"]
QUESTION_KINDS: tuple[QuestionKind, ...] = get_args(QuestionKind)
ANSWER_KINDS: tuple[AnswerKind, ...] = get_args(AnswerKind)


class Triage:
    """`weights` holds `question.bias`, `answer.bias` and a [features, kinds] matrix a family.

    A family without weights is not computed.
    """

    def __init__(self, weights: dict[str, np.ndarray], embed: Embed) -> None:
        self.weights = weights
        self._embed = embed

    def question_kinds(self, questions: Sequence[str]) -> list[QuestionKind]:
        return [QUESTION_KINDS[best] for best in self.question_scores(questions).argmax(axis=1)]

    def answer_kinds(self, questions: Sequence[str], answers: Sequence[str]) -> list[AnswerKind]:
        return [
            ANSWER_KINDS[best] for best in self.answer_scores(questions, answers).argmax(axis=1)
        ]

    def question_scores(self, questions: Sequence[str]) -> np.ndarray:
        """Logits, a row a question and a column for each of `QUESTION_KINDS`."""
        return self._scores("question", QUESTION_FAMILIES, Batch(self._embed, questions))

    def answer_scores(self, questions: Sequence[str], answers: Sequence[str]) -> np.ndarray:
        """Logits, a row an answer and a column for each of `ANSWER_KINDS`."""
        if len(questions) != len(answers):
            raise ValueError(f"{len(questions)} questions for {len(answers)} answers")
        return self._scores("answer", ANSWER_FAMILIES, Batch(self._embed, questions, answers))

    def _scores(self, task: str, families: Families, batch: Batch) -> np.ndarray:
        scores = np.tile(self.weights[f"{task}.bias"], (len(batch.questions), 1))
        for name, family in families.items():
            if batch.questions and (weights := self.weights.get(f"{task}.{name}")) is not None:
                scores = scores + _product(family(batch), weights)
        return scores


def _product(features: np.ndarray | Sparse, weights: np.ndarray) -> np.ndarray:
    """A matrix product that, unlike BLAS, rounds a row the same way in any batch."""
    if isinstance(features, Sparse):
        terms = weights[features.columns].T * features.values
        return np.stack([np.bincount(features.rows, kind) for kind in terms], axis=1)
    return np.stack([(features * kind).sum(axis=1) for kind in weights.T], axis=1)
