"""Eqs. 10 and 11: DeepFM over category, time gap and lengths."""

from bisect import bisect

import torch
from torch import Tensor, nn

from model.cases import Case
from model.network.config import NetworkConfig
from model.network.layers import mlp

UNKNOWN = 0
FIELDS = 4
MAX_CATEGORIES = 63
_FIELD_WIDTH = 8
_DAY_EDGES = (1, 2, 7, 30, 180)
_TOKEN_EDGES = (3, 6, 10, 15, 22, 32, 48, 64, 96)
# Hiding fields at random in training is what makes a missing one an ordinary input.
_HIDDEN_SHARE = 0.15


def category_name(category: str | None) -> str:
    return (category or "").strip().casefold()


class DeepFM(nn.Module):
    width = 1 + 2 * _FIELD_WIDTH
    offsets: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self._categories = {name: index for index, name in enumerate(config.categories, 1)}
        values = MAX_CATEGORIES + 1
        self.register_buffer("offsets", torch.arange(FIELDS) * values, persistent=False)
        self.embed = nn.Embedding(FIELDS * values, _FIELD_WIDTH)
        nn.init.normal_(self.embed.weight, std=0.2)
        self.deep = mlp(FIELDS * _FIELD_WIDTH, 32, self.width - 1)

    def fields(self, case: Case, question_tokens: int, answer_tokens: int) -> tuple[int, ...]:
        days = case.days_to_answer
        return (
            self._categories.get(category_name(case.category), UNKNOWN),
            UNKNOWN if days is None or days < 0 else 1 + bisect(_DAY_EDGES, days),
            1 + bisect(_TOKEN_EDGES, question_tokens),
            1 + bisect(_TOKEN_EDGES, answer_tokens),
        )

    def forward(self, fields: Tensor) -> Tensor:
        if self.training:
            hidden = torch.rand(fields.shape, device=fields.device) < _HIDDEN_SHARE
            fields = fields.masked_fill(hidden, UNKNOWN)
        vectors = self.embed(fields + self.offsets)
        pairwise = (vectors.sum(1).square() - vectors.square().sum(1)).sum(-1, keepdim=True) / 2
        return torch.cat([pairwise, self.deep(vectors.flatten(1))], -1)
