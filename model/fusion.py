"""Joins the network's and the cross-encoder's outputs into calibrated probabilities.

It has under a hundred weights, so a few thousand held-back rows are enough to fit it.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from model.cases import LABELS
from model.network.amif import grounding_logits
from model.network.layers import NEVER

# By what the answer claims: a yes or no, a statement, or both.
CLAIM_SHAPES = 3
READING_WIDTH = 5
# The network's two stances and its log relevance, then a reading in the place for its shape.
SENTENCE_FEATURES = 3 + CLAIM_SHAPES * READING_WIDTH + 1


class Signals(NamedTuple):
    """What the fusion reads, a row for each answer."""

    veracity: Tensor
    sentences: Tensor
    consulted: Tensor
    """Which sentences have a say."""


class Fusion(nn.Module):
    """Until it is fitted, it finds every answer unsupported and all labels equally likely."""

    def __init__(self) -> None:
        super().__init__()
        self.stance = nn.Parameter(torch.zeros(SENTENCE_FEATURES, 2))
        self.stance.data[-1] = -20
        self.veracity_scale = nn.Parameter(torch.zeros(()))
        self.from_grounding = nn.Parameter(torch.zeros(2, len(LABELS)))
        self.veracity_bias = nn.Parameter(torch.zeros(len(LABELS)))

    def trust_network(self, *, veracity: bool, grounding: bool) -> None:
        """Takes the named heads at their word: where fitting starts from."""
        if veracity:
            self.veracity_scale.data.fill_(1)
        if grounding:
            self.stance.data.zero_()
            self.stance.data[:3] = torch.tensor([[1, 0], [0, 1], [1, 1]])

    def stances(self, signals: Signals) -> Tensor:
        return (signals.sentences @ self.stance).masked_fill(~signals.consulted[..., None], NEVER)

    def grounding(self, signals: Signals) -> Tensor:
        return grounding_logits(self.stances(signals))

    def veracity(self, signals: Signals) -> Tensor:
        grounding = self.grounding(signals).softmax(-1)[:, :2].detach()
        by_network = self.veracity_scale * signals.veracity
        return by_network + grounding @ self.from_grounding + self.veracity_bias
