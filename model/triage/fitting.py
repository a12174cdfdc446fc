"""Fits the weights that `Triage` serves."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from model.cases import LABELS
from model.errors import ModelError
from model.triage.classifier import ANSWER_KINDS, QUESTION_KINDS
from model.triage.features import ANSWER_FAMILIES, QUESTION_FAMILIES, Batch, Embed, Families, Sparse

# The families that earn their time, by `python -m benchmarks.triage`.
SERVED_FOR_QUESTIONS = ("words", "embedding", "answer_type", "linguistic")
SERVED_FOR_ANSWERS = ("words", "opening", "sentence_roles", "asserted", "cues", "fit_to_question")

# What a row of a rare kind counts for. Short of balancing the kinds, because a false "opinion"
# or "non_answer" lets a claim go unchecked.
_ROW_WEIGHTS = {"opinion": 2.5, "social": 2.5, "non_answer": 2.0}
_NEVER = -1e4


def fit_questions(
    questions: Sequence[str],
    kinds: Sequence[str],
    embed: Embed,
    families: Sequence[str] = SERVED_FOR_QUESTIONS,
) -> dict[str, np.ndarray]:
    chosen = {name: QUESTION_FAMILIES[name] for name in families}
    return _fit("question", chosen, Batch(embed, questions), kinds, QUESTION_KINDS, 3.0)


def fit_answers(
    questions: Sequence[str],
    answers: Sequence[str],
    kinds: Sequence[str],
    embed: Embed,
    families: Sequence[str] = SERVED_FOR_ANSWERS,
) -> dict[str, np.ndarray]:
    chosen = {name: ANSWER_FAMILIES[name] for name in families}
    return _fit("answer", chosen, Batch(embed, questions, answers), kinds, ANSWER_KINDS, 1.0)


def fit_veracity(
    questions: Sequence[str], answers: Sequence[str], labels: Sequence[str], embed: Embed
) -> dict[str, np.ndarray]:
    """A second opinion beside the network's veracity head: the two make different mistakes."""
    return _fit("veracity", ANSWER_FAMILIES, Batch(embed, questions, answers), labels, LABELS, 0.2)


def _fit(
    task: str,
    families: Families,
    batch: Batch,
    kinds: Sequence[str],
    known: Sequence[str],
    inverse_penalty: float,
) -> dict[str, np.ndarray]:
    _check_kinds(task, kinds, known)
    blocks = {name: _as_matrix(family(batch)) for name, family in families.items()}
    features = sparse.hstack(list(blocks.values()), format="csr")
    # Columns that no row uses would only slow the solver.
    used = np.unique(features.indices)
    regression = LogisticRegression(C=inverse_penalty, max_iter=1000).fit(
        features[:, used],
        [known.index(kind) for kind in kinds],
        sample_weight=[_ROW_WEIGHTS.get(kind, 1.0) for kind in kinds],
    )
    # With two kinds, the regression scores the second against a first that stays at zero.
    scored = regression.classes_[-len(regression.coef_) :]
    weights = np.zeros((features.shape[1], len(known)), np.float32)
    weights[np.ix_(used, scored)] = regression.coef_.T
    bias = np.array([0 if kind in kinds else _NEVER for kind in known], np.float32)
    bias[scored] = regression.intercept_
    parts = np.split(weights, np.cumsum([block.shape[1] for block in blocks.values()])[:-1])
    named = {f"{task}.{name}": part.copy() for name, part in zip(blocks, parts, strict=True)}
    return {**named, f"{task}.bias": bias}


def _check_kinds(task: str, kinds: Sequence[str], known: Sequence[str]) -> None:
    for kind in kinds:
        if kind not in known:
            raise ModelError(f"{task}_kind must be one of {', '.join(known)}, not {kind!r}")
    if len(set(kinds)) < 2:
        raise ModelError(f"the {task} classifier needs rows of at least two of {', '.join(known)}")


def _as_matrix(features: np.ndarray | Sparse) -> sparse.csr_matrix:
    if isinstance(features, Sparse):
        entries = (features.values, (features.rows, features.columns))
        return sparse.csr_matrix(entries, features.shape)
    return sparse.csr_matrix(features)
