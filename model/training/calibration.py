"""Fits the fusion and the thresholds to rows that the networks have not learned from."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Literal, NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils import parameters_to_vector

from model.cases import CONTRADICTED, GROUNDINGS, LABELS, VERACITY_OF_LABEL
from model.evaluation.measures import macro_f1
from model.examples import Targets
from model.fusion import Fusion, Signals
from model.policy import Probability, Thresholds, choose_labels, follow_evidence, three_way
from model.progress import console

FEWEST_ROWS = 20
_WEIGHT_PENALTY = 2.0


class Aim(NamedTuple):
    measure: Literal["precision", "recall"]
    value: Probability


class Aims(NamedTuple):
    flag: Aim
    review: Aim
    wrong_share: float
    """Of real answers, the share that their evidence contradicts. Precision depends on it."""


def calibrate(
    fusion: Fusion, thresholds: Thresholds, signals: Signals, targets: Sequence[Targets], aims: Aims
) -> Thresholds:
    """Fits `fusion` in place. A head with too few rows keeps what it had."""
    consulted = signals.consulted.any(1).tolist()
    grounded = {
        row: GROUNDINGS.index(target.grounding)
        for row, target in enumerate(targets)
        if target.grounding and consulted[row]
    }
    if len(grounded) >= FEWEST_ROWS:
        some, truth = _rows(signals, grounded)
        _minimise([fusion.stance, fusion.stance_by_shape], lambda: fusion.grounding(some), truth)
        chance = _probabilities(fusion.grounding(some))[:, CONTRADICTED]
        wrong = truth.numpy() == CONTRADICTED
        thresholds = msgspec.structs.replace(
            thresholds,
            flag=fit_threshold(chance, wrong, aims.flag, aims.wrong_share),
            review=fit_threshold(chance, wrong, aims.review, aims.wrong_share),
        )

    labelled = {
        row: LABELS.index(target.veracity_label)
        for row, target in enumerate(targets)
        if target.veracity_label
    }
    if len(labelled) >= FEWEST_ROWS:
        voted, labels = _rows(signals, labelled)
        parameters = [p for name, p in fusion.named_parameters() if not name.startswith("stance")]
        _minimise(parameters, lambda: fusion.veracity(voted), labels)
        weights = _fit_verdict_weights(fusion, voted)
        thresholds = msgspec.structs.replace(thresholds, verdict_weights=weights)
    return thresholds


def fit_threshold(chance: np.ndarray, wrong: np.ndarray, aim: Aim, wrong_share: float) -> float:
    """The lowest threshold that keeps a precision, or the highest that reaches a recall."""
    order = np.argsort(-chance)
    recall = wrong[order].cumsum() / max(1, wrong.sum())
    false_alarms = (~wrong[order]).cumsum() / max(1, (~wrong).sum())
    precision = recall * wrong_share / (recall * wrong_share + false_alarms * (1 - wrong_share))
    met = np.flatnonzero((recall if aim.measure == "recall" else precision) >= aim.value)
    if not len(met):
        console.print(f"no threshold gives a {aim.measure} of {aim.value}, so it is set to 1")
        return 1.0
    return round(float(chance[order[met[0 if aim.measure == "recall" else -1]]]) - 1e-6, 6)


def _fit_verdict_weights(fusion: Fusion, signals: Signals) -> tuple[float, float, float]:
    """The weights with the best macro-F1 against labels drawn from the model's own chances.

    The chances are calibrated, so this aims at the same thing as the true labels, without their
    noise, which in a thousand rows is larger than the differences at stake.
    """
    grounding = _probabilities(fusion.grounding(signals))
    veracity = follow_evidence(_probabilities(fusion.veracity(signals)), grounding)
    expected = three_way(veracity)

    def score(weights: tuple[float, float, float]) -> float:
        chosen = np.take(VERACITY_OF_LABEL, choose_labels(veracity, grounding, weights))
        return macro_f1(expected.T @ np.eye(3)[chosen])

    steps: list[float] = np.geomspace(1, 4, 15).round(2).tolist()
    return max(product([1.0], steps, steps), key=score)


def _rows(signals: Signals, truth: dict[int, int]) -> tuple[Signals, Tensor]:
    return Signals(*(part[list(truth)] for part in signals)), torch.tensor(list(truth.values()))


def _probabilities(logits: Tensor) -> np.ndarray:
    return logits.detach().softmax(-1).numpy()


def _minimise(parameters: list[nn.Parameter], logits: Callable[[], Tensor], truth: Tensor) -> None:
    """Moves the parameters only as far from where they are as the rows give reason to."""
    start = parameters_to_vector(parameters).detach()
    optimizer = torch.optim.LBFGS(parameters, max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        penalty = (
            _WEIGHT_PENALTY * (parameters_to_vector(parameters) - start).square().sum() / len(truth)
        )
        value = cross_entropy(logits(), truth) + penalty
        value.backward()
        return value

    optimizer.step(loss)
