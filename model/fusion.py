"""Joins the network's and the cross-encoder's outputs into calibrated probabilities.

It has under a hundred weights, so a few thousand held-back rows are enough to fit it.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from model.cases import LABELS
from model.network.amif import grounding_logits
from model.network.layers import NEVER
from model.triage.classifier import Wording

# By what the answer claims: a yes or no, a statement, or both.
CLAIM_SHAPES = 3
READING_WIDTH = 5
# The network's two stances and its log relevance, a reading in the place for its shape, and a one.
READINGS = slice(3, 3 + CLAIM_SHAPES * READING_WIDTH)
SENTENCE_FEATURES = READINGS.stop + 1


class Signals(NamedTuple):
    """What the fusion reads, a row for each answer."""

    veracity: Tensor
    """The label logits of the network, then those of the wording classifier."""
    evasion: Tensor
    """The log odds of a non-answer."""
    sentences: Tensor
    consulted: Tensor
    """Which sentences have a say."""


def network_signals(
    veracity: Tensor, log_relevance: Tensor, stances: Tensor, consulted: Tensor
) -> Signals:
    """With zeros where the signals of the cross-encoder and of the wording go."""
    sentences = torch.zeros(*consulted.shape, SENTENCE_FEATURES)
    sentences[..., :2] = stances - log_relevance[..., None]
    sentences[..., 2] = log_relevance
    sentences[..., -1] = 1
    opinions = torch.stack([veracity, torch.zeros_like(veracity)], 1)
    return Signals(
        opinions, torch.zeros(len(veracity)), sentences * consulted[..., None], consulted
    )


def add_wording(signals: Signals, wording: Wording) -> None:
    # Bounded, so that one very sure score cannot outweigh all the other signals.
    signals.veracity[:, 1] = torch.from_numpy(wording.label_scores).log_softmax(-1).clamp(min=-8)
    signals.evasion[:] = torch.from_numpy(wording.evasion).clamp(-8, 8)


class Fusion(nn.Module):
    """Until it is fitted, it finds every answer unsupported and all labels equally likely."""

    def __init__(self) -> None:
        super().__init__()
        self.stance = nn.Parameter(torch.zeros(SENTENCE_FEATURES, 2))
        self.stance.data[-1] = -20
        # How far the network deserves to be believed depends on what the answer claims.
        self.stance_by_shape = nn.Parameter(torch.zeros(CLAIM_SHAPES * READINGS.start, 2))
        self.veracity_scale = nn.Parameter(torch.zeros(2))
        self.from_grounding = nn.Parameter(torch.zeros(2, len(LABELS)))
        self.from_evasion = nn.Parameter(torch.zeros(len(LABELS)))
        self.veracity_bias = nn.Parameter(torch.zeros(len(LABELS)))

    def trust_network(self, *, veracity: bool, grounding: bool) -> None:
        """Takes the named heads at their word: where fitting starts from."""
        if veracity:
            self.veracity_scale.data[0] = 1
        if grounding:
            self.stance.data.zero_()
            self.stance.data[:3] = torch.tensor([[1, 0], [0, 1], [1, 1]])

    def stances(self, signals: Signals) -> Tensor:
        sentences = signals.sentences
        shape = sentences[..., READINGS].unflatten(-1, (CLAIM_SHAPES, READING_WIDTH))[..., -1:]
        by_shape = (shape * sentences[..., None, : READINGS.start]).flatten(-2)
        stances: Tensor = sentences @ self.stance + by_shape @ self.stance_by_shape
        return stances.masked_fill(~signals.consulted[..., None], NEVER)

    def grounding(self, signals: Signals) -> Tensor:
        return grounding_logits(self.stances(signals))

    def veracity(self, signals: Signals) -> Tensor:
        grounding = self.grounding(signals).softmax(-1)[:, :2].detach()
        return (
            self.veracity_scale @ signals.veracity
            + grounding @ self.from_grounding
            + signals.evasion[:, None] * self.from_evasion
            + self.veracity_bias
        )
