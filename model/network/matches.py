"""Token matches: each token's best cosine and exact match in another text.

They enter after the encoder, so the evidence's states do not depend on the answer.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from model.network.layers import NEVER, masked_softmax

SUMMARY_WIDTH = 32
COMPARISON_WIDTH = 2 * SUMMARY_WIDTH
_SHARPNESS = 10.0
# In fp32, only a token and itself are this alike.
_SAME_TOKEN = 0.99999


class Matches(NamedTuple):
    """The tokens of a text against those of some sentences: [rows, sentences, its, theirs].

    Sentences are the longer, and torch is several times quicker along a long last axis.
    """

    cosine: Tensor

    @classmethod
    def between(cls, sentences: Tensor, text: Tensor, vectors: Tensor) -> "Matches":
        with torch.autocast(text.device.type, enabled=False):
            return cls(embedding(text, vectors)[:, None] @ embedding(sentences, vectors).mT)

    def of_text(self) -> Tensor:
        return self._best(3)

    def of_sentences(self) -> Tensor:
        return self._best(2)

    def retell(self, summaries: Tensor, mask: Tensor) -> Tensor:
        """For each token of the text, the summary of the like tokens in each sentence."""
        scores = torch.add(~mask[:, :, None] * NEVER, self.cosine, alpha=_SHARPNESS)
        return scores.softmax(-1) @ summaries

    def _best(self, axis: int) -> Tensor:
        # Padding has cosine 0, so that must be the floor with or without it.
        best = self.cosine.amax(axis).relu()
        return torch.stack([best, (best > _SAME_TOKEN).float()], -1)


class Compare(nn.Module):
    """Pools a text's tokens, given their matches, into a vector. Also returns their weights."""

    def __init__(self) -> None:
        super().__init__()
        self.from_matches = nn.Linear(5, SUMMARY_WIDTH)
        self.importance = nn.Linear(SUMMARY_WIDTH, 1)

    def forward(
        self, summaries: Tensor, matches: Tensor, rarity: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        rarity = (2 * rarity).expand_as(matches[..., :1])
        matches = torch.cat([matches, matches * rarity, rarity], -1)
        # Scaled up, or the two numbers that matter most start out lost among the summary's.
        tokens = (summaries + self.from_matches(3 * matches)).relu() * mask[..., None]
        weights = masked_softmax(self.importance(tokens).squeeze(-1), mask)
        attended = (weights[..., None, :] @ tokens).squeeze(-2)
        return torch.cat([attended, tokens.amax(-2)], -1), weights
