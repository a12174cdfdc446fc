"""Measures that take a weight for each row, so that resampling is only a change of weights."""

import numpy as np

CALIBRATION_BINS = 10


def confusion(
    truth: np.ndarray, found: np.ndarray, classes: int, weights: np.ndarray
) -> np.ndarray:
    """True classes down, found ones across."""
    return np.bincount(truth * classes + found, weights, classes**2).reshape(classes, classes)


def class_f1(matrix: np.ndarray) -> np.ndarray:
    scores: np.ndarray = 2 * matrix.diagonal() / np.maximum(matrix.sum(0) + matrix.sum(1), 1e-9)
    return scores


def macro_f1(matrix: np.ndarray) -> float:
    return float(class_f1(matrix).mean())


def share(holds: np.ndarray, weights: np.ndarray) -> float:
    total = weights.sum()
    return float(weights @ holds / total) if total else float("nan")


def precision_recall(
    positive: np.ndarray, chance: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One point for each distinct chance, from the highest down."""
    _, level = np.unique(-chance, return_inverse=True)
    hits = np.bincount(level, weights * positive).cumsum()
    calls = np.bincount(level, weights).cumsum()
    return hits / np.maximum(calls, 1e-9), hits / max(hits[-1], 1e-9)


def average_precision(positive: np.ndarray, chance: np.ndarray, weights: np.ndarray) -> float:
    precision, recall = precision_recall(positive, chance, weights)
    return float(precision @ np.diff(recall, prepend=0))


def reliability(
    truth: np.ndarray, chances: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By bin of the likeliest class's chance: the mean chance, the share right, and the weight."""
    confidence, right = chances.max(1), chances.argmax(1) == truth
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    claimed, observed, total = (np.bincount(bins, weights * v) for v in (confidence, right, 1))
    used = total > 0
    return claimed[used] / total[used], observed[used] / total[used], total[used]


def calibration_error(truth: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> float:
    claimed, observed, total = reliability(truth, chances, weights)
    return share(np.abs(claimed - observed), total)
