"""A model's judgements beside the truth, and the figures that follow from them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from model.cases import CONTRADICTED, GROUNDINGS, LABELS, SUPPORTED, VERACITIES, VERACITY_OF_LABEL
from model.evaluation import measures
from model.examples import Example
from model.judge import Judge, Judgement
from model.policy import three_way
from model.progress import with_bar

RESAMPLES = 500
_JUDGED_AT_ONCE = 256

Measure = Callable[[np.ndarray], float]


class Result(NamedTuple):
    example: Example
    judgement: Judgement


class Figure(msgspec.Struct, frozen=True):
    """A measure with its 95% interval."""

    value: float
    low: float
    high: float


class Section(msgspec.Struct, frozen=True):
    rows: int
    figures: dict[str, Figure]


class Outcomes(NamedTuple):
    """One head's results as arrays."""

    results: list[Result]
    truth: np.ndarray
    found: np.ndarray
    chances: np.ndarray

    def took(self, action: str) -> np.ndarray:
        return np.array([result.judgement.action == action for result in self.results])


def judge_all(judge: Judge, examples: Sequence[Example]) -> list[Result]:
    judgements: list[Judgement] = []
    for first in with_bar(range(0, len(examples), _JUDGED_AT_ONCE), f"Scoring with {judge.name}"):
        judgements += judge.judge([e.case for e in examples[first : first + _JUDGED_AT_ONCE]])
    return list(map(Result, examples, judgements))


def veracity_outcomes(results: Sequence[Result]) -> Outcomes:
    kept = [(r, label) for r in results if (label := r.example.targets.veracity_label)]
    return Outcomes(
        [r for r, _ in kept],
        np.array([LABELS.index(label) for _, label in kept]),
        np.array([LABELS.index(r.judgement.label) for r, _ in kept]),
        np.array([list(r.judgement.probabilities.values()) for r, _ in kept]),
    )


def grounding_outcomes(results: Sequence[Result]) -> Outcomes:
    kept = [(r, grounding) for r in results if (grounding := r.example.targets.grounding)]
    return Outcomes(
        [r for r, _ in kept],
        np.array([GROUNDINGS.index(grounding) for _, grounding in kept]),
        np.array([GROUNDINGS.index(r.judgement.grounding) for r, _ in kept]),
        np.array([list(r.judgement.grounding_probabilities.values()) for r, _ in kept]),
    )


def merged(five: Outcomes) -> Outcomes:
    """The same rows over TRUE, MIXED and FALSE."""
    truth, found = (np.take(VERACITY_OF_LABEL, labels) for labels in (five.truth, five.found))
    return Outcomes(five.results, truth, found, three_way(five.chances))


def summarise(results: Sequence[Result]) -> dict[str, Section]:
    claims = [result for result in results if result.judgement.answer_kind == "claim"]
    heads = {
        "veracity": (veracity_outcomes(results), _veracity_measures),
        "veracity_of_claims": (veracity_outcomes(claims), _veracity_measures),
        "grounding": (grounding_outcomes(results), _grounding_measures),
    }
    return {
        name: with_intervals([r.example for r in outcomes.results], measures_of(outcomes))
        for name, (outcomes, measures_of) in heads.items()
        if outcomes.results
    }


def with_intervals(examples: Sequence[Example], named: dict[str, Measure]) -> Section:
    """Resamples whole products, because the answers about one product are alike."""
    _, product = np.unique([example.product_id for example in examples], return_inverse=True)
    count, random = product.max() + 1, np.random.default_rng(0)
    draws = []
    for _ in range(RESAMPLES):
        weights = np.bincount(random.integers(count, size=count), minlength=count)[product]
        draws.append([measure(weights) for measure in named.values()])
    figures = {}
    for (name, measure), drawn in zip(named.items(), np.array(draws).T, strict=True):
        if not np.isnan(value := measure(np.ones(len(examples)))):
            figure = np.round([value, *np.nanpercentile(drawn, [2.5, 97.5])], 4)
            figures[name] = Figure(*figure.tolist())
    return Section(len(examples), figures)


def _veracity_measures(five: Outcomes) -> dict[str, Measure]:
    three = merged(five)
    true, false = three.truth == 0, three.truth == 2

    def f1(outcomes: Outcomes, classes: slice, weights: np.ndarray) -> float:
        size = outcomes.chances.shape[1]
        matrix = measures.confusion(outcomes.truth, outcomes.found, size, weights)
        return float(measures.class_f1(matrix)[classes].mean())

    return {
        "macro_f1_3": partial(f1, three, slice(None)),
        "micro_f1_3": partial(measures.share, three.truth == three.found),
        **{
            f"f1_{v.lower()}": partial(f1, three, slice(i, i + 1)) for i, v in enumerate(VERACITIES)
        },
        "macro_f1_5": partial(f1, five, slice(None)),
        "micro_f1_5": partial(measures.share, five.truth == five.found),
        "average_precision_false": partial(measures.average_precision, false, three.chances[:, 2]),
        "calibration_error_3": partial(measures.calibration_error, three.truth, three.chances),
        "calibration_error_5": partial(measures.calibration_error, five.truth, five.chances),
        "true_flagged": _share_among(true, five.took("flag")),
        "true_allowed": _share_among(true, five.took("allow")),
    }


def _grounding_measures(outcomes: Outcomes) -> dict[str, Measure]:
    truth, chances = outcomes.truth, outcomes.chances
    right, supported, wrong = truth == outcomes.found, truth == SUPPORTED, truth == CONTRADICTED
    slices = np.array([result.example.targets.slice or "" for result in outcomes.results])
    in_slice = {name: slices == name for name in np.unique(slices) if name}

    def mean_over_slices(holds: np.ndarray, weights: np.ndarray) -> float:
        shares = [measures.share(holds, weights * rows) for rows in in_slice.values()]
        return float(np.mean(shares)) if shares else float("nan")

    right_side = supported == (outcomes.found == SUPPORTED)
    return {
        "accuracy": partial(measures.share, right),
        **{f"accuracy_{name}": _share_among(rows, right) for name, rows in in_slice.items()},
        "mean_slice_accuracy": partial(mean_over_slices, right),
        "mean_slice_accuracy_supported_or_not": partial(mean_over_slices, right_side),
        "average_precision_contradicted": partial(
            measures.average_precision, wrong, chances[:, CONTRADICTED]
        ),
        "calibration_error": partial(measures.calibration_error, truth, chances),
        "supported_allowed": _share_among(supported, outcomes.took("allow")),
        "supported_flagged": _share_among(supported, outcomes.took("flag")),
        "contradicted_not_allowed": _share_among(wrong, ~outcomes.took("allow")),
        "contradicted_flagged": _share_among(wrong, outcomes.took("flag")),
    }


def _share_among(rows: np.ndarray, holds: np.ndarray) -> Measure:
    return lambda weights: measures.share(holds, weights * rows)
