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
    products: np.ndarray, classes: np.ndarray, train: np.ndarray, test: np.ndarray, penalty: float
) -> np.ndarray:
    """Ridge regression with each class weighted to count the same. A fourth joins the third."""
    targets, sizes = np.eye(3)[classes[train].clip(max=2)], np.bincount(classes[train])
    row_weights = len(train) / len(sizes) / sizes[classes[train]]
    # The added one is the intercept's feature.
    system = products[np.ix_(train, train)] + 1 + np.diag(penalty / row_weights)
    return np.asarray((products[np.ix_(test, train)] + 1) @ np.linalg.solve(system, targets))


def cross_validate(
    products: np.ndarray, classes: np.ndarray, threads: Sequence[str], penalty: float, seed: int
) -> np.ndarray:
    scores = np.zeros((len(classes), 3))
    folds = GroupKFold(10, shuffle=True, random_state=seed)
    for train, test in folds.split(classes, groups=threads):
        scores[test] = predict(products, classes, train, test, penalty)
    return scores


def with_consensus(scores: np.ndarray, threads: Sequence[str], share: float) -> np.ndarray:
    """Gives the rest of the thread a `share` of each score. Small talk has almost no say."""
    others = np.equal.outer(threads, threads) & ~np.eye(len(threads), dtype=bool)
    say = others * (1 - scores[:, 2]).clip(0.02, 1) ** 2
    heard = others.any(axis=1)
    consensus = scores.copy()
    consensus[heard] = say[heard] @ scores / say[heard].sum(axis=1, keepdims=True)
    return np.asarray((1 - share) * scores + share * consensus)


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
