"""From probabilities to a verdict and an action whose fields never disagree."""

from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from model.cases import (
    CONTRADICTED,
    SUPPORTED,
    VERACITY_OF_LABEL,
    Action,
    Grounding,
    Reason,
    Veracity,
)

Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]
_TRUE, _PARTTRUE, _PARTFALSE, _FALSE = 0, 1, -2, -1
_CAUTION = 6
_IN_VERACITY = np.eye(3)[VERACITY_OF_LABEL]


class Thresholds(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    flag: Probability = 1.0
    """A contradicted answer is flagged above this probability of contradiction."""
    review: Probability = 0.5
    """Any answer goes to review from this probability of contradiction."""
    verdict_weights: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """Multiply the chances of TRUE, MIXED and FALSE, or the commonest would nearly always win."""


class Findings(NamedTuple):
    verdict: Veracity
    grounding: Grounding
    contradiction: float
    has_evidence: bool
    non_answer: bool
    opinion: bool
    english: bool
    disagrees_with_thread: bool
    text_cut: bool


def three_way(probabilities: np.ndarray) -> np.ndarray:
    """The chances of TRUE, MIXED and FALSE."""
    merged: np.ndarray = probabilities @ _IN_VERACITY
    return merged


def follow_evidence(veracity: np.ndarray, grounding: np.ndarray) -> np.ndarray:
    """Votes teach what shoppers like. Where the evidence speaks, it overrules that."""
    veracity = veracity.copy()
    for stance, overruled, milder, meant in (
        (CONTRADICTED, _TRUE, _PARTFALSE, _FALSE),
        (SUPPORTED, _FALSE, _PARTTRUE, _TRUE),
    ):
        found, chance = grounding.argmax(1) == stance, grounding[:, stance]
        # At least half moves, so the overruled label is never the likeliest.
        moved = found * np.maximum(chance, 0.5) * veracity[:, overruled]
        veracity[:, overruled] -= moved
        veracity[:, milder] += moved
        # Only evidence that leaves little doubt settles the label outright.
        settled = found * chance**_CAUTION
        veracity *= 1 - settled[:, None]
        veracity[:, meant] += settled
    return veracity


def choose_labels(
    veracity: np.ndarray, grounding: np.ndarray, verdict_weights: tuple[float, float, float]
) -> np.ndarray:
    """The likeliest label within the verdict that has the best weighted chance."""
    scores = three_way(veracity) * verdict_weights
    scores[grounding.argmax(1) == CONTRADICTED, _TRUE] = -1
    scores[grounding.argmax(1) == SUPPORTED, _FALSE] = -1
    labels: np.ndarray = ((veracity + 1) * _IN_VERACITY.T[scores.argmax(1)]).argmax(1)
    return labels


def decide(found: Findings, thresholds: Thresholds) -> tuple[Action, list[Reason]]:
    """The action, and the reasons: first those that call for a moderator, then remarks."""
    contradicted = found.grounding == "contradicted"
    concerns: dict[Reason, bool] = {
        "contradicted": contradicted,
        "possibly_contradicted": not contradicted and found.contradiction >= thresholds.review,
        "non_answer": found.non_answer,
        "not_english": not found.english,
        "likely_false": found.verdict == "FALSE" and not contradicted,
        "disagrees_with_thread": found.disagrees_with_thread and found.grounding != "supported",
    }
    remarks: dict[Reason, bool] = {
        "supported": found.grounding == "supported",
        "unsupported": found.grounding == "unsupported" and found.has_evidence,
        "no_evidence": not found.has_evidence,
        "opinion": found.opinion,
        "text_cut": found.text_cut,
    }
    reasons = [reason for reason, holds in (concerns | remarks).items() if holds]
    if contradicted and found.english and found.contradiction > thresholds.flag:
        return "flag", reasons
    return "review" if any(concerns.values()) else "allow", reasons
