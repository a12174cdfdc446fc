"""Linear classifiers of each question's kind, each answer's kind, and its likely votes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from model.cases import LABELS
from model.triage.features import ANSWER_FAMILIES, QUESTION_FAMILIES, Batch, Embed, Families, Sparse

QuestionKind = Literal["factual", "opinion", "social"]
AnswerKind = Literal["claim", "non_answer"]
QUESTION_KINDS: tuple[QuestionKind, ...] = get_args(QuestionKind)
ANSWER_KINDS: tuple[AnswerKind, ...] = get_args(AnswerKind)
CLASSES: dict[str, Sequence[str]] = {
    "question": QUESTION_KINDS,
    "answer": ANSWER_KINDS,
    "veracity": LABELS,
}


class Wording(NamedTuple):
    """What answers' wording says of them."""

    evasion: np.ndarray
    """The log odds of a non-answer."""
    label_scores: np.ndarray

    @property
    def kinds(self) -> list[AnswerKind]:
        return ["non_answer" if odds > 0 else "claim" for odds in self.evasion.tolist()]


class Triage:
    """`weights` holds for each task a `TASK.bias`, and a [features, kinds] matrix a family.

    A family without weights is not computed. With no weights at all, it is where fitting starts.
    """

    def __init__(self, weights: dict[str, np.ndarray], embed: Embed) -> None:
        self.weights = weights
        self.embed = embed

    def question_kinds(self, questions: Sequence[str]) -> list[QuestionKind]:
        return [QUESTION_KINDS[best] for best in self.question_scores(questions).argmax(axis=1)]

    def question_scores(self, questions: Sequence[str]) -> np.ndarray:
        """Logits, a row a question and a column for each of `QUESTION_KINDS`."""
        return self._scores(QUESTION_FAMILIES, Batch(self.embed, questions), "question")[0]

    def read(self, questions: Sequence[str], answers: Sequence[str]) -> Wording:
        if len(questions) != len(answers):
            raise ValueError(f"{len(questions)} questions for {len(answers)} answers")
        batch = Batch(self.embed, questions, answers)
        kinds, labels = self._scores(ANSWER_FAMILIES, batch, "answer", "veracity")
        return Wording(np.diff(kinds)[:, 0], labels)

    def _scores(self, families: Families, batch: Batch, *tasks: str) -> list[np.ndarray]:
        """The logits of each task. Tasks that use a family share the work of computing it."""
        scores = {
            task: np.zeros((len(batch.questions), len(CLASSES[task])))
            + self.weights.get(f"{task}.bias", 0)
            for task in tasks
        }
        for name, family in families.items():
            using = [task for task in tasks if f"{task}.{name}" in self.weights]
            if using and batch.questions:
                features = family(batch)
                for task in using:
                    scores[task] = scores[task] + _product(features, self.weights[f"{task}.{name}"])
        return list(scores.values())


def _product(features: np.ndarray | Sparse, weights: np.ndarray) -> np.ndarray:
    """A matrix product that, unlike BLAS, rounds a row the same way in any batch."""
    if isinstance(features, Sparse):
        terms = weights[features.columns].T * features.values
        return np.stack([np.bincount(features.rows, kind) for kind in terms], axis=1)
    return np.stack([(features * kind).sum(axis=1) for kind in weights.T], axis=1)
