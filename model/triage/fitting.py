"""Fits the weights that `Triage` serves."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from model.errors import ModelError
from model.triage.classifier import CLASSES, Triage
from model.triage.features import ANSWER_FAMILIES, QUESTION_FAMILIES, Batch, Families, Sparse

Weights = dict[str, np.ndarray]

# The families that earn their time, by `python -m benchmarks.triage`.
SERVED_FOR_QUESTIONS = ("words", "embedding", "answer_type", "linguistic")
SERVED_FOR_ANSWERS = tuple(ANSWER_FAMILIES)

# What a row of a rare kind counts for. Short of balancing the kinds, because a false "opinion"
# or "non_answer" lets a claim go unchecked.
_ROW_WEIGHTS = {"opinion": 4.0, "social": 4.0, "non_answer": 3.0}


def fit_questions(
    start: Triage,
    questions: Sequence[str],
    kinds: Sequence[str],
    families: Sequence[str] = SERVED_FOR_QUESTIONS,
) -> Weights:
    chosen = {name: QUESTION_FAMILIES[name] for name in families}
    batch = Batch(start.embed, questions)
    return _fit("question", start.weights, chosen, batch, kinds, penalty=0.33)


def fit_answers(
    start: Triage,
    questions: Sequence[str],
    answers: Sequence[str],
    kinds: Sequence[str],
    families: Sequence[str] = SERVED_FOR_ANSWERS,
) -> Weights:
    chosen = {name: ANSWER_FAMILIES[name] for name in families}
    batch = Batch(start.embed, questions, answers)
    return _fit("answer", start.weights, chosen, batch, kinds, penalty=2.0)


def fit_veracity(
    start: Triage, questions: Sequence[str], answers: Sequence[str], labels: Sequence[str]
) -> Weights:
    """A second opinion beside the network's veracity head: the two make different mistakes."""
    batch = Batch(start.embed, questions, answers)
    return _fit("veracity", start.weights, ANSWER_FAMILIES, batch, labels, penalty=5.0)


def _fit(
    task: str,
    start: Mapping[str, np.ndarray],
    families: Families,
    batch: Batch,
    kinds: Sequence[str],
    penalty: float,
) -> Weights:
    """Moves the weights from those of `start`, so a few rows correct it and do not replace it."""
    known = CLASSES[task]
    _check_kinds(task, kinds, known)
    blocks = {f"{task}.{name}": _as_matrix(family(batch)) for name, family in families.items()}
    blocks[f"{task}.bias"] = _as_matrix(np.ones((len(kinds), 1)))
    before = [
        start.get(name, np.zeros((block.shape[1], len(known)))) for name, block in blocks.items()
    ]
    features, weights = sparse.hstack(list(blocks.values()), format="csr"), np.vstack(before)
    targets = np.array([np.equal(known, kind) * _ROW_WEIGHTS.get(kind, 1.0) for kind in kinds])
    # Columns that no row uses would only slow the solver.
    used = np.unique(features.indices)
    weights[used] += _regress(features[:, used], features @ weights, targets, penalty)
    ends = np.cumsum([block.shape[1] for block in blocks.values()])
    fitted = dict(zip(blocks, np.split(weights.astype(np.float32), ends[:-1]), strict=True))
    return fitted | {f"{task}.bias": fitted[f"{task}.bias"][0]}


def _regress(
    features: sparse.csr_matrix, offsets: np.ndarray, targets: np.ndarray, penalty: float
) -> np.ndarray:
    """Softmax regression on top of `offsets`, which scikit-learn's cannot take."""
    shape = (features.shape[1], targets.shape[1])

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(offsets + features @ flat.reshape(shape), axis=1)
        errors = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
        loss = penalty / 2 * np.square(flat).sum() - (targets * logs).sum()
        return loss, penalty * flat + (features.T @ errors).ravel()

    found = minimize(
        loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", tol=1e-7
    )
    return np.reshape(found.x, shape)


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
