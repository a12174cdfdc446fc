"""A linear classifier over weighted feature families, and the task's measures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold

from benchmarks.semeval.features import Kernels


def combine(kernels: Kernels, weights: Mapping[str, float]) -> np.ndarray:
    """The dot products of the families' scaled features laid side by side."""
    shares = {name: weight for name, weight in weights.items() if name in kernels}
    total = np.sum([kernels[name] * share for name, share in shares.items()], axis=0)
    return np.asarray(total / sum(shares.values()))


def predict(
    products: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray, penalty: float
) -> np.ndarray:
    """Ridge regression on one-hot labels, with each class weighted to count the same."""
    targets = np.eye(3)[labels[train]]
    row_weights = len(train) / 3 / targets.sum(axis=0)[labels[train]]
    # The added one is the intercept's feature.
    system = products[np.ix_(train, train)] + 1 + np.diag(penalty / row_weights)
    return np.asarray((products[np.ix_(test, train)] + 1) @ np.linalg.solve(system, targets))


def cross_validate(
    products: np.ndarray, labels: np.ndarray, threads: Sequence[str], penalty: float
) -> np.ndarray:
    scores = np.zeros((len(labels), 3))
    for train, test in GroupKFold(10).split(labels, groups=threads):
        scores[test] = predict(products, labels, train, test, penalty)
    return scores


def mean_average_precision(
    relevant: np.ndarray, scores: np.ndarray, threads: Sequence[str]
) -> float:
    """Over the threads that have a relevant answer."""
    members = defaultdict(list)
    for index, thread in enumerate(threads):
        members[thread].append(index)
    precisions = [
        average_precision_score(relevant[rows], scores[rows])
        for rows in members.values()
        if relevant[rows].any()
    ]
    return float(np.mean(precisions)) if precisions else float("nan")
